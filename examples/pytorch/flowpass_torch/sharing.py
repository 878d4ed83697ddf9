"""Which values of an exported program may share memory, and which of them are written."""
from __future__ import annotations

import operator

import torch  # type: ignore[import]
from torch.fx import GraphModule, Node  # type: ignore[import]

from .effects import attribute, effects_of, is_region
from .trials import Trials, storages
from .values import has_tensors, results, value

Value = tuple[Node, int]


class Sharing:
    """Sorts the values into groups, so that any two that may share memory at any size are in one."""

    def __init__(self, module: GraphModule) -> None:
        trials = Trials()
        self.effects = {node: effects_of(node, trials) for node in module.graph.nodes if node.op == "call_function"}
        self._leaders: dict[Value, Value] = {}
        self._join_variables(module)
        for node, effects in self.effects.items():
            if node.target is operator.getitem:
                self._join([(node, 0), (node.args[0], node.args[1])])
                continue
            for output, sources in enumerate(effects.views):
                self._join([(node, output), *((source, 0) for source in sources)])
            if is_region(node):  # Its results may be views of each other, too.
                self._join([(node, output) for output in range(len(results(node)))])
        self._written = {self._leader((source, 0)) for effects in self.effects.values() for source in effects.written}

    def written_name(self, node: Node) -> str | None:
        """A name for the node's group, if anything writes to it."""
        leader, output = self._leader((node, 0))
        return f"{leader.name}:{output}" if (leader, output) in self._written else None

    def _join_variables(self, module: GraphModule) -> None:
        """A caller may give one tensor for two arguments. Weights and buffers are judged by their addresses."""
        given = [node for node in module.graph.find_nodes(op="placeholder") if has_tensors(node)]
        self._join([(node, 0) for node in given])
        held = {node: attribute(node) for node in module.graph.find_nodes(op="get_attr")}
        first_with: dict[torch.UntypedStorage, Node] = {}
        for node in [*given, *held]:
            for storage in storages([value(node), held.get(node)]):
                self._join([(first_with.setdefault(storage, node), 0), (node, 0)])
        real = [storage for storage in first_with if storage.device.type != "meta"]
        end = 0
        for storage in sorted(real, key=operator.methodcaller("data_ptr")):
            if storage.data_ptr() >= end:
                first = first_with[storage]
            self._join([(first, 0), (first_with[storage], 0)])
            end = max(end, storage.data_ptr() + storage.nbytes())

    def _join(self, values: list[Value]) -> None:
        for other in values[1:]:
            self._leaders[self._leader(values[0])] = self._leader(other)

    def _leader(self, member: Value) -> Value:
        while (parent := self._leaders.get(member, member)) != member:
            self._leaders[member] = self._leaders.get(parent, parent)
            member = parent
        return member
