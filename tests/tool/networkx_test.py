"""NetworkX reads what the tool writes."""
import json
import subprocess
import unittest

from harness import RESNET, ToolTest, edge, graph, node

# Debian's packages are installed for the system's Python, which may not be the first on the path.
READ = ["/usr/bin/python3", "-c", """
import json, sys, networkx
data = json.load(sys.stdin)
data["links"] = data.get("edges")  # Its name before NetworkX 3.4.
it = networkx.node_link_graph(data)
print(json.dumps([it.is_directed(), dict(it.nodes(data="device")), sorted(it.edges())]))
"""]


class NetworkX(ToolTest):
    def check(self, written: str) -> None:
        ours = json.loads(written)
        theirs = json.loads(subprocess.run(READ, input=written.encode(), stdout=subprocess.PIPE, check=True).stdout)
        self.assertEqual(theirs, [True, {it["id"]: it.get("device") for it in ours["nodes"]},
                                  sorted([it["source"], it["target"]] for it in ours["edges"])])

    def test_it_reads_a_partitioned_model(self) -> None:
        self.check(self.succeed("partition", "-", given=self.succeed("reduce", str(RESNET))[0].encode())[0])

    def test_it_keeps_the_parallel_edges_that_a_rewrite_makes(self) -> None:
        for keys in [dict[str, int](), {"key": 0}]:
            given = graph(["a", node("i", role="identity"), node("z", keep=True)],
                          [edge(*it, output=0, **keys) for it in [("a", "i"), ("i", "z"), ("a", "z")]],
                          directed=True, multigraph=bool(keys))
            result = self.result("optimize", given)
            self.assertEqual([it["source"] for it in result["edges"]], ["a", "a"])
            self.check(json.dumps(result))


if __name__ == "__main__":
    unittest.main()
