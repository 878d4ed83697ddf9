"""What a file says survives a rewrite, and what a rewrite adds clashes with nothing."""
import gzip
import json
import unittest

from harness import CHAIN, TRIANGLE, ToolTest, edge, graph, node, with_role


class Format(ToolTest):
    def test_files_as_people_save_them(self) -> None:
        text = json.dumps(TRIANGLE, indent="\t", sort_keys=True).encode()
        for given in [text, b"\xef\xbb\xbf" + text, text.replace(b"\n", b"\r\n"), gzip.compress(text)]:
            self.assertEqual(self.result("reduce", given), CHAIN)

    def test_unknown_keys_numbers_and_order_are_unchanged(self) -> None:
        numbers = "[18446744073709551615,-9223372036854775809,123456789012345678901234567890,1.10,1E+2,-0,-0.0,1e-400]"
        text = ('{"directed":true,"z":{"nodes":[[],{},null,{"a":[true]}]},"links":[{"w":1.0,"target":"é\\"\\\\","n":null,"source":1}],'
                f'"graph":{{"numbers":{numbers}}},'
                f'"nodes":[{{"b":"{{","id":1,"cost":2.50}},{{"id":"é\\"\\\\"}}],"a":[]}}')
        out = self.succeed("reduce", "-", given=text.encode())[0]
        self.assertEqual("".join(out.split()), text)

    def test_a_list_that_a_command_makes_is_written_the_same_by_the_next(self) -> None:
        two_outputs = graph([node("a", keep=True), node("b", keep=True), node("dead", pure=True)],
                            [edge("a", "b", output=0, bytes=4), edge("a", "dead", output=1, bytes=8)])
        fan_in = graph([node(it, cost=9) for it in "abcd"], [edge(it, "d", output=0) for it in "abc"])
        swap = graph(["x", "y", node("loop", bodies="repeat", result_bytes=[8, 8]),
                      *(node(it, inside=["loop", 0], carries=at) for at, it in enumerate("pq"))],
                     [edge("x", "loop", bytes=8), edge("y", "loop", bytes=8),
                      edge("p", "loop", yields=1, bytes=8), edge("q", "loop", yields=0, bytes=8)])
        for command, given, key in [("optimize", two_outputs, "result_bytes"), ("streams", fan_in, "waits"),
                                    ("allocate", swap, "result_offset"), ("allocate", swap, "copies")]:
            with self.subTest(key):
                text = self.succeed(command, "-", given=given)[0]
                self.assertTrue(any(len(it[key]) > 1 for it in json.loads(text)["nodes"] if isinstance(it.get(key), list)))
                self.assertEqual(self.succeed("reduce", "-", given=text.encode())[0], text)

    def test_an_integer_and_its_text_are_different_names(self) -> None:
        given = graph([node(1, device=1), node("1", device="1"), 2**70], [edge(1, "1", output=0)])
        self.assertEqual(self.result("reduce", given), given)
        self.assertEqual(len(with_role(self.result("partition", given), "send")), 1)

    def test_null_is_a_missing_key(self) -> None:
        given = graph([node("a", role=None, cost=None, cluster=None, pure=None)], [])
        self.assertEqual(self.result("times", given, "--json")["makespan"], 1)

    def test_many_keys_and_the_deepest_nesting(self) -> None:
        given = graph([node("a", **{f"k{it}": it for it in range(100_000)})], [],
                      deep=json.loads("[" * 255 + "]" * 255))
        self.assertEqual(self.result("reduce", given), given)
        self.refuse("nested", "reduce", "-", given={**CHAIN, "deep": [given["deep"]]})

    def test_an_edge_with_bytes_alone_keeps_its_own_output(self) -> None:
        given = graph([node("a", device=0), node("b", device=1), node("c", device=1), node("d", device=0)],
                      [edge("a", "b", output=1), edge("a", "b", bytes=1),
                       edge("a", "c", bytes=2), edge("a", "d", bytes=3)])
        result = self.result("partition", given)
        self.assertEqual({it.get("bytes"): it["output"] for it in result["edges"] if it["source"] == "a"},
                         {None: 1, 1: 0, 2: 2, 3: 3})

    def test_a_bypass_takes_from_host_from_the_source_end(self) -> None:
        given = graph(["a", node("i", role="identity"), node("b", keep=True)],
                      [edge("a", "i", output=1, bytes=8, from_host=True, tag="x"),
                       edge("i", "b", input=0, from_host=False, to_host=True, tag="y")])
        self.assertEqual(self.result("optimize", given)["edges"],
                         [edge("a", "b", output=1, input=0, bytes=8, from_host=True, to_host=True, tag="y")])

    def test_networkx_can_tell_parallel_edges_apart(self) -> None:
        nodes = ["a", node("i", role="identity"), node("b", keep=True)]
        edges = [edge("a", "b", input=0, key=0), edge("a", "i", input=0, key=0), edge("i", "b", input=1, key=0)]
        result = self.result("optimize", graph(nodes, edges, multigraph=False))
        self.assertEqual([(it["source"], it["key"]) for it in result["edges"]], [("a", 0), ("a", 1)])
        self.assertIs(result["multigraph"], True)
        self.assertIs(self.result("reduce", {**TRIANGLE, "multigraph": False})["multigraph"], False)

    def test_new_ids_and_channels_are_unused(self) -> None:
        own = [node("a/send", role="send", channel=0, device=0), node("a/recv", role="recv", channel=0, device=1)]
        given = graph([node("a", device=0), node("b", device=1), *own],
                      [edge("a", "a/send", input=0), edge("a", "b", input=0)])
        result = self.result("partition", given)
        self.assertEqual([(it["id"], it["channel"]) for it in result["nodes"][4:]], [("a/send_2", 1), ("a/recv_2", 1)])

    def test_integer_ids_stay_integers(self) -> None:
        given = graph([node(0, device="x"), node(2, device="y")], [edge(0, 2, input=0)])
        self.assertEqual([it["id"] for it in self.result("partition", given)["nodes"]], [0, 2, 1, 3])

    def test_a_rewrite_does_not_change_what_a_missing_cost_means(self) -> None:
        split = self.result("partition", graph([node("a", device=0), node("b", device=1)], [edge("a", "b")]))
        self.assertEqual([it for it in split["nodes"] if "cost" in it], [])
        given = graph(["in", node("out", keep=True), node("unused", pure=True, cost=5)], [edge("in", "out", input=0)])
        pruned = self.result("optimize", given)
        self.assertEqual(self.result("times", pruned, "--json")["makespan"], 0)


if __name__ == "__main__":
    unittest.main()
