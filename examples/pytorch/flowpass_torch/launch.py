"""Launches a traced program on the streams that the tool plans.

PyTorch's allocator gives a freed block to the next tensor on the stream that made it, at once. That is safe only if no
other stream has used the block. `record_stream` would delay the reuse until the other stream's work has ended, which
cannot be seen during a capture. So a value that crosses streams is held to the end of the launch, and others are freed
after their last reader. With a capacity, values lie at the plan's offsets in one arena, and the plan's waits make
their reuse safe. The allocator then serves only what lives within one step.
"""
from __future__ import annotations

import weakref
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Protocol

import torch  # type: ignore[import]
from torch.fx import GraphModule, Node  # type: ignore[import]

from .costs import roofline
from .describe import to_json
from .effects import attribute
from .tool import Json, run_tool
from .trials import storages
from .values import as_list, call, results, value

ALIGNMENT = 512  # That of PyTorch's CUDA allocator, which kernels may count on.


class Streams(Protocol):
    """Numbered queues of work."""

    def use(self, stream: int) -> AbstractContextManager[Any]:
        """Operators that are called inside go to the stream."""

    def record(self, stream: int) -> Any:
        """An event that happens when all that is now on the stream has ended."""

    def wait(self, stream: int, event: Any) -> None:
        """What is put on the stream from now on starts after the event."""


@dataclass
class Step:
    node: Node
    stream: int | None  # None for a weight or an argument, which is there before the run.
    waits: list[Node]
    offsets: dict[int, int]  # Where in the arena its results lie, by their numbers.


@dataclass
class Plan:
    steps: list[Step]  # In launch order.
    stream_count: int
    arena_bytes: int


def plan_launch(module: GraphModule, streams: int, capacity: int | None) -> Plan:
    limit = [] if capacity is None else ["--capacity", str(capacity), "--align", str(ALIGNMENT)]
    planned = run_tool(to_json(module, roofline), "streams", "--streams", str(streams), *limit)
    nodes = {node.name: node for node in module.graph.nodes}

    def step_of(entry: Json) -> Step:
        return Step(nodes[entry["id"]], entry.get("stream"), [nodes[name] for name in entry.get("waits", [])], {})

    steps = {entry["id"]: step_of(entry) for entry in planned["nodes"]}
    for edge in planned["edges"]:
        if "offset" in edge and edge["bytes"]:
            steps[edge["source"]].offsets[edge["output"]] = edge["offset"]
    count = 1 + max(step.stream or 0 for step in steps.values())
    return Plan(list(steps.values()), count, planned["graph"].get("arena_bytes", 0))


def launch(plan: Plan, inputs: dict[Node, Any], arena: torch.Tensor, streams: Streams) -> Any:
    """Puts every step on its stream, and returns the results. The caller must then wait for all the streams."""
    values = dict(inputs)
    last_reader = {source: step for step in plan.steps for source in step.node.all_input_nodes}
    awaited = {node for step in plan.steps for node in step.waits}
    events: dict[Node, Any] = {}
    blocks = Blocks()
    for step in plan.steps:
        node = step.node
        if node.op == "get_attr":
            values[node] = attribute(node)
        elif node.op == "output":
            outputs = torch.fx.map_arg(node.args[0], values.__getitem__)
        if step.stream is None:
            continue
        for earlier in step.waits:
            streams.wait(step.stream, events[earlier])
        if node.op == "call_function":
            blocks.use([values[source] for source in node.all_input_nodes], step.stream)
            with streams.use(step.stream):
                values[node] = run_step(step, values, arena)
            blocks.adopt(values[node], step.stream)
        if node in awaited:
            events[node] = streams.record(step.stream)
        for source in [*node.all_input_nodes, node]:
            if last_reader.get(source, step) is step:
                values.pop(source, None)
    return outputs


class Blocks:
    """Keeps alive each storage that is used off the stream that made it."""

    def __init__(self) -> None:
        self._homes: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()
        self._held: set[Any] = set()

    def adopt(self, outputs: Any, stream: int) -> None:
        for storage in storages(outputs):
            self._homes.setdefault(storage, stream)

    def use(self, inputs: Any, stream: int) -> None:
        self._held.update(storage for storage in storages(inputs) if self._homes.get(storage, stream) != stream)


def run_step(step: Step, values: dict[Node, Any], arena: torch.Tensor) -> Any:
    """Calls the operator, and leaves its results where the plan has them."""
    node = step.node
    if not step.offsets:
        return call(node, values)
    places = {output: place(arena, offset, results(node)[output]) for output, offset in step.offsets.items()}
    if writer := out_variant(node):
        args, kwargs = torch.fx.map_arg((node.args, node.kwargs), values.__getitem__)
        return writer(*args, **kwargs, out=places[0])
    made = as_list(call(node, values))
    placed = [places[output].copy_(result) if output in places else result for output, result in enumerate(made)]
    return placed[0] if isinstance(value(node), torch.Tensor) else placed


def place(arena: torch.Tensor, offset: int, like: torch.Tensor) -> torch.Tensor:
    """A tensor in the arena. It has a storage of its own, since `as_strided` counts from the start of that."""
    storage = arena.untyped_storage()[offset:offset + like.untyped_storage().nbytes()]
    return arena.new_empty(0, dtype=like.dtype).set_(storage, 0, like.shape, like.stride())


def out_variant(node: Node) -> Any:
    """The form of a core operator that takes `out=` for its one result, if it has a kernel of its own."""
    if torch.Tag.core not in node.target.tags or not isinstance(value(node), torch.Tensor):
        return None
    packet = node.target.overloadpacket
    for variant in (getattr(packet, name) for name in packet.overloads()):
        formals = variant._schema.arguments
        if formals and formals[-1].name == "out" and torch.Tag.generated not in variant.tags:
            if signature(formals[:-1]) == signature(node.target._schema.arguments):
                return variant
    return None


def signature(formals: list[Any]) -> list[tuple[str, str, Any]]:
    return [(formal.name, str(formal.type), formal.default_value) for formal in formals]
