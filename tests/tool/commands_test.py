"""What each command does."""
import json
import re
import unittest

from harness import CHAIN, COMMANDS, RESNET, REWRITES, TRIANGLE, ToolTest, edge, graph, node, with_role


class Commands(ToolTest):
    def test_help_and_version(self) -> None:
        usage = self.succeed("--help")[0]
        for command in COMMANDS:
            self.assertIn(command[0], usage)
        self.assertIn("--deadline", self.succeed("times", "--help")[0])
        self.assertRegex(self.succeed("--version")[0], r"^flowpass \d+\.\d+\.\d+\n$")

    def test_every_command_takes_an_empty_graph(self) -> None:
        for command in COMMANDS:
            self.succeed(*command, "-", given=graph([], []))

    def test_reduce_explains_on_standard_error(self) -> None:
        out, err = self.succeed("reduce", "-", "--explain", given=TRIANGLE)
        self.assertEqual(json.loads(out), CHAIN)
        self.assertIn("remove control edge 'a' -> 'c': another path implies it", err)
        self.assertIn("control edges 3 -> 2", err)

    def test_reduce_keeps_data_edges_and_kept_edges(self) -> None:
        for key, value in [("bytes", 0), ("input", 0), ("output", 3), ("keep", True)]:
            given = graph(CHAIN["nodes"], [*CHAIN["edges"], edge("a", "c", **{key: value})])
            self.assertEqual(self.result("reduce", given), given)

    def test_a_node_turned_into_a_noop_costs_nothing(self) -> None:
        sources, targets = ["a", "b", "c"], ["x", "y", "z"]
        given = graph([*sources, node("n", op="Add", pure=True, cost=7), *(node(it, keep=True) for it in targets)],
                      [edge(it, "n", bytes=4) for it in sources] + [edge("n", it) for it in targets])
        result = self.result("optimize", given)
        self.assertEqual(with_role(result, "noop"), [node("n", op="Add", pure=True, cost=0, role="noop")])
        self.assertCountEqual(result["edges"], [edge(it, "n") for it in sources] + [edge("n", it) for it in targets])

    def test_decluster_clones_with_attributes(self) -> None:
        ports = {"output": 0, "input": 0}
        given = graph([node("n", op="Size", pure=True, keep=True, cluster=0, cost=2, device="d"),
                       node("out", device="d")],
                      [edge("n", "out", **ports, from_host=True, to_host=True)], graph={"outputs_marked": True})
        result = self.result("decluster", given)
        clone = node("n/clone", op="Size", pure=True, cost=2, device="d", clone_of="n")
        self.assertEqual(result["nodes"], [*given["nodes"], clone])
        self.assertEqual(result["edges"],
                         [edge("n", "n/clone"), edge("n/clone", "out", **ports, from_host=True, to_host=True)])

    def test_decluster_releases_unless_told_not_to(self) -> None:
        shape = node("a", cluster="c", reads_shape_only=True)
        self.assertNotIn("cluster", self.result("decluster", graph([shape], []))["nodes"][0])
        pinned = graph([{**shape, "must_compile": True}], [])
        self.assertEqual(self.result("decluster", pinned), pinned)

    def test_partition_shares_one_transfer(self) -> None:
        given = graph([node("a", device=0), node("b", device=1), node("c", device=1)],
                      [edge("a", "b", output=2, bytes=8, color="red"), edge("a", "c", output=2, bytes=8)])
        result = self.result("partition", given)
        self.assertEqual(result["nodes"][3:], [node("a/send", role="send", channel=0, device=0),
                                               node("a/recv", role="recv", channel=0, device=1)])
        self.assertIn(edge("a/recv", "b", output=0, input=0, bytes=8, color="red"), result["edges"])
        self.assertEqual([(it["output"], it["bytes"]) for it in result["edges"] if it["target"] == "a/send"], [(2, 8)])
        self.assertEqual(self.result("partition", result), result)

    def test_partition_says_when_nodes_have_no_device(self) -> None:
        err = self.succeed("partition", "-", given=graph([node("a", device="gpu"), "b"], []))[1]
        self.assertIn("on 2 devices (one for 1 node with none)", err)

    def test_partition_names_the_frame_of_a_control_loop(self) -> None:
        here = [node("x"), node("e", role="enter", frame=7), node("m", role="merge"), node("p"),
                node("c", role="loop_cond"), node("s", role="switch"), node("n", role="next_iteration")]
        pairs = ["xe", "em", "mp", "pc", "ms", "cs", "bn", "nm"]
        given = graph([{**it, "device": 0} for it in here] + [node("b", device=1)],
                      [edge(it[0], it[1], output=0) for it in pairs] + [edge("s", "b", output=1)])
        result = self.result("partition", given)
        self.assertEqual({(it["device"], it["frame"]) for it in with_role(result, "enter")}, {(0, 7), (1, 7)})

    def test_times(self) -> None:
        given = graph([node("a", cost=2), node("b", cost=5), node("c", cost=1), "d"], [edge("a", "b"), edge("a", "c")])
        result = self.result("times", given, "--json")
        self.assertEqual((result["makespan"], result["critical_path"]), (7, ["a", "b"]))
        self.assertEqual(result["nodes"]["c"], {"start": 2, "finish": 3, "required": 7, "slack": 4})
        self.assertEqual(self.result("times", given, "--json", "--deadline", "own")["nodes"]["c"]["slack"], 0)
        out, err = self.succeed("times", "-", given=given)
        self.assertEqual([it.split() for it in out.splitlines()[2:4]], [list("2770*4b"), list("2374c")])
        self.assertIn("missing cost counts as 0", err)

    def test_times_without_costs_count_nodes(self) -> None:
        out, err = self.succeed("times", "-", "--json", given=CHAIN)
        self.assertEqual(json.loads(out)["makespan"], 3)
        self.assertIn("each that computes counts as 1", err)

    def test_times_are_exact_integers_while_they_fit(self) -> None:
        sums = [(2**60, 1, 2**60 + 1), (0.1, 0.2, 0.1 + 0.2), (2**62, 2**62 + 2**20, 2.0**63 + 2**20)]
        for first, second, total in sums:
            given = graph([node("a", cost=first), node("b", cost=second)], [edge("a", "b")])
            self.assertEqual(self.result("times", given, "--json")["makespan"], total)

    def test_compile_reports_on_the_graph_that_it_writes(self) -> None:
        report = self.succeed("compile", str(RESNET), "--effort", "0", "-o", "out.json", "--parts-dir", "parts")[0]
        result = json.loads((self.folder / "out.json").read_text())
        device = {it["id"]: it["device"] for it in result["nodes"]}
        control = sum("output" not in it for it in result["edges"])
        self.assertEqual([it for it in result["edges"] if device[it["source"]] != device[it["target"]]], [])
        self.assertLess(control, 78847 / 25)
        self.assertRegex(report, rf"nodes +3743 +{len(device)}\n")
        self.assertRegex(report, rf"control edges +78847 +{control}\n")
        self.assertRegex(report, rf"transfers +\d+ +{len(with_role(result, 'send'))}\n")
        self.assertRegex(report, rf"Critical path, node by node: .* taking {self.result('times', result, '--json')['makespan']}\b")
        self.assertEqual(re.findall(r"(\w+) +[\d.]+ ms", report),
                         ["read", "validate", "optimize", "decluster", "partition", "times", "order", "allocate", "simulate"])
        self.assertEqual(self.listing("parts"), [f"cpu{it}.json" for it in range(4)])

    def test_compile_leaves_standard_output_to_a_piped_graph(self) -> None:
        out, err = self.succeed("compile", "-", "-o", "-", given=TRIANGLE)
        self.assertEqual(json.loads(out), CHAIN)
        self.assertIn("Critical path", err)

    def test_control_characters_never_come_out_raw(self) -> None:
        name = "\x1b[2J\x7f\x9b\r\x00"
        given = graph([node(name, device=name), node("b", device="d")], [edge(name, "b")])
        for command in COMMANDS:
            flags = ["--explain"] if command[0] in REWRITES else []
            self.assertNotRegex("".join(self.succeed(*command, "-", *flags, given=given)), "[\x1b\x7f\x9b\r\x00]")
        self.assertEqual(self.result("reduce", given), given)


if __name__ == "__main__":
    unittest.main()
