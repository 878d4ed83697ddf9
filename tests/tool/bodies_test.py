"""Nodes with bodies, in every command and both formats."""
import copy
import json
import unittest
from typing import Any
from xml.etree import ElementTree

from harness import COMMANDS, Json, ToolTest, edge, graph, node, with_role

PLANNERS = [["order"], ["streams"], ["allocate"], ["check"], ["infer"], ["stages", "--parts", "2"],
            ["coarsen", "--workers", "2", "--overhead", "1"]]


def inner(name: Any, owner: Any, body: int = 0, **keys: Any) -> Json:
    return node(name, **{"inside": [owner, body], "pure": True, **keys})


def data(source: Any, target: Any, size: int = 100, **keys: Any) -> Json:
    return edge(source, target, **{"output": 0, "bytes": size, **keys})


def by_id(result: Json) -> dict[Any, Json]:
    return {it["id"]: it for it in result["nodes"]}


def between(result: Json, source: Any, target: Any) -> Json:
    [found] = [it for it in result["edges"] if (it["source"], it["target"]) == (source, target)]
    return dict(found)


def changed(given: Json, name: str, **keys: Any) -> Json:
    result = copy.deepcopy(given)
    by_id(result)[name].update(keys)
    return result


def as_dot(given: Json) -> bytes:
    def attributes(keys: Json) -> str:
        texts = {key: it if isinstance(it, str) else json.dumps(it) for key, it in keys.items()}
        return ", ".join(f"{key}={json.dumps(it)}" for key, it in texts.items() if key not in ("id", "source", "target"))

    lines = [f'"{it["id"]}" [{attributes(it)}]' for it in given["nodes"]]
    lines += [f'"{it["source"]}" -> "{it["target"]}" [{attributes(it)}]' for it in given["edges"]]
    return ("digraph {\n" + "\n".join(lines) + "\n}\n").encode()


BRANCH = graph(
    [node("if", bodies="one_of", pure=True), inner("then", "if", 0, cost=10), inner("else", "if", 1, cost=30),
     node("out", keep=True)],
    [data("then", "if", 1000, yields=0), data("else", "if", 1000, yields=0), data("if", "out", 1000)])

# `weight` is captured.
LOOP = graph(
    [node("start", pure=True, cost=1), node("weight", pure=True), node("loop", bodies="repeat", trips=3, pure=True),
     inner("sum", "loop", carries=0), inner("next", "loop", cost=100), node("end", keep=True, cost=150)],
    [data("start", "loop"), data("sum", "next"), data("weight", "next"), data("next", "loop", yields=0),
     data("loop", "end")])

# Nothing reads the first of its two values. No edge gives its input slot.
TWO_VALUES = graph(
    [node("zero", pure=True), node("start", pure=True), node("step", pure=True),
     node("loop", bodies="repeat", pure=True, result_bytes=[8, 100]), inner("count", "loop", carries=0),
     inner("more", "loop"), inner("sum", "loop", carries=1), inner("next", "loop"), node("end", keep=True)],
    [edge("zero", "loop", bytes=8), edge("start", "loop", bytes=100), data("count", "more", 8), data("step", "more", 8),
     data("more", "loop", 8, yields=0), data("sum", "next"), data("next", "loop", yields=1),
     data("loop", "end", output=1)])


