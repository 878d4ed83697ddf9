"""What becomes of a plan in a file when another command follows, and what check asks of one."""
import json
import unittest
from typing import Any

from harness import Json, ToolTest, edge, graph, node

WRITERS = ["infer", "reduce", "optimize", "decluster", "partition", "place --devices 2 --move", "stages --parts 2",
           "coarsen --workers 2 --overhead 3 --replace", "cluster --replace", "order", "streams", "allocate", "compile -o -"]
NODE_KEYS = {"stages": "stage", "streams": "stream"}


def data(source: str, target: str, size: int = 8, **keys: Any) -> Json:
    return edge(source, target, output=0, bytes=size, **keys)


TOWERS = graph([node(it, fusible=it != "e") for it in "abcde"],
               [data("a", "c", 100), data("b", "d", 100), data("c", "e"), data("d", "e"), edge("a", "e")])
TWO_DEVICES = graph([node("x", device=0, keep=True), node("p", device=0, pure=True, cluster="k"),
                     node("q", device=0, pure=True, cluster="k"), node("r", device=1, pure=True),
                     node("unused", device=1, pure=True), node("y", device=1, keep=True, result_bytes=40)],
                    [data("x", "p"), data("p", "q", 16), data("x", "r"), data("r", "unused"), data("q", "y", 16), data("r", "y")])
WRITTEN = graph([node("k", role="variable"), node("v", pure=True, view_of=0), node("w", fusible=True, writes="log"),
                 node("other", fusible=True), node("r", fusible=True, reads="log"), "end"],
                [data("k", "v"), data("v", "w", writes=True), data("k", "r"), data("other", "end", may_overwrite=True), data("r", "end")])
BARRIER = graph(list("abcdef"), [edge(early, late) for early in "abc" for late in "def"])


def plans_in(it: Json) -> set[str]:
    found = {name for name, key in NODE_KEYS.items() if any(key in one for one in it["nodes"])}
    return found | ({"offsets"} if any("offset" in one for one in it["edges"]) else set())


class Pairs(ToolTest):
    def after(self, command: str, given: Json) -> tuple[Json, str]:
        text, notes = self.succeed(*command.split(), "-", given=given)
        return json.loads(text), notes

    def assert_stages_hold(self, it: Json) -> None:
        stage = {one["id"]: one["stage"] for one in it["nodes"]}
        self.assertTrue(all(stage[one["source"]] <= stage[one["target"]] for one in it["edges"]))
        homes = {(one["cluster"], one["stage"]) for one in it["nodes"] if "cluster" in one}
        self.assertEqual(len(homes), len(dict(homes)))

    def assert_kept_or_dropped(self, before: Json, could_run: bool, command: str) -> None:
        after, notes = self.after(command, before)
        for lost in plans_in(before) - plans_in(after):
            self.assertIn(f"The {lost} may no longer hold, so they are dropped", notes)
        if "stages" in plans_in(after):
            self.assert_stages_hold(after)
        if plans_in(after) - {"stages"} or (could_run and "no longer listed in running order" not in notes):
            self.succeed("check", "-", given=after)
        if any("cluster" in one for one in after["nodes"]):
            (self.folder / "after.json").write_text(json.dumps(after))
            self.succeed("verify", "after.json", "after.json")

    def test_every_pair_of_commands(self) -> None:
        for number, given in enumerate([TOWERS, TWO_DEVICES, WRITTEN, BARRIER]):
            starts = {first: self.after(first, given)[0] for first in WRITERS}
            starts["every plan"] = self.after("allocate", self.after("streams", starts["stages --parts 2"])[0])[0]
            for first, before in {json.dumps(it): (name, it) for name, it in starts.items()}.values():
                could_run = self.start("check", "-", given=before).returncode == 0
                self.assertTrue(could_run or not plans_in(before) - {"stages"}, (number, first))
                for second in WRITERS:
                    with self.subTest(graph=number, first=first, second=second):
                        self.assert_kept_or_dropped(before, could_run, second)

    def test_what_runs_side_by_side_loses_its_offsets(self) -> None:
        planned = self.result("allocate", TOWERS)
        for command in "coarsen --workers 2 --overhead 0", "stages --parts 2", "streams":
            after, notes = self.after(command, planned)
            self.assertNotIn("offsets", plans_in(after))
            self.assertIn("The offsets may no longer hold", notes)
        tasks = self.result("coarsen", TOWERS, "--workers", "2", "--overhead", "3")
        self.assertIn("for several workers, run streams first", self.after("allocate", tasks)[1])

    def test_what_still_holds_is_kept(self) -> None:
        staged = self.result("stages", TOWERS, "--parts", "2")
        for command in "reduce", "order", "streams", "allocate":
            self.assertIn("stages", plans_in(self.after(command, staged)[0]))
        planned = self.result("allocate", self.result("streams", TOWERS))
        self.assertEqual(self.result("infer", planned), planned)

    def test_a_plan_with_no_mark_is_kept_with_a_note(self) -> None:
        own = dict(self.result("allocate", TOWERS), graph={})
        for command in "reduce", "order", "cluster", "place --devices 2":
            after, notes = self.after(command, own)
            self.assertEqual(plans_in(after), {"offsets"})
            self.assertIn("own offsets are kept, but may no longer hold", notes)

    def test_figures_say_which_plans_they_do_not_follow(self) -> None:
        staged = self.result("stages", graph(list("abcd"), []), "--parts", "2")
        for command in "simulate", "simulate --slots 1,2", "times", "order", "streams", "allocate", "compile", "place --devices 2":
            self.assertIn("do not follow the graph's stages", self.succeed(*command.split(), "-", given=staged)[1])
        self.assertIn("makespan 2 on 2 devices", self.succeed("simulate", "-", "--key", "device=stage", given=staged)[1])
        self.assertIn("do not follow the graph's streams", self.succeed("times", "-", given=self.result("streams", TOWERS))[1])
        self.assertIn("not each cluster as one task", self.succeed("times", "-", given=TWO_DEVICES)[1])
        planned = self.result("allocate", TOWERS)
        self.assertIn("follows the order", self.succeed("simulate", "-", given=planned)[1])
        self.assertIn("do not follow the graph's plan", self.succeed("simulate", "-", "--slots", "2", given=planned)[1])
        self.assertIn("With --fused", self.succeed("simulate", "-", given=TWO_DEVICES)[1])


