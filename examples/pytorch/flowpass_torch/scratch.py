"""What an operator allocates for itself while it runs, as a convolution does to change its operands' layout.

No trace shows that, so each kind of call is run once on made-up operands while the allocator is watched.
"""
from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor

import torch  # type: ignore[import]
from torch.fx import Node  # type: ignore[import]
from torch.utils._pytree import tree_map  # type: ignore[import]

from .allocator import held_bytes
from .costs import can_try, operands, sample
from .sizes import layout, tensors
from .values import value

known_peaks: dict[str, int] = {}


def scratch_bytes(node: Node, result_bytes: int) -> int:
    """The most that a call without effects holds beyond its operands and its results."""
    if not can_try(node):
        return 0
    key = repr((node.target, tree_map(layout, operands(node))))
    if key not in known_peaks:
        # Profilers and tracing modes belong to a thread, so a new one neither meets nor disturbs the caller's.
        with ThreadPoolExecutor(1) as thread:
            known_peaks[key] = thread.submit(tried_peak, node).result()
    return max(0, known_peaks[key] - result_bytes)


def tried_peak(node: Node) -> int:
    device = tensors(value(node))[0].device
    with torch.random.fork_rng([] if device.type == "cpu" else [device], device_type=device.type):
        try:
            args, kwargs = tree_map(sample, operands(node))
            return max(held_bytes(lambda: node.target(*args, **kwargs)))
        except (RuntimeError, IndexError):  # It refuses these values, as an integer division refuses zeros.
            return 0
