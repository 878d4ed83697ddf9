"""How long an operator takes."""
from __future__ import annotations

import torch  # type: ignore[import]
from torch.fx import Node  # type: ignore[import]
from torch.utils.flop_counter import FlopCounterMode  # type: ignore[import]

from .values import blank, call, results, value

OPERATIONS_PER_NS = 200
BYTES_PER_NS = 20


def roofline(node: Node) -> int:
    """A rough time in nanoseconds, from the operations that PyTorch counts and the bytes that are touched."""
    if node.target.is_view:
        return 0
    with torch._subclasses.FakeTensorMode(), FlopCounterMode(display=False) as counter:
        call(node, {source: blank(value(source)) for source in node.all_input_nodes})
    touched = [*results(node), *map(value, node.all_input_nodes)]
    size = sum(it.nbytes for it in touched if isinstance(it, torch.Tensor))
    return int(counter.get_total_flops() / OPERATIONS_PER_NS + size / BYTES_PER_NS)
