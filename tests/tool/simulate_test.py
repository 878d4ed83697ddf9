"""Simulation and its pictures, on graphs small enough to work out by hand."""
import json
import re
import unittest
from typing import Any
from xml.etree import ElementTree

from harness import CHAIN, Json, ToolTest, edge, graph, node

# Two values of 10 and 30 bytes cross from x to y.
CROSSING = graph(
    [node("a", device="x", cost=1), node("b", device="x", cost=1), node("c", device="y", cost=2)],
    [edge("a", "c", bytes=10), edge("b", "c", bytes=30)], graph={"bandwidth": 4})
LONE_RECV = graph([node("r", role="recv", channel=1, keep=True)], [])


def conditional(**keys: Any) -> Json:
    nodes = ["value", "test", node("switch", role="switch", **keys), node("no", cost=3), node("yes", cost=5),
             node("merge", role="merge")]
    return graph(nodes, [edge("value", "switch", input=0), edge("test", "switch", input=1),
                         edge("switch", "no", output=0), edge("switch", "yes", output=1),
                         edge("no", "merge", output=0), edge("yes", "merge", output=0)])


def loop(first: int | None, second: int | None) -> Json:
    """The arguments are the trip counts on its two enters."""
    nodes = ["start", node("enter", role="enter", frame="f", trips=first),
             node("limit", role="enter", frame="f", loop_invariant=True, trips=second), node("merge", role="merge"),
             "less", node("cond", role="loop_cond"), node("switch", role="switch"), node("body", cost=7, device="y"),
             node("next", role="next_iteration"), node("exit", role="exit", keep=True)]
    pairs = ["start enter", "start limit", "enter merge", "next merge", "merge less", "limit less", "less cond",
             "merge switch", "cond switch", "switch exit", "body next"]
    return graph(nodes, [*(edge(*it.split(), output=0) for it in pairs), edge("switch", "body", output=1)])


