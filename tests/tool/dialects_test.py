"""Graphs as other programs write them."""
import json
import re
import unittest
from typing import Any

from harness import REWRITES, TRIANGLE, Json, ToolTest, edge, graph, node

MODULES = b"digraph { app -> parse; app -> lex; app -> util; parse -> lex -> parse; lex -> util -> util }"


def arrows(text: str) -> list[str]:
    return [f"{source}>{target}" for source, target in re.findall(r'"?(\w+)"? -> "?(\w+)', text)]


def ends(result: Json, key: str = "edges") -> list[tuple[Any, Any]]:
    return [(it["source"], it["target"]) for it in result[key]]


def triangle(first: Any, second: Any, third: Any) -> list[Json]:
    return [edge(first, second), edge(second, third), edge(first, third)]


class Cycles(ToolTest):
    def test_reduce_keeps_each_edge_on_a_cycle_and_names_one(self) -> None:
        out, err = self.succeed("reduce", "-", given=MODULES)
        self.assertEqual(arrows(out), ["app>parse", "parse>lex", "lex>parse", "lex>util", "util>util"])
        self.assertIn("cycle: 'parse' -> 'lex' -> 'parse'", err)

    def test_a_chord_stays(self) -> None:
        self.assertIn("a>c", arrows(self.succeed("reduce", "-", given=b"digraph { a -> b -> c -> a; a -> c }")[0]))

    def test_a_long_cycle_is_named_briefly(self) -> None:
        ring = graph(list(range(1000)), [edge(it, (it + 1) % 1000) for it in range(1000)])
        self.assertLess(len(self.succeed("reduce", "-", given=ring)[1]), 600)

    def test_draw(self) -> None:
        for flags in [(), ("--pass", "reduce")]:
            out, err = self.succeed("draw", "-", *flags, given=MODULES)
            self.assertEqual(len(arrows(out)), 7)
            self.assertIn("cycle", err)

    def test_all_else_refuses(self) -> None:
        for command in ["times", "simulate", "optimize", "partition", "order", "infer"]:
            self.refuse("cycle", command, "-", given=MODULES)
        self.refuse("cycle", "reduce", "-", given=b"digraph { a -> b [output=0]; b -> a }")
        self.refuse("cycle", "reduce", "-", given=b"digraph { a [role=noop]; a -> b -> a }")


class Texts(ToolTest):
    def test_several_graphs_in_one_file(self) -> None:
        given = b"digraph core { a -> b -> c; a -> c }\ndigraph web { a -> c -> d; a -> d }"
        core, web = self.succeed("reduce", "-", given=given)[0].split("digraph web")
        self.assertEqual((arrows(core), arrows(web)), (["a>b", "b>c"], ["a>c", "c>d"]))
        self.refuse("several graphs", "times", "-", given=given)

    def test_utf16(self) -> None:
        texts = {"it.dot": 'digraph { "café" -> b -> c; "café" -> c }',
                 "it.json": json.dumps(graph(["café", "b", "c"], triangle("café", "b", "c")), ensure_ascii=False)}
        for name, text in texts.items():
            wanted = self.succeed("reduce", "-", given=text.encode())
            for encoding in ["utf-16-le", "utf-16-be"]:
                given = ("\ufeff" + text).encode(encoding)
                (self.folder / name).write_bytes(given)
                self.assertEqual(self.succeed("reduce", name), wanted)
                self.assertEqual(self.succeed("reduce", "-", given=given), wanted)

    def test_text_before_a_graph(self) -> None:
        self.refuse("a DOT graph starts on line 2", "reduce", "-", given=b"Found 3 samples\ndigraph {\n a -> b\n}\n")
        for before in b"Found\n\n  \n", b"Found\r\n\r\n\r\n", b"Found\ndigraphs: 1\n\n":
            for start in b"digraph{", b" " * 200 + b'strict  DiGraph "a" {':
                self.refuse("starts on line 4;", "reduce", "-", given=before + start + b" a -> b }")

    def test_the_case_of_a_files_name_does_not_count(self) -> None:
        self.succeed("reduce", "-", "-o", "OUT.JSON.GZ", given=TRIANGLE)
        self.assertEqual((self.folder / "OUT.JSON.GZ").read_bytes()[:2], b"\x1f\x8b")
        self.refuse("written as JSON", "reduce", "-", "-o", "OUT.Gv", given=TRIANGLE)


