"""Views, writes and names in files."""
import json
import unittest

from harness import Json, ToolTest, edge, graph, node


def cache(**view: object) -> Json:
    nodes = [node("k", role="variable"), node("v", pure=True, **view), node("w", device=0), node("y", pure=True, keep=True)]
    return graph(nodes, [edge("k", "v", output=0), edge("v", "w", output=0, writes=True), edge("k", "y", output=0)])


class Storage(ToolTest):
    def test_infer_gives_each_edge_its_reason(self) -> None:
        for spelling in 0, 0.0, "0", [0], [0, None]:
            given = cache(view_of=spelling)
            self.assertEqual(self.result("infer", given)["edges"],
                             [*given["edges"], edge("w", "y", dependency="read after write", at_stake="k")])

    def test_names_order_tasks(self) -> None:
        given = graph([node("a", writes=["f", 1]), node("b", reads="f"), node("c", reads=["1"]), node("d", writes=[1])], [])
        self.assertEqual([(it["source"], it["target"], it["at_stake"]) for it in self.result("infer", given)["edges"]],
                         [("a", "b", "f"), ("a", "d", "1")])
        self.assertEqual(self.result("times", given, "--json")["makespan"], 2)
        text, _ = self.succeed("infer", "-", given=b'digraph { a [writes="f, g h"]; b [reads="g h"]; c [reads=g] }')
        self.assertEqual(text.count("->"), 1)
        self.assertRegex(text, r'(?s)a -> b.*read after write')

    def test_a_graph_can_say_that_its_edges_are_all_its_order(self) -> None:
        given = dict(cache(view_of=0), graph={"dependencies_explicit": True})
        self.assertEqual(self.result("infer", given), given)

    def test_keys_of_another_shape_are_someone_elses(self) -> None:
        given = graph([node("a", writes=True, view_of="the sea"), node("b", reads=3, writes={"f": 1}, view_of=["a"])], [])
        self.assertEqual(self.result("infer", given), given)

    def test_a_name_is_whatever_an_id_can_be(self) -> None:
        def edges(writes: object, reads: object) -> int:
            return len(self.result("infer", graph([node("w", writes=writes), node("r", reads=reads)], []))["edges"])

        tile = ["A", 0, 1]
        for writes, reads in ([tile], [tile]), ([tile], [["A", 0.0, 1]]), (7, 7), (7, [7.0]), (0.5, [0.5]), ([[]], [[]]):
            self.assertEqual(edges(writes, reads), 1, writes)
        for writes, reads in ([tile], [["A", 1, 0]]), ([tile], "A"), (7, 8), (7, "7"):
            self.assertEqual(edges(writes, reads), 0, writes)
        text = rb'digraph { w [writes="[[\"A\", 0], \"f\"]"]; r [reads=f]; s [reads="[[\"A\",0]]"]; t [reads="[[\"A\", 1]]"] }'
        self.assertEqual(self.succeed("infer", "-", given=text)[0].count("->"), 2)

    def test_a_value_that_does_not_fit_is_named_where_it_could_count(self) -> None:
        cases: list[tuple[str, str, list[object], object]] = [
            ("place --devices 2 --memory 9", "memory", ["1,024", "16GB", -1], "large"),
            ("stages --parts 1 --memory 9", "memory", ["1,024", "16GB", " 5"], {"host": 1}),
            ("stages --parts 1", "memory", [], "16GB"),
            ("stages --parts 1", "backward", ["y", "on"], "compatible"),
            ("place --devices 2", "not_on", [0.5], {"gpu": True}),
            ("allocate", "result_bytes", ["1,024", "4k", -1, [None, "8"], 2**53], "many"),
            ("order", "prefilled", ["Y", "true "], "form"),
            ("check", "stream", [-1, 0.5], True),
            ("reduce", "view_of", ["0;1", ["0"]], "the sea"),
            ("reduce", "writes", [], ["f", {"g": 1}])]
        for command, key, near_misses, other in cases:
            for value in near_misses:
                self.refuse(f'node "a": "{key}" must be', *command.split(), "-", given=graph([node("a", **{key: value})], []))
            notes = self.succeed(*command.split(), "-", given=graph([node("a", **{key: other})], []))[1]
            self.assertIn(f'"{key}" is kept but not read', notes)
        for key in "writes", "may_overwrite":
            self.refuse(f'"{key}" must be true or false', "order", "-", given=f"digraph {{ a -> b [output=0, {key}=y] }}".encode())
        self.refuse('"outputs_marked" must be', "optimize", "-", given=graph([], [], graph={"outputs_marked": "off"}))
        self.refuse('"size" must be', "order", "-", "--key", "result_bytes=size", given=b'digraph { a [size="1,500"] }')
        self.refuse('"trips" must be', "simulate", "-", given=b'digraph { a [role=enter, frame=f, trips="1,000"] }')

    def test_a_value_that_cannot_count_is_carried_in_silence(self) -> None:
        given = graph([node("a", memory="16GB", result_bytes="4k", prefilled="y", stream=-1)], [])
        for command in "reduce", "optimize":
            self.assertEqual(self.result(command, given), given)
            self.assertNotIn("note", self.succeed(command, "-", given=given)[1])

    def test_sizes_of_results_outlast_rewrites(self) -> None:
        nodes = [node("a", device=0, result_bytes=[4, 32], prefilled=False), node("b", device=1, result_bytes=7)]
        given = graph(nodes, [edge("a", "b", output=1)])
        for command in "optimize", "partition", "order", "allocate":
            kept = {it["id"]: it for it in self.result(command, given)["nodes"]}
            self.assertTrue(all(it.items() <= kept[it["id"]].items() for it in nodes))
        self.assertEqual([it.get("bytes") for it in self.result("partition", given)["edges"]], [None, 32])
        for text in json.dumps(given).encode(), b'digraph { a [device=0, result_bytes="4, 32"]; b [device=1]; a -> b [output=1] }':
            self.assertEqual(self.result("simulate", text, "--json", "--bandwidth", "1")["makespan"], 34)

    def test_a_bad_view_names_its_node(self) -> None:
        for slot in 1, -1, 0.5, [None, 7]:
            self.refuse("node 'v' cannot be a view", "infer", "-", given=cache(view_of=slot))

    def test_every_command_takes_a_dependency_across_a_branch(self) -> None:
        nodes = ["p", node("s", role="switch"), node("w", writes=["f"]), node("r", reads=["f"], fusible=True)]
        given = graph(nodes, [edge("p", "s", input=0), edge("p", "s", input=1), edge("s", "w", output=1)])
        self.assertEqual(self.result("infer", given)["nodes"][-1]["role"], "trigger")
        self.assertEqual(self.result("simulate", given, "--json", "--slots", "2", "--policy", "listed")["makespan"], 3)
        self.assertEqual(list(json.loads(self.succeed("times", "-", "--json", given=given)[0])["nodes"]), ["p", "s", "w", "r"])
        for command in "simulate", "times", "compile", "draw", "cluster", "place --devices 2", "simulate --gantt chart.svg":
            self.succeed(*command.split(), "-", given=given)


if __name__ == "__main__":
    unittest.main()
