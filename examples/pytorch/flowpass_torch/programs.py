"""Reorders an exported program for memory, or splits it for a pipeline."""
from __future__ import annotations

import itertools
import operator
from collections.abc import Iterable

import torch  # type: ignore[import]
from torch.export import ExportedProgram  # type: ignore[import]
from torch.fx import GraphModule, Node  # type: ignore[import]

from .costs import roofline
from .describe import to_json
from .tool import listed_peak, run_tool


def reorder(program: ExportedProgram) -> GraphModule:
    """The program as a module that shares its weights, and runs in an order of low peak memory."""
    module = program.module(check_guards=False)
    planned = run_tool(to_json(module), "order")
    relist(module, (node["id"] for node in planned["nodes"]))
    return module


def split(program: ExportedProgram, parts: int) -> GraphModule:
    """The program as a module that shares its weights, and calls the modules in its list `pipeline_stages` in turn."""
    module = program.module(check_guards=False)
    planned = run_tool(to_json(module, roofline), "stages", "--parts", str(parts))
    stage_of: dict[str, int] = {node["id"]: node["stage"] for node in planned["nodes"]}
    calls = sorted((node for node in module.graph.nodes if node.op == "call_function"), key=lambda node: stage_of[node.name])
    relist(module, (node.name for node in calls))
    module.pipeline_stages = torch.nn.ModuleList()
    for _, members in itertools.groupby(calls, lambda node: stage_of[node.name]):
        move_to_stage(module, list(members))
    for node in module.graph.find_nodes(op="get_attr"):
        if not node.users:
            module.graph.erase_node(node)
    module.recompile()
    return module


def predicted_peak(module: GraphModule) -> int:
    """The most bytes alive at once if the module runs as listed, without its weights and arguments."""
    return listed_peak(to_json(module))


def relist(module: GraphModule, names: Iterable[str]) -> None:
    """Puts the operations in the order of `names`. The arguments stay first, and the result last."""
    nodes = {node.name: node for node in module.graph.nodes}
    output = module.graph.output_node()
    for node in (nodes[name] for name in names):
        if node.op not in ("placeholder", "output"):
            output.prepend(node)
    module.graph.lint()
    module.recompile()


def move_to_stage(module: GraphModule, members: list[Node]) -> None:
    """Replaces a run of operations with a call to a new stage, which holds the weights that they use."""
    inside = set(members)
    sources = dict.fromkeys(source for node in members for source in node.all_input_nodes if source not in inside)
    wanted = [node for node in members if not inside.issuperset(node.users)]
    inputs = tuple(source for source in sources if source.op != "get_attr")
    graph = torch.fx.Graph()
    copies = {source: graph.placeholder(source.name) for source in inputs}
    for node in [*(source for source in sources if source not in copies), *members]:
        copies[node] = graph.node_copy(node, copies.__getitem__)
    graph.output(tuple(copies[node] for node in wanted))
    module.pipeline_stages.append(GraphModule(module, graph))
    with module.graph.inserting_before(members[0]):
        stage = module.graph.call_module(f"pipeline_stages.{len(module.pipeline_stages) - 1}", inputs)
        for position, node in enumerate(wanted):
            node.replace_all_uses_with(module.graph.call_function(operator.getitem, (stage, position)))
    for node in reversed(members):
        module.graph.erase_node(node)
