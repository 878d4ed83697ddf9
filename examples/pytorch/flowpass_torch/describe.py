"""An exported program in the tool's format.

Views tell the tool what is alive. Order is kept by names, one for each group of values that may share written memory,
since a view is of one input and a result may be of either of two, as after `set_`.
"""
from __future__ import annotations

import operator
from collections.abc import Callable, Iterable

from torch.fx import GraphModule, Node  # type: ignore[import]

from .effects import is_region, region_parts
from .sharing import Sharing
from .sizes import bytes_of
from .tool import Json
from .values import has_tensors, results


def to_json(module: GraphModule, cost: Callable[[Node], int] | None = None) -> Json:
    """The graph of `program.module(check_guards=False)` in the tool's format. `cost` is in nanoseconds."""
    sharing = Sharing(module)
    nodes: list[Json] = []
    edges: list[Json] = []
    output = module.graph.output_node()
    for node in module.graph.nodes:
        entry: Json = {"id": node.name}
        if node.op in ("placeholder", "get_attr"):
            entry |= {"role": "variable"}
        elif node is output:
            entry |= {"keep": True}
            edges += (data_edge(source, node, slot) for slot, source in enumerate(node.all_input_nodes))
        elif node.target is operator.getitem:
            entry |= {"pure": True, "view_of": 0}
            edges.append(data_edge(node.args[0], node, 0, output=node.args[1]))
        else:
            entry |= describe_call(node, sharing) | ({"cost": total_cost(node, cost)} if cost else {})
            written = sharing.effects[node].written
            edges += (data_edge(source, node, slot, writes=source in written) for slot, source in enumerate(node.all_input_nodes))
        if not node.users and node is not output:
            edges.append({"source": node.name, "target": output.name})
        nodes.append(entry)
    return {"directed": True, "graph": {"time_unit": "ns", "outputs_marked": True}, "nodes": nodes, "edges": edges}


def data_edge(source: Node, target: Node, slot: int, output: int = 0, writes: bool = False) -> Json:
    size = bytes_of(results(source)[output])
    return {"source": source.name, "target": target.name, "output": output, "input": slot, "bytes": size, "writes": writes}


def describe_call(node: Node, sharing: Sharing) -> Json:
    def names(sources: Iterable[Node]) -> set[str]:
        return {name for name in map(sharing.written_name, sources) if name}

    effects = sharing.effects[node]
    writes = names(effects.written) | effects.state
    reads = names(node.all_input_nodes) - writes
    # A list makes the node read its inputs too, as it must: `reshape` and `to` are views that may copy.
    views = [node.all_input_nodes.index(sources[0]) if sources else None for sources in effects.views]
    return {"op": str(node.target), "pure": not writes, "view_of": views, "reads": sorted(reads), "writes": sorted(writes)}


def total_cost(node: Node, cost: Callable[[Node], int]) -> int:
    """`cost` is asked only about operators that yield tensors."""
    if is_region(node):
        body, _ = region_parts(node)
        return sum(total_cost(inner, cost) for inner in body.graph.nodes)
    return cost(node) if hasattr(node.target, "_schema") and has_tensors(node) else 0
