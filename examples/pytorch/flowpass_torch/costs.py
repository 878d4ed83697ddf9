"""How long an operator takes, in nanoseconds. A size that varies counts as it was in the traced call."""
from __future__ import annotations

import time
from typing import Any

import torch  # type: ignore[import]
from torch._subclasses.fake_tensor import unset_fake_temporarily  # type: ignore[import]
from torch.fx import Node  # type: ignore[import]
from torch.utils._pytree import tree_map  # type: ignore[import]
from torch.utils.flop_counter import FlopCounterMode, flop_registry  # type: ignore[import]

from .sizes import blank, hinted, layout, tensors
from .values import value

OPERATIONS_PER_NS = 200
BYTES_PER_NS = 20
TIMED_RUNS = 3

aten = torch.ops.aten
FORMULAS = flop_registry | {
    aten._scaled_dot_product_flash_attention_for_cpu: flop_registry[aten._scaled_dot_product_flash_attention],
}

known_times: dict[str, int] = {}


def roofline(node: Node) -> int:
    """A rough time, from the operations that PyTorch counts and the bytes that are touched."""
    if getattr(node.target, "is_view", False):
        return 0
    touched = tensors([value(node), *map(value, node.all_input_nodes)])
    size = sum(hinted(tensor.numel()) * tensor.itemsize for tensor in touched)
    return int(operations(node) / OPERATIONS_PER_NS + size / BYTES_PER_NS)


def timed(node: Node) -> int:
    """The least time of a few runs on made-up operands, on their device. Calls of the same kind and shapes are timed once."""
    if not can_try(node):
        return roofline(node)
    key = repr((node.target, tree_map(layout, operands(node))))
    if key not in known_times:
        device = tensors(value(node))[0].device
        others = [] if device.type == "cpu" else [device]
        with unset_fake_temporarily(), torch.no_grad(), torch.random.fork_rng(others, device_type=device.type):
            try:
                args, kwargs = tree_map(sample, operands(node))
                known_times[key] = min(time_once(node.target, args, kwargs, device) for _ in range(TIMED_RUNS))
            except (RuntimeError, IndexError):  # It refuses these values, as an integer division refuses zeros.
                known_times[key] = roofline(node)
    return known_times[key]


def can_try(node: Node) -> bool:
    """A workspace is empty when it is traced, and a kernel would read past its end. Primitives are left to a compiler."""
    given = tensors(operands(node))
    return node.target.namespace == "aten" and bool(tensors(value(node))) and all(hinted(tensor.numel()) for tensor in given)


def operations(node: Node) -> int:
    formula = FORMULAS.get(getattr(node.target, "overloadpacket", None))
    if not formula and not is_composite(node.target):
        return 0
    with unset_fake_temporarily(), torch._subclasses.FakeTensorMode():
        args, kwargs = tree_map(blank, operands(node))
        if formula:
            return int(formula(*args, **kwargs, out_val=tree_map(blank, value(node))))
        with FlopCounterMode(display=False) as counter:
            node.target(*args, **kwargs)
    return int(counter.get_total_flops())


def is_composite(target: Any) -> bool:
    """True of an operator that is made of others, as `linear` is."""
    return isinstance(target, torch._ops.OpOverload) and bool(target._can_decompose())


def operands(node: Node) -> Any:
    return torch.fx.map_arg((node.args, node.kwargs), value)


def sample(item: Any) -> Any:
    """Integers are 0, which is an index of anything. Reals lie in (0, 1), where few functions take a slow path."""
    made = blank(item)
    if isinstance(made, torch.Tensor):
        whole = made.as_strided([made.untyped_storage().nbytes() // made.itemsize], [1])
        whole.fill_(0.5 if made.is_floating_point() else 0)
    return made


def time_once(target: Any, args: Any, kwargs: Any, device: torch.device) -> int:
    synchronize = torch.get_device_module(device).synchronize
    synchronize(device)
    start = time.perf_counter_ns()
    target(*args, **kwargs)
    synchronize(device)
    return time.perf_counter_ns() - start