class Cases(ToolTest):
    def test_the_bodies_of_a_one_of_share_their_bytes(self) -> None:
        self.assertEqual(self.result("allocate", BRANCH)["graph"]["arena_bytes"], 1000)

    def test_times_count_the_trips_and_the_body_taken(self) -> None:
        for command in ["times", "simulate"]:
            for given, makespan in [(LOOP, 451), (BRANCH, 30), (changed(BRANCH, "if", taken=0), 10)]:
                with self.subTest(command, makespan=makespan):
                    self.assertEqual(self.result(command, given, "--json")["makespan"], makespan)
                    self.assertEqual(json.loads(self.succeed(command, "-", "--json", given=as_dot(given))[0])["makespan"],
                                     makespan)

    def test_a_value_that_only_a_body_reads_stays_and_keeps_its_bytes(self) -> None:
        given = copy.deepcopy(LOOP)
        given["nodes"] += [inner("later", "loop"), inner("last", "loop")]
        given["edges"][3:4] = [data("next", "later"), data("later", "last"), data("last", "loop", yields=0)]
        planned = self.result("allocate", self.result("optimize", given))
        captured = between(planned, "weight", "next")["offset"]
        for ends in [("sum", "next"), ("next", "later"), ("later", "last"), ("last", "loop")]:
            self.assertGreaterEqual(abs(between(planned, *ends)["offset"] - captured), 100, ends)

    def test_bytes_alone_read_the_one_value_of_a_carrier_or_an_owner(self) -> None:
        given = graph(
            [*LOOP["nodes"], inner("half", "loop"), node("also", keep=True)],
            [edge(*ends.split(), bytes=100)
             for ends in ["start loop", "sum half", "sum next", "half next", "loop end", "loop also"]] +
            [edge("next", "loop", bytes=100, yields=0)])
        planned = self.result("allocate", given)
        [entry] = [it for it in by_id(planned)["loop"]["copies"] if it["when"] == "entry"]
        for ends in [("sum", "half"), ("sum", "next"), ("loop", "end"), ("loop", "also")]:
            self.assertEqual(between(planned, *ends)["offset"], entry["to"], ends)

    def test_a_carried_value_that_is_never_used_goes(self) -> None:
        lean = self.result("optimize", TWO_VALUES)
        self.assertEqual(list(by_id(lean)), ["start", "loop", "sum", "next", "end"])
        self.assertEqual(between(lean, "start", "loop"), data("start", "loop", input=1))
        self.assertEqual(by_id(lean)["loop"]["result_bytes"], [0, 100])
        (self.folder / "before.json").write_text(json.dumps(TWO_VALUES))
        self.succeed("verify", "before.json", "-", given=lean)
        self.succeed("check", "-", given=self.result("allocate", lean))

    def test_an_edge_out_of_a_body_and_an_owner_inside_itself_are_named(self) -> None:
        leaking = dict(LOOP, edges=[*LOOP["edges"], edge("next", "end")])
        for command in COMMANDS + PLANNERS:
            with self.subTest(command[0]):
                self.refuse("'next' -> 'end' leaves", *command, "-", given=leaking)
                self.refuse("inside itself: 'loop'", *command, "-", given=changed(LOOP, "loop", inside=["loop", 0]))

    def test_an_output_that_nothing_reads_has_room(self) -> None:
        planned = self.result("allocate", graph([node("topk", result_bytes=[40, 80]), "out"], [edge("topk", "out", output=0)]))
        self.assertEqual(planned["graph"]["arena_bytes"], 120)
        self.assertIn((planned["edges"][0]["offset"], by_id(planned)["topk"]["result_offset"]),
                      [(0, [None, 40]), (80, [None, 0])])


class Plans(ToolTest):
    def test_order_lists_an_owner_after_its_contents(self) -> None:
        self.assertEqual(list(by_id(self.result("order", LOOP)))[2:], ["sum", "next", "loop", "end"])

    def test_scratch_has_an_offset_that_check_reads_and_a_change_drops(self) -> None:
        given = graph(["a", node("b", scratch=50), node("c", scratch=50)], [data("a", "b"), edge("b", "c")])
        planned = self.result("allocate", given)
        self.assertEqual(planned["graph"]["arena_bytes"], 150)
        self.assertEqual(self.result("simulate", given, "--json")["devices"]["(none)"]["peak_bytes"], 150)
        self.assertIn("150 bytes", self.succeed("check", "-", given=planned)[0])
        self.refuse("rejected", "check", "-", status=3,
                    given=changed(planned, "b", scratch_offset=between(planned, "a", "b")["offset"]))
        self.assertNotIn("scratch_offset", json.dumps(self.result("order", planned)))

    def test_any_output_may_overwrite_an_input(self) -> None:
        def offsets(said: Any) -> list[bool]:
            planned = self.result("allocate", graph(["a", "b", "c"], [data("a", "b", may_overwrite=said), data("b", "c"),
                                                                      data("b", "c", output=1)]))
            self.succeed("check", "-", given=planned)
            return [it["offset"] == planned["edges"][0]["offset"] for it in planned["edges"][1:]]

        for said, expected in [([1], [False, True]), ([0], [True, False]), (1, [True, False]), (0, [False, False])]:
            self.assertEqual(offsets(said), expected, said)

    def test_copies_are_listed_checked_and_dropped(self) -> None:
        planned = self.result("allocate", LOOP)
        carrier = between(planned, "sum", "next")["offset"]
        self.assertEqual(between(planned, "loop", "end")["offset"], carrier)
        copies = by_id(planned)["loop"]["copies"]
        self.assertEqual([(it["when"], it["source"], it["from"], it["to"], it["bytes"]) for it in copies],
                         [("entry", "start", between(planned, "start", "loop")["offset"], carrier, 100),
                          ("end", "next", between(planned, "next", "loop")["offset"], carrier, 100)])
        self.succeed("check", "-", given=planned)
        for wrong in [[], copies[:1], copies[1:], [copies[0], dict(copies[1], to=carrier + 1)],
                      [copies[0], dict(copies[1], bytes=99)], [copies[0], {"when": "end"}]]:
            with self.subTest(wrong=wrong):
                self.refuse("rejected", "check", "-", given=changed(planned, "loop", copies=wrong), status=3)
        self.assertEqual(self.result("allocate", planned), planned)
        self.assertNotIn("copies", by_id(self.result("order", planned))["loop"])

    def test_an_output_of_an_owner_that_nothing_reads_has_an_offset(self) -> None:
        planned = self.result("allocate", dict(BRANCH, edges=BRANCH["edges"][:2]))
        self.assertEqual(by_id(planned)["if"]["result_offset"], 0)
        self.succeed("check", "-", given=planned)

    def test_every_plan_passes_check_in_both_formats(self) -> None:
        for given in [BRANCH, LOOP, TWO_VALUES]:
            for text in [json.dumps(given).encode(), as_dot(given)]:
                for chain in [["order", "allocate"], ["streams", "allocate"], ["optimize", "allocate"]]:
                    with self.subTest(chain=chain, text=text):
                        result = text
                        for command in chain:
                            result = self.succeed(command, "-", given=result)[0].encode()
                        self.assertIn("with offsets", self.succeed("check", "-", given=result)[0])
                        self.succeed("simulate", "-", given=result)


