"""recompute."""
import unittest

from harness import Json, ToolTest, edge, graph, node


def around_a_peak(**keys_of_a: object) -> Json:
    """`a` is read at both ends of a stretch that needs 110 bytes of its own. Only `b` reads its output 1."""
    nodes = [node("w", role="variable", cost=0), node("a", pure=True, cost=3, **keys_of_a), node("b", cost=1),
             node("c", cost=50), node("d", cost=50), node("e", cost=1, keep=True)]
    sizes = [("w", "a", 0, 999), ("a", "b", 1, 5), ("b", "c", 0, 10), ("c", "d", 0, 100), ("d", "e", 0, 10), ("a", "e", 0, 80)]
    return graph(nodes, [edge(source, target, output=output, bytes=size) for source, target, output, size in sizes])


class Recompute(ToolTest):
    def test_lists_the_copy_where_it_runs(self) -> None:
        self.assertEqual(self.succeed("recompute", "-", "--memory", "110", given=around_a_peak())[1],
                         "recompute: peak 110 bytes; 1 copy has the added cost 3, and at least 3 is needed\n")
        result = self.result("recompute", around_a_peak(), "--memory", "110")
        self.assertEqual([it["id"] for it in result["nodes"]], ["w", "a", "b", "c", "d", "a/clone", "e"])
        self.assertEqual((result["nodes"][5]["clone_of"], result["nodes"][5]["result_bytes"]), ("a", [0, 5]))
        planned = self.result("allocate", result)
        self.assertEqual(planned["graph"]["arena_bytes"], 110)
        self.succeed("check", "-", given=planned)

    def test_verify_accepts_the_result(self) -> None:
        self.succeed("infer", "-", "-o", "before.json", given=around_a_peak())
        self.succeed("recompute", "before.json", "--memory", "110", "-o", "after.json")
        self.succeed("verify", "before.json", "after.json")

    def test_adds_nothing_to_a_graph_that_fits(self) -> None:
        self.assertEqual(self.succeed("recompute", "-", "--memory", "190", given=around_a_peak())[1],
                         "recompute: peak 190 bytes; no copy is needed\n")

    def test_gives_the_least_peak_where_nothing_fits(self) -> None:
        self.refuse("limit found is 110", "recompute", "-", "--memory", "109", given=around_a_peak())
        self.refuse("limit found is 190", "recompute", "-", "--memory", "110", given=around_a_peak(may_recompute=False))

    def test_names_bad_input(self) -> None:
        self.refuse("--memory", "recompute", "-", given=around_a_peak(), status=2)
        told = self.succeed("recompute", "-", "--memory", "110", given=around_a_peak(may_recompute="rarely"))[1]
        self.assertIn('"may_recompute" is kept but not read', told)


if __name__ == "__main__":
    unittest.main()
