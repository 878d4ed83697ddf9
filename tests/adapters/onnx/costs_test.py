"""What `times` says of a model, against a plainer spelling of the same computation or ONNX Runtime's own figures."""
import json
import unittest
from typing import Any

import numpy as np  # type: ignore[import]
import onnx  # type: ignore[import]
import onnxruntime  # type: ignore[import]
from model_harness import ModelTest, build, layers, noise, plain_options

SQUARE = {"w": noise(64, 64)}
ATTEND = "kt = Transpose<perm=[0,1,3,2]>(k) s = MatMul(q, kt) p = Softmax(s) y = MatMul(p, v)"


def chain_of(count: int) -> Any:
    return build(f"(float[64,64] v0) => (float[64,64] v{count}) {{ {layers('v$j = MatMul(v$i, w)', count)} }}", SQUARE)


def encoder(sizes: str) -> Any:
    dense = layers("u$i = MatMul(v$i, wide) v$j = MatMul(u$i, narrow)", 4)
    mixing = layers("t$i = Transpose<perm=[0,2,1]>(v$i) s$i = MatMul(v$i, t$i) p$i = Softmax(s$i) v$j = MatMul(p$i, v$i)", 8, 4)
    return build(f"(float[{sizes},32] v0) => (float[{sizes},32] v8) {{ {dense} {mixing} }}",
                 {"wide": noise(32, 128), "narrow": noise(128, 32)})


class Sizes(ModelTest):
    def test_a_dimension_is_given_or_first_or_refused(self) -> None:
        model = encoder("batch,seq")
        self.assertEqual(self.makespan(encoder("1,256")), self.makespan(model, "--dim", "seq=256"))
        self.assertIn('"batch" counts as 1', self.succeed("times", "m.onnx", "--dim", "seq=256")[1])
        self.assertEqual(self.makespan(encoder("3,9")), self.makespan(model, "--dim", "seq=9", "--dim", "batch=3"))
        for command in ("times", "split --parts 4 -o out"):
            self.assert_refused(model, command, '"seq"', "--dim")
        for flag, cause in [("sq=1", '"batch", "seq"'), ("seq", "NAME=N"), ("seq=-1", "NAME=N"), ("seq=1 --dim seq=2", "two")]:
            self.assert_refused(model, "times --dim " + flag, cause)
        self.assert_refused(encoder("?,?"), "times", "--dim v0:1=N")
        self.assertEqual(self.makespan(encoder("?,?"), "--dim", "v0:1=9"), self.makespan(encoder("1,9")))

    def test_parts_are_balanced_at_the_given_size_and_run_at_any(self) -> None:
        fixed = self.parts(encoder("1,256"), "--parts", "4")
        dynamic = self.parts(encoder("batch,seq"), "--parts", "4", "--dim", "seq=256")
        self.assertEqual([it.node for it in dynamic], [it.node for it in fixed])
        self.assertEqual([it.dim_param for it in dynamic[1].input[0].type.tensor_type.shape.dim], ["batch", "seq", ""])
        self.assert_runs(v0=noise(3, 7, 32))

    def test_a_shape_that_is_computed_from_another_is_known(self) -> None:
        def reshaped(rows: str, target: str, **weights: Any) -> Any:
            return build(f"(float[1,{rows},128] x) => (float[n,64] y) {{ {target} r = Reshape(x, to) y = MatMul(r, w) }}",
                         {**SQUARE, **weights})

        for pick in ("Gather(s, one)", "Slice(s, one, two)", "Shape<start=1, end=2>(x)"):
            target = f"s = Shape(x) n = {pick} m = Mul(n, two) to = Concat<axis=0>(m, width)"
            self.assert_costs_like(reshaped("seq", target, one=[1], two=[2], width=[64]),
                                   reshaped("500", "", to=[1000, 64]), 1.001, "--dim", "seq=500")

    def test_every_opset_gives_the_same_figures_with_or_without_value_info(self) -> None:
        def centered(opset: int) -> Any:
            mean = "ReduceMean(v$i, last)" if opset >= 18 else "ReduceMean<axes=[1]>(v$i)"
            body = layers(f"m$i = {mean} c$i = Sub(v$i, m$i) v$j = MatMul(c$i, w)", 8)
            return build(f"(float[512,64] v0) => (float[512,64] v8) {{ {body} }}", {**SQUARE, "last": [1]}, opset)

        for opset in range(13, 27):
            for model in (centered(opset), onnx.shape_inference.infer_shapes(centered(opset))):
                self.assert_costs_like(model, centered(13), 1.001)
        parts = self.parts(centered(18), "--parts", "4")
        self.assertEqual([sum(node.op_type == "MatMul" for node in it.node) for it in parts], [2] * 4)
        self.assert_runs(v0=noise(512, 64))
        self.assert_refused(centered(99), "times", "opset 99", "--profile")

    def test_two_four_bit_elements_are_a_byte(self) -> None:
        self.assert_costs_like(build("(int4[256,256] x) => (int4[256,256] y) { y = Transpose(x) }", opset=21),
                               build("(int8[128,256] x) => (int8[256,128] y) { y = Transpose(x) }"), 1.1)


