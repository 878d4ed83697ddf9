"""What one call in an exported program does, besides computing its results."""
from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch  # type: ignore[import]
from torch.fx import GraphModule, Node  # type: ignore[import]
from torch.utils._pytree import tree_leaves  # type: ignore[import]

from .costs import is_composite
from .sizes import hinted
from .trials import Trials, at_one, is_dynamic
from .values import arguments, as_list, has_tensors, results

RANDOM, EFFECTS = "random numbers", "effects"
REGIONS = ("wrap_with_set_grad_enabled", "wrap_with_autocast")
# Batch norm and its kin write these, and their schemas do not say so.
STATISTICS = ("running_mean", "running_var")
TRAINING_FLAGS = ("training", "train", "use_input_stats")


@dataclass
class Effects:
    views: list[list[Node]]  # For each result, the inputs whose storage it may share, the likeliest first.
    written: set[Node] = field(default_factory=set)
    state: set[str] = field(default_factory=set)  # Names for what it changes besides tensors.


def effects_of(node: Node, trials: Trials) -> Effects:
    if node.target is operator.getitem:
        return Effects([[node.args[0]]])
    if is_region(node):
        return region_effects(node, trials)
    if hasattr(node.target, "_schema"):
        written = written_inputs(node)
        return Effects(viewed_inputs(node, trials), written, hidden_state(node, written))
    if is_arithmetic(node):
        return Effects([[]])
    raise ValueError(f"{node.name} calls {node.target}, which has no schema to say what it writes")


def is_arithmetic(node: Node) -> bool:
    """True for Python's arithmetic on sizes and other numbers."""
    is_known = node.target.__module__ in ("_operator", "math", "builtins") or node.target.__name__.lstrip("_").startswith("sym_")
    return is_known and not any(map(has_tensors, [node, *node.all_input_nodes]))


def attribute(node: Node) -> Any:
    """The weight, buffer or module that a `get_attr` node stands for."""
    return operator.attrgetter(node.target)(node.graph.owning_module)


def is_region(node: Node) -> bool:
    """True for the call of a block under `no_grad`, `enable_grad` or `autocast`."""
    return isinstance(node.target, torch._ops.HigherOrderOperator) and node.target.name() in REGIONS


def region_parts(node: Node) -> tuple[GraphModule, list[Any]]:
    """A region's body, and what it is given. Its settings come before both."""
    body, *operands = next(node.args[start:] for start, given in enumerate(node.args) if isinstance(given, Node))
    return attribute(body), operands


def region_effects(node: Node, trials: Trials) -> Effects:
    """The effects of all that is inside, traced back to the region's inputs."""
    body, operands = region_parts(node)
    parameters = body.graph.find_nodes(op="placeholder")
    origins = {inner: [outer] for inner, outer in zip(parameters, operands) if isinstance(outer, Node)}

    def origins_of(sources: Any) -> list[Node]:
        return list(dict.fromkeys(outer for source in sources for outer in origins.get(source, [])))

    whole = Effects([])
    for inner in body.graph.nodes:
        if inner.op == "call_function":
            part = effects_of(inner, trials)
            origins[inner] = origins_of(source for sources in part.views for source in sources)
            whole.written.update(origins_of(part.written))
            whole.state |= part.state
    whole.views = [origins_of([result]) for result in as_list(body.graph.output_node().args[0])]
    return whole


def inputs_for(node: Node, wanted: Callable[[Any], bool]) -> list[Node]:
    """The inputs that are given for some of the arguments of the schema."""
    given = arguments(node)
    items = tree_leaves([given[formal.name] for formal in node.target._schema.arguments if wanted(formal)])
    return [item for item in items if isinstance(item, Node)]


def may_train(node: Node) -> bool:
    given = arguments(node)
    return all(given.get(flag) is not False for flag in TRAINING_FLAGS)


def written_inputs(node: Node) -> set[Node]:
    statistics = STATISTICS if may_train(node) else ()
    return set(inputs_for(node, lambda formal: formal.is_write or formal.name in statistics))


def hidden_state(node: Node, written: set[Node]) -> set[str]:
    if node.target.namespace != "aten":  # A custom operator runs any code, whatever it declares.
        return {RANDOM, EFFECTS}
    if torch.Tag.nondeterministic_seeded in node.target.tags:
        return {RANDOM} if may_train(node) and arguments(node).get("dropout_p") != 0 else set()
    return set() if node.target._schema.returns or written else {EFFECTS}


def viewed_inputs(node: Node, trials: Trials) -> list[list[Node]]:
    """The views that the schema declares, and those that trials show. If an operator is made of others and
    cannot be tried, it may return any input. At a size of 1, a sum or a broadcast may have nothing to do."""
    returns = node.target._schema.returns
    if not returns or not has_tensors(node):
        return [[] for _ in results(node)]
    tensors = [source for source in node.all_input_nodes if has_tensors(source)]
    composite = is_composite(node.target)
    usual = trials.seen_views(node, hinted) or [tensors if composite else [] for _ in results(node)]
    least = (trials.seen_views(node, at_one) if composite and is_dynamic(node) else None) or usual
    views = []
    for output in range(len(results(node))):
        result = returns[min(output, len(returns) - 1)]
        declared = inputs_for(node, lambda formal: may_alias(formal, result))
        seen = [source for sources in usual[output:output + 1] + least[output:output + 1] for source in sources]
        views.append(list(dict.fromkeys(seen + declared)))
    return views


def may_alias(formal: Any, result: Any) -> bool:
    """True for `Tensor(a)` and `Tensor(a)`, and for `Tensor(a -> *)` and the list `Tensor(a)[]`."""
    if formal.alias_info is None or result.alias_info is None:
        return False
    return bool(formal.alias_info.before_set & result.alias_info.before_set) or "*" in formal.alias_info.after_set
