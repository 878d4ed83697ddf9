"""How many bytes the operations of a joint graph take. A size that varies counts as it was in the traced call."""
from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch  # type: ignore[import]
from torch.fx import Node  # type: ignore[import]
from torch.utils._pytree import tree_leaves  # type: ignore[import]

from .values import is_view, results, value

UNKNOWN_SIZE = 64


def hinted(number: Any) -> Any:
    """A symbolic number as it was in the traced call, with a guess for what depends on data. It adds no guard."""
    if not isinstance(number, (torch.SymInt, torch.SymFloat, torch.SymBool)):
        return number
    symbolic = number.node
    if symbolic.has_hint():
        return symbolic.hint
    expression = symbolic.expr.xreplace(symbolic.shape_env.var_to_val)
    return symbolic.pytype(expression.subs(dict.fromkeys(expression.free_symbols, UNKNOWN_SIZE)))


def layout(item: Any, fix: Callable[[Any], Any] = hinted) -> Any:
    """All of a value but its data, where `fix` sets the sizes that vary."""
    if not isinstance(item, torch.Tensor):
        return fix(item)
    return [*map(fix, item.shape)], [*map(fix, item.stride())], item.dtype, item.device


def blank(item: Any, fix: Callable[[Any], Any] = hinted) -> Any:
    """A new value with that layout."""
    if not isinstance(item, torch.Tensor):
        return fix(item)
    shape, strides, dtype, device = layout(item, fix)
    return torch.empty_strided(shape, strides, dtype=dtype, device=device)


def tensors(item: Any) -> list[torch.Tensor]:
    """The dense tensors in a value, however it is nested."""
    return [leaf for leaf in tree_leaves(item) if isinstance(leaf, torch.Tensor) and leaf.layout == torch.strided]


def bytes_of(item: Any) -> int:
    return sum(hinted(tensor.untyped_storage().nbytes()) for tensor in tensors(item))


def result_bytes(node: Node) -> list[int]:
    return [bytes_of(result) for result in results(node)]


def shares_storage(first: Any, second: Any) -> bool:
    return any(one.untyped_storage() is other.untyped_storage() for one in tensors(first) for other in tensors(second))


def viewed_slots(node: Node, inputs: list[Node]) -> list[int | None]:
    """For each result, the position in `inputs` of the one whose storage it shares."""
    if is_view(node):
        return [0] * len(results(node))
    return [
        next((slot for slot, source in enumerate(inputs) if shares_storage(result, value(source))), None)
        for result in results(node)
    ]