class Operators(ModelTest):
    def test_microsoft_operators_need_no_value_info(self) -> None:
        body = layers("""n$i = com.microsoft.SkipLayerNormalization(v$i, v0, b) a$i = MatMul(n$i, w)
                         g$i = com.microsoft.BiasGelu(a$i, b) m$i = MatMul(g$i, w) v$j = com.microsoft.FastGelu(m$i)""", 4)
        bare, noted = (build(f"(float[2,99,64] v0) => (float[2,99,64] v4) {{ {body} }}", {**SQUARE, "b": noise(64)}) for _ in range(2))
        noted.graph.value_info.extend(onnx.helper.make_tensor_value_info(it.output[0], 1, [2, 99, 64]) for it in bare.graph.node[:-1])
        self.assertEqual(self.makespan(noted), self.makespan(bare))
        self.assertEqual([len(it.node) for it in self.parts(bare, "--parts", "4")], [5] * 4)
        self.assert_runs(v0=noise(2, 99, 64))

    def test_attention_costs_what_its_expansion_does_in_every_layout(self) -> None:
        split, merged = "float[1,4,512,32]", "float[1,512,128]"
        plain = build(f"({split} q, {split} k, {split} v) => ({split} y) {{ {ATTEND} }}")
        short, past = "float[1,4,12,32]", "float[1,4,500,32]"
        for inputs, node in [
            (f"{split} q, {split} k, {split} v", "Attention(q, k, v)"),
            (f"{split} q, float[1,1,512,32] k", "Attention(q, k, k)"),
            (f"{merged} q", "Attention<q_num_heads=4, kv_num_heads=4>(q, q, q)"),
            (f"{split} q, {short} k, {past} old", 'Attention(q, k, k, "", old, old)'),
            (f"{merged} q", "com.microsoft.MultiHeadAttention<num_heads=4>(q, q, q)"),
            ("float[1,512,4,3,32] q", "com.microsoft.MultiHeadAttention<num_heads=4>(q)"),
            (f"{merged} q, float[1,512,4,2,32] k", "com.microsoft.MultiHeadAttention<num_heads=4>(q, k)"),
            (f"{merged} q, float[1,512,64] k", "com.microsoft.GroupQueryAttention<num_heads=4, kv_num_heads=2>(q, k, k)"),
            ("float[1,512,256] q", "com.microsoft.GroupQueryAttention<num_heads=4, kv_num_heads=2>(q)"),
        ]:
            with self.subTest(inputs=inputs, node=node):
                self.assert_costs_like(build(f"({inputs}) => (float[] y) {{ y = {node} }}", opset=23), plain, 1.1)

    def test_microsoft_attention_includes_its_projections(self) -> None:
        plain = "m = MatMul(x, w) a = Add(m, b) q, k, v = Split<axis=2>(a) " + ATTEND.replace("0,1,3,2", "0,2,1")
        fused, spelled = (build(f"(float[1,256,256] x) => (float[1,256,256] y) {{ {body} }}", {"w": noise(256, 768), "b": noise(768)})
                          for body in ("y = com.microsoft.Attention<num_heads=1>(x, w, b)", plain))
        self.assert_costs_like(fused, spelled, 1.5)

    def test_other_products_cost_what_matmul_does(self) -> None:
        def product(node: str, **weights: Any) -> Any:
            return build(f"(float[512,128] x) => (float[512,128] y) {{ y = {node} }}", weights)

        plain = product("MatMul(x, w)", w=noise(128, 128))
        packed = product("com.microsoft.MatMulNBits<K=128, N=128, bits=4, block_size=32>(x, w, s)",
                         w=np.zeros((128, 4, 16), np.uint8), s=noise(512))
        self.assert_costs_like(packed, plain, 1.1)
        for node in ('Einsum<equation="...j,jk->...k">(x, w)', "com.microsoft.FusedMatMul<transB=1>(x, w)"):
            self.assertEqual(self.makespan(product(node, w=noise(128, 128))), self.makespan(plain))

    def test_an_unknown_operator_is_refused_whatever_is_declared(self) -> None:
        model = build("(float[4] x) => (float[4] y) { y = own.Mystery(x) }")
        self.assert_refused(model, "times", "Mystery", "--profile")
        self.assertIn("Mystery", self.succeed("draw", "m.onnx")[0])


