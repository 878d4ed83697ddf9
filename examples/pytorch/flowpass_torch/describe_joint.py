"""A joint graph in the tool's format.

The node TURN stands for all that happens between the two halves: it reads the forward results, and makes their
gradients. What the plan lists before it is the forward half. END reads the gradients of the inputs.
The caller may hold the forward results until then, and autograd does hold their gradients, so both are kept.
"""
from __future__ import annotations

from collections.abc import Callable, Container, Iterable

from torch.fx import Node  # type: ignore[import]
from torch.utils.checkpoint import CheckpointPolicy  # type: ignore[import]

from .joint import Joint, draws, has_effects, origin
from .scratch import scratch_bytes
from .sizes import bytes_of, hinted, result_bytes, tensors, viewed_slots
from .tool import Json
from .values import has_tensors, results, value

TURN = "the turn"
END = "the end"


def describe_joint(joint: Joint, cost: Callable[[Node], int]) -> Json:
    """Lists the nodes as they were traced, so that order has the peak without recomputation."""
    forward = [node for node in joint.calls if not starts_late(joint, node)]
    backward = [node for node in joint.calls if starts_late(joint, node)]
    nodes = [
        *({"id": node.name, "role": "variable"} for node in joint.given if node not in joint.tangents),
        *(describe_call(joint, node, cost) for node in forward),
        {"id": TURN, "cost": 0, "keep": True, "prefilled": False, "result_bytes": [bytes_of(value(tangent)) for tangent in joint.tangents]},
        *(describe_call(joint, node, cost) for node in backward),
        {"id": END, "cost": 0, "keep": True},
    ]
    edges = [edge for node in joint.calls for edge in input_edges(joint, node.name, node.all_input_nodes)]
    edges += input_edges(joint, TURN, ending_inputs(joint, backward=False), joint.changeable_results())
    edges += input_edges(joint, END, ending_inputs(joint, backward=True))
    edges += sequence_edges([*in_sequence(forward), TURN, *in_sequence(backward), END])
    edges += (control_edge(node.name, TURN) for node in forward if node in joint.overwritten or not has_tensors(node))
    return {"directed": True, "graph": {"time_unit": "ns"}, "nodes": nodes, "edges": edges}


def starts_late(joint: Joint, node: Node) -> bool:
    """A view of an input that the forward half changes is taken before the change."""
    return node in joint.backward and node not in joint.overwritten


def describe_call(joint: Joint, node: Node, cost: Callable[[Node], int]) -> Json:
    """A call that draws counts as pure, since a second run is given the first one's random state."""
    pure = has_tensors(node) and not has_effects(node)
    repeats = pure and may_repeat(joint, node)
    entry: Json = {"id": node.name, "pure": pure, "may_recompute": repeats, "cost": 0}
    views = viewed_slots(node, data_inputs(node.all_input_nodes))
    if any(slot is not None for slot in views):
        # A list says that the call may also copy its input, and then that storage is never made again.
        entry["view_of"] = views[0] if len(set(views)) == 1 else views
    if repeats and None in views:
        entry["cost"] = max(1, cost(node))
    entry["result_bytes"] = [size if slot is None else None for size, slot in zip(result_bytes(node), views)]
    if pure and None in views:
        entry["scratch"] = scratch_bytes(node, sum(filter(None, entry["result_bytes"])))
    if node in joint.returned:
        entry |= {"keep": True, "prefilled": False}
    return entry


def may_repeat(joint: Joint, node: Node) -> bool:
    if node in joint.overwritten:
        return False
    if joint.for_inductor and draws(node):  # What it draws depends on strides, and Inductor may choose others for a second run.
        return False
    copied = tensors([value(source) for source in node.all_input_nodes if source in joint.overwritten])
    if any(hinted(tensor.numel()) * tensor.itemsize > bytes_of(value(node)) for tensor in copied):  # Its result is less to save.
        return False
    return bool(node.meta.get("recompute") != CheckpointPolicy.MUST_SAVE)


def ending_inputs(joint: Joint, backward: bool) -> list[Node]:
    updates, wanted = joint.ending(backward)
    sources = [*wanted, *(source for update in updates for source in update.all_input_nodes)]
    return list(dict.fromkeys(source for source in sources if isinstance(source, Node)))


def data_inputs(sources: Iterable[Node]) -> list[Node]:
    """The sources that fill a node's input slots, in order."""
    return [source for source in sources if has_tensors(source)]


def input_edges(joint: Joint, target: str, sources: list[Node], written: Container[Node] = ()) -> list[Json]:
    """A size comes by a control edge, since a view with several data inputs would keep its storage from being made again."""
    edges = [control_edge(port(joint, source)[0], target) for source in sources if not has_tensors(source)]
    for slot, source in enumerate(data_inputs(sources)):
        name, output = port(joint, source)
        size = bytes_of(value(source) if name == TURN else results(origin(source)[0])[output])
        writes = source in written
        edges.append({"source": name, "target": target, "output": output, "input": slot, "bytes": size, "writes": writes})
    return edges


def port(joint: Joint, source: Node) -> tuple[str, int]:
    maker, output = origin(source)
    return (TURN, joint.tangents.index(maker)) if maker in joint.tangents else (maker.name, output)


def in_sequence(calls: list[Node]) -> list[str]:
    return [node.name for node in calls if draws(node) or has_effects(node)]


def sequence_edges(names: list[str]) -> list[Json]:
    return [control_edge(before, after) for before, after in zip(names, names[1:])]


def control_edge(source: str, target: str) -> Json:
    return {"source": source, "target": target}
