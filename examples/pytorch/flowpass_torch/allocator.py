"""What PyTorch's allocators report."""
from __future__ import annotations

from collections.abc import Callable
from itertools import accumulate

import torch  # type: ignore[import]
from torch._C._profiler import ProfilerConfig, ProfilerState, _ExperimentalConfig  # type: ignore[import]


def held_bytes(run: Callable[[], object]) -> list[int]:
    """The bytes that the call holds at its start, which are 0, and after each that its thread allocates or frees."""
    config = ProfilerConfig(ProfilerState.CPU, False, True, False, False, False, _ExperimentalConfig())  # Memory alone.
    torch.autograd._enable_profiler_legacy(config)
    try:
        run()
    finally:
        threads = torch.autograd._disable_profiler_legacy()
    events = [event for thread in threads for event in thread if event.kind() == "memory_alloc"]
    return list(accumulate((event.cpu_memory_usage() + event.cuda_memory_usage() for event in events), initial=0))
