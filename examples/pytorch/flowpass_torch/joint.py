"""The graph of a forward and a backward pass, as AOTAutograd hands it to a partitioner."""
from __future__ import annotations

import operator
from collections.abc import Container
from typing import Any

import torch  # type: ignore[import]
from torch._functorch import partitioners  # type: ignore[import]
from torch._functorch._aot_autograd.descriptors import PlainAOTInput  # type: ignore[import]
from torch.fx import GraphModule, Node  # type: ignore[import]
from torch.utils._pytree import tree_leaves  # type: ignore[import]

from .sizes import shares_storage, tensors
from .trials import storages
from .values import arguments, has_tensors, value


class Joint:
    """The nodes of a joint graph, by kind. Its calls change no tensor, but for the updates that end each half."""

    def __init__(self, module: GraphModule, forward_count: int, held: Container[int], for_inductor: bool) -> None:
        """`held` has the positions of the inputs that are the model's weights and buffers."""
        module.graph.eliminate_dead_code()
        self.module = module
        self.forward_count = forward_count
        self.for_inductor = for_inductor
        nodes = list(module.graph.nodes)
        self.given = [node for node in nodes if node.op in ("placeholder", "get_attr")]
        self.tangents = [node for node in self.given if arrives_late(node)]
        self.updates = [node for node in nodes if is_update(node)]
        self.calls = [node for node in nodes if node.op == "call_function" and not is_item(node) and not is_update(node)]
        for update in self.updates:
            detach_readers(update)
        self.results: list[Any] = tree_leaves(module.graph.output_node().args)
        self.returned = {origin(result)[0] for result in self.results[:forward_count] if isinstance(result, Node)}
        self.backward = self._backward_nodes()
        self.overwritten = self._overwritten_nodes(held)

    def ending(self, backward: bool) -> tuple[list[Node], list[Any]]:
        """The updates and the results that end one half."""
        updates = [update for update in self.updates if (update in self.backward) == backward]
        return updates, self.results[self.forward_count :] if backward else self.results[: self.forward_count]

    def changeable_results(self) -> set[Node]:
        """The forward results that the caller may change in place, since the traced backward pass does not read them."""
        fixed = self._read_by_backward() | storages([*map(value, self.given)])
        returned = [result for result in self.results[: self.forward_count] if isinstance(result, Node)]
        return {node for node in returned if not storages(value(node)) & fixed}

    def _backward_nodes(self) -> set[Node]:
        """What `backward()` ran when the graph was traced, unless a forward result needs it."""
        early = {result for result in self.results[: self.forward_count] if isinstance(result, Node)}
        for node in reversed(self.module.graph.nodes):
            if node in early or partitioners._has_tag_must_be_in_forward(node):
                early.update([node, *node.all_input_nodes])
        late = set(self.tangents)
        for node in self.module.graph.nodes:
            tagged = node.meta.get("partitioner_tag") in ("is_backward", "must_be_in_backward")
            if node.op == "call_function" and node not in early and (tagged or late.intersection(node.all_input_nodes)):
                late.add(node)
        return late

    def _free_buffers(self, held: Container[int]) -> set[Node]:
        """What the model holds with no gradient and the traced backward pass does not read, so any code may change it."""
        described = zip(self.results, self.module.graph.output_node().meta.get("desc", ()))
        trained = [getattr(meaning, "grad_of", None) for result, meaning in described if result is not None]
        plain = {node: node.meta["desc"] for node in self.given if isinstance(node.meta.get("desc"), PlainAOTInput)}
        buffers = [node for node, meaning in plain.items() if meaning.idx in held and meaning not in trained]
        read = self._read_by_backward()
        return {node for node in buffers if not storages(value(node)) & read}

    def _read_by_backward(self) -> set[Any]:
        return storages([value(source) for node in self.backward if has_tensors(node) for source in node.all_input_nodes])

    def _overwritten_nodes(self, held: Container[int]) -> set[Node]:
        """The inputs that may change before the backward half, and their views."""
        found = self._free_buffers(held) | {update.args[0] for update in self.updates if update not in self.backward}
        # An input that needs a gradient is not updated in the graph: its new value is a result.
        changed = [getattr(result, "mutated_input", None) for result in self.module.graph.output_node().meta.get("desc", ())]
        found.update(node for node in self.given if node.meta.get("desc") in filter(None, changed))
        for node in self.module.graph.nodes:
            if any(source in found and shares_storage(value(node), value(source)) for source in node.all_input_nodes):
                found.add(node)
        return found


def arrives_late(node: Node) -> bool:
    return bool(partitioners._is_tangent(node) or partitioners._is_bwd_seed_offset(node))


def is_item(node: Node) -> bool:
    return node.target is operator.getitem


def is_update(node: Node) -> bool:
    return isinstance(node.target, torch._ops.OpOverload) and bool(node.target._schema.is_mutable)


def detach_readers(update: Node) -> None:
    """An update returns the input that it changed, so the results and later updates can name that input."""
    target = update.args[0]
    readers = [user for user in update.users if user.op != "output" and not is_update(user)]
    if readers or not isinstance(target, Node) or target.op == "call_function" or not tensors(value(target)):
        raise NotImplementedError(f"flowpass cannot plan {update.target}, which changes a tensor in the middle of a graph")
    update.replace_all_uses_with(target)


def origin(node: Node) -> tuple[Node, int]:
    """The call that makes a value, and which of its results that is, or is a part of."""
    output = 0
    while is_item(node):
        node, output = node.args
    return node, output


def draws(node: Node) -> bool:
    """Whether it takes random numbers. Attention has the tag even where it drops nothing."""
    return torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ()) and arguments(node).get("dropout_p") != 0


def has_effects(node: Node) -> bool:
    """Only PyTorch's own tensor operators are known to have none, which leaves out collectives and effect tokens."""
    if isinstance(value(node), torch.types.py_sym_types) and not node.meta.get("unbacked_bindings"):
        return False
    if not isinstance(node.target, torch._ops.OpOverload) or node.target.namespace not in ("aten", "prims"):
        return True
    return not has_tensors(node) or bool(node.meta.get("unbacked_bindings")) or arguments(node).get("generator") is not None
