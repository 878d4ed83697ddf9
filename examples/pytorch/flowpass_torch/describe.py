"""An exported program in the tool's format."""
from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from typing import Any

import torch  # type: ignore[import]
from torch.fx import GraphModule, Node  # type: ignore[import]

from .tool import Json
from .values import as_list, blank, call, results, storage, value


def to_json(module: GraphModule, cost: Callable[[Node], int] | None = None) -> Json:
    """The graph of `program.module(check_guards=False)` in the tool's format. `cost` is in nanoseconds."""
    nodes: list[Json] = []
    edges: list[Json] = []
    owners: dict[Any, Node] = {}
    output = module.graph.output_node()
    for node in module.graph.nodes:
        entry: Json = {"id": node.name}
        if node.op in ("placeholder", "get_attr"):
            owner = owners.setdefault(storage(value(node)) or node, node)
            if owner is node:
                entry |= {"role": "variable"}
            else:  # Tied weights are one storage under two names.
                entry |= {"pure": True, "view_of": 0}
                edges.append(data_edge(owner, node, 0))
        elif node is output:
            entry |= {"keep": True}
            edges += (data_edge(source, node, slot) for slot, source in enumerate(node.all_input_nodes))
        elif node.target is operator.getitem:
            entry |= {"pure": True, "view_of": 0}
            edges.append(data_edge(node.args[0], node, 0, output=node.args[1]))
        else:
            entry |= describe_call(node) | ({"cost": cost(node)} if cost else {})
            written = written_inputs(node)
            edges += (data_edge(source, node, slot, writes=source in written) for slot, source in enumerate(node.all_input_nodes))
        if not node.users and node is not output:
            edges.append({"source": node.name, "target": output.name})
        nodes.append(entry)
    return {"directed": True, "graph": {"time_unit": "ns", "outputs_marked": True}, "nodes": nodes, "edges": edges}


def data_edge(source: Node, target: Node, slot: int, output: int = 0, writes: bool = False) -> Json:
    held = storage(results(source)[output])
    size = 0 if held is None else held.nbytes()
    if not isinstance(size, int):
        raise ValueError(f"the size of {source.name} is not fixed")
    return {"source": source.name, "target": target.name, "output": output, "input": slot, "bytes": size, "writes": writes}


def describe_call(node: Node) -> Json:
    if not hasattr(node.target, "_schema"):
        raise ValueError(f"{node.name} calls {node.target}, which has no schema to say what it writes")
    # A list makes the node read its inputs too, as it must: `reshape` and `to` are views that may copy.
    views = [viewed_slot(node, output) for output in range(len(results(node)))]
    names = hidden_state(node)
    return {"op": str(node.target), "pure": not names and not written_inputs(node), "view_of": views, "writes": names}


def hidden_state(node: Node) -> list[str]:
    """Names for what the operator changes besides tensors. Those that write one name keep their order."""
    if torch.Tag.nondeterministic_seeded in node.target.tags:
        return ["random numbers"]
    return [] if node.target._schema.returns or written_inputs(node) else ["effects"]


def tensor_arguments(node: Node) -> Iterator[tuple[Any, Node]]:
    """Each input of the node, after the argument of the schema that it is given for."""
    for position, formal in enumerate(node.target._schema.arguments):
        given = node.args[position] if position < len(node.args) else node.kwargs.get(formal.name)
        yield from ((formal, it) for it in as_list(given) if isinstance(it, Node))


def written_inputs(node: Node) -> set[Node]:
    """SchemaInfo knows the `Tensor(a!)` marks, and also the running statistics that batch norm writes without one."""
    info = torch._C._SchemaInfo(node.target._schema)
    for formal, given in zip(node.target._schema.arguments, node.args):
        if isinstance(given, bool):
            info.add_argument_value(formal.name, given)
    return {source for formal, source in tensor_arguments(node) if info.is_mutable(formal.name)}


def viewed_slot(node: Node, output: int) -> int | None:
    """The slot of the input that an output may share storage with."""
    returns = node.target._schema.returns
    result = returns[min(output, len(returns) - 1)] if returns else None
    declared = [source for formal, source in tensor_arguments(node) if result is not None and may_alias(formal, result)]
    return next((node.all_input_nodes.index(source) for source in declared or seen_aliases(node, output)), None)


def seen_aliases(node: Node, output: int) -> list[Node]:
    """The inputs that an output is seen to share storage with, as `einsum` may though its schema does not say so."""
    inputs, outputs = {source: value(source) for source in node.all_input_nodes}, results(node)
    if torch.Tag.maybe_aliasing_or_mutating in node.target.tags:  # The trace shows a copy where `dropout` returns its input.
        inputs = {source: blank(it, "meta") for source, it in inputs.items()}
        outputs = as_list(call(node, inputs))
    held = storage(outputs[output])
    return [source for source, it in inputs.items() if held is not None and storage(it) is held]


def may_alias(formal: Any, result: Any) -> bool:
    """True for `Tensor(a)` and `Tensor(a)`, and for `Tensor(a -> *)` and the list `Tensor(a)[]`."""
    if formal.alias_info is None or result.alias_info is None:
        return False
    return bool(formal.alias_info.before_set & result.alias_info.before_set) or "*" in formal.alias_info.after_set