class Simulate(ToolTest):
    def makespan(self, given: Json, *flags: str) -> Any:
        return self.result("simulate", given, "--json", *flags)["makespan"]

    def test_transfers_queue_on_their_channel_and_are_not_rounded(self) -> None:
        self.assertEqual(self.result("simulate", CROSSING, "--json"), {
            "makespan": 13, "transfers": 2,
            "devices": {"x": {"busy": 2, "peak_bytes": 40, "persistent_bytes": 0},
                        "y": {"busy": 2, "peak_bytes": 40, "persistent_bytes": 0}},
            "nodes": {"a": {"start": 0, "finish": 1}, "b": {"start": 1, "finish": 2},
                      "c": {"start": 11, "finish": 13}}})

    def test_flags_describe_the_links(self) -> None:
        self.assertEqual(self.makespan(CROSSING, "--latency", "0.25"), 13.5)
        self.assertEqual(self.makespan(CROSSING, "--bandwidth", "20"), 5.5)
        self.assertEqual(self.makespan(CROSSING, "--bandwidth", "inf"), 4)
        self.assertEqual(self.makespan({**CROSSING, "graph": {}}), 4)

    def test_slots_and_policies(self) -> None:
        self.assertEqual(self.makespan(graph(list(range(10)), []), "--slots", "010"), 1)
        given = graph([node("a", cost=1), node("b", cost=1), node("after_a", cost=1), node("c", cost=5)],
                      [edge("a", "after_a")])
        for policy, start in [("first-ready", 7), ("last-ready", 1), ("longest-path", 7)]:
            nodes = self.result("simulate", given, "--json", "--policy", policy)["nodes"]
            self.assertEqual((nodes["after_a"]["start"], nodes["c"]["start"] == 0), (start, policy == "longest-path"))

    def test_only_the_taken_branch_runs(self) -> None:
        for taken, time in [(None, 8), (0, 3), (False, 3), (1, 5), (True, 5), (1.0, 5)]:
            self.assertEqual(self.makespan(conditional(taken=taken)), time)
        nodes = self.result("simulate", conditional(taken=1), "--json")["nodes"]
        self.assertEqual([name for name, it in nodes.items() if it.get("dead")], ["no"])

    def test_any_enter_gives_the_trip_count(self) -> None:
        for first, second, time in [(None, None, 7), (10, None, 70), (None, 10, 70), (10, 10, 70)]:
            self.assertEqual(self.makespan(loop(first, second)), time)
        self.assertEqual(self.makespan(self.result("partition", loop(None, 10))), 70)

    def test_tables(self) -> None:
        report = self.succeed("simulate", "-", given=CROSSING)[0]
        for line in [r"\ny +2 +15.4% +40 ", r"\nx -> y +10 +76.9% +2 +40\n", r"\ny +30 +b:0\ny +10 +a:0\n",
                     r"critical path.* takes 10.5\.", r"chain.* takes 13: 0 waited for a device and 1 for a channel",
                     r"3.5 +7.5 +channel +x -> y +b:0\n"]:
            self.assertRegex(report, line)

    def test_pictures_keep_names_as_text(self) -> None:
        name = "<b>\"&'"
        given = graph([node(name, device="</svg>", cost=2)], [])
        for command in ["simulate", "compile"]:
            self.succeed(command, "-", "--trace", command + ".json", "--gantt", command + ".svg", given=given)
            events = json.loads((self.folder / (command + ".json")).read_text())["traceEvents"]
            self.assertEqual({it["dur"] for it in events if it["name"] == name}, {2})
            text = "".join(ElementTree.parse(self.folder / (command + ".svg")).getroot().itertext())
            self.assertIn(name, text)
            self.assertIn("</svg>", text)

    def test_pictures_take_the_unit_of_the_flag_or_else_the_graph(self) -> None:
        given = graph([node("a", cost=2000)], [], graph={"time_unit": "ns"})
        for flags, microseconds in [("", 2), ("--time-unit ms", 2_000_000)]:
            events = self.result("simulate", given, "--trace", "-", *flags.split())["traceEvents"]
            self.assertEqual({it["dur"] for it in events if it["name"] == "a"}, {microseconds})
        self.assertRegex(self.succeed("simulate", "-", "--gantt", "-", given=given)[0], r"\b2 .s\b")
        self.refuse("ns, us, ms or s", "simulate", "-", given=graph([], [], graph={"time_unit": "h"}))

    def test_place_counts_branches_and_trips_as_simulate_does(self) -> None:
        for given, time in [(conditional(taken=1), 5), (loop(None, 10), 70)]:
            self.assertIn(f"makespan {time},", self.succeed("place", "-", "--devices", "1", given=given)[1])

    def test_a_piped_picture_has_standard_output_to_itself(self) -> None:
        out, err = self.succeed("simulate", "-", "--trace", "-", given=CROSSING)
        self.assertIn("traceEvents", json.loads(out))
        self.assertIn("Channel", err)

    def test_compile_reports_the_simulation(self) -> None:
        report = self.succeed("compile", "-", "--latency", "1", "-o", "out.json", given=CROSSING)[0]
        after = self.makespan(json.loads((self.folder / "out.json").read_text()), "--latency", "1")
        self.assertRegex(report.split("\n\n")[-1], rf"^Simulation +before +for speed +for memory\nmakespan +15 +{re.escape(str(after))} ")

    def test_compile_in_brief_with_nodes_moved(self) -> None:
        tasks = [node("a", cost=3000, device=0), node("b", cost=3000, device=0), node("c", cost=0, device=1)]
        report = self.succeed("compile", "-", "--brief", "--move", given=graph(tasks, [], graph={"time_unit": "us"}))[0]
        self.assertRegex(report, r"\nmakespan +6 ms +3 ms +-50% ")
        self.assertLess(len(report.splitlines()), 12)
        tasks[1]["cost"] = 3
        self.assertRegex(self.succeed("compile", "-", "--brief", "--move", given=graph(tasks, []))[0], r"\nmakespan +3,?003 +3,?000 +0% ")

    def test_compile_moves_nothing_where_that_is_slower(self) -> None:
        given = b"digraph { a [device=y, cost=7]; node [device=x]; b [cost=4]; c [cost=2]; d [cost=4]; b -> c [bytes=1] }"
        report = self.succeed("compile", "-", "--move", "--brief", "--latency", "2", "--slots", "2", given=given)[0]
        self.assertRegex(report, r"\nmakespan +7 +7 ")
        self.assertIn("No node has a cost", self.succeed("compile", "-", "--brief", given=b"digraph { a -> b }")[0])

    def test_compile_takes_a_part_that_cannot_run_alone(self) -> None:
        self.assertIn("Not simulated: the recv 'r'", self.succeed("compile", "-", given=LONE_RECV)[0])
        self.refuse("waits for a send", "compile", "-", "--gantt", "chart.svg", "-o", "out.json", given=LONE_RECV)
        self.assertEqual(self.listing(), [])

    def test_bad_graphs(self) -> None:
        huge = graph([node("a", cost=1e308), node("b", cost=1e308)], [])
        for cause, given in [("waits for a send", LONE_RECV), ("more than their type can hold", huge),
                             ('"taken" must be 0, 1', conditional(taken="yes")),
                             ('"taken" must be 0, 1', conditional(taken=2)),
                             ('"trips" is negative', loop(-1, None)), ("another enter", loop(2, 3)),
                             ("below 2^53", graph(["a", "b"], [edge("a", "b", bytes=1e30)])),
                             ("same key", graph([node("a", device=1), node("b", device="1")], []))]:
            self.refuse(cause, "simulate", "-", "--json", "--trace", "trace.json", given=given)
        self.assertEqual(self.listing(), [])

    def test_bad_flags(self) -> None:
        bad = {"--slots": ["0", "-1", "1.5", ""], "--latency": ["-1", "nan", "inf", "5ms"],
               "--bandwidth": ["0", "nan", "1,5"], "--policy": ["best"], "--gantt": [""]}
        for flag, texts in bad.items():
            for text in texts:
                self.refuse(flag, "simulate", "-", flag, text, given=CHAIN, status=2)

    def test_no_output_is_written_unless_all_can_be(self) -> None:
        self.refuse("two outputs", "simulate", "-", "--trace", "out", "--gantt", "./out", given=CHAIN)
        self.refuse("two outputs", "compile", "-", "-o", "out", "--trace", "out", given=CHAIN)
        self.refuse("standard output", "simulate", "-", "--json", "--trace", "-", given=CHAIN)
        self.refuse("cannot write", "simulate", "-", "--trace", "out", "--gantt", "missing/out", given=CHAIN)
        self.assertEqual(self.listing(), [])


if __name__ == "__main__":
    unittest.main()
