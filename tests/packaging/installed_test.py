"""Tests the PyTorch module as pip installed it. pip.sh runs this with no FLOWPASS, and nothing on PATH."""
from __future__ import annotations

import os
import subprocess
import tempfile
import unittest
from importlib import metadata
from pathlib import Path
from unittest import mock

import flowpass_torch
import torch  # type: ignore[import]
from flowpass_torch.tool import find_tool

SOURCES = Path(__file__).parents[2] / "examples" / "pytorch" / "flowpass_torch"
BUNDLED = Path(flowpass_torch.__file__).with_name("flowpass")


def run_bundled(*arguments: str, text: str = "") -> subprocess.CompletedProcess[str]:
    return subprocess.run([BUNDLED, *arguments], input=text, capture_output=True, text=True)


class Installed(unittest.TestCase):
    def test_it_holds_only_the_package_and_the_planner(self) -> None:
        files = {str(file) for file in metadata.files("flowpass-torch") or [] if ".dist-info/" not in str(file)}
        modules = {str(file.relative_to(SOURCES.parent)) for file in SOURCES.rglob("*.py")}
        self.assertEqual(files, modules | {"flowpass_torch/flowpass"})

    def test_it_has_the_version_of_the_tool(self) -> None:
        self.assertEqual(run_bundled("--version").stdout.split(), ["flowpass", metadata.version("flowpass-torch")])

    def test_it_plans_a_training_step(self) -> None:
        model = torch.nn.Sequential(*(layer for _ in range(8) for layer in (torch.nn.Linear(8, 8), torch.nn.Tanh())))
        batch = torch.randn(256, 8)
        backend = flowpass_torch.backend(memory=0.8)
        planned = torch.autograd.grad(torch.compile(model, backend=backend)(batch).sum(), [*model.parameters()])
        torch.testing.assert_close(planned, torch.autograd.grad(model(batch).sum(), [*model.parameters()]))
        (plan,) = backend.plans
        self.assertTrue(plan.recomputed)
        self.assertLessEqual(plan.peak, plan.budget)

    def test_it_plans_an_exported_program(self) -> None:
        model = torch.nn.Sequential(torch.nn.Linear(8, 8), torch.nn.Tanh(), torch.nn.Linear(8, 8))
        batch = torch.randn(4, 8)
        program = torch.export.export(model, (batch,))
        self.assertTrue(torch.equal(flowpass_torch.reorder(program)(batch), model(batch)))
        self.assertEqual(len(flowpass_torch.split(program, parts=2).pipeline_stages), 2)

    def test_the_planner_refuses_the_formats_that_it_lacks(self) -> None:
        for arguments, text, complaint in [
            (["order", "-"], "digraph { a -> b }", "cannot read DOT"),
            (["allocate", "-"], "id,lower,upper,size\na,0,1,8\n", "cannot read or write tables"),
            (["order", "model.onnx"], "", "cannot read ONNX"),
        ]:
            with self.subTest(complaint):
                done = run_bundled(*arguments, text=text)
                self.assertEqual(done.returncode, 1)
                self.assertIn(complaint, done.stderr)

    def test_where_the_tool_is_sought(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            other = Path(folder, "flowpass")
            other.symlink_to(BUNDLED)
            with mock.patch.dict(os.environ, FLOWPASS=str(other)):
                self.assertEqual(find_tool(), str(other))
            with mock.patch.dict(os.environ, FLOWPASS=f"{other}-missing"):
                self.assertRaisesRegex(RuntimeError, "FLOWPASS is .*-missing", find_tool)
            with mock.patch.dict(os.environ, PATH=folder):
                self.assertEqual(find_tool(), str(BUNDLED))
            with mock.patch("importlib.resources.files", return_value=SOURCES):
                self.assertRaisesRegex(RuntimeError, "there is no flowpass tool", find_tool)
                with mock.patch.dict(os.environ, PATH=folder):
                    self.assertEqual(find_tool(), str(other))


if __name__ == "__main__":
    unittest.main()
