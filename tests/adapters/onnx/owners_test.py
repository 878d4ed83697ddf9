"""`optimize`, `order` and `allocate` on models with If, Loop and Scan."""
import itertools
import re
import unittest
from dataclasses import dataclass
from typing import Any, Iterator

import numpy as np  # type: ignore[import]
import onnx  # type: ignore[import]
from model_harness import ModelTest, build, noise


def forks(name: str, source: str) -> str:
    """Two large values, each reduced to a small one, listed so that both are alive at once."""
    return f"""{name}_left = Tile({source}, many) {name}_right = Tile({source}, more)
               {name}_low = ReduceMin<axes=[0]>({name}_left) {name}_high = ReduceMax<axes=[0]>({name}_right)
               {name}_span = Mul({name}_low, {name}_high) {name} = Add({source}, {name}_span)"""


def nested() -> Any:
    """A Scan in an If in a Loop. Each has an output that nothing needs, and the loops carry such a value."""
    scan = f"""unused_state, a, unused_rows, columns = Scan<num_scan_inputs=1, scan_output_axes=[0,1], body = rows
        (float[2,4] idle, float[2,4] sum, float[4] row) => (float[2,4] idler, float[2,4] total, float[4] sine, float[4] cosine) {{
            idler = Sin(idle) same = Identity(sum) grown = Add(same, row) {forks("total", "grown")}
            sine = Sin(row) cosine = Cos(row) }}>(x, v, x)
        turned = Transpose(columns) scanned = Add(a, turned) wasted = Sin(scanned)"""
    choice = f"""unused_choice, chosen = If<then_branch = t () => (float[2,4] wasted, float[2,4] scanned) {{ {scan} }},
        else_branch = e () => (float[2,4] lost, float[2,4] forked) {{ lost = Sin(spare) {forks("forked", "v")} }}>(flag)"""
    return build(f"""(float[2,4] x, bool flag) => (float[2,4] y, float[3,8] flats) {{
        spare = Sin(x) {forks("start", "x")}
        unused_last, last, unused_all, flats = Loop<body = trip (int64 i, bool go, float[2,4] junk, float[2,4] v)
            => (bool go_on, float[2,4] junkier, float[2,4] next, float[2,4] each, float[8] flat) {{
            go_on = Identity(go) junkier = Sin(junk) {choice} next = Tanh(chosen) each = Sin(next)
            negated = Neg(next) flat = Reshape(negated, line) }}>(three, "", spare, start)
        y = Neg(last) }}""", {"many": [50, 1], "more": [60, 1], "three": 3, "line": [8]})


def graphs_in(graph: Any) -> Iterator[Any]:
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from graphs_in(attribute.g)


def nodes_in(graph: Any) -> list[Any]:
    return [node for inner in graphs_in(graph) for node in inner.node]


@dataclass(frozen=True)
class Room:
    offset: int
    size: int

    def meets(self, other: "Room") -> bool:
        return self.offset < other.offset + other.size and other.offset < self.offset + self.size


def alive_together(graph: Any, around: frozenset[str] = frozenset()) -> Iterator[set[str]]:
    """For each plain node, what it reads and makes and what is still to be read, here or in the graphs around."""
    made = {value.name for value in graph.input}
    for at, node in enumerate(graph.node):
        later = {value.name for value in graph.output}
        for reader in graph.node[at:]:
            inside = [inner for attribute in reader.attribute for inner in nodes_in(attribute.g)]
            later.update(name for one in (reader, *inside) for name in one.input)
        alive = around | (made & later)
        bodies = [attribute.g for attribute in node.attribute if attribute.HasField("g")]
        for body in bodies:
            # What an owner is given is copied when it starts.
            yield from alive_together(body, alive - set(node.input))
        if not bodies:
            yield set(alive) | set(node.output)
        made.update(node.output)


