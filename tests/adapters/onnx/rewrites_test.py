"""Where `split` cuts, what its parts hold, and what `optimize` drops."""
import unittest
from typing import Any

import numpy as np  # type: ignore[import]
import onnx  # type: ignore[import]
from model_harness import ModelTest, build, layers, noise


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def products(count: int) -> Any:
    return build(f"(float[8,32] v0) => (float[8,32] v{count}) {{ {layers('v$j = MatMul(v$i, w$i)', count)} }}",
                 {f"w{at}": noise(32, 32) + np.float32(at / 99) for at in range(count)})


def transformer(count: int, opset: int) -> Any:
    """A decoder with a dynamic batch and sequence, which computes its positions and shapes as an exporter does."""
    embedding = """sizes = Shape(ids) length = Gather(sizes, one) at = Range(zero, length, one) e = Gather(words, ids)
                   p = Gather(places, at) v0 = Add(e, p) apart = Concat<axis=0>(sizes, heads) whole = Shape(v0)"""
    layer = """n$i = RMSNormalization(v$i, gain) all$i = MatMul(n$i, project) r$i = Reshape(all$i, apart)
               t$i = Transpose<perm=[0,2,1,3]>(r$i) q$i, k$i, x$i = Split<axis=1, num_outputs=3>(t$i)
               a$i = Attention<is_causal=1>(q$i, k$i, x$i) b$i = Transpose<perm=[0,2,1,3]>(a$i) c$i = Reshape(b$i, whole)
               s$i = Add(v$i, c$i) l$i = LayerNormalization(s$i, gain) u$i = MatMul(l$i, up) g$i = Gelu(u$i)
               d$i = MatMul(g$i, down) v$j = Add(s$i, d$i)"""
    return build(f"(int64[batch,seq] ids) => (float[batch,seq,32] v{count}) {{ {embedding} {layers(layer, count)} }}",
                 {"zero": 0, "one": 1, "heads": [12, -1], "words": noise(99, 32), "places": noise(128, 32), "gain": noise(32),
                  "project": noise(32, 96), "up": noise(32, 128), "down": noise(128, 32)}, opset)


class Cuts(ModelTest):
    def test_a_transformer_is_cut_evenly_into_parts_that_run_at_any_size(self) -> None:
        parts = self.parts(transformer(8, 25), "--parts", "4", "--dim", "seq=128")
        self.assertEqual([sum(node.op_type == "Attention" for node in it.node) for it in parts], [2] * 4)
        for name in self.part_files():
            onnx.checker.check_model(self.folder / name, full_check=True)
        for batch, length in ((1, 128), (3, 7)):
            self.assert_runs(ids=np.arange(batch * length).reshape(batch, length) % 99)

    def test_only_integers_cross_between_quantized_groups(self) -> None:
        body = layers("""f$i = DequantizeLinear(q$i, s, z) w$i = DequantizeLinear(w, s, z) m$i = MatMul(f$i, w$i)
                         r$i = Relu(m$i) q$j = QuantizeLinear(r$i, s, z)""", 3)
        model = build(f"(int8[64,8] q0) => (int8[64,8] q3) {{ {body} }}",
                      {"w": np.eye(8, dtype=np.int8) * 10, "s": np.float32(0.1), "z": np.int8(0)})
        crossing = self.parts(model, "--parts", "2")[1].input
        self.assertEqual([(it.name[0], it.type.tensor_type.elem_type) for it in crossing], [("q", onnx.TensorProto.INT8)])
        self.assert_runs(q0=(noise(64, 8) * 999).astype(np.int8))
        for flags in ("--parts 4", "--cut m1", "--cut r1", "--cut f1"):
            self.assert_refused(model, "split -o out " + flags, "quantized group")

    def test_the_weights_of_each_part_fit_the_memory(self) -> None:
        model = build(f"(int64[512] ids) => (float[512,64] v8) {{ v0 = Gather(words, ids) {layers('v$j = MatMul(v$i, w$i)', 8)} }}",
                      {"words": noise(1024, 64), **{f"w{at}": noise(64, 64) for at in range(8)}})
        self.assert_refused(model, "split --parts 2 --memory 200000 -o out", "the least that fits is 262144")
        self.assert_refused(model, "split --cut v3 --memory 300000 -o out", "part 0 would have 311296 bytes")
        self.assertEqual([it.name for it in self.parts(model, "--parts", "2", "--memory", "300000")[0].initializer], ["words", "w0", "w1"])
        self.assert_runs(ids=np.arange(512))

    def test_packed_weights_count_as_they_are_stored(self) -> None:
        model = build("(float[1,64] x) => (float[1,64] y) { f = DequantizeLinear(w, s) y = MatMul(x, f) }", {"s": np.float32(1)}, 21)
        model.graph.initializer.append(onnx.helper.make_tensor("w", onnx.TensorProto.INT4, [64, 64], bytes(2048), raw=True))
        self.assert_refused(model, "split --parts 1 --memory 2051 -o out", "the least that fits is 2052")

    def test_cuts_go_where_they_are_asked_for(self) -> None:
        self.assertEqual([len(it.node) for it in self.parts(products(6), "--cut", "v2", "--cut", "v1")], [1, 1, 4])
        self.assert_runs(v0=noise(8, 32))
        for value, cause in [("v9", '"v9": the model has no such value'), ("w0", "a weight"), ("v6", "nothing is computed"),
                             ("v1 --cut v1", "another cut")]:
            self.assert_refused(products(6), "split -o out --cut " + value, cause)