class Bodies(ModelTest):
    def test_a_call_costs_what_its_function_does(self) -> None:
        function = """<domain: "own", opset_import: ["": 17]> Step <flip: int = 1> (x, w, bias) => (y) {
                          y = Gemm<transA: int = @flip>(x, w, bias) }"""
        calls = build("(float[64,9] x) => (float[] y) { a = own.Step(x, w) y = own.Step<flip=0>(a, w) }" + function, SQUARE)
        plain = build("(float[64,9] x) => (float[] y) { a = Gemm<transA=1>(x, w) y = Gemm(a, w) }", SQUARE)
        self.assertEqual(self.makespan(calls), self.makespan(plain))
        endless = '<domain: "own", opset_import: ["own": 1]> Again (x) => (y) { a = own.Again(x) y = own.Again(a) }'
        self.assert_refused(build("(float[4] x) => (float[4] y) { y = own.Again(x) }" + endless), "times", "too deeply")

    def test_a_loop_costs_its_trips(self) -> None:
        def looped(arguments: str, condition: str = "Identity(go)") -> Any:
            return build(f"""(float[64,64] x, int64 n, bool flag) => (float[64,64] y) {{
                y = Loop<body = b (int64 i, bool go, float[64,64] v) => (bool more, float[64,64] u) {{
                    more = {condition} u = MatMul(v, w) }}>({arguments}, x) }}""", {**SQUARE, "seven": 7, "six": 6, "yes": True})

        for model in (looped('seven, ""'), looped("seven, yes"), looped('"", yes', "Less(i, six)")):
            self.assert_costs_like(model, chain_of(7), 1.01)
        for model in (looped('n, ""'), looped("seven, flag"), looped("seven, yes", "Less(i, n)"), looped('"", yes')):
            self.assert_refused(model, "times", "Loop", "--profile")

    def test_a_loop_may_grow_what_it_carries(self) -> None:
        grown = build("""(float[64,64] x) => (float[] y) {
            y = Loop<body = b (int64 i, bool go, float[] v) => (bool go, float[] u) { u = Concat<axis=0>(v, v) }>(n, "", x) }""", {"n": 3})
        plain = build(f"(float[64,64] v0) => (float[] v3) {{ {layers('v$j = Concat<axis=0>(v$i, v$i)', 3)} }}")
        self.assertEqual(self.makespan(grown), self.makespan(plain))

    def test_a_scan_costs_its_slices(self) -> None:
        scan = build("""(float[5,64,64] x) => (float[] y) {
            y = Scan<num_scan_inputs=1, body = b (float[] v) => (float[] u) { u = MatMul(v, w) }>(x) }""", SQUARE)
        self.assertEqual(self.makespan(scan), self.makespan(chain_of(5)))

    def test_a_choice_costs_the_branch_that_is_taken_or_else_the_dearer(self) -> None:
        for condition, products in (("flag", 2), ("yes", 1)):
            model = build(f"""(float[64,64] x, bool flag) => (float[64,64] y) {{ y = If<
                then_branch = t () => (float[] a) {{ a = MatMul(x, w) }},
                else_branch = e () => (float[] b) {{ half = MatMul(x, w) b = MatMul(half, w) }}>({condition}) }}""", {**SQUARE, "yes": True})
            self.assertEqual(self.makespan(model), self.makespan(chain_of(products)))
        self.assert_refused(model, "split --cut half -o out", '"half": it is inside a body')


