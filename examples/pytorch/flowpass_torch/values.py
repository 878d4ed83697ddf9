"""What the nodes of a traced graph yield."""
from __future__ import annotations

from typing import Any

import torch  # type: ignore[import]
from torch.fx import Node  # type: ignore[import]
from torch.utils._pytree import tree_leaves  # type: ignore[import]


def call(node: Node, inputs: dict[Node, Any]) -> Any:
    args, kwargs = torch.fx.map_arg((node.args, node.kwargs), inputs.__getitem__)
    return node.target(*args, **kwargs)


def value(node: Node) -> Any:
    """What the node yielded when it was traced, with tensors that have a shape and a storage but no data."""
    return node.meta.get("val")


def results(node: Node) -> list[Any]:
    return as_list(value(node))


def as_list(item: Any) -> list[Any]:
    return list(item) if isinstance(item, (list, tuple)) else [item]


def has_tensors(node: Node) -> bool:
    """False of a size, or of anything else that holds no tensor."""
    return any(isinstance(item, torch.Tensor) for item in tree_leaves(value(node)))


def arguments(node: Node) -> dict[str, Any]:
    """What the call gives for each argument of its schema."""
    formals = node.target._schema.arguments
    defaults = {formal.name: formal.default_value for formal in formals}
    return defaults | {formal.name: given for formal, given in zip(formals, node.args)} | dict(node.kwargs)


def is_view(node: Node) -> bool:
    """Whether the schema makes it a view of its first operand, unless that is a plain number, as in `conj(2j)`."""
    return bool(getattr(node.target, "is_view", False)) and isinstance(node.args[0], Node)
