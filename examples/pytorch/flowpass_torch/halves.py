"""Builds the forward and the backward module from a plan.

The plan is first written out as one graph, with a node for each run of a call and a tag that says its half. PyTorch
then cuts it, and so decides in what form the halves pass on sizes, seeds and tokens.
"""
from __future__ import annotations

import operator
from collections import Counter
from typing import Any

import torch  # type: ignore[import]
from torch._functorch import partitioners  # type: ignore[import]
from torch._prims.rng_prims import run_and_save_rng_state, run_with_rng_state  # type: ignore[import]
from torch.fx import Graph, GraphModule, Node  # type: ignore[import]

from .describe_joint import END, TURN, data_inputs, ending_inputs
from .joint import Joint, draws, is_item, origin
from .sizes import tensors
from .tool import Json
from .values import is_view, value

FORWARD = "must_be_in_forward"
BACKWARD = "must_be_in_backward"


def halves(joint: Joint, plan: Json) -> tuple[GraphModule, GraphModule]:
    graph = Writer(joint, plan).write()
    crossing = [node for node in graph.nodes if is_saved(joint, node)]
    sizes = [node for node in crossing if partitioners.is_sym_node(node)]
    saved = [node for node in crossing if not partitioners.is_sym_node(node)]
    module = GraphModule(joint.module, graph)
    forward, backward = partitioners._extract_fwd_bwd_modules(module, saved, sizes, num_fwd_outputs=joint.forward_count)
    return forward, backward


def half_of(node: Node) -> str | None:
    return node.meta.get("partitioner_tag") if node.op == "call_function" else None


def is_view_of_input(node: Node) -> bool:
    while is_item(node) or is_view(node):
        node = node.args[0]
    return bool(node.op == "placeholder")


def is_saved(joint: Joint, node: Node) -> bool:
    early = half_of(node) == FORWARD or (node.op == "placeholder" and node.name not in map(str, joint.tangents))
    returned = node in node.graph.output_node().args[0][joint.forward_count :]
    return early and (returned or any(half_of(user) == BACKWARD for user in node.users))


class Writer:
    """Writes the runs of a plan in their order. A run is known by its id in the plan, and a first run has its call's name."""

    def __init__(self, joint: Joint, plan: Json) -> None:
        self.joint = joint
        self.graph = Graph()
        self.half = FORWARD
        self.runs = [(entry["id"], entry.get("clone_of", entry["id"])) for entry in plan["nodes"]]
        self.run_counts = Counter(name for _, name in self.runs)
        self.feeds = {(edge["target"], edge["input"]): edge["source"] for edge in plan["edges"] if "input" in edge}
        self.made = {(node.name, node): self.graph.node_copy(node) for node in joint.given}
        self.random_states: dict[Node, Node] = {}
        self.snapshots: dict[Node, Node] = {}
        self.last_given = next(reversed(self.made.values()))

    def write(self) -> Graph:
        calls = {node.name: node for node in self.joint.calls}
        wanted: list[Any] = []
        for run, name in self.runs:
            if name in calls:
                self._write_call(run, calls[name])
            elif name == TURN:
                wanted += self._write_ending(TURN)
                self.half = BACKWARD
        wanted += self._write_ending(END)
        output = self.graph.output(tuple(wanted))
        output.meta = dict(self.joint.module.graph.output_node().meta)
        self.graph.eliminate_dead_code(lambda node: not is_item(node))
        return self.graph

    def _inputs(self, run: str, sources: list[Node]) -> dict[Node, Node]:
        """For each source, the node of the run that the plan has this run read."""
        feeds = {source: self.feeds[run, slot] for slot, source in enumerate(data_inputs(sources))}
        inputs = {}
        for source in sources:
            feed = feeds.get(source, TURN)
            inputs[source] = self.made[origin(source)[0].name if feed == TURN else feed, source]
        return inputs

    def _write_call(self, run: str, node: Node) -> None:
        inputs = self._inputs(run, node.all_input_nodes)
        if self.half == BACKWARD:
            inputs = {source: self._for_backward(source, made) for source, made in inputs.items()}
        if draws(node) and self.run_counts[node.name] > 1:
            self._record(run, node, self._write_draw(node, inputs))
        else:
            self._record(run, node, self._copy(node, inputs))

    def _record(self, run: str, node: Node, made: Node) -> None:
        """Takes a tuple apart at once, since it cannot be saved, and would keep all its items alive."""
        self.made[run, node] = made
        for item in filter(is_item, node.users):
            self._record(run, item, self._copy(item, {node: made}))

    def _write_draw(self, node: Node, inputs: dict[Node, Node]) -> Node:
        """The first run notes the generator's state. A later one draws from that state, and leaves the generator alone."""
        args, kwargs = torch.fx.map_arg((node.args, node.kwargs), inputs.__getitem__)
        if node in self.random_states:
            return self._call(value(node), run_with_rng_state, self.random_states[node], node.target, *args, **kwargs)
        state = random_state_like(tensors(value(node))[0])
        both = self._call((state, value(node)), run_and_save_rng_state, node.target, *args, **kwargs)
        self.random_states[node] = self._call(state, operator.getitem, both, 0)
        return self._call(value(node), operator.getitem, both, 1)

    def _for_backward(self, source: Node, made: Node) -> Node:
        return self._snapshot(made) if source in self.joint.overwritten else self._viewed_again(made)

    def _viewed_again(self, made: Node) -> Node:
        """Saves an input rather than its view, since autograd would not notice a change through a view that Inductor made."""
        if half_of(made) != FORWARD or not is_view_of_input(made):
            return made
        return self._copy(made, {source: self._viewed_again(source) for source in made.all_input_nodes})

    def _snapshot(self, source: Node) -> Node:
        """A copy of an input from before it changes."""
        if source not in self.snapshots:
            with self.graph.inserting_after(source if source.op == "call_function" else self.last_given):
                like = value(source)
                with like.fake_mode:
                    self.snapshots[source] = self._call(like.clone(), torch.ops.aten.clone.default, source)
            self.snapshots[source].meta["partitioner_tag"] = FORWARD
        return self.snapshots[source]

    def _write_ending(self, run: str) -> list[Any]:
        """Updates the inputs, now that nothing else in this half reads them, and gives the half's results."""
        updates, wanted = self.joint.ending(backward=run == END)
        inputs = self._inputs(run, ending_inputs(self.joint, backward=run == END))
        for update in updates:
            self._copy(update, inputs)
        return list(torch.fx.map_arg(wanted, inputs.__getitem__))

    def _copy(self, node: Node, inputs: dict[Node, Node]) -> Node:
        made = self.graph.node_copy(node, inputs.__getitem__)
        made.meta["partitioner_tag"] = self.half
        return made

    def _call(self, result: Any, target: Any, /, *args: Any, **kwargs: Any) -> Node:
        made = self.graph.call_function(target, args, kwargs)
        made.meta.update(val=result, partitioner_tag=self.half)
        return made


def random_state_like(drawn: torch.Tensor) -> torch.Tensor:
    """A fake of the state of the generator on the tensor's device."""
    with torch._subclasses.fake_tensor.unset_fake_temporarily():
        state = torch.get_device_module(drawn.device).get_rng_state() if drawn.device.type != "cpu" else torch.get_rng_state()
    return drawn.fake_mode.from_tensor(state, static_shapes=True)
