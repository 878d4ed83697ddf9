"""The parts of torch.cuda that a CUDA graph needs, on the CPU.

A capture records each operator with its stream and the addresses of its tensors. A replay runs the streams at a random
pace, held back only by their waits. As in PyTorch's allocator, a freed block goes at once to the next tensor on the
stream that made it.
"""
from __future__ import annotations

import contextlib
import ctypes
import random
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import torch  # type: ignore[import]
from flowpass_torch.cuda import CudaRecorder
from flowpass_torch.trials import storages
from torch.utils._python_dispatch import TorchDispatchMode  # type: ignore[import]
from torch.utils._pytree import tree_leaves, tree_map_only  # type: ignore[import]


def tensor_at(address: int, like: Any, on_free: Callable[[], None] = lambda: None) -> Any:
    """A tensor that does not own its memory."""
    if like.untyped_storage().nbytes() == 0:
        return torch.empty_like(like)
    memory = (ctypes.c_char * like.untyped_storage().nbytes()).from_address(address)
    weakref.finalize(memory, on_free)
    return torch.frombuffer(memory, dtype=like.dtype).as_strided(like.shape, like.stride(), like.storage_offset())


def by_address(items: Any) -> Any:
    return tree_map_only(torch.Tensor, lambda tensor: tensor_at(tensor.untyped_storage().data_ptr(), tensor), items)


class Stream:
    def __init__(self) -> None:
        self.queue: list[Any] = []  # Calls, and events to wait for. An event is a stream and a length of its queue.
        self.free: dict[int, list[Any]] = defaultdict(list)
        self.captured = False

    def record_event(self) -> tuple[Stream, int]:
        return self, len(self.queue)

    def wait_event(self, event: tuple[Stream, int]) -> None:
        if event[0].captured:
            self.captured = True
            self.queue.append(event)

    def wait_stream(self, other: Stream) -> None:
        self.wait_event(other.record_event())


class FakeCuda(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.streams: list[Stream] = []
        self.blocks: list[Any] = []
        self.reuses = 0
        self.pace = random.Random(0)

    def recorder(self, _: Any, count: int) -> CudaRecorder:
        return CudaRecorder(torch.device("cuda"), count)

    def installed(self) -> Any:
        return mock.patch.multiple(torch.cuda, Stream=self.new_stream, stream=self.use, graph=self.capture, CUDAGraph=lambda: self,
                                   device=contextlib.nullcontext, synchronize=lambda: None)

    def new_stream(self, _: Any) -> Stream:
        self.streams.append(Stream())
        return self.streams[-1]

    @contextlib.contextmanager
    def use(self, stream: Stream) -> Iterator[None]:
        self.current = stream
        yield
        del self.current

    @contextlib.contextmanager
    def capture(self, _: Any, stream: Stream) -> Iterator[None]:
        self.origin, stream.captured = stream, True
        with self:
            yield

    def __torch_dispatch__(self, operator: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        assert self.current.captured
        kwargs = kwargs or {}
        outputs = operator(*args, **kwargs)
        is_new = not storages(outputs) & storages((args, kwargs))
        if torch.Tag.inplace_view in operator.tags or not (is_new or operator._schema.is_mutable):
            return outputs
        if is_new:
            outputs = tree_map_only(torch.Tensor, self.allocate, outputs)
        fixed_args, fixed_kwargs, targets = by_address((args, kwargs, outputs))

        def kernel() -> None:
            for target, result in zip(tree_leaves(targets), tree_leaves(operator(*fixed_args, **fixed_kwargs))):
                if is_new and isinstance(target, torch.Tensor):
                    target.copy_(result)

        self.current.queue.append(kernel)
        return outputs

    def allocate(self, tensor: Any) -> Any:
        size = tensor.untyped_storage().nbytes()
        free = self.current.free[size]
        if free:
            self.reuses += 1
        else:
            self.blocks.append(torch.empty(size, dtype=torch.uint8))
            free.append(self.blocks[-1])
        block = free.pop()
        return tensor_at(block.data_ptr(), tensor, lambda: free.append(block)).copy_(tensor)

    def replay(self) -> None:
        """Ends when the stream that began the capture does, whatever is left on the others."""
        done = dict.fromkeys(self.streams, 0)
        speed = {stream: 100 ** self.pace.random() for stream in self.streams}

        def is_ready(stream: Stream) -> bool:
            head = stream.queue[done[stream]]
            return callable(head) or done[head[0]] >= head[1]

        while done[self.origin] < len(self.origin.queue):
            ready = [stream for stream in self.streams if done[stream] < len(stream.queue) and is_ready(stream)]
            (stream,) = self.pace.choices(ready, [speed[stream] for stream in ready])
            if callable(head := stream.queue[done[stream]]):
                head()
            done[stream] += 1
