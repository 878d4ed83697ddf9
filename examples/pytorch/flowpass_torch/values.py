"""What the nodes of a traced graph yield."""
from __future__ import annotations

from typing import Any

import torch  # type: ignore[import]
from torch.fx import Node  # type: ignore[import]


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