class NodeLink(ToolTest):
    def test_ids_that_are_lists(self) -> None:
        ids = [[0, 0], [0, 1], ["sum", [0, 1]]]
        text = json.dumps(graph(ids, triangle(*ids))).replace('"source": [0, 0]', '"source": [ 0,0 ]')
        self.assertEqual(ends(self.result("reduce", text.encode())), [(ids[0], ids[1]), (ids[1], ids[2])])

    def test_ids_that_are_reals_keep_their_spelling(self) -> None:
        out = self.succeed("reduce", "-", given=graph([0.5, 1.0, 1.5], triangle(0.5, 1.0, 1.5)))[0]
        self.assertEqual(re.findall(r'"source": (\S+), "target": (\S+)}', out), [("0.5", "1.0"), ("1.0", "1.5")])

    def test_numbers_that_are_not_finite(self) -> None:
        nodes = [node("a", score=float("nan")), node("b", limit=float("inf")), node("c", limit=-float("inf"))]
        out = self.succeed("reduce", "-", given=graph(nodes, triangle("a", "b", "c")))[0]
        self.assertEqual(re.findall(r"NaN|-?Infinity", out), ["NaN", "Infinity", "-Infinity"])

    def test_ends_that_are_positions(self) -> None:
        for key in ["id", "name"]:
            result = self.result("reduce", {"nodes": [{key: it} for it in "abc"], "links": triangle(0, 1, 2)})
            self.assertEqual((result["nodes"], ends(result, "links")), ([{key: it} for it in "abc"], [(0, 1), (1, 2)]))

    def test_positions_follow_their_nodes(self) -> None:
        nodes = [{"name": "gone", "role": "noop"}, {"name": "a"}, {"name": "b"}]
        result = self.result("optimize", {"nodes": nodes, "links": [edge(1, 0), edge(0, 2)]})
        self.assertEqual((result["nodes"], ends(result, "links")), (nodes[1:], [(0, 1)]))

    def test_verify_needs_ids(self) -> None:
        (self.folder / "it.json").write_text(json.dumps({"nodes": [{}, {}], "links": [edge(0, 1)]}))
        self.refuse("no ids", "verify", "it.json", "it.json")

    def test_numbers_that_could_be_ids_or_positions(self) -> None:
        self.refuse("unknown node 0", "reduce", "-", given=graph([1, 2, 3], [edge(0, 1), edge(1, 2)]))

    def test_graph_as_a_list_of_pairs(self) -> None:
        for pairs in [[], [["name", "old"], ["bandwidth", 2]]]:
            result = self.result("reduce", {**TRIANGLE, "graph": pairs})
            self.assertEqual((result["graph"], len(result["edges"])), (pairs, 2))

    def test_a_graph_inside_a_larger_file(self) -> None:
        given = {"version": 2, "a/b": [{"graph": TRIANGLE}], "after": None}
        lean = {**TRIANGLE, "edges": TRIANGLE["edges"][:2]}
        self.assertEqual(self.result("reduce", given, "--at", "/a~1b/0/graph"), {**given, "a/b": [{"graph": lean}]})
        self.refuse("--at /a~1b/0/graph", "reduce", "-", given=given)
        self.refuse("leads to no", "reduce", "-", "--at", "/version", given=given)

    def test_advice_is_given_only_if_it_works(self) -> None:
        decoys: list[Json] = [{"resolve": {"nodes": [node("a")]}}, {"graph": {"nodes": 3}}, {"nodes": 3}, {"nodes": []},
                              {"counts": {"nodes": 3, "edges": 2}}, {"old": graph(["a"], [edge("a", "gone")])}]
        for decoy in decoys:
            for flags in (), ("--at", "/nowhere"):
                self.assertNotIn(b"there is a graph", self.start("times", "-", *flags, given=decoy).stderr)
                self.refuse("there is a graph at /data", "times", "-", *flags, given={**decoy, "data": TRIANGLE})
        self.refuse("give --at /graph\n", "times", "-", given={"graph": TRIANGLE})
        self.refuse("give --at /graph/data\n", "times", "-", given={"graph": {"nodes": 3, "data": TRIANGLE}})
        self.refuse("the whole file is a graph", "times", "-", "--at", "/data", given=TRIANGLE)

    def test_what_is_written_says_that_it_is_directed(self) -> None:
        given = {"nodes": [node("a", device=0), node("b", device=1)], "links": [edge("a", "b")]}
        for command in REWRITES:
            self.succeed(command, "-", "-o", "out.json", given=given)
            self.assertIs(json.loads((self.folder / "out.json").read_text())["directed"], True)
        self.succeed("partition", "-", "--parts-dir", "parts", given=given)
        self.assertIs(json.loads((self.folder / "parts" / "0.json").read_text())["directed"], True)

    def test_keys_with_other_names(self) -> None:
        given = {"nodes": [{"name": "a", "secs": 2, "host": "left"}, {"name": "b", "secs": 3}],
                 "edges": [{"from": "a", "to": "b"}]}
        keys = [f"--key={it}" for it in ["id=name", "source=from", "target=to", "cost=secs", "device=host"]]
        result = self.result("place", given, "--devices", "1", *keys)
        self.assertEqual((result["nodes"][1], result["edges"]), ({"name": "b", "secs": 3, "host": "left"}, given["edges"]))
        self.refuse('no key "secs"', "reduce", "-", "--key", "secs=cost", status=2)


class DependsOn(ToolTest):
    STEPS = b"digraph { ship [cost=1]; test [cost=2]; build [cost=4]; ship -> test -> build; ship -> build }"

    def test_times(self) -> None:
        nodes = self.result("times", self.STEPS, "--reverse", "--json")["nodes"]
        self.assertEqual({name: it["start"] for name, it in nodes.items()}, {"build": 0, "test": 4, "ship": 6})

    def test_edges_are_written_the_files_way(self) -> None:
        self.assertEqual(arrows(self.succeed("reduce", "-", "--reverse", given=self.STEPS)[0]), ["ship>test", "test>build"])
        joined = graph(["late", node("join", role="noop"), "early"], [edge("late", "join"), edge("join", "early")])
        self.assertEqual(ends(self.result("optimize", joined, "--reverse")), [("late", "early")])


if __name__ == "__main__":
    unittest.main()
