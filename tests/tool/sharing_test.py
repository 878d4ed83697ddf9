"""Shares of a device, and things that are limited."""
import unittest
from typing import Any

from harness import Json, ToolTest, graph, node

# As a build tool writes it: three links in a pool whose depth the file does not give.
POOL = b'digraph { node [cost=4, pool=link]; a; b; c; all [cost=1, pool=""]; {a b c} -> all; }'


def pair(limits: Any = None, **keys: Any) -> Json:
    return graph([node("a", cost=4, **keys), node("b", cost=4, **keys)], [], graph={"limits": limits})


class Sharing(ToolTest):
    def makespan(self, given: Json | bytes, *flags: str) -> Any:
        return self.result("simulate", given, "--json", *flags)["makespan"]

    def test_a_pool_gets_its_depth_from_the_command_line(self) -> None:
        flags = ["--slots", "4", "--key", "uses=pool"]
        self.assertEqual([self.makespan(POOL, *flags, "--limit", f"link={depth}") for depth in (1, 2, 3)], [13, 9, 5])
        self.assertIn("2 waited for a limit", self.succeed("simulate", "-", *flags, "--limit", "link=1", given=POOL)[0])
        self.assertIn("nothing has a limit", self.succeed("simulate", "-", *flags, given=POOL)[1])
        self.assertIn("--key uses=", self.succeed("simulate", "-", "--limit", "link=1", given=POOL)[1])
        self.refuse("--limit", "simulate", "-", "--limit", "link", given=POOL, status=2)

    def test_the_keys_in_json_and_dot(self) -> None:
        limited = pair({"cores": 3}, uses={"cores": 2})
        self.assertEqual(self.makespan(limited, "--slots", "2"), 8)
        self.assertEqual(self.makespan(limited, "--slots", "2", "--limit", "cores=4"), 4)
        self.assertEqual(self.makespan(pair(share=0.75), "--slots", "2"), 6)
        for limits, uses in [("cores=3, x=1", "cores=2"), (r'{\"cores\": 3}', r'{\"cores\": 2}')]:
            text = f'digraph {{ limits="{limits}"; node [cost=4, uses="{uses}"]; a; b }}'
            self.assertEqual(self.makespan(text.encode(), "--slots", "2"), 8)
        self.assertEqual(self.makespan(b"digraph { node [cost=4, share=0.75]; a; b }", "--slots", "2"), 6)

    def test_a_followed_plan_shares_and_keeps_limits(self) -> None:
        cases: list[tuple[Json, int]] = [({}, 4), ({"share": 0.75}, 6), ({"uses": {"x": 1}}, 8)]
        for keys, makespan in cases:
            nodes = [node(name, cost=4, stream=stream, waits=[], **keys) for stream, name in enumerate("ab")]
            self.assertEqual(self.makespan(graph(nodes, [], graph={"stream_count": 2, "limits": {"x": 1}})), makespan)

    def test_place_keeps_limits(self) -> None:
        told = self.succeed("place", "-", "--devices", "2", given=pair({"x": 1}, uses={"x": 1}))[1]
        self.assertIn("makespan 8, and at least 8", told)

    def test_errors_name_the_node_and_the_thing(self) -> None:
        for command in (["simulate", "-"], ["place", "-", "--devices", "2"]):
            self.refuse('node "a" needs 2 of "x", but the limit is 1', *command, given=pair({"x": 1}, uses={"x": 2}))
            self.refuse('node "a" uses "y", which has no limit', *command, given=pair({"x": 1}, uses={"x": 1, "y": 1}))
            self.refuse('"uses" must be', *command, given=pair({"x": 1}, uses={"x": -1}))
        self.refuse('"share" must be a number from 0 to 1', "simulate", "-", given=pair(share=40))

    def test_other_meanings_are_kept(self) -> None:
        given = pair({"low": -1}, share="public")
        self.assertIn('"share" is kept but not read', self.succeed("simulate", "-", given=given)[1])
        for uses in ("actions/checkout", ["a", "b"], 3, {"tool": "gcc"}):
            given = pair(uses=uses)
            self.assertIn("kept but not read", self.succeed("simulate", "-", given=given)[1])
            self.assertEqual(self.result("reduce", given), given)

    def test_other_commands_say_what_they_ignore(self) -> None:
        given = pair({"x": 1}, uses={"x": 1}, share=1)
        for command in (["times"], ["stages", "--parts", "2"], ["coarsen", "--workers", "2", "--overhead", "1"]):
            told = self.succeed(*command, "-", given=given)[1]
            self.assertIn('ignore "share"', told)
            self.assertIn('ignore "uses"', told)


if __name__ == "__main__":
    unittest.main()
