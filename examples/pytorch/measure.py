"""Prints the real peak and time of a training step under each way to save memory, with and without Inductor.

Each of our two budgets comes from the peak that a rival reached. The rows with and without Inductor have a process each.
"""
from __future__ import annotations

import ctypes
import functools
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import flowpass_torch
import torch  # type: ignore[import]
from models import ARCHITECTURES, Workload
from torch._dynamo.backends.common import aot_autograd  # type: ignore[import]
from torch._dynamo.backends.debugging import boxed_nop  # type: ignore[import]
from torch._functorch.partitioners import min_cut_rematerialization_partition  # type: ignore[import]
from torch._inductor.compile_fx import compile_fx  # type: ignore[import]
from torch.utils.checkpoint import checkpoint  # type: ignore[import]

DEPTH = 4
REPEATS = 31
ACTIVATION_MEMORY_BUDGET = 0.7  # On Llama, 0.5 and 0.3 take longer and have a higher peak.
SHARE_UNDER_INDUCTOR = 0.8  # Its fused kernels hold more at once than the plan does.
WITHOUT_INDUCTOR = ("Llama", "ViT", "BERT")  # On batch norm, the backward pass that min-cut gives here raises an error.
WITH_INDUCTOR = ("Llama", "ViT")  # It compiles C++ for minutes.


@dataclass
class Method:
    workload: Workload
    peak: int
    seconds: list[float] = field(default_factory=list)


def prepared(workload: Workload, backend: Any) -> Method:
    if backend is not None:
        workload.model = torch.compile(workload.model, backend=backend)
    return Method(workload, workload.real_peak())


def inductor(**settings: Any) -> Any:
    """A new back end each time, so that no two methods share a compiled graph."""
    return lambda graph, inputs: compile_fx(graph, inputs, config_patches=settings)


def checkpointed(workload: Workload) -> Workload:
    for block in workload.blocks:
        block.forward = functools.partial(checkpoint, block.forward, use_reentrant=False)
    return workload


def compare(build: Callable[[], Workload], with_inductor: bool) -> list[Method]:
    """The methods, in the order of the table's columns."""

    def ours(memory: int) -> Any:
        if with_inductor:
            return inductor(custom_partitioner_fn=flowpass_torch.partitioner(int(SHARE_UNDER_INDUCTOR * memory)))
        return flowpass_torch.backend(memory, cost=flowpass_torch.timed)

    plain = prepared(build(), inductor() if with_inductor else None)
    by_block = prepared(checkpointed(build()), inductor() if with_inductor else None)
    min_cut = aot_autograd(fw_compiler=boxed_nop, bw_compiler=boxed_nop, partition_fn=min_cut_rematerialization_partition)
    with torch._functorch.config.patch(activation_memory_budget=ACTIVATION_MEMORY_BUDGET):
        by_budget = prepared(build(), inductor() if with_inductor else min_cut)
    return [plain, by_block, prepared(build(), ours(by_block.peak)), by_budget, prepared(build(), ours(by_budget.peak))]


def time_in_turns(methods: list[Method]) -> None:
    """All methods take turns, so a change in the machine's load falls on each alike."""
    for _ in range(REPEATS):
        for method in methods:
            start = time.process_time()
            method.workload.step()
            method.seconds.append(time.process_time() - start)


def cell(method: Method, plain: Method) -> str:
    peak = f"{method.peak / 2**20:.1f} MiB"
    if method is plain:
        return f"{peak}, {statistics.median(plain.seconds) * 1000:.0f} ms"
    ratio = statistics.median(seconds / base for seconds, base in zip(method.seconds, plain.seconds))
    return f"{peak}, {ratio - 1:+.0%}"


def keep_freed_memory() -> None:
    """As a GPU's allocator does. Otherwise glibc returns pages to the system, and their faults blur the times."""
    trim_threshold, mmap_threshold = -1, -3  # The option numbers in malloc.h.
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(trim_threshold, 1 << 30)
    mallopt(mmap_threshold, 32 << 20)


def print_rows(with_inductor: bool) -> None:
    keep_freed_memory()
    torch.set_num_threads(1)
    torch._dynamo.config.recompile_limit = 64
    for name in WITH_INDUCTOR if with_inductor else WITHOUT_INDUCTOR:
        torch._dynamo.reset()
        methods = compare(functools.partial(ARCHITECTURES[name], DEPTH), with_inductor)
        time_in_turns(methods)
        cells = [name, "yes" if with_inductor else "no", *(cell(method, methods[0]) for method in methods)]
        print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    print("| Model | Inductor | Plain | Checkpoints by block | Ours, for that peak | `activation_memory_budget` | Ours, for that peak |")
    print("|---|---|---|---|---|---|---|", flush=True)
    with ProcessPoolExecutor(2) as processes:
        list(processes.map(print_rows, (False, True)))


if __name__ == "__main__":
    main()