class Checks(ToolTest):
    def test_streams_may_have_names(self) -> None:
        def on(first: Any, second: Any) -> Json:
            nodes = [node("a", stream=first), node("b", stream=first), node("c", stream=second), node("d", stream=second)]
            return graph(nodes, [data("a", "b"), data("c", "d")])

        for names, size in (("copy", "compute"), 16), ((0, 1), 16), (("copy", 0), 16), (("copy", "copy"), 8):
            planned = self.result("allocate", on(*names))
            self.assertEqual(planned["graph"]["arena_bytes"], size)
            self.assertIn("the order and the streams", self.succeed("check", "-", given=planned)[0])
        shared = dict(on("copy", "compute"), edges=[data("a", "b", offset=0), data("c", "d", offset=0)])
        self.refuse("may be alive together", "check", "-", given=shared, status=3)

    def test_the_arena_covers_the_offsets(self) -> None:
        for size in 107, 0, -1, 108.5, "1 kB":
            given = graph(["a", "b"], [data("a", "b", offset=100)], graph={"arena_bytes": size})
            self.refuse('need 108 bytes, but "arena_bytes" is', "check", "-", given=given, status=3)
        self.succeed("check", "-", given=dict(given, graph={"arena_bytes": 108}))

    def test_an_offset_is_a_whole_number(self) -> None:
        for offset in -1, 8.5, 2**63, 2**64, "left", True:
            marked = graph(["a", "b"], [data("a", "b", offset=offset)], graph={"arena_bytes": 8})
            beside = graph(list("abc"), [data("a", "b", offset=0), data("a", "c", offset=offset)])
            for given in marked, beside:
                self.refuse("must be a whole number", "check", "-", given=given, status=3)
            self.assertIn('"offset" is kept but not read', self.succeed("check", "-", given=dict(marked, graph={}))[1])
        self.refuse("rejected", "check", "-", given=graph(["a", "b"], [data("a", "b")], graph={"arena_bytes": 8}), status=3)


if __name__ == "__main__":
    unittest.main()
