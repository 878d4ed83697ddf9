"""The calls to CUDA that turn a launch into a CUDA graph."""
from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch  # type: ignore[import]
from torch.export import ExportedProgram  # type: ignore[import]

from .replay import Replay

WARM_UP_RUNS = 3


def cuda_graph(program: ExportedProgram, *, streams: int = 4, capacity: int | None = None) -> Replay:
    """The program as one CUDA graph on at most `streams` streams, with its values in an arena of at most `capacity` bytes."""
    return Replay(program, streams, capacity, CudaRecorder)


class CudaRecorder:
    def __init__(self, device: torch.device, count: int) -> None:
        if device.type != "cuda":
            raise ValueError(f"a CUDA graph needs a program that was exported on a GPU, and this one is on {device}")
        self._device = device
        self._origin = torch.cuda.Stream(device)
        self._streams = [torch.cuda.Stream(device) for _ in range(count)]
        self._graph = torch.cuda.CUDAGraph()

    def use(self, stream: int) -> Any:
        return torch.cuda.stream(self._streams[stream])

    def record(self, stream: int) -> Any:
        return self._streams[stream].record_event()

    def wait(self, stream: int, event: Any) -> None:
        self._streams[stream].wait_event(event)

    def capture(self, work: Callable[[], Any]) -> Any:
        """Libraries set themselves up on each stream at its first use, which a capture forbids. So it runs first."""
        with torch.cuda.device(self._device):
            for _ in range(WARM_UP_RUNS):
                torch.cuda.synchronize()
                work()
            torch.cuda.synchronize()
            with torch.cuda.graph(self._graph, stream=self._origin):
                for stream in self._streams:  # A stream joins a capture by waiting for one that is in it.
                    stream.wait_stream(self._origin)
                outputs = work()
                for stream in self._streams:
                    self._origin.wait_stream(stream)
        return outputs

    def replay(self) -> None:
        with torch.cuda.device(self._device):
            self._graph.replay()
