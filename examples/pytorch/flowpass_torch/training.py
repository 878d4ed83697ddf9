"""Trains within a memory budget, as a back end of `torch.compile` or as Inductor's partitioner."""
from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from torch._dynamo.backends.common import aot_autograd  # type: ignore[import]
from torch._dynamo.backends.debugging import boxed_nop  # type: ignore[import]
from torch._inductor.custom_graph_pass import CustomPartitionerFn  # type: ignore[import]
from torch.fx import GraphModule, Node  # type: ignore[import]

from .costs import roofline
from .describe_joint import describe_joint
from .halves import halves
from .joint import Joint
from .tool import Json, listed_peak, run_tool


class BudgetWarning(UserWarning):
    """No plan was found within the budget, so the one with the least peak is used."""


@dataclass(frozen=True)
class Plan:
    """What was planned for one graph. The sizes are bytes, without the graph's inputs and weights."""

    plain_peak: int
    budget: int
    peak: int
    recomputed: tuple[str, ...]


class Partitioner(CustomPartitionerFn):  # type: ignore[misc]
    """Cuts each joint graph into a forward and a backward module, and adds to `plans`."""

    def __init__(self, memory: int | float, cost: Callable[[Node], int]) -> None:
        if type(memory) not in (int, float) or not (0 <= memory <= 1 or (memory > 1 and memory % 1 == 0)):
            raise ValueError(f"memory must be a whole number of bytes, or a share from 0 to 1, not {memory!r}")
        self.memory = memory
        self.cost = cost
        self.plans: list[Plan] = []

    def __call__(self, gm: GraphModule, joint_inputs: Sequence[object], **options: Any) -> tuple[GraphModule, GraphModule]:
        held = options.get("static_lifetime_input_indices") or ()
        joint = Joint(gm, options["num_fwd_outputs"], held, for_inductor=options.get("compiler") == "inductor")
        graph = describe_joint(joint, self.cost)
        plain_peak = listed_peak(graph)
        budget = int(self.memory if self.memory > 1 else self.memory * plain_peak)
        plan = graph if plain_peak <= budget else plan_within(graph, budget)
        targets = {node.name: str(node.target) for node in joint.calls}
        recomputed = tuple(targets[entry["clone_of"]] for entry in plan["nodes"] if "clone_of" in entry)
        self.plans.append(Plan(plain_peak, budget, plain_peak if plan is graph else listed_peak(plan), recomputed))
        return halves(joint, plan)

    def __deepcopy__(self, memo: dict[int, Any]) -> Partitioner:
        """Inductor copies its options, and `plans` must still reach the caller."""
        return self

    def uuid(self) -> str:
        """A new key each time, so that no plan is taken from a cache: it depends on the tool, on timings, and on sizes.

        With None, Inductor would use the key that it has without a partitioner.
        """
        return uuid4().hex


def partitioner(memory: int | float, cost: Callable[[Node], int] = roofline) -> Partitioner:
    """For Inductor's option `custom_partitioner_fn`. The arguments are those of `backend`."""
    return Partitioner(memory, cost)


def backend(memory: int | float, cost: Callable[[Node], int] = roofline) -> Any:
    """A back end for `torch.compile` that recomputes what it must to keep each graph within `memory`.

    `memory` is bytes, or up to 1 a share of the peak without recomputation. `cost` is `roofline`, `timed`, or another
    function that gives a node's nanoseconds. The result's `plans` has a `Plan` for each graph that was compiled.
    """
    partition = Partitioner(memory, cost)
    compiler = aot_autograd(
        fw_compiler=boxed_nop, bw_compiler=boxed_nop, partition_fn=partition, keep_inference_input_mutations=True
    )
    compiler.plans = partition.plans
    return compiler


def plan_within(graph: Json, budget: int) -> Json:
    try:
        return run_tool(graph, "recompute", "--memory", str(budget))
    except RuntimeError as error:
        least = re.search(r"the least limit found is (\d+)", str(error))
        if not least:
            raise
    message = f"flowpass found no plan within {budget} bytes. The least that it found is {least[1]} bytes, and it uses that"
    warnings.warn(message, BudgetWarning)
    return run_tool(graph, "recompute", "--memory", least[1])