class BodyTest(ModelTest):
    def rewritten(self, command: str, model: Any, **feed: Any) -> Any:
        """The result, which is valid and gives the same outputs whichever arm is taken."""
        self.save(model)
        self.succeed(command, "m.onnx", "-o", "new.onnx")
        onnx.checker.check_model(self.folder / "new.onnx", full_check=True)
        for flag in (True, False):
            self.assert_runs(["new.onnx"], x=noise(2, 4), flag=np.array(flag), **feed)
        return onnx.load(self.folder / "new.onnx").graph

    def rooms(self, model: Any, *flags: str) -> dict[str, Room]:
        self.save(model)
        values = self.succeed("allocate", "m.onnx", *flags)[0].split("\n\n")[0]
        rows = [line.split() for line in values.splitlines()[1:]]
        return {row[2]: Room(int(row[0]), int(row[1])) for row in rows}

    def copies(self) -> list[list[str]]:
        return [line.split(maxsplit=4) for line in self.succeed("allocate", "m.onnx")[0].split("\n\n")[1].splitlines()[1:]]


class Optimize(BodyTest):
    def test_unused_outputs_and_carried_values_go_with_all_that_fed_them(self) -> None:
        nodes = nodes_in(self.rewritten("optimize", nested()))
        self.assertEqual([node.output[0] for node in nodes if node.op_type in ("Sin", "Identity")], ["go_on"])
        self.assertEqual({node.op_type: (list(node.input), list(node.output)) for node in nodes if node.op_type in ("Loop", "If", "Scan")},
                         {"Loop": (["three", "", "start"], ["last", "flats"]), "If": (["flag"], ["chosen"]),
                          "Scan": (["v", "x"], ["a", "columns"])})
        self.assertIn("nodes 30 -> 30", self.succeed("optimize", "new.onnx", "-o", "again.onnx")[1])

    def test_a_carried_value_stays_while_the_loop_needs_it(self) -> None:
        graph = self.rewritten("optimize", build("""(float[2,4] x, bool flag) => (float[N,2,4] y) {
            count, sum, y = Loop<body = b (int64 i, bool go, int64 n, float[2,4] v) => (bool more, int64 m, float[2,4] u, float[2,4] w) {
                m = Add(n, one) more = Less(m, four) u = Add(v, x) w = Neg(v) }>("", flag, one, x) }""", {"one": 1, "four": 4}))
        self.assertEqual(list(graph.node[0].output), ["count", "sum", "y"])

    def test_a_loop_in_a_function_may_be_left_carrying_nothing(self) -> None:
        self.rewritten("optimize", build("""(float[2,4] x, bool flag) => (float[2,2,4] y) { y = own.Twice(x, two) }
            <domain: "own", opset_import: ["": 17]> Twice (x, n) => (y) { last, y = Loop<body = b (int64 i, bool go, float[2,4] v)
                => (bool more, float[2,4] u, float[2,4] w) { more = Identity(go) u = Sin(v) w = Neg(x) }>(n, "", x) }""", {"two": 2}))
        loop = onnx.load(self.folder / "new.onnx").functions[0].node[0]
        self.assertEqual((loop.input[:], loop.output[:]), (["n", ""], ["y"]))

    def test_an_owner_that_stays_for_an_effect_keeps_an_output(self) -> None:
        graph = self.rewritten("optimize", build("""(float[2,4] x, bool flag) => (float[2,4] y) { y = Neg(x)
            p, q = Loop<body = b (int64 i, bool go, float[2,4] v, float[2,4] w) => (bool more, float[2,4] r, float[2,4] s) {
                more = Identity(go) drawn = RandomUniformLike(x) r = Sin(x) s = Cos(w) }>(two, "", x, x) }""", {"two": 2}))
        self.assertEqual([node.output[:] for node in nodes_in(graph)], [["y"], ["p"], ["more"], ["drawn"], ["r"]])

    def test_the_graphs_of_any_other_node_are_optimized_and_keep_their_ends(self) -> None:
        model = build("""(float[2,4] x) => (float[2,4] y) { spare = Sin(x) used = Cos(x) same = Identity(used)
            unread, y = own.Map<body = b (float[4] row, float[4] other) => (float[4] p, float[4] q) {
                lost = Neg(spare) p = Add(row, same) q = Abs(row) }>(x) }""")
        self.save(model)
        self.succeed("optimize", "m.onnx", "-o", "new.onnx")
        graph = onnx.load(self.folder / "new.onnx").graph
        self.assertEqual([(node.input[:], node.output[:]) for node in nodes_in(graph)],
                         [(["x"], ["used"]), (["x"], ["unread", "y"]), (["row", "used"], ["p"]), (["row"], ["q"])])
        self.assertEqual([(len(inner.input), len(inner.output)) for inner in graphs_in(graph)], [(1, 1), (2, 2)])
        self.assert_refused(model, "allocate", 'how "Map unread" runs its graphs')

    def test_a_drawing_shows_the_bodies(self) -> None:
        self.save(nested())
        self.assertIn("Cos cosine", self.succeed("draw", "m.onnx", "--pass", "optimize")[0])


