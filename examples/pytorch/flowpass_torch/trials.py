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

from .sizes import blank, layout, tensors
from .values import as_list, call, value

TRIAL_ERRORS = (AssertionError, IndexError, RuntimeError, TypeError, ValueError)


class Trials:
    """Runs each kind of call once, since a deep model repeats a few and a run takes as long as tracing it."""

    def __init__(self) -> None:
        self._slots: dict[str, list[list[int]] | None] = {}

    def seen_views(self, node: Node, fix: Callable[[Any], Any]) -> list[list[Node]] | None:
        """For each result, the inputs whose storage it shares when `fix` sets the dynamic sizes. None if the run fails."""
        inputs = node.all_input_nodes
        try:
            layouts = {source: (slot, tree_map(lambda item: layout(item, fix), value(source))) for slot, source in enumerate(inputs)}
        except TRIAL_ERRORS:
            return None
        kind = repr((node.target, torch.fx.map_arg((node.args, node.kwargs), layouts.__getitem__)))
        if kind not in self._slots:
            self._slots[kind] = shared_slots(node, fix)
        slots = self._slots[kind]
        return None if slots is None else [[inputs[slot] for slot in shared] for shared in slots]


def shared_slots(node: Node, fix: Callable[[Any], Any]) -> list[list[int]] | None:
    mode = torch._subclasses.FakeTensorMode(shape_env=ShapeEnv())
    mode.cache_enabled = False  # The cache keeps only the views that a schema declares.
    log = logging.getLogger("torch._subclasses.fake_tensor")  # It would report each trial that fails.
    was_disabled, log.disabled = log.disabled, True
    try:
        with mode:
            inputs = {source: tree_map(lambda item: blank(item, fix), value(source)) for source in node.all_input_nodes}
            before = [storages(given) for given in inputs.values()]
            outputs = as_list(call(node, inputs))
    except TRIAL_ERRORS:
        return None
    finally:
        log.disabled = was_disabled
    return [[slot for slot, held in enumerate(before) if held & storages(output)] for output in outputs]


def storages(item: Any) -> set[Any]:
    return {tensor.untyped_storage() for tensor in tensors(item)}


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
