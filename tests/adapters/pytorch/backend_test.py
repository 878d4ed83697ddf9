"""Training through the back end gives what eager PyTorch gives."""
# mypy: disable-error-code="import, misc"
from __future__ import annotations

import contextlib
import copy
import functools
import io
import multiprocessing
import os
import re
import runpy
import tempfile
import unittest
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import flowpass_torch
import torch
import transformers
from flowpass_torch import BudgetWarning, backend, partitioner, timed
from flowpass_torch.allocator import held_bytes
from torch import nn
from torch.distributed import _functional_collectives as collectives
from torch.utils.checkpoint import checkpoint, create_selective_checkpoint_contexts

WIDTH = 8
ROWS = 256
Batch = tuple[Any, ...]
notes: list[float] = []


@torch.library.custom_op("backend_test::note", mutates_args=())
def note(number: torch.Tensor) -> None:
    notes.append(number.item())


note.register_fake(lambda number: None)
note.register_effect(torch._library.effects.EffectType.ORDERED)


class Noted(torch.autograd.Function):
    """Has an effect in each half, and a gradient that no derivative would give."""

    @staticmethod
    def forward(_: Any, hidden: Any) -> Any:
        note(hidden.sum())
        return hidden.clone()

    @staticmethod
    def backward(_: Any, gradient: Any) -> Any:
        note(gradient.sum())
        return gradient * 2


class Counted(torch.autograd.Function):
    """Its backward pass changes a buffer."""

    @staticmethod
    def forward(context: Any, hidden: Any, total: Any) -> Any:
        context.save_for_backward(total)
        return hidden.clone()

    @staticmethod
    def backward(context: Any, gradient: Any) -> Any:
        context.saved_tensors[0].add_(gradient.sum(0))
        return gradient, None


class Net(nn.Module):
    """Four blocks, and a function of the model and its arguments that says how to use them."""

    def __init__(self, function: Callable[..., Any] | None = None, middle: Callable[[], nn.Module] = nn.Identity) -> None:
        super().__init__()
        self.blocks = nn.Sequential(*(block(middle()) for _ in range(4)))
        self.first, self.second = nn.Parameter(torch.randn(WIDTH)), nn.Parameter(torch.randn(WIDTH))
        self.register_buffer("state", torch.ones(WIDTH))
        self.function = function

    def forward(self, *inputs: Any) -> Any:
        return (self.function(self, *inputs) if self.function else self.blocks(*inputs)).float().square().mean()