class Order(BodyTest):
    def test_every_body_is_ordered(self) -> None:
        listed = [node.output[0] for node in nodes_in(self.rewritten("order", nested()))]
        self.assertCountEqual(listed, [node.output[0] for node in nodes_in(nested().graph)])
        for name in ("start", "total", "forked"):
            left, right, low, high = (listed.index(f"{name}_{part}") for part in ("left", "right", "low", "high"))
            self.assertTrue(low < right or high < left, name)
        before, after = map(int, re.findall(r"\d+", self.succeed("order", "m.onnx", "-o", "new.onnx")[1])[:2])
        self.assertGreaterEqual(before - after, 1500)
        self.assertIn(f"peak {after} -> {after} bytes", self.succeed("order", "new.onnx", "-o", "new.onnx")[1])

    def test_a_result_in_a_body_is_renamed_if_a_value_around_it_has_its_name(self) -> None:
        graph = self.rewritten("order", build("""(float[2,4] x, bool flag) => (float[2,4] y) {
            large = Tile(x, many) least = ReduceMin<axes=[0]>(large)
            c = If<then_branch = t () => (float[1,4] a) { most = Tile(least, many) a = ReduceMax<axes=[0]>(most) },
                   else_branch = e () => (float[1,4] y) { y = Neg(least) }>(flag)
            most = ReduceMax<axes=[0]>(large) late = Neg(c) y = Sum(x, late, most) }""", {"many": [50, 1]}))
        names = [node.output[0] for node in nodes_in(graph)]
        self.assertLess(names.index("most"), names.index("c"))
        self.assertEqual(len(names), len(set(names)))


