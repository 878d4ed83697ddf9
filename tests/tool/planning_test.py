"""Placing, clustering and drawing."""
import json
import os
import subprocess
import unittest
from typing import Any

from harness import CHAIN, TOOL, TRIANGLE, Json, ToolTest, edge, graph, node


def column(result: Json, key: str) -> list[Any]:
    return [it.get(key) for it in result["nodes"]]


def chain(*nodes: Json) -> Json:
    return graph(list(nodes), [edge(one["id"], other["id"], output=0) for one, other in zip(nodes, nodes[1:])])


class Place(ToolTest):
    def devices(self, given: Json, count: int, *flags: str) -> list[Any]:
        return column(self.result("place", given, "--devices", str(count), *flags), "device")

    def test_spreads_work_and_changes_nothing_else(self) -> None:
        given = graph([node(it, cost=3, note=[it]) for it in range(4)], [])
        result = self.result("place", given, "--devices", "2")
        self.assertEqual(self.result("simulate", result, "--json")["makespan"], 6)
        self.assertEqual({it.pop("device") for it in result["nodes"]}, {"device_0", "device_1"})
        self.assertEqual(result, given)

    def test_named_devices_are_pins_and_count(self) -> None:
        given = graph([node("a", device="device_0"), node("b", device=7), "c"], [])
        self.assertEqual(self.devices(given, 3), ["device_0", 7, "device_1"])
        self.assertEqual(set(self.devices(given, 2)), {"device_0", 7})
        self.refuse("already names 2 devices", "place", "-", "--devices", "1", given=given)

    def test_slow_links_keep_work_together(self) -> None:
        given = graph(["a", "b", "c"], [edge("a", "b", bytes=8), edge("a", "c", bytes=8)])
        self.assertEqual(len(set(self.devices(given, 2))), 2)
        for flags in [["--latency", "9"], ["--bandwidth", "1"]]:
            self.assertEqual(len(set(self.devices(given, 2, *flags))), 1)

    def test_a_cluster_stays_together(self) -> None:
        given = graph([node("a", cluster="k"), node("b", cluster="k", device="x"), "c"], [])
        self.assertEqual(self.devices(given, 3)[:2], ["x", "x"])
        given["nodes"][0]["device"] = "y"
        self.refuse("must share a device", "place", "-", "--devices", "3", given=given)

    def test_the_count_is_required_and_limited(self) -> None:
        self.assertEqual(len(self.devices(CHAIN, 1024)), 3)
        self.refuse("--devices is required", "place", "-", given=CHAIN, status=2)
        for count in ["0", "-1", "1025", "two", "9" * 30]:
            self.refuse("from 1 to 1024", "place", "-", "--devices", count, given=CHAIN, status=2)


class Cluster(ToolTest):
    def clusters(self, given: Json, *flags: str) -> list[Any]:
        return column(self.result("cluster", given, *flags), "cluster")

    def test_sizes(self) -> None:
        given = chain(*(node(it, fusible=it != 3) for it in range(5)))
        self.assertEqual(self.clusters(given), [0, 0, 0, None, None])
        self.assertEqual(self.clusters(given, "--min-size", "1"), [0, 0, 0, None, 1])
        self.assertEqual(self.clusters(given, "--min-size", "1", "--max-size", "1"), [0, 1, 2, None, 3])

    def test_no_cluster_closes_a_cycle_or_spans_devices(self) -> None:
        around = {**TRIANGLE, "nodes": [node("a", fusible=True), node("b"), node("c", fusible=True)]}
        apart = chain(node("a", fusible=True, device=0), node("b", fusible=True, device=1))
        self.assertEqual(self.clusters(around) + self.clusters(apart), [None] * 5)

    def test_old_clusters_go_only_when_asked(self) -> None:
        given = chain(node("a", cluster="old"), node("b", fusible=True), node("c", cluster="old", fusible=False))
        self.refuse("--replace", "cluster", "-", given=given)
        result = self.result("cluster", given, "--replace")
        self.assertEqual((column(result, "cluster"), column(result, "fusible")), ([0, 0, None], [True, True, False]))
        self.assertEqual(self.result("cluster", result, "--replace"), result)

    def test_says_when_nothing_is_fusible(self) -> None:
        self.assertIn('No node has "fusible"', self.succeed("cluster", "-", given=CHAIN)[1])

    def test_bad_input(self) -> None:
        self.refuse('"fusible" must be true or false', "cluster", "-", given=graph([node("a", fusible="yes")], []))
        self.refuse("below --min-size", "cluster", "-", "--min-size", "3", "--max-size", "2", given=CHAIN, status=2)
        self.refuse("--min-size", "cluster", "-", "--min-size", "-1", given=CHAIN, status=2)