class Commands(ToolTest):
    def test_every_command_takes_bodies(self) -> None:
        for command in COMMANDS + PLANNERS:
            for given in [BRANCH, LOOP, TWO_VALUES]:
                with self.subTest(command[0]):
                    self.assertNotIn("not read", self.succeed(*command, "-", given=given)[1])

    def test_a_body_is_on_its_owners_device(self) -> None:
        given = changed(changed(LOOP, "loop", device="gpu"), "next", cost={"gpu": 10, "cpu": 100})
        self.assertEqual(self.result("times", given, "--json")["makespan"], 181)
        self.succeed("times", "-", given=changed(given, "sum", device="gpu"))
        self.refuse('node "sum" is on the device "cpu", but is inside "loop", which is on "gpu"', "reduce", "-",
                    given=changed(given, "sum", device="cpu"))
        placed = by_id(self.result("place", LOOP, "--devices", "2"))
        self.assertEqual({placed[it]["device"] for it in ["sum", "next"]}, {placed["loop"]["device"]})

    def test_partition_sends_a_captured_value_once(self) -> None:
        given = changed(LOOP, "weight", device="cpu")
        given["nodes"].append(inner("also", "loop", pure=False))
        given["edges"].append(data("weight", "also"))
        parted = self.result("partition", given, "--parts-dir", "parts")
        self.assertEqual([it.get("inside") for it in with_role(parted, "recv")], [None])
        self.assertEqual(self.result("simulate", parted, "--json")["transfers"], 1)
        self.assertLessEqual({"loop", "sum", "also"}, set(by_id(json.loads((self.folder / "parts/device.json").read_text()))))
        (self.folder / "before.json").write_text(json.dumps(given))
        self.succeed("verify", "before.json", "-", given=parted)

    def test_a_new_node_is_inside_its_body(self) -> None:
        names = ["a", "b", "c", "x", "y", "z"]
        given = graph([node("call", bodies="once"), *(inner(it, "call", pure=False) for it in names)],
                      [edge(first, second) for first in names[:3] for second in names[3:]])
        self.assertEqual([it["inside"] for it in with_role(self.result("optimize", given), "noop")], [["call", 0]])
        lean = self.succeed("optimize", "-", given=as_dot(given))[0]
        self.assertEqual(lean.count("inside="), 7)
        self.succeed("times", "-", given=lean.encode())

    def test_a_bypassed_identity_hands_on_its_yield(self) -> None:
        given = copy.deepcopy(LOOP)
        given["nodes"].append(inner("same", "loop", role="identity"))
        given["edges"][3:4] = [data("next", "same"), data("same", "loop", yields=0)]
        self.assertEqual(between(self.result("optimize", given), "next", "loop"), data("next", "loop", yields=0))

    def test_verify_sees_a_node_move_between_bodies(self) -> None:
        (self.folder / "before.json").write_text(json.dumps(BRANCH))
        swapped = changed(changed(BRANCH, "then", inside=["if", 1]), "else", inside=["if", 0])
        self.refuse("rejected", "verify", "before.json", "-", given=swapped, status=3)

    def test_compile_plans_a_loop_and_draws_it(self) -> None:
        report = self.succeed("compile", "-", "-o", "out.json", "--chart", "arena.svg", "--gantt", "run.svg", "--trace",
                              "run.json", given=changed(changed(LOOP, "weight", device="cpu"), "next", scratch=7))[0]
        self.assertRegex(report, r"makespan +451 +451 +451")
        self.assertIn("with offsets", self.succeed("check", "out.json")[0])
        for name in ["arena.svg", "run.svg"]:
            self.assertIn("next", "".join(ElementTree.parse(self.folder / name).getroot().itertext()))
        self.assertIn("next", [it.get("name") for it in json.loads((self.folder / "run.json").read_text())["traceEvents"]])
        self.assertIn("subgraph", self.succeed("draw", "-", given=LOOP)[0])


