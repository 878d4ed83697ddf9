"""`reorder`, `split` and `cuda_graph`, judged by eager PyTorch."""
import copy
import io
import itertools
import unittest
import warnings
from collections.abc import Callable
from typing import Any
from unittest import mock

import torch  # type: ignore[import]
from fake_cuda import FakeCuda, Stream
from flowpass_torch import cuda_graph, predicted_peak, reorder, run_tool, split, to_json
from flowpass_torch.launch import Blocks
from flowpass_torch.programs import relist
from flowpass_torch.replay import Replay
from torch import nn
from transformers import LlamaConfig, LlamaModel  # type: ignore[import]

Unary = Callable[[Any], Any]


class Function(nn.Module):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__()
        self.function = function

    def forward(self, batch: Any) -> Any:
        return self.function(batch)


class Overlapping(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        whole = torch.arange(12.0)
        self.whole, self.low, self.high = nn.Buffer(whole), nn.Buffer(whole[:8]), nn.Buffer(whole[4:])

    def forward(self, batch: Any) -> Any:
        wide = self.low.repeat(64, 1)
        return wide * self.high.neg_().repeat(512, 1).sum() + batch[0]


class Stateful(nn.Module):  # type: ignore[misc]
    """Has tied weights, running statistics, random numbers, and a write through a view."""

    def __init__(self) -> None:
        super().__init__()
        self.first, self.last, self.norm = nn.Linear(8, 8), nn.Linear(8, 8), nn.BatchNorm1d(8)
        self.last.weight = self.first.weight

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        hidden = nn.functional.dropout(self.norm(self.first(batch)))
        hidden[:, :4].mul_(2)
        left, right = self.last(hidden).chunk(2, dim=1)
        return (left * nn.functional.dropout(right)).mean()


class Branches(nn.Module):  # type: ignore[misc]
    """Has branches of unequal length, running statistics, random numbers, and writes in place."""

    def __init__(self) -> None:
        super().__init__()

        def branch(depth: int) -> nn.Module:
            return nn.Sequential(*(layer for _ in range(depth) for layer in (nn.Conv2d(4, 4, 3, padding=1), nn.ReLU(inplace=True))))

        self.blocks = nn.ModuleList(nn.ModuleList(branch(depth) for depth in (1, 2, 3)) for _ in range(2))
        self.norm = nn.BatchNorm2d(4)

    def forward(self, batch: Any) -> Any:
        hidden = self.norm(batch)
        for block in self.blocks:
            first, second, third = (branch(hidden) for branch in block)
            hidden = (first.sin() + second.cos()).tanh() * nn.functional.dropout(third.sigmoid())
        left, right = hidden.transpose(1, 2).reshape(8, -1).chunk(2)
        return {"sum": left + right, "top": hidden.max(1).values, "corner": hidden.as_strided((2,), (1,), 3)}


def early_read(view: Unary, write: Unary = torch.neg_) -> Function:
    """By the edges alone `wide` could be made after the write, which saves memory and is wrong."""

    def function(batch: Any) -> Any:
        base = batch.clone()
        wide = base.repeat(16, 1)
        alias = view(base)
        written = write(alias)
        return wide * (alias if written is None else written).repeat(128, 1).sum()

    return Function(function)


def exported(model: nn.Module, batch: Any, **options: Any) -> Any:
    return torch.export.export(copy.deepcopy(model), (batch,), **options)


def reloaded(program: Any) -> Any:
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.export.save(program, file)
        return torch.export.load(io.BytesIO(file.getvalue()))


def seeded(function: Unary, batch: Any) -> Any:
    torch.manual_seed(1)
    return function(batch)


def assert_equal(actual: Any, expected: Any) -> None:
    torch.testing.assert_close(actual, expected, rtol=0, atol=0)


def allocated_peak(run: Callable[[], object]) -> int:
    with torch.autograd.profiler.profile(profile_memory=True, use_kineto=True) as profile:
        run()
    events = sorted(profile.kineto_results.events(), key=lambda event: int(event.start_ns()))
    return int(max(itertools.accumulate(event.nbytes() for event in events if event.name() == "[memory]")))


def tiny_llama() -> Any:
    config = LlamaConfig(vocab_size=32, hidden_size=16, intermediate_size=32, num_hidden_layers=1, num_attention_heads=2, use_cache=False)
    return LlamaModel(config).eval()


class ProgramsTest(unittest.TestCase):
    def setUp(self) -> None:
        torch.set_num_threads(1)
        torch.manual_seed(0)
        self.batch = torch.randn(4, 8)

    def check_order(self, model: nn.Module, make: Callable[[], Any] | None = None, batch: Any = None) -> None:
        """`reorder` and `split` give the model's result, and an order by the edges alone does not."""
        make = make or (lambda: exported(model, self.batch))
        batch = self.batch if batch is None else batch
        expected = seeded(copy.deepcopy(model), batch)
        assert_equal(seeded(reorder(make()), batch), expected)
        assert_equal(seeded(split(make(), 3), batch), expected)
        naive = make().module(check_guards=False)
        graph = to_json(naive)
        graph["graph"]["dependencies_explicit"] = True
        relist(naive, (node["id"] for node in run_tool(graph, "order")["nodes"]))
        self.assertFalse(torch.equal(seeded(naive, batch), expected))

    def test_a_read_stays_on_its_side_of_a_write_through_a_view(self) -> None:
        views: dict[str, Unary] = {
            "slice": lambda base: base.t()[2:],
            "one of a list": lambda base: base.chunk(2)[1],
        }
        for name, view in views.items():
            with self.subTest(name):
                self.check_order(early_read(view))

    def test_a_custom_operator_is_known_by_its_schema(self) -> None:
        def bump(target: torch.Tensor) -> None:
            target.add_(1)

        torch.library.custom_op("flowpass_test::bump", bump, mutates_args=["target"])
        self.check_order(early_read(lambda base: base[1:], torch.ops.flowpass_test.bump))

    def test_a_view_that_copies_is_taken_before_the_write(self) -> None:
        def function(batch: torch.Tensor) -> torch.Tensor:
            base = batch.clone()
            flat = base.t().reshape(-1)
            base.add_(1)
            return flat

        edges = run_tool(to_json(exported(Function(function), self.batch).module(check_guards=False)), "infer")["edges"]
        self.assertIn(("reshape", "add_"), [(edge["source"], edge["target"]) for edge in edges])

    def test_random_numbers_are_drawn_in_order(self) -> None:
        def function(batch: torch.Tensor) -> torch.Tensor:
            early = torch.rand(64, 8)
            return (early * torch.rand(256, 8).sum() + batch[0]).sum()

        self.check_order(Function(function))

    def test_batch_norm_writes_its_statistics_only_in_training(self) -> None:
        for training, expected in ((True, {"running_mean", "running_var"}), (False, set())):
            graph = to_json(exported(nn.BatchNorm1d(8).train(training), self.batch).module(check_guards=False))
            self.assertEqual({edge["source"] for edge in graph["edges"] if edge["target"] == "batch_norm" and edge["writes"]}, expected)

    def test_stages_give_the_same_loss_gradients_and_state(self) -> None:
        model = Stateful()
        twin = copy.deepcopy(model)
        pipeline = split(torch.export.export(twin, (self.batch,)), 3)
        self.assertEqual(len(pipeline.pipeline_stages), 3)
        losses = [seeded(module, self.batch) for module in (pipeline, model)]
        assert_equal(*losses)
        torch.autograd.backward(losses)
        assert_equal([weight.grad for weight in twin.parameters()], [weight.grad for weight in model.parameters()])
        assert_equal(twin.state_dict(), model.state_dict())

    def test_stages_are_balanced_and_run_alone(self) -> None:
        model = nn.Sequential(*(nn.Sequential(nn.Linear(256, 256), nn.Tanh()) for _ in range(6)))
        batch = torch.randn(16, 256)
        values = (batch,)
        for stage in split(exported(model, batch), 3).pipeline_stages:
            self.assertEqual(sum(weight.dim() == 2 for weight in stage.parameters()), 2)
            values = stage(*values)
        assert_equal(values, (model(batch),))

    def test_nested_arguments_and_results_keep_their_shape(self) -> None:
        model = Function(lambda given: {"sorted": given["x"].sin().sort().values, "rest": (given["x"].double().cos(), None)})
        given = {"x": self.batch}
        for module in (reorder(exported(model, given)), split(exported(model, given), 2)):
            assert_equal(module(given), model(given))

    def test_a_loaded_program_keeps_the_views_that_no_schema_declares(self) -> None:
        views: dict[str, Unary] = {
            "einsum": lambda base: torch.einsum("ij->ji", base),
            "type_as": lambda base: base.type_as(base),
            "broadcast_tensors": lambda base: torch.broadcast_tensors(base[0], base)[1],
            "to_dense": lambda base: base.to_dense(),
            "sum_to_size": lambda base: base.sum_to_size(4, 8),
            "unsafe_split": lambda base: base.unsafe_split(2)[1],
            "dropout": lambda base: nn.functional.dropout(base, training=False),
        }
        for name, view in views.items():
            with self.subTest(name):
                program = reloaded(exported(early_read(view), self.batch))
                self.check_order(early_read(view), lambda: program)

    def test_calls_of_one_operator_each_have_their_own_views(self) -> None:
        def sums(base: Any) -> Any:
            return base.sum_to_size(4, 8), base.sum_to_size(1, 8), base[:1].sum_to_size(1, 8), (-base).sum_to_size(4, 8)

        nodes = to_json(exported(Function(sums), self.batch).module(check_guards=False))["nodes"]
        self.assertEqual([node["view_of"] for node in nodes if "sum_to_size" in node.get("op", "")], [[0], [None], [0], [0]])

    def test_a_loaded_program_keeps_its_overlapping_buffers(self) -> None:
        self.check_order(Overlapping(), lambda: reloaded(exported(Overlapping(), self.batch)))

    def test_set_makes_one_tensor_a_view_of_another(self) -> None:
        self.check_order(early_read(lambda base: torch.empty(4, 8).set_(base)))

    def test_statistics_are_written_though_no_schema_says_so(self) -> None:
        def update(base: Any) -> Any:
            return torch.batch_norm_update_stats(torch.ones(2, 8), base[0], base[1], 0.5)[0]

        self.check_order(early_read(lambda base: base, update))

    def test_custom_operators_keep_their_order(self) -> None:
        def draw(rows: int) -> torch.Tensor:
            return torch.rand(rows, 8)

        operator = torch.library.custom_op("exported_test::draw", draw, mutates_args=[])
        operator.register_fake(lambda rows: torch.empty(rows, 8))
        model = Function(lambda batch: operator(64) * operator(256).sum() + batch[0])
        self.check_order(model)
        operator.register_effect(torch._library.effects.EffectType.ORDERED)
        self.check_order(model, lambda: exported(model, self.batch).run_decompositions())

    def test_a_region_has_the_views_writes_and_random_numbers_of_its_body(self) -> None:
        def nested(function: Unary) -> Any:
            return torch.no_grad()(torch.autocast("cpu")(function))

        self.check_order(early_read(nested(lambda base: base.t()[1:])))
        self.check_order(early_read(lambda base: base[1:], nested(lambda alias: alias.neg_() + 1)))
        self.check_order(Function(lambda batch: nested(lambda row: torch.rand(64, 8) + row)(batch[0]) * torch.rand(256, 8).sum()))

    def test_a_view_at_one_size_is_heeded(self) -> None:
        model = early_read(lambda base: base.sum_to_size(1, 8))
        program = exported(model, self.batch, dynamic_shapes=({0: torch.export.Dim.AUTO},))
        self.check_order(model, lambda: program, self.batch[:1])

    def test_a_dynamic_batch_is_planned_for_the_example(self) -> None:
        model = Function(lambda batch: batch.sin().reshape(batch.shape[0] * 2, 4).cos())
        program = exported(model, self.batch, dynamic_shapes=({0: torch.export.Dim("batch")},))
        for version in (program, reloaded(program)):
            self.assertEqual(predicted_peak(reorder(version)), 2 * self.batch.nbytes)

    def test_a_size_may_depend_on_data(self) -> None:
        model = Function(lambda batch: batch[batch > 0].sin().repeat(2) * batch.nonzero().shape[0])
        for module in (reorder(exported(model, self.batch)), split(exported(model, self.batch), 2)):
            assert_equal(module(self.batch - 1), model(self.batch - 1))

    def test_the_peak_falls_as_predicted(self) -> None:
        model = Function(lambda batch: sum(wide.sum() for wide in [batch.repeat(1024, 1) for _ in range(4)]))
        program, peaks = exported(model, self.batch), []
        for module in (program.module(check_guards=False), reorder(program)):
            peaks.append(allocated_peak(lambda: module(self.batch)))
            self.assertAlmostEqual(predicted_peak(module) / peaks[-1], 1, delta=0.02)
        self.assertLess(peaks[1], peaks[0] / 3)

    def test_a_reordered_model_gives_the_same_results_gradients_and_state(self) -> None:
        model, image = Branches(), torch.randn(2, 4, 8, 8)
        twin = copy.deepcopy(model)
        results = [seeded(module, image) for module in (reorder(torch.export.export(twin, (image,))), model)]
        assert_equal(*results)
        torch.autograd.backward([result["sum"].sum() for result in results])
        torch.testing.assert_close([weight.grad for weight in twin.parameters()], [weight.grad for weight in model.parameters()])
        assert_equal(twin.state_dict(), model.state_dict())

    def test_a_call_that_sets_a_mode_is_refused(self) -> None:
        program = exported(Function(torch.vmap(torch.sin)), self.batch)
        self.assertRaisesRegex(ValueError, "no schema", reorder, program)

    def test_an_error_of_the_tool_is_raised(self) -> None:
        self.assertRaisesRegex(RuntimeError, "--parts", split, exported(nn.Tanh(), self.batch), 0)

    def test_llama_is_right_at_every_batch_size(self) -> None:
        model = tiny_llama()
        program = exported(model, torch.randint(32, (3, 6)), dynamic_shapes=({0: torch.export.Dim.AUTO},))
        for module in (reorder(program), split(program, 3)):
            for size in (1, 3, 7):
                tokens = torch.randint(32, (size, 6))
                assert_equal(module(tokens).last_hidden_state, model(tokens).last_hidden_state)


class CudaGraphTest(unittest.TestCase):
    def setUp(self) -> None:
        torch.set_num_threads(1)
        torch.manual_seed(0)
        self.image = torch.randn(1, 4, 8, 8)

    def record(self, program: Any, streams: int, capacity: int | None = None) -> Replay:
        self.cuda = FakeCuda()
        self.enterContext(self.cuda.installed())
        return Replay(program, streams, capacity, self.cuda.recorder)

    def check_branches(self, streams: int, capacity: int | None = None) -> Replay:
        model = Branches()
        twin = copy.deepcopy(model)
        replay = self.record(torch.export.export(twin, (self.image,)), streams, capacity)
        images = torch.randn(20, *self.image.shape)
        assert_equal([seeded(replay, image) for image in images], [seeded(model, image) for image in images])
        assert_equal(twin.state_dict(), model.state_dict())
        return replay

    def test_streams_at_any_pace_give_the_results_and_state_of_eager(self) -> None:
        self.assertEqual(self.check_branches(3).plan.stream_count, 3)
        self.assertGreater(self.cuda.reuses, len(self.cuda.blocks))

    def test_the_values_lie_within_the_capacity(self) -> None:
        for capacity in (6 * self.image.nbytes, 10 * self.image.nbytes):
            plan = self.check_branches(3, capacity).plan
            self.assertGreater(plan.stream_count, 1)
            self.assertLessEqual(plan.arena_bytes, capacity)
            self.assertGreater(sum(len(step.offsets) for step in plan.steps), 30)
            large = [block for block in self.cuda.blocks if block.nbytes >= self.image.nbytes]
            self.assertLessEqual(len(large), plan.stream_count)

    def test_without_its_waits_or_held_blocks_a_launch_goes_wrong(self) -> None:
        def fork_and_join_only(stream: Stream, event: Any) -> None:
            if event[0].captured and self.cuda.origin in (stream, event[0]):
                wait_event(stream, event)

        wait_event = Stream.wait_event
        faults: list[Any] = [mock.patch.object(Stream, "wait_event", fork_and_join_only), mock.patch.object(Blocks, "use", lambda *_: None)]
        for fault in faults:
            with fault, self.assertRaisesRegex(AssertionError, "not equal"):
                self.check_branches(3)

    def test_llama_with_a_dynamic_batch_is_recorded_at_the_size_of_its_example(self) -> None:
        model, tokens = tiny_llama(), torch.randint(32, (2, 6))
        replay = self.record(exported(model, tokens, dynamic_shapes=({0: torch.export.Dim.AUTO},)), 4, 8192)
        for tokens in torch.randint(32, (5, 2, 6)):
            torch.testing.assert_close(replay(tokens).last_hidden_state, model(tokens).last_hidden_state)

    def test_a_write_to_an_argument_reaches_the_caller(self) -> None:
        model = Function(lambda pair: pair[0].add_(1) * pair[1])
        replay = self.record(exported(model, (torch.ones(3), torch.ones(3))), 2)
        first, second = torch.zeros(3), torch.full((3,), 2.0)
        assert_equal((replay((first, second)), first), (second, torch.ones(3)))
        self.assertRaisesRegex(ValueError, "must not share storage", replay, (first, first))

    def test_a_result_on_another_device_counts_only_if_it_is_read(self) -> None:
        def with_seed(batch: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
            return batch.sin(), torch.empty(0, device="meta")

        operator = torch.library.custom_op("exported_test::with_seed", with_seed, mutates_args=[])
        operator.register_fake(with_seed)
        self.assertRaisesRegex(ValueError, "is on meta", self.record, exported(Function(lambda batch: operator(batch)), self.image), 2)
        replay = self.record(exported(Function(lambda batch: operator(batch)[0]), self.image), 2)
        assert_equal(replay(self.image + 1), (self.image + 1).sin())

    def test_what_cannot_be_replayed_is_refused(self) -> None:
        program = exported(Function(lambda batch: batch.sin().cos()), self.image)
        self.assertRaisesRegex(ValueError, "this one is on cpu", cuda_graph, program)
        self.assertRaisesRegex(RuntimeError, "2,?048", self.record, program, 2, 1024)
        self.assertRaisesRegex(ValueError, "recorded for", self.record(program, 2), self.image[:, :1])
        self.assertRaisesRegex(ValueError, "depends on data", self.record, exported(Function(torch.nonzero), self.image), 2)
        self.assertRaisesRegex(ValueError, "outlives", self.record, exported(Function(lambda batch: batch.t_() + 1), torch.eye(2)), 2)
        two_devices = Function(lambda batch: (batch + 1, torch.ones(2, device="meta")))
        self.assertRaisesRegex(ValueError, "is on meta", self.record, exported(two_devices, self.image), 2)


if __name__ == "__main__":
    unittest.main()