class Draw(ToolTest):
    def test_devices_and_clusters_are_boxes(self) -> None:
        given = graph([node('say "hi"', device="gpu", cluster="fused"), "b"], [edge('say "hi"', "b")])
        dot = self.succeed("draw", "-", given=given)[0]
        self.assertEqual(dot.count("subgraph cluster"), 2)
        for text in ["digraph", "gpu", "fused", r'say \"hi\"', "dashed"]:
            self.assertIn(text, dot)

    def test_a_pass_shows_its_edits(self) -> None:
        reason = "another path implies it"
        self.assertNotIn(reason, self.succeed("draw", "-", given=TRIANGLE)[0])
        self.assertIn(reason, self.succeed("draw", "-", "--pass", "reduce", given=TRIANGLE)[0])
        self.refuse("--pass", "draw", "-", "--pass", "times", given=TRIANGLE, status=2)

    def test_stages_take_transfers_and_memory(self) -> None:
        nodes = [node(f"w{n}", role="constant", memory=5) for n in range(4)] + [node(n, cost=10) for n in range(4)]
        edges = [edge(f"w{n}", n, bytes=5) for n in range(4)] + [edge(n, n + 1, bytes=8) for n in range(3)]
        text, summary = self.succeed("stages", "-", "--parts", "2", "--bandwidth", "4", given=graph(nodes, edges))
        self.assertEqual([it["stage"] for it in json.loads(text)["nodes"]], [0, 0, 1, 1] * 2)
        self.assertIn("2 stages with a greatest load of 22, and at least 20 is needed", summary)
        self.refuse("the least limit found is 10", "stages", "-", "--parts", "2", "--memory", "9", given=graph(nodes, edges))
        self.refuse('needs the key "stage"', "stages", "-", "--parts", "2", given=graph([node("a", stage="review")], []))

    def test_stages_say_what_ties_a_model_together(self) -> None:
        given = b"""digraph { words [role=variable, cost=0]; step [cost=0]; node [cost=1]; edge [output=0]; look -> a -> b -> c -> guess -> step;
                              words -> {look guess}; words -> step [writes=true]; a [cluster=pair]; b [cluster=pair] }"""
        self.assertRegex(self.succeed("stages", "-", "--parts", "3", given=given)[1], r"tied together by:\n  the storage of words, .*\n  the cluster pair\n")
        self.assertNotIn("tied", self.succeed("stages", "-", "--parts", "1", given=given)[1])

    def test_place_takes_limits_and_a_start(self) -> None:
        def devices(nodes: list[Json], *flags: str) -> list[str]:
            return [it["device"] for it in self.result("place", graph(nodes, []), "--devices", "2", *flags)["nodes"]]

        self.assertEqual(devices([node("a", not_on=["device_0"]), node("b", not_on="device_0")]), ["device_1"] * 2)
        self.assertEqual(len(set(devices([node(n, cost=0, memory=6) for n in "ab"], "--memory", "10"))), 2)
        crowded = [node(n, device="gpu") for n in "ab"]
        self.assertEqual((devices(crowded), len(set(devices(crowded, "--move")))), (["gpu"] * 2, 2))
        self.refuse("node 'a', with", "place", "-", "--devices", "2", "--memory", "5", given=graph([node("a", memory=6)], []))

    def test_a_cost_for_each_of_many_devices_takes_memory_linear_in_the_file(self) -> None:
        nodes = [node(n, cost={f"d{k}": 1 if k == n else 9 for k in range(512)}) for n in range(50)]
        (self.folder / "wide.json").write_text(json.dumps(graph(nodes, [])))

        def peak_kilobytes(*arguments: str) -> int:
            with subprocess.Popen([TOOL, *arguments, "-o", "out.json"], cwd=self.folder, stderr=subprocess.DEVNULL) as child:
                _, status, usage = os.wait4(child.pid, 0)
            self.assertEqual(status, 0)
            return int(usage.ru_maxrss)

        to_read = peak_kilobytes("reduce", "wide.json")
        self.assertLess(peak_kilobytes("place", "wide.json", "--devices", "512", "--effort", "0"), 3 * to_read)
        placed = json.loads((self.folder / "out.json").read_text())
        self.assertEqual([it["device"] for it in placed["nodes"]], [f"d{n}" for n in range(50)])

    def test_partition_does_not_move_a_view_to_a_device_that_it_cannot_use(self) -> None:
        def viewed(**keys: object) -> Json:
            nodes = [node("v", role="variable", device="a"), node("w", pure=True, view_of=0, device="b", **keys)]
            return graph(nodes, [edge("v", "w", output=0)])

        self.assertEqual(self.result("partition", viewed())["nodes"][1]["device"], "a")
        self.refuse("node 'w' can run on none", "partition", "-", given=viewed(not_on=["a"]))
        self.refuse("node 'w' can run on none", "partition", "-", given=viewed(cost={"b": 1}))

    def test_times_and_stages_count_the_trips_of_a_loop(self) -> None:
        nodes = [node("x", cost=1), node("e", role="enter", frame="f", trips=3), node("m", role="merge"), node("b", cost=100),
                 node("n", role="next_iteration"), node("y", role="exit"), node("z", cost=150)]
        looped = graph(nodes, [edge(*ends, output=0) for ends in ("xe", "em", "mb", "bn", "nm", "my", "yz")])
        self.assertIn("makespan 451,", self.succeed("times", "-", given=looped)[1])
        self.assertIn("load of 451,", self.succeed("stages", "-", "--parts", "1", given=looped)[1])

    def test_an_inferred_edge_marks_no_output_for_the_next_command(self) -> None:
        nodes = [node("f", writes=["file"]), node("i", keep=True, reads=["file"]), "x", node("r", pure=True)]
        inferred = self.result("infer", graph(nodes, [edge("x", "r", output=0)]))
        self.assertEqual([it["id"] for it in self.result("optimize", inferred)["nodes"]], list("fixr"))

    def test_coarsen_makes_tasks(self) -> None:
        flags = "--workers", "2", "--overhead", "10"
        text, summary = self.succeed("coarsen", "-", *flags, given=graph(list("abcd"), []))
        self.assertEqual(sorted(it["cluster"] for it in json.loads(text)["nodes"]), [0, 0, 1, 1])
        self.assertIn("4 nodes in 2 tasks, makespan 22 -> 12", summary)
        self.refuse("--replace", "coarsen", "-", *flags, given=text.encode())


if __name__ == "__main__":
    unittest.main()