class Keys(ToolTest):
    def test_an_owner_may_have_any_id(self) -> None:
        for name in [7, "a, b", 'say "b"', ["A", 1]]:
            given = json.loads(json.dumps(LOOP).replace('"loop"', json.dumps(name)))
            self.assertEqual(self.result("times", given, "--json")["makespan"], 451, name)
        for place in ["7,0", "7, 0", "[7, 0]", r"[\"7\", 0]"]:
            given = f'digraph {{ 7 [bodies=repeat, trips=3]; a [inside="{place}", cost=5] }}'.encode()
            self.assertEqual(self.result("times", given, "--json")["makespan"], 15, place)

    def test_a_file_may_use_the_names_for_something_else(self) -> None:
        given = graph([node(1, bodies=3, inside=[2, 5], carries=2, scratch="/tmp", copies=4, trips="many"),
                       node(2, inside="kitchen", taken="yes", role="identity"), node(3, keep=True)],
                      [edge(1, 2, output=0), edge(2, 3, output=0, yields=2), edge(1, 3, yields=0)])
        for command in COMMANDS + PLANNERS:
            with self.subTest(command[0]):
                notes = self.succeed(*command, "-", given=given)[1]
                for name in ["bodies", "inside", "carries", "yields"]:
                    self.assertIn(f'"{name}" is kept but not read', notes)
        self.assertEqual(self.result("allocate", given)["nodes"], given["nodes"])
        self.assertIn('"scratch" is kept but not read', self.succeed("allocate", "-", given=given)[1])
        self.assertEqual(self.result("optimize", given)["edges"], [edge(1, 3, output=0, yields=2, input=0)])

    def test_near_misses_are_refused(self) -> None:
        on_nodes: list[tuple[str, str, Json]] = [
            ('inside "loop", whose "bodies" must be once, one_of or repeat, not "Repeat"', "loop", {"bodies": "Repeat"}),
            ('inside "loop", whose "bodies" must be', "loop", {"bodies": None}),
            ('node "end": "bodies" must be', "end", {"bodies": "one-of"}),
            ('node "sum": "inside" must be', "sum", {"inside": "loop"}),
            ('node "sum": "inside" must be', "sum", {"inside": ["loop", -1]}),
            ('inside the unknown node "lop"', "sum", {"inside": ["lop", 0]}),
            ('node "sum": "carries" must be', "sum", {"carries": 0.5}),
            ('node "loop": "trips" must be', "loop", {"trips": "many"}),
            ('node "next": "scratch" must be', "next", {"scratch": "1KB"})]
        for cause, name, keys in on_nodes:
            with self.subTest(cause):
                self.refuse(cause, "order", "-", given=changed(LOOP, name, **keys))
        self.refuse('node "if": "taken" must be', "times", "-", given=changed(BRANCH, "if", taken=True))
        on_edges: list[tuple[str, Json]] = [('"yields" must be', {"yields": -1}), ('no "input"', {"yields": 0, "input": 0}),
                                            ('"may_overwrite" must be', {"yields": 0, "may_overwrite": [0, 1]})]
        for cause, keys in on_edges:
            self.refuse(cause, "order", "-", given=dict(BRANCH, edges=[data("then", "if", **keys), *BRANCH["edges"][1:]]))

    def test_dot_keeps_the_marks_of_a_plan(self) -> None:
        planned = self.succeed("allocate", "-", given=as_dot(LOOP))[0]
        self.assertIn("arena_bytes=", planned)
        for name in ["arena_bytes", "offset", "copies"]:
            self.assertNotIn(name, self.succeed("order", "-", given=planned.encode())[0])


if __name__ == "__main__":
    unittest.main()
