"""The peak that PyTorch's allocator reports for a step is within 5% of the budget."""
from __future__ import annotations

import unittest
import warnings
from collections.abc import Callable
from typing import NamedTuple

import flowpass_torch
import torch  # type: ignore[import]
from flowpass_torch import scratch
from flowpass_torch.allocator import held_bytes
from models import ARCHITECTURES, Workload

TOLERANCE = 1.05
DEPTH = 2
SHARE = 0.65


class Outputs(NamedTuple):
    result: torch.Tensor
    loss: torch.Tensor


class Function(torch.nn.Module):  # type: ignore[misc]
    """Applies a function to a weight, and returns the result beside a loss."""

    def __init__(self, function: Callable[[torch.Tensor], torch.Tensor], *shape: int) -> None:
        super().__init__()
        self.function = function
        self.weight = torch.nn.Parameter(torch.randn(shape))

    def forward(self) -> Outputs:
        result = self.function(self.weight)
        return Outputs(result=result, loss=result.sum())


def convolved(weight: torch.Tensor) -> torch.Tensor:
    return torch.conv2d(torch.ones(8, 16, 32, 32), weight, stride=4)


class PeakTest(unittest.TestCase):
    def setUp(self) -> None:
        torch.set_num_threads(1)
        warnings.simplefilter("error", flowpass_torch.BudgetWarning)

    def peak_and_budget(self, workload: Workload, memory: float) -> tuple[int, int]:
        torch._dynamo.reset()
        backend = flowpass_torch.backend(memory)
        workload.model = torch.compile(workload.model, backend=backend, fullgraph=True)
        return workload.real_peak(), backend.plans[-1].budget

    def assert_as_planned(self, workload: Workload) -> None:
        peak, budget = self.peak_and_budget(workload, 1.0)
        self.assertAlmostEqual(peak / budget, 1, delta=TOLERANCE - 1)

    def test_the_allocator_is_watched(self) -> None:
        self.assertEqual(held_bytes(lambda: torch.empty(100).clone()), [0, 400, 800, 400, 0])

    def test_architectures_keep_to_a_budget_well_under_their_eager_peak(self) -> None:
        for name, build in ARCHITECTURES.items():
            with self.subTest(name):
                workload = build(DEPTH)
                budget = int(SHARE * workload.real_peak())
                self.assertLessEqual(self.peak_and_budget(workload, budget)[0], TOLERANCE * budget)

    def test_an_operators_temporaries_count(self) -> None:
        self.assert_as_planned(Workload(Function(convolved, 16, 16, 3, 3), {}, []))

    def test_results_and_their_gradients_count_until_the_end(self) -> None:
        self.assert_as_planned(Workload(Function(lambda weight: weight.sin().sin().sin(), 100_000), {}, []))

    def test_trying_operators_leaves_the_callers_profiler_and_generator_alone(self) -> None:
        scratch.known_peaks.clear()
        model = Function(lambda weight: torch.dropout(weight, 0.5, True), 1000)
        compiled = torch.compile(model, backend=flowpass_torch.backend(1.0), fullgraph=True)
        with torch.profiler.profile(acc_events=True) as profile:
            torch.manual_seed(1)
            result = compiled().result
            result.cumsum(0)
        torch.manual_seed(1)
        self.assertTrue(torch.equal(result, model().result))
        self.assertTrue(any("dropout" in call and peak for call, peak in scratch.known_peaks.items()))
        self.assertIn("aten::cumsum", [event.name for event in profile.events()])


if __name__ == "__main__":
    unittest.main()
