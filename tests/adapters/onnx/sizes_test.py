"""The sizes that parts declare and prices rest on, against those that ONNX Runtime gives."""
import itertools
import unittest
from typing import Any

import numpy as np  # type: ignore[import]
import onnx  # type: ignore[import]
from model_harness import ModelTest, build, noise


def sizes_of(value: Any) -> list[int | str | None]:
    return [it.dim_value if it.HasField("dim_value") else it.dim_param or None for it in value.type.tensor_type.shape.dim]


class Rules(ModelTest):
    def assert_sized(self, node: str, shape: tuple[int, ...], opset: int = 19, **weights: Any) -> None:
        """Cuts after `r = node`. The parts must run, and the report must give the bytes of the real `r`."""
        bare = build(f"(float{list(shape)} x) => (float[] y) {{ {node} y = Abs(r) }}", weights, opset)
        feed = {"x": noise(*shape)}
        for model in (bare, onnx.shape_inference.infer_shapes(bare)):
            self.save(model)
            report = self.succeed("split", "m.onnx", "--cut", "r", "-o", "out")[1]
            self.assert_runs(None, **feed)
            self.assertEqual(int(report.splitlines()[2].split()[2]), self.chain(["out/part_0.onnx"], feed)["r"].nbytes, node)

    def test_windows(self) -> None:
        for padding, kernel, stride, dilation, ceiling in itertools.product(("NOTSET", "SAME_UPPER"), (2, 3), (2, 3), (1, 2), (0, 1)):
            attributes = f"kernel_shape=[{kernel},{kernel}], strides=[{stride},{stride}], dilations=[{dilation},{dilation}]"
            self.assert_sized(f'r = MaxPool<auto_pad="{padding}", ceil_mode={ceiling}, {attributes}>(x)', (1, 1, 4, 9))
        self.assert_sized("r = AveragePool<kernel_shape=[4], strides=[2]>(x)", (1, 1, 3))
        self.assert_sized('r = LpPool<kernel_shape=[3], dilations=[2], auto_pad="SAME_LOWER">(x)', (1, 1, 10))
        for attributes in ('strides=[2,2], auto_pad="SAME_UPPER", output_padding=[1,1]', "output_shape=[5,5]"):
            self.assert_sized(f"r = ConvTranspose<{attributes}>(x, w)", (1, 2, 6, 6), w=noise(2, 2, 3, 3))
        self.assert_sized("r = STFT(x, hop, window)", (1, 256, 1), 17, hop=16, window=noise(32))

    def test_arithmetic_in_floats(self) -> None:
        start, stop, step = np.array([-0.2, 0.6, 0.1], np.float32)
        self.assert_sized("steps = Range(start, stop, step) r = Add(x, steps)", (1,), start=start, stop=stop, step=step)
        for policy, (height, width, wanted) in itertools.product(("not_larger", "not_smaller"), [(6, 9, 5), (10, 45, 7), (22, 11, 13), (14, 21, 17)]):
            self.assert_sized(f'r = Resize<axes=[2,3], keep_aspect_ratio_policy="{policy}">(x, "", "", sizes)', (1, 1, height, width),
                              sizes=[wanted, 99 if policy == "not_larger" else 1])

    def test_layouts(self) -> None:
        for end in (2**63 - 1, 2**31 - 1, -2**63, 1):
            self.assert_sized("r = Slice(x, start, end, axis, step)", (6,), start=[3], end=[end], axis=[0], step=[-1])
        for axes in ([], [-1], [2, 0]):
            self.assert_sized("r = Squeeze(x, axes)", (1, 3, 1), axes=np.array(axes, np.int64))
        for transposes, depth in ((0, 16), (1, 32)):
            product = f"p = com.microsoft.MatMulBnb4<K=32, N=16, block_size=16, quant_type=1, transB={transposes}>(x, w, s)"
            # Without transB, ONNX Runtime leaves some of the result unwritten, so only its shape is handed on.
            self.assert_sized(product + " sizes = Shape(p) r = ConstantOfShape(sizes)", (2, depth), w=np.zeros(256, np.uint8), s=noise(32))
        self.parts(build("(float x) => (int64[a,b] y) { r = NonZero(x) y = Abs(r) }"), "--cut", "r")
        self.assert_runs(x=np.ones((), np.float32))


class Declarations(ModelTest):
    def crossing(self, model: Any) -> list[int | str | None]:
        return sizes_of(self.parts(model, "--cut", "r")[1].input[0])

    def test_a_size_is_declared_only_if_onnx_or_the_model_confirms_it(self) -> None:
        def noted(node: str, sizes: list[int] | None = None) -> Any:
            model = build(f"(float[2,8] x) => (float[] y) {{ r = {node} y = Abs(r) }}", {"w": noise(8, 4)})
            if sizes:
                model.graph.value_info.append(onnx.helper.make_tensor_value_info("r", onnx.TensorProto.FLOAT, sizes))
            return model

        self.assertEqual(self.crossing(noted("MatMul(x, w)")), [2, 4])
        self.assertEqual(self.crossing(noted("com.microsoft.FusedMatMul(x, w)")), [None, None])
        self.assertEqual(self.crossing(noted("com.microsoft.FusedMatMul(x, w)", [2, 5])), [2, None])
        self.assertEqual(self.crossing(noted("own.Mystery(x)", [2, 4])), [None, None])

    def test_a_dimension_that_was_made_dynamic_by_hand_stays_so(self) -> None:
        for axis, name, shape, declared in [(2, "H", (1, 2, 12, 8), [1, 2, None, 4]), (0, "?", (3, 2, 8, 8), [None, 2, 4, 4])]:
            with self.subTest(name=name):
                model = onnx.shape_inference.infer_shapes(build(
                    "(float[1,2,8,8] x) => (float[1,2,2,2] y) { a = Conv(x, w) r = Conv(a, w) b = Conv(r, w) y = Relu(b) }", {"w": noise(2, 2, 3, 3)}))
                model.graph.input[0].type.tensor_type.shape.dim[axis].dim_param = name
                self.assertEqual(self.crossing(model), declared)
                last = onnx.load(self.folder / "out/part_1.onnx").graph
                self.assertEqual([sizes_of(it)[axis] for it in (*last.value_info, *last.output)], [None, None])
                self.assert_runs(x=noise(*shape))

    def test_a_stale_size_does_not_come_back_through_a_sequence(self) -> None:
        model = onnx.shape_inference.infer_shapes(build(
            "(float[2,4] x) => (float[] y) { all = SequenceConstruct(x, x) r = SequenceAt(all, first) y = Abs(r) }", {"first": 0}))
        model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "?"
        self.assertEqual(self.crossing(model), [None, 4])
        self.assert_runs(x=noise(3, 4))


if __name__ == "__main__":
    unittest.main()