class Loss(nn.Module):
    """A model of the transformers library, called with inputs and labels."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, inputs: Any, labels: Any) -> Any:
        return self.model(inputs, labels=labels).loss


def block(middle: nn.Module) -> nn.Module:
    return nn.Sequential(nn.Linear(WIDTH, 4 * WIDTH), middle, nn.GELU(), nn.Linear(4 * WIDTH, WIDTH))


def dropout() -> nn.Module:
    return nn.Dropout(0.25)


def batch_norm() -> nn.Module:
    return nn.BatchNorm1d(4 * WIDTH)


def batches(rows: Sequence[int] = (ROWS,) * 3) -> list[Batch]:
    return [(torch.randn(count, WIDTH),) for count in rows]


def descend(model: nn.Module) -> Callable[[], object]:
    """Unlike Adam, it does not magnify the rounding in a gradient that is zero."""
    step: Callable[[], object] = torch.optim.SGD(model.parameters(), lr=0.02, momentum=0.9).step
    return step


def apply_gradient(weight: Any) -> None:
    weight.detach().sub_(weight.grad, alpha=0.1)
    weight.grad = None


def train(model: nn.Module, run: Any, data: list[Batch], prepare: Callable[[Any], Callable[[], object]]) -> list[Any]:
    """All that can be seen of each step."""
    update, seen = prepare(model), []
    torch.manual_seed(1)
    for batch in copy.deepcopy(data):
        notes.clear()
        loss = run(*batch)
        loss.backward()
        gradients = copy.deepcopy({name: weight.grad for name, weight in model.named_parameters()})
        update()
        model.zero_grad()
        state = copy.deepcopy(model.state_dict())
        seen.append({"loss": loss.detach(), "gradients": gradients, "state": state, "batch": batch})
        seen.append({"generator": torch.get_rng_state(), "notes": list(notes)})
    return seen


class Case(unittest.TestCase):
    def setUp(self) -> None:
        torch._dynamo.reset()
        torch.manual_seed(0)
        warnings.simplefilter("ignore", BudgetWarning)

    def check(
        self,
        model: nn.Module,
        data: list[Batch] | None = None,
        *,
        memory: float = 0.6,
        prepare: Callable[[Any], Callable[[], object]] = descend,
        wrap: Callable[[Any], Any] = lambda model: model,
        call: Callable[[Any], Any] = lambda run: run,
        planner: Any = None,
        **options: Any,
    ) -> list[flowpass_torch.Plan]:
        """Trains the model eagerly and a twin through the planner, which must recompute something.

        `wrap` is put around the model before it is compiled, and `call` after.
        """
        data, twin, planner = data or batches(), copy.deepcopy(model), planner or backend(memory)
        options = options if "options" in options else {"backend": planner, "fullgraph": True} | options
        expected = train(model, call(wrap(model)), data, prepare)
        actual = train(twin, call(torch.compile(wrap(twin), **options)), data, prepare)
        torch.testing.assert_close(actual, expected)
        self.assertTrue(any(plan.recomputed and plan.peak < plan.plain_peak for plan in planner.plans), planner.plans)
        return list(planner.plans)

    def assert_recomputed(self, plans: list[flowpass_torch.Plan], operator: str) -> None:
        self.assertIn(operator, " ".join(name for plan in plans for name in plan.recomputed))


class Architectures(Case):
    TEXT = {"vocab_size": 32, "hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}

    def check_text(self, model: nn.Module) -> None:
        self.check_fits(model, [(tokens, tokens) for tokens in torch.randint(32, (3, 8, 16))])

    def check_images(self, model: nn.Module) -> None:
        self.check_fits(model, [(torch.randn(8, 3, 32, 32), torch.randint(2, (8,))) for _ in range(3)])

    def check_fits(self, model: nn.Module, data: list[Batch]) -> None:
        warnings.simplefilter("error", BudgetWarning)
        model.loss_type = getattr(model, "loss_type", None) or "ForCausalLM"  # Or GPT-2 logs a warning, which breaks the graph.
        Loss(model)(*data[0])  # A first call completes the configuration, which would compile the model twice.
        self.check(Loss(model), data, memory=0.8)

    def test_llama(self) -> None:
        self.check_text(transformers.LlamaForCausalLM(transformers.LlamaConfig(**self.TEXT, intermediate_size=32)))

    def test_gpt2(self) -> None:
        self.check_text(transformers.GPT2LMHeadModel(transformers.GPT2Config(**self.TEXT, bos_token_id=0, eos_token_id=0)))

    def test_bert(self) -> None:
        self.check_text(transformers.BertForMaskedLM(transformers.BertConfig(**self.TEXT, intermediate_size=32)))

    def test_t5(self) -> None:
        sizes = {"vocab_size": 32, "d_model": 16, "d_kv": 8, "d_ff": 32, "num_layers": 1, "num_heads": 2}
        config = transformers.T5Config(**sizes, decoder_start_token_id=0, use_cache=False)
        self.check_text(transformers.T5ForConditionalGeneration(config))

    def test_vit(self) -> None:
        config = transformers.ViTConfig(**self.TEXT, intermediate_size=64, image_size=32, patch_size=8)
        self.check_images(transformers.ViTForImageClassification(config))

    def test_resnet(self) -> None:
        config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[32, 32], depths=[2, 1])
        self.check_images(transformers.ResNetForImageClassification(config))

    def test_lstm(self) -> None:
        """Dynamo leaves `nn.LSTM` to eager PyTorch, unless it is told to trace it. It cannot trace oneDNN's kernel."""

        def head(net: Any, hidden: Any) -> Any:
            return net.blocks(hidden)

        def recurrent(net: Any, batch: Any) -> Any:
            return head(net, net.lstm(batch.view(4, -1, WIDTH))[0])

        model = Net(recurrent)
        model.lstm = nn.LSTM(WIDTH, WIDTH, num_layers=2)
        self.check(copy.deepcopy(model), fullgraph=False)
        torch._dynamo.reset()
        with torch._dynamo.config.patch(allow_rnn=True), torch.backends.mkldnn.flags(enabled=False, allow_tf32=None):
            self.assert_recomputed(self.check(model, memory=0.45), "tanh")