class Files(ModelTest):
    def test_external_weights_stay_external_and_move_with_the_parts(self) -> None:
        self.save(products(4), save_as_external_data=True, location="m.bin")
        self.succeed("split", "m.onnx", "--parts", "3", "-o", "out")
        self.succeed("split", "m.onnx", "--parts", "2", "-o", "out")
        (self.folder / "out").rename(self.folder / "moved")
        sizes = {name: (self.folder / "moved" / name).stat().st_size for name in self.listing("moved")}
        self.assertEqual({name: size for name, size in sizes.items() if size > 1000}, {"part_0.onnx.data": 8192, "part_1.onnx.data": 8192})
        self.assertEqual(len(sizes), 4)
        self.assert_runs(self.part_files("moved"), v0=noise(8, 32))

    def test_an_external_weight_that_has_no_length_has_its_own_size(self) -> None:
        for length in (None, "0"):
            with self.subTest(length=length):
                model = products(3)
                (self.folder / "m.bin").write_bytes(b"".join(it.raw_data for it in model.graph.initializer))
                for at, weight in enumerate(model.graph.initializer):
                    weight.ClearField("raw_data")
                    weight.data_location = onnx.TensorProto.EXTERNAL
                    for key, value in {"location": "m.bin", "offset": str(4096 * at), "length": length}.items():
                        if value is not None:
                            weight.external_data.add(key=key, value=value)
                (self.folder / "m.onnx").write_bytes(model.SerializeToString())
                self.succeed("split", "m.onnx", "--parts", "2", "-o", "out")
                self.assertEqual(sum(it.stat().st_size for it in self.folder.glob("out/*.data")), 3 * 4096)
                self.assert_runs(v0=noise(8, 32))
                (self.folder / "whole.onnx").write_bytes(self.start("optimize", "m.onnx").stdout)
                self.assert_runs(["whole.onnx"], v0=noise(8, 32))
                (self.folder / "m.bin").write_bytes(bytes(3 * 4096 - 1))
                self.refuse("too short", "split", "m.onnx", "--parts", "2", "-o", "out")

    def test_a_model_of_over_one_gib_is_read(self) -> None:
        rows = 270_000
        size = rows * 4096
        # A second `graph` field is merged into the first. Its one weight ends the file, as a hole.
        weight = onnx.TensorProto(name="words", data_type=1, dims=[rows, 1024]).SerializeToString() + b"\x4a" + varint(size)
        graph = b"\x2a" + varint(len(weight) + size) + weight
        model = build("(int64[2] ids) => (float[2,1024] y) { y = Gather(words, ids) }")
        with (self.folder / "m.onnx").open("wb") as file:
            file.write(model.SerializeToString() + b"\x3a" + varint(len(graph) + size) + graph)
            file.truncate(file.tell() + size)
        self.assertIn("makespan 831,", self.succeed("times", "m.onnx")[1])


class Optimize(ModelTest):
    def optimized(self, model: Any) -> Any:
        self.save(model)
        self.succeed("optimize", "m.onnx", "-o", "lean.onnx")
        onnx.checker.check_model(self.folder / "lean.onnx")
        return onnx.load(self.folder / "lean.onnx")

    def test_a_dropout_goes_unless_it_may_train_or_its_mask_is_read(self) -> None:
        lean = self.optimized(build("""(float[9] x, bool learns) => (float[9] y) {
            plain = Dropout(x) off, ignored = Dropout(plain, half, never) masked, mask = Dropout(off)
            open = Dropout(masked, half, learns) y = Where(mask, open, x) }""", {"half": np.float32(0.5), "never": False}))
        self.assertEqual([it.output[0] for it in lean.graph.node], ["masked", "open", "y"])
        self.assert_runs(["lean.onnx"], x=noise(9), learns=np.array(False))
        old = self.optimized(build("(float[9] x) => (float[9] y) { a = Dropout<ratio=0.5>(x) y = Neg(a) }", opset=9))
        self.assertEqual([it.op_type for it in old.graph.node], ["Neg"])

    def test_bodies_and_functions_are_optimized(self) -> None:
        lean = self.optimized(build("""(float[9] x, bool flag) => (float[9] y) { v = own.Wrap(x) spare = Cos(x)
            y = If<then_branch = t () => (float[9] a) { i = Identity(v) s = Sin(spare) d = Dropout(i, "", never) a = Abs(d) },
                   else_branch = e () => (float[9] b) { b = Identity(v) }>(flag) }
            <domain: "own", opset_import: ["": 17]> Wrap (x) => (y) { i = Identity(x) s = Sin(i) y = Neg(i) }""", {"never": False}))
        holders = [lean.graph, lean.functions[0], *(it.g for it in lean.graph.node[-1].attribute)]
        self.assertEqual([[node.op_type for node in it.node] for it in holders], [["Wrap", "If"], ["Neg"], ["Abs"], ["Identity"]])
        for flag in (True, False):
            self.assert_runs(["lean.onnx"], x=noise(9), flag=np.array(flag))


if __name__ == "__main__":
    unittest.main()
