"""Finds views by running an operator without data.

A schema may leave a view out, as that of `einsum` does, and a saved program forgets which of its values shared storage.
"""
from __future__ import annotations

import logging
from collections.abc import Callable
from typing import Any

import torch  # type: ignore[import]
from torch.fx import Node  # type: ignore[import]
from torch.fx.experimental.symbolic_shapes import ShapeEnv  # type: ignore[import]
from torch.utils._pytree import tree_leaves, tree_map  # type: ignore[import]

from .sizes import tensors
from .values import as_list, call, value


def seen_views(node: Node, fix: Callable[[Any], Any]) -> list[list[Node]] | None:
    """For each result, the inputs whose storage it shares when `fix` sets the dynamic sizes. None if the run fails."""
    mode = torch._subclasses.FakeTensorMode(shape_env=ShapeEnv())
    mode.cache_enabled = False  # The cache keeps only the views that a schema declares.
    log = logging.getLogger("torch._subclasses.fake_tensor")  # It would report each trial that fails.
    was_disabled, log.disabled = log.disabled, True
    try:
        with mode:
            inputs = {source: tree_map(lambda item: stand_in(item, fix), value(source)) for source in node.all_input_nodes}
            before = {source: storages(given) for source, given in inputs.items()}
            outputs = as_list(call(node, inputs))
    except (AssertionError, IndexError, RuntimeError, TypeError, ValueError):
        return None
    finally:
        log.disabled = was_disabled
    return [[source for source, held in before.items() if held & storages(output)] for output in outputs]


def storages(item: Any) -> set[Any]:
    return {tensor.untyped_storage() for tensor in tensors(item)}


def stand_in(item: Any, fix: Callable[[Any], Any]) -> Any:
    if not isinstance(item, torch.Tensor):
        return fix(item)
    return torch.empty_strided([*map(fix, item.shape)], [*map(fix, item.stride())], dtype=item.dtype, device=item.device)


def at_one(number: Any) -> Any:
    """What a number is if every dynamic size is 1."""
    if not isinstance(number, (torch.SymInt, torch.SymFloat, torch.SymBool)):
        return number
    formula = number.node.expr
    return number.node.pytype(formula.subs(dict.fromkeys(formula.free_symbols, 1)))


def is_dynamic(node: Node) -> bool:
    given = [value(source) for source in node.all_input_nodes]
    numbers = tree_leaves(given) + [size for tensor in tensors(given) for size in tensor.shape]
    return any(isinstance(number, torch.SymInt) for number in numbers)
