"""An exported program that is recorded once on several streams, and then replayed."""
from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol

import torch  # type: ignore[import]
from torch.export import ExportedProgram  # type: ignore[import]
from torch.fx import GraphModule, Node  # type: ignore[import]
from torch.fx.experimental.proxy_tensor import make_fx  # type: ignore[import]
from torch.utils._pytree import tree_flatten, tree_map_only, tree_unflatten  # type: ignore[import]

from .effects import attribute
from .launch import Streams, launch, plan_launch
from .sharing import Sharing
from .sizes import tensors
from .trials import storages
from .values import value


class Recorder(Streams, Protocol):
    def capture(self, work: Callable[[], Any]) -> Any:
        """Records what `work` puts on the streams, and returns its result. It may also run it."""

    def replay(self) -> None:
        """Does the recorded work again, on the same memory."""


class Replay:
    """Call it as the model, with arguments like the example's. `plan` has its streams and the size of its arena."""

    def __init__(self, program: ExportedProgram, streams: int, capacity: int | None, recorder: Callable[[Any, int], Recorder]) -> None:
        if program.example_inputs is None:
            raise ValueError("the program has no example inputs: set its example_inputs to (args, kwargs)")
        example, self._input_spec = flatten(*program.example_inputs)
        module = program.module(check_guards=False)
        check_replayable(module)
        with torch.no_grad(), state_restored(module):
            self._inputs = tree_map_only(torch.Tensor, torch.clone, example)
            self._traced = self._trace(module)
            check_replayable(self._traced)
            device = only_device(self._traced)
            parameters = self._traced.graph.find_nodes(op="placeholder")
            self._writes_arguments = any(map(Sharing(self._traced).written_name, parameters))
            self.plan = plan_launch(self._traced, streams, capacity)
            self._recorder = recorder(device, self.plan.stream_count)
            self._arena = torch.empty(self.plan.arena_bytes, dtype=torch.uint8, device=device)
            inputs = dict(zip(parameters, self._inputs))
            self._outputs = self._recorder.capture(lambda: launch(self.plan, inputs, self._arena, self._recorder))

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        given, spec = flatten(args, kwargs)
        if spec != self._input_spec or [*map(outline, given)] != [*map(outline, self._inputs)]:
            raise ValueError(f"it was recorded for {[*map(outline, self._inputs)]}, and given {[*map(outline, given)]}")
        pairs = [(ours, theirs) for ours, theirs in zip(self._inputs, given) if isinstance(ours, torch.Tensor)]
        if self._writes_arguments and len(storages(given)) < len(pairs):
            raise ValueError("the program writes to its arguments, so they must not share storage")
        with torch.no_grad():
            for ours, theirs in pairs:
                ours.copy_(theirs)
            self._recorder.replay()
            if self._writes_arguments:
                for ours, theirs in pairs:
                    theirs.copy_(ours)
            return tree_unflatten(tree_map_only(torch.Tensor, torch.clone, list(self._outputs)), self._output_spec)

    def _trace(self, module: GraphModule) -> GraphModule:
        """The operators that one real run calls. Among these a view never copies, and no region or dynamic size is left."""

        def run(*leaves: Any) -> Any:
            args, kwargs = tree_unflatten(leaves, self._input_spec)
            outputs, self._output_spec = tree_flatten(module(*args, **kwargs))
            return tuple(outputs)

        traced = make_fx(run)(*self._inputs)
        traced.graph.eliminate_dead_code(lambda node: node.target is not operator.getitem)
        return traced


def flatten(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    return tree_flatten((args, dict(sorted(kwargs.items()))))


def outline(argument: Any) -> Any:
    """What a recording fixes about an argument."""
    return (tuple(argument.shape), argument.dtype) if isinstance(argument, torch.Tensor) else argument


def check_replayable(module: GraphModule) -> None:
    """A replay repeats kernels alone, so it cannot find a size or change the shape of a tensor that outlives it."""
    for node in (node for part in module.modules() if isinstance(part, GraphModule) for node in part.graph.nodes):
        sizes = [size for tensor in tensors(value(node)) for size in tensor.shape if isinstance(size, torch.SymInt)]
        if not all(size.node.has_hint() for size in sizes):
            raise ValueError(f"the size of {node.name} depends on data")
    for node in module.graph.nodes:
        if reshapes_in_place(node) and node.args[0].op != "call_function":
            raise ValueError(f"{node.name} changes the shape or the storage of {node.args[0].name}, which outlives the call")


def reshapes_in_place(node: Node) -> bool:
    return torch.Tag.inplace_view in getattr(node.target, "tags", []) and node.target is not torch.ops.aten.detach_.default


def only_device(module: GraphModule) -> Any:
    """Work on another device would be done once, and not replayed.

    An item of a tuple counts only if it is read, since attention on a GPU also returns a seed on the CPU.
    """
    examples = {value(node).device: node.name for node in module.graph.nodes if isinstance(value(node), torch.Tensor)}
    if len(examples) != 1:
        found = ", ".join(f"{name} is on {device}" for device, name in examples.items())
        raise ValueError(f"all tensors must be on one device: {found or 'there are none'}")
    return next(iter(examples))


@contextmanager
def state_restored(module: GraphModule) -> Iterator[None]:
    """Undoes what runs of the module write to its weights and buffers."""
    sharing = Sharing(module)
    written = [attribute(node) for node in module.graph.find_nodes(op="get_attr") if sharing.written_name(node)]
    saved = [(tensor, tensor.clone()) for tensor in written if isinstance(tensor, torch.Tensor)]
    try:
        yield
    finally:
        for tensor, before in saved:
            tensor.copy_(before)
