"""Builds small models from ONNX's text syntax, and runs them and their parts in ONNX Runtime."""
import json
from typing import Any

import numpy as np  # type: ignore[import]
import onnx  # type: ignore[import]
import onnxruntime  # type: ignore[import]
from harness import ToolTest


def noise(*shape: int) -> Any:
    return np.random.default_rng(sum(shape)).uniform(-0.1, 0.1, shape).astype(np.float32)


def layers(pattern: str, stop: int, start: int = 0) -> str:
    """The pattern for each layer `$i`, whose successor is `$j`."""
    return " ".join(pattern.replace("$i", str(at)).replace("$j", str(at + 1)) for at in range(start, stop))


def build(graph: str, weights: dict[str, Any] | None = None, opset: int = 17) -> Any:
    version = onnx.helper.find_min_ir_version_for([onnx.helper.make_opsetid("", min(opset, 24))])
    made = onnx.parser.parse_model(
        f'<ir_version: {max(version, 10)}, opset_import: ["": {opset}, "com.microsoft": 1, "own": 1]> main {graph}')
    made.graph.initializer.extend(onnx.numpy_helper.from_array(np.asarray(it), name) for name, it in (weights or {}).items())
    return made


def plain_options() -> Any:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    return options


class ModelTest(ToolTest):
    """Each helper that takes a model saves it as m.onnx."""

    def save(self, model: Any, **how: Any) -> None:
        onnx.save(model, self.folder / "m.onnx", **how)

    def makespan(self, model: Any, *flags: str) -> int:
        self.save(model)
        return int(json.loads(self.succeed("times", "m.onnx", "--json", *flags)[0])["makespan"])

    def assert_costs_like(self, model: Any, plain: Any, factor: float, *flags: str) -> None:
        ratio = self.makespan(model, *flags) / self.makespan(plain)
        self.assertTrue(1 / factor <= ratio <= factor, ratio)

    def assert_refused(self, model: Any, command: str, *causes: str) -> None:
        self.save(model)
        before = self.listing()
        for cause in causes:
            self.refuse(cause, *command.split(), "m.onnx")
        self.assertEqual(self.listing(), before)

    def part_files(self, folder: str = "out") -> list[str]:
        return [f"{folder}/{name}" for name in self.listing(folder) if name.endswith(".onnx")]

    def parts(self, model: Any, *flags: str) -> list[Any]:
        """The graphs of the parts, which are written to `out`."""
        self.save(model)
        self.succeed("split", "m.onnx", "-o", "out", *flags)
        return [onnx.load(self.folder / name).graph for name in self.part_files()]

    def chain(self, files: list[str], feed: dict[str, Any]) -> dict[str, Any]:
        made: dict[str, Any] = {}
        for name in files:
            session = onnxruntime.InferenceSession(self.folder / name, plain_options())
            results = session.run(None, {it.name: {**feed, **made}[it.name] for it in session.get_inputs()})
            made.update(zip([it.name for it in session.get_outputs()], results))
        return made

    def profile(self, model: Any, *feeds: dict[str, Any]) -> list[Any]:
        """Writes p.json, with one run for each feed, and returns its kernels' events."""
        options = plain_options()
        options.enable_profiling, options.profile_file_prefix = True, str(self.folder / "run")
        session = onnxruntime.InferenceSession(model.SerializeToString(), options)
        for feed in feeds:
            session.run(None, feed)
        path = (self.folder / session.end_profiling()).replace(self.folder / "p.json")
        return [it for it in json.loads(path.read_text()) if it["name"].endswith("_kernel_time")]

    def assert_runs(self, files: list[str] | None = None, **feed: Any) -> None:
        """The files, or else the parts, give what m.onnx gives."""
        found = self.chain(files or self.part_files(), feed)
        for name, value in self.chain(["m.onnx"], feed).items():
            np.testing.assert_array_equal(found[name], value)