class Allocate(BodyTest):
    def test_values_that_are_alive_together_do_not_overlap(self) -> None:
        self.rewritten("order", nested())
        for model in (nested(), onnx.load(self.folder / "new.onnx")):
            rooms = self.rooms(model, "--align", "16")
            self.assertEqual((rooms["total_left"].size, rooms["flats"].size, rooms["row"].size), (1600, 96, 16))
            self.assertEqual({room.offset % 16 for room in rooms.values()}, {0})
            self.assertFalse(rooms.keys() & {"many", "three"})
            pairs = {pair for alive in alive_together(model.graph) for pair in itertools.combinations(sorted(alive & rooms.keys()), 2)}
            self.assertGreater(len(pairs), 100)
            self.assertEqual({(one, other) for one, other in pairs if rooms[one].meets(rooms[other])},
                             {("flat", "negated"), ("same", "sum"), ("go", "go_on")})

    def test_arms_share_bytes(self) -> None:
        arm = "{0} = g () => (float[1,4] {0}_result) {{ {0}_wide = Tile(x, many) {0}_result = ReduceMax<axes=[0]>({0}_wide) }}"
        graph = "(float[2,4] x, bool flag) => (float[1,4] y) {{ y = If<{}, {}>({}) }}"
        arms = arm.format("then_branch"), arm.format("else_branch")
        rooms = self.rooms(build(graph.format(*arms, "flag"), {"many": [50, 1]}), "--capacity", "1700")
        self.assertTrue(rooms["then_branch_wide"].meets(rooms["else_branch_wide"]))
        self.assertEqual({rooms["then_branch_result"], rooms["else_branch_result"]}, {rooms["y"]})
        self.refuse("1649 bytes are alive", "allocate", "m.onnx", "--capacity", "1600")
        self.save(build(graph.format(*arms, "yes"), {"many": [50, 1], "yes": True}))
        self.assertIn("else_branch of If y is not run", self.succeed("allocate", "m.onnx")[1])

    def test_a_view_has_the_offset_of_its_input(self) -> None:
        rooms = self.rooms(build("""(float[2,4] x) => (float[1,8] y, float[2,4] z) { a = Neg(x) r = Reshape(a, line) u = Unsqueeze(r, axes)
            s = Squeeze(u, axes) f = Flatten<axis=0>(s) y = Identity(f) b = Abs(x) z = Neg(b) }""", {"line": [8], "axes": [0]}))
        self.assertEqual({rooms[name] for name in "arusfy"}, {Room(rooms["a"].offset, 32)})
        self.assertFalse(any(rooms["y"].meets(rooms[name]) for name in "xbz"))

    def test_an_output_that_nothing_reads_has_room(self) -> None:
        rooms = self.rooms(build("(float[2,4] x) => (float[2,3] y) { y, places = TopK(x, k) }", {"k": [3]}))
        self.assertEqual(rooms["places"].size, 48)
        self.assertFalse(rooms["places"].meets(rooms["y"]) or rooms["places"].meets(rooms["x"]))

    def test_a_carried_value_has_room_for_its_largest_trip_and_its_copies_are_listed(self) -> None:
        rooms = self.rooms(build("""(float[2,4] x) => (float[] y) { y = Loop<body = b (int64 i, bool go, float[] v)
            => (bool go, float[] u) { u = Concat<axis=0>(v, v) }>(n, "", x) }""", {"n": 3}), "--chart", "arena.svg")
        self.assertEqual((rooms["v"], rooms["u"].size, rooms["y"].size), (Room(rooms["y"].offset, 128), 256, 256))
        self.assertEqual([(int(row[0]), int(row[1]), *row[3:]) for row in self.copies()],
                         [(rooms["x"].offset, rooms["y"].offset, "x", "before the body of Loop y"),
                          (rooms["u"].offset, rooms["y"].offset, "u", "after each body of Loop y")])
        self.assertIn("<svg", (self.folder / "arena.svg").read_text())

    def test_a_size_is_known_or_given_or_refused(self) -> None:
        dynamic = build("(float[2,seq] x) => (float[2,seq] y) { y = Neg(x) }")
        sparse = build("(float[4] x) => (int64[1,?] y) { found = NonZero(x) y = Neg(found) }")
        call = build("""(float[4] x) => (float[4] y) { y = own.Wrap(x) }
                     <domain: "own", opset_import: ["": 17]> Wrap (x) => (y) { s = Sin(x) y = Neg(s) }""")
        sequence = build("(float[4] x) => (float[4] y) { s = SequenceConstruct(x) y = ConcatFromSequence<axis=0>(s) }")
        for command in ("order", "allocate"):
            self.assert_refused(dynamic, command, '"x" cannot be known; give --dim seq=N')
            self.assert_refused(sparse, command, '"found" cannot be known')
            self.assert_refused(call, command, 'Wrap "y" calls a function')
            self.assert_refused(sequence, command, '"s" cannot be known')
        self.assertEqual(self.rooms(dynamic, "--dim", "seq=5")["y"].size, 40)
        self.profile(sparse, {"x": np.array([1, 0, 1, 1], np.float32)})
        self.assertEqual(self.rooms(sparse, "--profile", "p.json")["found"].size, 24)

    def test_a_loop_needs_no_number_of_trips_unless_it_gathers(self) -> None:
        graph = """(float[4] x, int64 n) => (float[4] y) {{ y{} = Loop<body = b (int64 i, bool go, float[4] v)
            => (bool go, float[4] u{}) {{ u = Neg(v) w = Abs(v) }}>(n, "", x) }}"""
        self.assertEqual(self.rooms(build(graph.format("", "")))["w"].size, 16)
        self.assert_refused(build(graph.format(", all", ", float[4] w")), "allocate", '"all" cannot be known')

    def test_flags_that_cannot_apply_are_refused(self) -> None:
        self.assert_refused(nested(), "order --reverse", "not for ONNX models")
        self.assert_refused(nested(), "order -o new.json", "written as ONNX")
        self.assert_refused(nested(), "allocate -o new.onnx", "the result is text")
        self.refuse("for ONNX models", "order", "-", "--dim", "seq=5", given=b"digraph {}")


if __name__ == "__main__":
    unittest.main()