class Profiles(ModelTest):
    MODEL = build(f"""(float[999,64] x, bool[999] wanted) => (float[1,kept,64] v4) {{
        unused = Constant<value_int=1>() found = NonZero(wanted) v0 = Gather(x, found) {layers('v$j = MatMul(v$i, w)', 4)} }}""", SQUARE)
    FEED = {"x": noise(999, 64), "wanted": np.arange(999) % 3 > 0}

    def write_profile(self, events: Any) -> None:
        (self.folder / "p.json").write_text(json.dumps(events))

    def test_a_size_that_depends_on_the_data_needs_a_profile(self) -> None:
        for command in ("times", "split --parts 2 -o out"):
            self.assert_refused(self.MODEL, command, "NonZero", "--profile")
        model, inputs, prefix = self.folder / "m.onnx", self.FEED, str(self.folder / "run")
        # [profile]
        options = onnxruntime.SessionOptions()
        options.enable_profiling, options.profile_file_prefix = True, prefix
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        session = onnxruntime.InferenceSession(model, options)
        for _ in range(3):
            session.run(None, inputs)
        path = session.end_profiling()  # The file for --profile.
        # [profile]
        times = [it["dur"] for it in json.loads((self.folder / path).read_text()) if it["name"].endswith("_kernel_time")]
        medians = [sorted(times[at::6])[1] for at in range(6)]
        self.assertEqual(self.makespan(self.MODEL, "--profile", path), 1000 * sum(medians))

    def costs(self, model: Any, events: list[Any]) -> dict[str, int]:
        """In microseconds, by the name of the node."""
        self.save(model)
        self.write_profile(events)
        nodes = json.loads(self.succeed("times", "m.onnx", "--json", "--profile", "p.json")[0])["nodes"]
        return {name: round((it["finish"] - it["start"]) / 1000) for name, it in nodes.items() if it["finish"] > it["start"]}

    def test_each_node_costs_its_own_median(self) -> None:
        model = build("(float[4] x) => (float[4] y) { a = Neg(x) y = Abs(a) }")
        events = [{"name": name, "dur": time} for run in [(1, 90), (2, 10), (80, 20)]
                  for name, time in zip(["Neg_0_kernel_time", "Abs_1_kernel_time", "model_run"], [*run, 0])]
        self.assertEqual(self.costs(model, events), {"Neg a": 2, "Abs y": 20})

    def test_an_operator_that_the_runtime_expands_costs_its_expansion(self) -> None:
        model = build("""(float[2,4,8] x) => (float[2,4,8] y) { a = HardSwish(x) b = Mish(a) c = CastLike(b, wide)
            n = Neg(c) d = Cast<to=1>(n) e = HardSwish(d) f = GroupNormalization<num_groups=2>(e, gain, gain) g = Mish(f) y = Neg(g) }""",
                      {"gain": noise(4), "wide": 1.0}, 21)
        model.graph.node[-1].name = "Mul_9"  # The runtime gives that name to a kernel of its own too.
        events = [{**it, "dur": 10 if it["args"]["op_name"] == "Softplus" else 1} for it in self.profile(model, {"x": noise(2, 4, 8)})]
        costs = self.costs(model, events)
        self.assertEqual([costs[it] for it in ("HardSwish a", "Mish b", "CastLike c", "HardSwish e", "Mish g", "Mul_9")], [2, 12, 1, 2, 12, 1])
        self.assertEqual(sum(costs.values()), sum(it["dur"] for it in events))
        self.parts(model, "--parts", "3", "--profile", "p.json")
        self.assert_runs(x=noise(2, 4, 8))
        swish = build("(float[4] x) => (float[4] y) { a = Swish(x) b = CastLike(a, x) y = Neg(b) }", opset=24)
        events = [{**it, "dur": 0 if it["args"]["op_name"] == "Cast" else 5} for it in self.profile(swish, {"x": noise(4)})]
        self.assertEqual(self.costs(swish, events), {"Swish a": 15, "Neg y": 5})

    def test_a_dequantization_costs_its_copies_too(self) -> None:
        model = build("""(int8[4] x, int8[2,4] z) => (float[2,4] y) { d = DequantizeLinear(x, s) e = DequantizeLinear(z, s)
            a = Neg(d) b = Abs(d) c = Add(d, e) f = Neg(e) y = Sum(a, b, c, f) }""", {"s": np.float32(0.5)})
        for names in (["", ""], ["one", "two"]):
            model.graph.node[0].name, model.graph.node[1].name = names
            events = self.profile(model, {"x": np.ones(4, np.int8), "z": np.ones((2, 4), np.int8)})
            costs = self.costs(model, [{**it, "dur": 7} for it in events])
            self.assertEqual([costs[names[0] or "DequantizeLinear d"], costs[names[1] or "DequantizeLinear e"]], [21, 14])

    def test_a_fused_kernel_is_refused(self) -> None:
        model = build("(float[64,64] x) => (float[64,64] y) { a = Gemm(x, w) y = Relu(a) }", SQUARE)
        self.write_profile([{"name": "Gemm_0_kernel_time", "dur": 9, "args": {"op_name": "FusedGemm"}}])
        self.assert_refused(model, "times --profile p.json", "another operator", "ORT_DISABLE_ALL")

    def test_a_cut_goes_through_a_value_whose_rank_only_the_profile_knows(self) -> None:
        model = build("(float[n,4,4] x) => (float[n,4,4] y) { a = com.microsoft.Inverse(x) y = Neg(a) }")
        self.assert_refused(model, "split --cut a -o out", "a profile")
        self.profile(model, {"x": noise(2, 4, 4)})
        for flags in ("--cut a", "--parts 2"):
            crossing = self.parts(model, "--profile", "p.json", *flags.split())[1].input[0]
            self.assertEqual(crossing, onnx.helper.make_tensor_value_info("a", onnx.TensorProto.FLOAT, [None] * 3))
            self.assert_runs(x=noise(3, 4, 4))

    def test_inference_goes_on_from_a_measured_rank(self) -> None:
        model = build("""(float[n,4,4] x) => (float[n,4,4] y) { a = com.microsoft.Inverse(x) sizes = Shape(a)
            b = Reshape(a, sizes) c = HardSwish(b) y = Neg(c) }""")
        self.profile(model, {"x": noise(2, 4, 4)})
        self.parts(model, "--cut", "b", "--cut", "c", "--profile", "p.json")
        for name in self.part_files():
            onnx.checker.check_model(self.folder / name, full_check=True)
        self.assert_runs(x=noise(3, 4, 4))

    def test_a_rank_that_depends_on_the_sizes_is_not_taken_from_one_run(self) -> None:
        model = build("(float[n,4] x) => (float[] y) { a = Squeeze(x) b = Abs(a) y = Neg(b) }")
        self.profile(model, {"x": noise(1, 4)})
        self.assertEqual(len(self.parts(model, "--parts", "3", "--profile", "p.json")), 3)
        for rows in (1, 3):
            self.assert_runs(x=noise(rows, 4))

    def test_runs_may_overlap(self) -> None:
        model = build("""(float[4] x, int64 n) => (float[4] y) { a = Neg(x)
            y = Loop<body = b (int64 i, bool go, float[4] v) => (bool go, float[4] u) { u = Abs(v) }>(n, "", a) }""")
        run = [("Neg", 0, 0, 2), ("Abs", 0, 3, 3), ("Loop", 1, 3, 5)]
        events = [{"name": f"{kind}_{number}_kernel_time", "tid": thread, "ts": start, "dur": time, "args": {"op_name": kind}}
                  for kind, number, start, time in run for thread in (1, 2)]
        self.assertEqual(self.costs(model, events), {"Neg a": 2, "Loop y": 5})

    def test_a_split_balances_the_measured_times(self) -> None:
        names = ["NonZero_0", "Gather_1", "MatMul_2", "MatMul_3", "MatMul_4", "MatMul_5"]
        events = [{"name": it + "_kernel_time", "dur": 50 if it == "MatMul_5" else 10} for it in names]
        self.write_profile(events)
        self.assertEqual(len(self.parts(self.MODEL, "--parts", "2", "--profile", "p.json")[1].node), 1)
        self.assert_runs(None, **self.FEED)
        self.assert_refused(self.MODEL, "times --profile p.json -o p.json", "it is the profile")
        for wrong, cause in [(events[1:], "no time for"), (events + [{"name": "fused_kernel_time", "dur": 9}], '"fused"'),
                             (events + [{"name": f"{at}_kernel_time", "dur": 1} for at in range(9)], "the model lacks"),
                             ([], "not a profile"), ([{"name": "a_kernel_time"}], "no duration"),
                             (json.loads("[" * 99 + "]" * 99), "nested")]:
            self.write_profile(wrong)
            self.assert_refused(self.MODEL, "times --profile p.json", cause)

    def test_the_nodes_of_a_body_are_not_counted_twice(self) -> None:
        model = build("""(float[4] x, int64 n) => (float[4] y) { a = Neg(x)
            y = Loop<body = b (int64 i, bool go, float[4] v) => (bool go, float[4] u) { u = Neg(v) }>(n, "", a) }""")
        self.write_profile([{"name": f"{kind}_{number}_kernel_time", "ts": start, "dur": time, "args": {"op_name": kind}}
                            for kind, number, start, time in [("Neg", 0, 0, 2), ("Neg", 0, 4, 3), ("Loop", 1, 3, 5)]])
        self.assertEqual(self.makespan(model, "--profile", "p.json"), 7000)


if __name__ == "__main__":
    unittest.main()
