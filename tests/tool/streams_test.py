"""streams, with sizes, a capacity, constants and shares."""
import unittest

from harness import RESNET, Json, ToolTest, edge, graph, node


def slices(**keys: object) -> Json:
    """Six slices, each of which is large only for a moment."""
    nodes = [node("source", cost=1), *(node(f"big{n}", cost=4, **keys) for n in range(6)),
             *(node(f"small{n}", cost=1, **keys) for n in range(6)), node("join", cost=1, keep=True)]
    links = [link for n in range(6) for link in (("source", f"big{n}", 10), (f"big{n}", f"small{n}", 1000), (f"small{n}", "join", 1))]
    return graph(nodes, [edge(source, target, output=0, bytes=size) for source, target, size in links])


class Streams(ToolTest):
    def arena(self, planned: Json) -> int:
        return int(self.result("allocate", planned)["graph"]["arena_bytes"])

    def makespan(self, planned: Json) -> float:
        return float(self.result("simulate", planned, "--json")["makespan"])

    def test_one_stream_keeps_a_low_order(self) -> None:
        self.assertEqual(self.arena(self.result("streams", self.result("order", slices()), "--streams", "1")), 1015)

    def test_of_equally_fast_plans_it_takes_the_smaller(self) -> None:
        planned = self.result("streams", self.result("order", slices()), "--streams", "2")
        self.assertEqual(self.makespan(planned), 17)
        self.assertLessEqual(self.arena(planned), 2016)

    def test_a_capacity_gives_offsets_too(self) -> None:
        for flags in (), ("--streams", "4"), ("--align", "16"):
            planned = self.result("streams", slices(), "--capacity", "3200", *flags)
            self.assertEqual(self.makespan(planned), 12)
            self.assertIn("the streams, with offsets", self.succeed("check", "-", "--capacity", "3200", given=planned)[0])
        self.assertNotIn("arena_bytes", self.result("streams", planned)["graph"])

    def test_too_small_a_capacity_is_told_the_least(self) -> None:
        self.refuse("the least limit found is 1015", "streams", "-", "--capacity", "1000", given=slices())

    def test_weights_have_no_stream(self) -> None:
        weights = [node(f"w{n}", role="constant", cost=0) for n in range(3)]
        links = [edge(f"w{n}", f"l{n}", output=0, bytes=99) for n in range(3)] + [edge(f"l{n}", f"l{n + 1}", output=0, bytes=8) for n in range(2)]
        planned = self.result("streams", graph(weights + [node(f"l{n}", cost=2) for n in range(3)], links))
        self.assertEqual({it["id"]: it["stream"] for it in planned["nodes"] if "stream" in it}, {"l0": 0, "l1": 0, "l2": 0})
        self.assertEqual(self.result("streams", planned), planned)
        self.assertEqual((self.arena(planned), self.makespan(planned)), (16, 6))
        self.succeed("check", "-", given=self.result("allocate", planned))
        self.succeed("check", "-", given=self.result("streams", graph(weights, []), "--capacity", "1"))

    def test_a_real_graph_passes_the_check(self) -> None:
        self.succeed("check", "-", given=self.succeed("streams", str(RESNET))[0].encode())

    def test_shares_leave_out_the_streams_that_gain_nothing(self) -> None:
        for share, count, makespan in (1, 1, 32), (0.5, 2, 17):
            planned = self.result("streams", slices(share=share), "--streams", "6")
            self.assertEqual((planned["graph"]["stream_count"], self.makespan(planned)), (count, makespan))
            self.assertIn(f"makespan {makespan},", self.succeed("streams", "-", given=slices(share=share))[1])


if __name__ == "__main__":
    unittest.main()