class Setups(Case):
    def test_dropout_draws_the_same_numbers_again(self) -> None:
        self.assert_recomputed(self.check(Net(middle=dropout), memory=0.45), "dropout")

    def test_dropout_under_checkpoint(self) -> None:
        def checkpointed(net: Any, hidden: Any) -> Any:
            for layer in net.blocks:
                hidden = checkpoint(layer, hidden, use_reentrant=False)
            return hidden

        self.assert_recomputed(self.check(Net(checkpointed, dropout), memory=0.45), "dropout")

    def test_what_a_selective_checkpoint_must_save_runs_once(self) -> None:
        def selective(net: Any, batch: Any) -> Any:
            return checkpoint(net.blocks, batch, use_reentrant=False, context_fn=saving_products)

        saving_products = functools.partial(create_selective_checkpoint_contexts, [torch.ops.aten.addmm.default])
        (plan,) = self.check(Net(selective))
        self.assertNotIn("aten.addmm.default", plan.recomputed)

    def test_batch_norm_updates_its_statistics_once(self) -> None:
        self.assert_recomputed(self.check(Net(middle=batch_norm), memory=0.45), "batch_norm")

    def test_two_forward_passes_before_one_backward_pass(self) -> None:
        def twice(run: Any) -> Any:
            return lambda batch: run(batch) + run(batch * 2)

        self.assert_recomputed(self.check(Net(middle=batch_norm), memory=0.45, call=twice), "batch_norm")

    def test_adam_with_a_rate_in_a_tensor_a_scheduler_and_clipping(self) -> None:
        def prepare(model: nn.Module) -> Callable[[], object]:
            optimiser = torch.optim.Adam(model.parameters(), lr=torch.tensor(0.01))
            scheduler = torch.optim.lr_scheduler.ExponentialLR(optimiser, 0.5)
            return lambda: (nn.utils.clip_grad_norm_(model.parameters(), 0.01), optimiser.step(), scheduler.step())

        self.check(Net(), prepare=prepare)

    def test_hooks_on_weights_modules_and_activations(self) -> None:
        def hooked(net: Any, batch: Any) -> Any:
            hidden = net.blocks[0](batch)
            hidden.register_hook(lambda gradient: gradient * 3)
            return net.blocks(hidden)

        def prepare(model: Any) -> Callable[[], object]:
            model.blocks[1][0].weight.register_hook(torch.neg)
            model.blocks[2].register_forward_hook(lambda module, inputs, output: output + 1)
            return descend(model)

        self.check(Net(hooked), prepare=prepare, fullgraph=False)

    def test_a_hook_applies_each_gradient(self) -> None:
        def prepare(model: nn.Module) -> Callable[[], object]:
            for weight in model.parameters():
                weight.register_post_accumulate_grad_hook(apply_gradient)
            return lambda: None

        self.check(Net(), prepare=prepare)

    def test_autocast(self) -> None:
        def in_bfloat16(net: Any, batch: Any) -> Any:
            with torch.autocast("cpu", torch.bfloat16):
                return net.blocks(batch)

        self.check(Net(in_bfloat16))
        self.check(Net(), call=torch.autocast("cpu", torch.bfloat16))

    def test_tied_weights_and_one_layer_twice(self) -> None:
        model = Net()
        model.blocks[1][0].weight = model.blocks[0][0].weight
        model.blocks[3] = model.blocks[2]
        self.check(model)

    def test_one_tensor_for_two_arguments_and_then_two(self) -> None:
        one, other = torch.randn(2, ROWS, WIDTH)
        self.check(Net(lambda net, left, right: net.blocks(left) * right), [(one, one), (one, other), (other, other)])

    def test_gradients_that_are_one_tensor(self) -> None:
        def prepare(model: nn.Module) -> Callable[[], object]:
            update = descend(model)
            return lambda: (nn.utils.clip_grad_norm_(model.parameters(), 0.001), update())

        self.check(Net(lambda net, batch: net.blocks(batch + (net.first + net.second))), prepare=prepare)

    def test_state_that_forward_assigns(self) -> None:
        def assigning(net: Any, batch: Any) -> Any:
            hidden = net.blocks(batch * net.state)
            net.state = net.state + hidden.detach().mean(0)
            return hidden

        self.check(Net(assigning))

    def test_a_copy_reads_what_an_input_held_before_its_change(self) -> None:
        def changing(net: Any, batch: Any) -> Any:
            hidden = batch.t()[:WIDTH].t() + net.first
            for layer in net.blocks:
                hidden = layer[3]((layer[0](hidden) + net.state.repeat(4)).sin())
            net.state.mul_(2)
            batch.add_(1)
            return hidden

        self.check(Net(changing), memory=0.0)

    def test_a_changed_input_that_needs_a_gradient(self) -> None:
        def changing(net: Any, batch: Any) -> Any:
            hidden = batch * net.first
            torch._dynamo.graph_break()
            result = net.blocks(hidden.repeat(1, 4).sin().view(-1, WIDTH))
            hidden.add_(1)
            torch._dynamo.graph_break()
            return result.mean() + hidden

        self.check(Net(changing), memory=0.0, fullgraph=False)

    def test_a_buffer_that_both_halves_change(self) -> None:
        def counting(net: Any, batch: Any) -> Any:
            hidden = net.blocks(batch + net.state)
            net.state.add_(1)
            return Counted.apply(hidden, net.state)

        self.check(Net(counting))

    def test_a_buffer_that_changes_unseen_between_the_passes(self) -> None:
        def averaging(run: Any) -> Any:
            return lambda batch: (run(batch), run.state.data.mul_(2))[0]

        self.check(Net(lambda net, batch: net.blocks(batch + net.state)), memory=0.0, call=averaging)

    def test_a_frozen_table_is_not_copied_to_look_it_up_again(self) -> None:
        model = Net(lambda net, batch: net.blocks(net.table(batch.argmax(1))))
        model.table = nn.Embedding(4 * ROWS, WIDTH).requires_grad_(False)
        (plan,) = self.check(model, memory=0.0)
        self.assertNotIn("aten.embedding.default", plan.recomputed)

    def test_a_complex_factor(self) -> None:
        self.check(Net(lambda net, batch: (torch.fft.fft(net.blocks(batch)) * 2j).imag))

    def test_the_caller_may_change_a_result(self) -> None:
        def changing(net: Any, batch: Any) -> Any:
            hidden = batch.view(2, -1, WIDTH) @ net.blocks[0][3].weight[:, :WIDTH]
            result = net.blocks(hidden.repeat(1, 1, 4).sin().view(-1, WIDTH))
            torch._dynamo.graph_break()
            return result.mean() + hidden.add_(1)

        self.check(Net(changing), memory=0.0, fullgraph=False)

    def test_an_input_that_is_changed_before_a_copy_reads_it_is_an_error(self) -> None:
        model, batch = Net(lambda net, batch: net.blocks(batch.t().repeat(1, 8).t() + net.first)), torch.randn(ROWS, WIDTH)
        loss = torch.compile(model, backend=backend(0))(batch)
        batch.add_(1)
        self.assertRaisesRegex(RuntimeError, "modified by an inplace operation", loss.backward)

    def test_each_graph_between_breaks_has_its_own_plan(self) -> None:
        def broken(net: Any, batch: Any) -> Any:
            hidden = net.blocks(batch)
            return net.blocks(hidden.exp() if hidden.sum().item() > 0 else hidden.cos())

        plans = self.check(Net(broken), fullgraph=False)
        self.assertGreaterEqual(sum(bool(plan.recomputed) for plan in plans), 2)

    def test_batches_that_change_size(self) -> None:
        def by_size(net: Any, batch: Any) -> Any:
            return net.blocks(batch).view(2, -1) / batch.shape[0]

        model = Net(by_size, lambda: nn.Sequential(batch_norm(), dropout()))
        _, dynamic = self.check(model, batches([ROWS, 2 * ROWS, 6, ROWS + 2]))
        self.assertTrue(dynamic.recomputed)
        self.assertLessEqual(dynamic.peak, dynamic.budget)

    def test_sizes_that_depend_on_data(self) -> None:
        with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
            self.check(Net(lambda net, batch: net.blocks(net.blocks(batch)[batch[:, 0] > 0])))

    def test_effects_happen_once_and_in_order(self) -> None:
        self.check(Net(lambda net, batch: Noted.apply(net.blocks(Noted.apply(net.blocks(batch))))))
        self.assertEqual(len(notes), 4)

    def test_a_branch_on_a_tensor(self) -> None:
        def branching(net: Any, batch: Any) -> Any:
            return torch.cond(batch.sum() > 0, torch.sin, torch.cos, (net.blocks(batch),)) * torch.tensor([2.0] * WIDTH)

        self.check(Net(branching))

    def test_a_graph_with_no_backward_pass_runs_as_traced(self) -> None:
        model, (batch,), planner = Net(middle=batch_norm), batches()[0], backend(0.5)
        twin = copy.deepcopy(model)
        with torch.no_grad():
            torch.testing.assert_close(torch.compile(twin, backend=planner)(batch), model(batch))
        torch.testing.assert_close(twin.state_dict(), model.state_dict())
        self.assertEqual(planner.plans, [])

    def test_two_processes(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            context = multiprocessing.get_context("spawn")
            ranks = [context.Process(target=check_rank, args=(rank, Path(folder, "store")), daemon=True) for rank in range(2)]
            for process in ranks:
                process.start()
            for process in ranks:
                process.join()
        self.assertEqual([process.exitcode for process in ranks], [0, 0])


def check_rank(rank: int, store: Path) -> None:
    """Each rank has its own batches, so a lost all-reduce shows. Each has its own budget too, so their plans differ."""

    def reducing(net: Any, batch: Any) -> Any:
        for layer in net.blocks:
            batch = layer(batch + collectives.all_reduce(batch.detach(), "sum", torch.distributed.group.WORLD))
        return batch

    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.distributed.init_process_group("gloo", init_method=store.as_uri(), rank=rank, world_size=2)
    case = Case()
    case.setUp()
    plain, with_collectives = Net(lambda net, batch: net.blocks(batch * net.first + net.second), batch_norm), Net(reducing)
    torch.manual_seed(rank)
    case.check(plain, wrap=nn.parallel.DistributedDataParallel, fullgraph=False)
    case.check(with_collectives, memory=0.5 + 0.2 * rank)
    torch.distributed.destroy_process_group()


class Budgets(Case):
    def plan(self, memory: float) -> flowpass_torch.Plan:
        torch._dynamo.reset()
        planner = backend(memory)
        torch.compile(Net(), backend=planner)(*batches()[0])
        plan: flowpass_torch.Plan = planner.plans[0]
        return plan

    def test_a_share_or_bytes(self) -> None:
        warnings.simplefilter("error", BudgetWarning)
        whole, half = self.plan(1.0), self.plan(0.5)
        self.assertEqual((whole.recomputed, whole.peak), ((), half.plain_peak))
        self.assertLessEqual(half.peak, whole.peak // 2)
        self.assertEqual(self.plan(whole.peak // 2), half)

    def test_a_budget_that_cannot_be_met_gives_the_least(self) -> None:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", BudgetWarning)
            plan = self.plan(1000)
        (message,) = (str(warning.message) for warning in caught if warning.category is BudgetWarning)
        self.assertEqual(re.findall(r"\d+", message), ["1000", str(plan.peak)])
        warnings.simplefilter("error", BudgetWarning)
        self.assertLessEqual(self.plan(plan.peak).peak, plan.peak)

    def test_what_is_no_budget_is_refused(self) -> None:
        for memory in (-1, 1.5, float("nan"), float("inf"), "1GB", None, True):
            self.assertRaisesRegex(ValueError, "memory must be", backend, memory)

    def test_timing_changes_no_result(self) -> None:
        self.check(Net(middle=dropout), batches([ROWS, 2 * ROWS]), planner=backend(0.6, cost=timed))

    def test_inductor_plans_anew_for_another_budget(self) -> None:
        def net() -> nn.Module:
            layers = (layer for _ in range(3) for layer in (nn.Linear(WIDTH, WIDTH, bias=False), nn.BatchNorm1d(WIDTH)))
            model = Net()
            model.blocks = nn.Sequential(*layers)
            return model

        self.assertNotEqual(partitioner(0.0).uuid(), partitioner(0.0).uuid())  # A warm cache would show it too.
        for memory in (0.0, 0.01):
            torch._dynamo.reset()
            planner = partitioner(memory)
            self.check(net(), planner=planner, options={"custom_partitioner_fn": planner})

    def test_the_hook_saves_memory_only_between_graphs(self) -> None:
        def peak(hook: bool, by_block: bool) -> int:
            model = nn.Sequential(*(nn.Sequential(nn.Linear(256, 256), nn.Tanh()) for _ in range(8)))
            for weight in model.parameters() if hook else ():
                weight.register_post_accumulate_grad_hook(apply_gradient)
            compiler = backend(1.0)
            parts = [torch.compile(part, backend=compiler) for part in (model if by_block else [model])]
            run, batch = nn.Sequential(*parts), torch.randn(2, 256)
            run(batch)
            return max(held_bytes(lambda: run(batch).sum().backward()))

        plain = peak(hook=False, by_block=False)
        self.assertGreater(peak(hook=True, by_block=False), 0.95 * plain)
        self.assertLess(peak(hook=True, by_block=True), 0.15 * plain)

    def test_the_example_trains(self) -> None:
        warnings.simplefilter("error", BudgetWarning)
        with contextlib.redirect_stdout(io.StringIO()) as output:
            runpy.run_path(str(Path(flowpass_torch.__file__).parents[1] / "train.py"))
        losses = [float(line) for line in output.getvalue().split()]
        self.assertEqual(len(losses), 4)
        self.assertEqual(losses, sorted(set(losses), reverse=True))


if __name__ == "__main__":
    unittest.main()
