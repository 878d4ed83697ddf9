"""JSON files whose nodes list their dependencies."""
import json
import random
import re
import shlex
import unittest
from collections.abc import Callable
from typing import Any

from harness import TRIANGLE, Json, ToolTest, edge, graph

Needs = dict[str, list[str]]

DIAMOND: Needs = {"ship": ["test", "lib", "docs"], "test": ["lib"], "docs": [], "lib": []}
STARTS = {"ship": 2, "test": 1, "docs": 0, "lib": 0}


def users(needs: Needs) -> Needs:
    return {name: [user for user in needs if name in needs[user]] for name in needs}


def packages(needs: Needs) -> Json:
    """As Cargo has them: ids beside names, and each dependency three times."""
    return {"packages": [{"name": name + "-rs", "id": name, "links": None, "features": {"default": ["std"], "std": []},
                          "dependencies": [{"name": other + "-rs", "req": "*"} for other in DIAMOND.get(name, [])]} for name in needs],
            "workspace_members": list(needs),
            "resolve": {"nodes": [{"id": name, "dependencies": own, "features": ["std"],
                                   "deps": [{"name": other + "_rs", "pkg": other} for other in own]} for name, own in needs.items()]}}


def models(needs: Needs) -> Json:
    """As dbt has them: an object for each kind of node, and maps over all."""
    kinds: Json = {"nodes": {}, "sources": {}, "exposures": {}}
    for name, own in needs.items():
        kind = "sources" if not own else "nodes" if users(needs)[name] else "exposures"
        kinds[kind][name] = {"name": name.upper(), "depends_on": {"macros": ["quote"], "nodes": own}} if own else {}
    return {**kinds, "parent_map": needs, "child_map": users(needs)}


def projects(needs: Needs) -> Json:
    """As Nx has them."""
    return {"graph": {"nodes": {name: {"name": name, "data": {"tags": []}} for name in needs},
                      "dependencies": {name: [{"source": name, "target": other, "type": "static"} for other in own]
                                       for name, own in needs.items()}}}


def named_tasks(needs: Needs) -> Json:
    """As WfCommons 1.4 has them: the lists hold names, and not ids."""
    return {"workflow": {"tasks": [{"name": name, "id": f"ID{position}", "parents": own, "children": users(needs)[name],
                                    "files": [{"name": "in.txt"}]} for position, (name, own) in enumerate(needs.items())]}}


SHAPES: list[Callable[[Needs], Any]] = [
    packages, models, projects, named_tasks,
    lambda needs: {"version": 1, "parents": needs, "children": users(needs)},
    lambda needs: [{"task": "build", "taskId": name, "name": name if own else name * 2, "deps": own} for name, own in needs.items()],
    lambda needs: [{"id": name, "dependsOn": own} for name, own in needs.items()],
    lambda needs: {"steps": [{"name": name, "downstream_task_ids": own} for name, own in users(needs).items()]},
    lambda needs: {"jobs": {name: {"requires": {other: "^1" for other in own}} for name, own in needs.items()}},
    lambda needs: {"jobs": {name: {"name": name, "deps": [{"name": other} for other in own]} for name, own in needs.items()}},
]


def jobs(*each: Json) -> Json:
    return {"jobs": [{"id": name, **keys} for name, keys in zip("abcd", each)]}


def text(given: Any) -> bytes:
    return json.dumps(given).encode()


class Lists(ToolTest):
    def starts(self, given: Any, *flags: str) -> Json:
        return {name: times["start"] for name, times in self.result("times", text(given), "--json", *flags)["nodes"].items()}

    def advice(self, cause: str, given: Json, *flags: str) -> dict[str, int]:
        """The makespan with each option that a refusal advises."""
        self.refuse(cause, "times", "-", *flags, given=given)
        options = self.start("times", "-", *flags, given=given).stderr.decode().strip().partition("; give ")[2].split(", or ")
        return {option: self.result("times", given, "--json", *shlex.split(option))["makespan"] for option in options}


class Reading(Lists):
    def test_a_dependency_runs_first_in_every_shape(self) -> None:
        for shape in SHAPES:
            self.assertEqual(self.starts(shape(DIAMOND)), STARTS, shape(DIAMOND))

    def test_it_says_what_it_chose(self) -> None:
        self.assertIn('read: nodes at /resolve/nodes, ids in "id", dependencies in "dependencies" and "deps.pkg"\n',
                      self.succeed("draw", "-", given=packages(DIAMOND))[1])
        self.assertIn('"depends_on.macros" is not read', self.succeed("times", "-", given=models(DIAMOND))[1])

    def test_costs_in_a_second_list(self) -> None:
        plan = {"tasks": [{"id": "cut", "parents": [], "children": ["sew"]}, {"id": "sew", "parents": ["cut"], "children": []}]}
        run = {"tasks": [{"id": "sew", "runtimeInSeconds": 3, "avgCPU": 9}, {"id": "cut", "runtimeInSeconds": 2.5}]}
        given = {"workflow": {"specification": plan, "execution": run}}
        for flags in (), ("--at", "/workflow/specification"), ("--at", "/workflow/specification/tasks"):
            self.assertIn("makespan 5.5", self.succeed("times", "-", *flags, given=given)[1])
        self.assertIn("makespan 9", self.succeed("times", "-", "--key", "cost=avgCPU", given=given)[1])
        again = {"tasks": [{"id": "sew", "runtimeInSeconds": 7}]}
        self.assertEqual(list(self.advice("the cost could be", {**given, "again": again}).values()), [7, 5.5])
        self.refuse('twice for node "sew"', "times", "-", given={"plan": plan, "run": again["tasks"] * 2})

    def test_only_a_running_time_is_a_cost(self) -> None:
        for name, start in {"elapsed_time_ms": 7, "durationInMinutes": 7, "execution_timeout": 1, "runtimeVersion": 1}.items():
            self.assertEqual(self.starts(jobs({name: 7}, {"needs": ["a"]}))["b"], start, name)

    def test_an_id_may_be_an_inner_key(self) -> None:
        given = [{"package": {"key": "a"}, "dependencies": [{"key": "b"}]}, {"package": {"key": "b"}}]
        self.assertEqual(self.starts(given, "--key", "id=package.key"), {"a": 1, "b": 0})

    def test_a_node_with_many_keys(self) -> None:
        wide = {f"k{number}": [number] for number in range(300)}
        self.assertEqual(self.starts(jobs({}, {**wide, "needs": ["a"]})), {"a": 0, "b": 1})
        self.assertEqual(self.starts(jobs({}, {**wide, "on": ["a"]}), "--key", "dependencies=on"), {"a": 0, "b": 1})

    def test_numbers_in_another_list_are_not_taken_for_ids(self) -> None:
        given = {"tasks": [{"id": 1}, {"id": 2, "needs": [1]}], "hosts": [{"id": 1, "cost": 50}]}
        self.assertEqual(self.starts(given), {"1": 0, "2": 1})

    def test_one_dependency_needs_no_list(self) -> None:
        self.assertEqual(self.starts(jobs({}, {"needs": "a"}, {"needs": ["b"]}, {"needs": None})), {"a": 0, "b": 1, "c": 2, "d": 0})

    def test_no_dependencies_at_all(self) -> None:
        self.assertEqual(self.starts(jobs({"needs": []}, {"needs": []})), {"a": 0, "b": 0})

    def test_a_name_that_is_no_node_does_not_vanish(self) -> None:
        given = jobs({"needs": ["libc"]}, {"needs": ["a"]})
        self.assertEqual(self.starts(given), {"a": 1, "b": 2, "libc": 0})
        self.assertIn('added 1 node that the lists name but the nodes do not include, such as "libc"', self.succeed("times", "-", given=given)[1])

    def test_nested_nodes_are_one_for_each_name_and_version(self) -> None:
        given = {"name": "app", "dependencies": {
            "log": {"version": "2"},
            "web": {"version": "1", "dependencies": {"log": {"version": "2", "dependencies": {"ms": {"version": "3"}}}}},
            "ms": {"version": "4"}}}
        self.assertEqual(self.starts(given), {"app": 3, "web@1": 2, "log@2": 1, "ms@3": 0, "ms@4": 0})
        self.refuse("not written back", "reduce", "-", given=given)
        forest = [{"key": "a", "dependencies": [{"key": "b", "dependencies": [{"key": "c", "dependencies": []}]}]}]
        self.assertEqual(self.starts(forest), {"a": 2, "b": 1, "c": 0})

    def test_the_fullest_description_of_a_nested_node_counts(self) -> None:
        given = {"name": "app", "deps": {"log": {}, "web": {"deps": {"log": {"cost": 5}}}}}
        self.assertEqual(self.starts(given), {"app": 5, "web": 5, "log": 0})

    def test_escapes_survive_the_attempt_at_node_link(self) -> None:
        names = ['a"\\', "b\n\0é", "\\"]
        given = {"nodes": [{"id": name, "needs": names[:position]} for position, name in enumerate(names)]}
        self.assertEqual(self.starts(given), dict(zip(names, range(3))))

    def test_an_edge_list_is_never_passed_over(self) -> None:
        nodes = jobs({}, {"needs": ["a"]})["jobs"]
        self.assertEqual(self.starts(graph(nodes, [edge("b", "a")])), {"a": 1, "b": 0})
        self.refuse('unknown node "z"', "times", "-", given=graph(nodes, [edge("a", "z")]))
        self.refuse("must be an object", "times", "-", given={"nodes": nodes, "edges": [["b", "a"]]})


class Doubts(Lists):
    def test_two_collections(self) -> None:
        given = {**models(DIAMOND), "macros": {"quote": {"depends_on": {"macros": ["pad"]}}, "pad": {}}}
        self.assertEqual(self.advice("both at /nodes and at /macros", given), {"--at /nodes": 3, "--at /macros": 2})
        self.assertEqual(self.advice("both at", {**jobs({}, {"needs": ["a"]}), "old": TRIANGLE}), {"--at /jobs": 2, "--at /old": 3})
        self.assertEqual(self.advice("leads to no graph", projects(DIAMOND), "--at", "/nodes"), {"--at /graph/nodes": 3})

    def test_keys_that_disagree(self) -> None:
        self.assertEqual(self.advice("different edges", jobs({}, {"needs": ["a"]}, {"deps": ["b"]})),
                         {"--key dependencies=needs": 2, "--key dependencies=deps": 2, "--key dependencies=needs,deps": 3})
        self.assertEqual(self.advice("different edges", jobs({}, {"deps": ["a"]}, {"devDependencies": ["b", "lint"]})),
                         {"--key dependencies=deps": 2, "--key dependencies=devDependencies,deps": 3})

    def test_a_key_that_mostly_names_nodes_is_not_passed_over(self) -> None:
        given = jobs({}, {"needs": ["a"]}, {"waits": ["a", "b", "disk"]})
        self.assertEqual(list(self.advice("different edges", given).values()), [2, 3])

    def test_a_second_kind_of_nested_nodes(self) -> None:
        given = {"name": "app", "dependencies": {"a": {"dependencies": {"b": {}}}}, "devDependencies": {"c": {}}}
        self.assertEqual(self.advice('also has "devDependencies"', given), {"--key dependencies=dependencies": 3})

    def test_two_versions_of_a_node(self) -> None:
        given = {"a": {"dependencies": {"b": {"version": "2"}}}, "b": {"version": "1"}}
        self.assertEqual(self.advice('"b" has the versions "1" and "2"', given), {"--key dependencies=dependencies": 2})

    def test_a_bare_map_does_not_say_its_direction(self) -> None:
        given = {"a": ["b"]}
        self.assertEqual(list(self.advice("which run first", given)), ["--key dependencies=.", "--key dependents=."])
        self.assertEqual(self.starts(given, "--key", "dependencies=."), {"a": 1, "b": 0})
        self.assertEqual(self.starts(given, "--key", "dependents=."), {"a": 0, "b": 1})

    def test_a_graph_inside_a_list_is_advised(self) -> None:
        given = {"spec": {"templates": [{"name": "echo"}, {"name": "main", "dag": jobs({}, {"needs": ["a"]})}]}}
        self.assertEqual(self.advice("near the top", given), {"--at /spec/templates/1/dag/jobs": 2})

    def test_a_key_that_does_not_say_its_direction(self) -> None:
        given = jobs({"cost": 5}, {"cost": 1, "my links": ["a"]})
        self.assertEqual(list(self.advice("which run first", given)), ["--key 'dependencies=my links'", "--key 'dependents=my links'"])
        self.assertEqual(self.starts(given, "--key", "dependencies=my links"), {"a": 0, "b": 5})
        self.assertEqual(self.starts(given, "--key", "dependents=my links"), {"a": 1, "b": 0})
        self.assertEqual(len(self.advice("which run first", {"id": "a", "children": [{"id": "b"}]})), 2)

    def test_advice_settles_every_doubt_and_leads_to_no_error(self) -> None:
        given = {"old": [{"id": "x"}, {"id": "y", "needs": ["x"], "cost": -1}], **jobs({}, {"needs": ["a"], "runtime": 4, "duration": 6})}
        self.assertEqual(self.advice("both at", given), {"--at /jobs --key cost=duration": 6, "--at /jobs --key cost=runtime": 4})

    def test_refusals(self) -> None:
        pair = jobs({}, {"needs": ["a"]})
        cases: list[tuple[str, Json, list[str]]] = [
            ('duplicate node "a"', {"jobs": [*pair["jobs"], {"id": "a"}]}, []),
            ('/jobs/2 has no "id"', {"jobs": [*pair["jobs"], {}]}, []),
            ("--key id=NAME", {"jobs": [{"title": "a", "needs": []}]}, []),
            ('0 in "needs" is the id of no node', {"jobs": [{"id": 1, "needs": [0]}, {"id": 2, "needs": [1]}]}, []),
            ('{"on":"a"} in "needs.job" is the id of no node', jobs({}, {"needs": [{"job": "a"}]}, {"needs": [{"on": "a"}, {"job": "b"}]}), []),
            ('nothing in "needs" of "b" is the id', jobs({}, {"needs": ["A"]}), []),
            ('must be a number, not "2"', jobs({"runtime": "2"}, {"needs": ["a"]}), []),
            ("leave out --reverse", pair, ["--reverse"]),
            ('list called "wants"', pair, ["--key", "dependencies=wants"]),
            ('list called "wants"', pair, ["--key", "dependencies=needs,wants"]),
            ('also has "requires"', {"name": "a", "dependencies": {"b": {"requires": {"c": "1"}, "dependencies": {"c": {}}}}}, []),
            ('list called "need"', pair, ["--key", "dependencies=needs,need"]),
            ('"a && b" in "depends" is the id of no node', jobs({}, {"depends": "a"}, {"depends": "a && b"}), []),
            ('no "nodes" list', {"dependencies": {"test": ["mock"], "docs": ["sphinx"]}}, []),
            ('"a" in "deps" is only the end of an id such as "lib/a"', {"": {"deps": {"a": "1"}}, "lib/a": {}}, []),
            ("only the end of an id", {"": {"deps": ["a", "b"]}, "lib/a": {}, "b": {}}, []),
            ("if it was made from DOT", {"objects": [{"_gvid": 0}, {"_gvid": 1}], "edges": [{"tail": 0, "head": 1}]}, []),
            ("nested more than 256", {**pair, "more": json.loads("[" * 300 + "]" * 300)}, [])]
        for cause, given, flags in cases:
            with self.subTest(cause):
                self.refuse(cause, "times", "-", *flags, given=given)


class Writing(Lists):
    def test_reduce_keeps_every_spelling_in_agreement(self) -> None:
        chance = random.Random(5)
        needs: Needs = {f"n{late}": [f"n{early}" for early in range(late) if chance.random() < 0.4] for late in range(12)}
        reach: dict[str, set[str]] = {}
        for name, own in needs.items():
            reach[name] = set(own).union(*(reach[other] for other in own))
        lean = {name: [one for one in own if not any(one in reach[other] for other in own)] for name, own in needs.items()}
        self.assertNotEqual(lean, needs)
        for shape in SHAPES:
            self.assertEqual(json.dumps(self.result("reduce", text(shape(needs)))), json.dumps(shape(lean)))

    def test_all_else_is_kept_as_it_is_spelt(self) -> None:
        given = b'[{"id":1,"x":[1.50,-0,1E+2,123456789012345678901234567890,"2\\n",NaN,null,true,{}]},{"id":2,"needs":[1]},{"id":3,"needs":[1,2],"asks":[1]}]'
        self.assertEqual(re.sub(r"\s", "", self.succeed("reduce", "-", given=given)[0]), given.decode().replace("[1,2]", "[2]"))

    def test_a_key_with_some_of_the_dependencies_loses_them_too(self) -> None:
        given = jobs({}, {"needs": ["a"]}, {"needs": ["a", "b"], "implicitDependencies": ["a"]})
        self.assertEqual(self.result("reduce", given)["jobs"][2], {"id": "c", "needs": ["b"], "implicitDependencies": []})

    def test_keys_of_nodes_are_set(self) -> None:
        result = self.result("place", jobs({"host": "left"}, {"needs": ["a"]}), "--devices", "1", "--key", "device=host")
        self.assertEqual(result, jobs({"host": "left"}, {"needs": ["a"], "host": "left"}))

    def test_what_lists_cannot_hold_is_refused(self) -> None:
        split = jobs({"device": 0}, {"device": 1, "needs": ["a"]})
        self.refuse("adds or removes nodes", "partition", "-", "-o", "out.json", given=split)
        self.refuse('key "planned_stages"', "stages", "-", "--parts", "2", "-o", "out.json", given=jobs({}, {"needs": ["a"]}))
        self.refuse("new or changed edge", "infer", "-", given=jobs({"writes": "x"}, {"reads": "x"}, {"needs": ["a"]}))
        self.assertEqual(self.listing(), [])


class Positions(Lists):
    def test_where_the_ids_are_other_numbers(self) -> None:
        given = graph([40, 10, 30, 20], [edge(0, 1), edge(1, 2), edge(0, 2), edge(2, 3)])
        self.assertEqual(self.starts(given), {"40": 0, "10": 1, "30": 2, "20": 3})
        self.assertEqual(self.result("reduce", given)["edges"], [edge(0, 1), edge(1, 2), edge(2, 3)])
        self.refuse("could be positions, but some of them are also ids", "times", "-", given=graph([40, 10, 1], [edge(0, 1)]))

    def test_ids_are_written_where_positions_would_be_misread(self) -> None:
        given = graph([{"id": 0, "role": "noop"}, 50, 2, 1, 60, 70], [edge(3, 4), edge(4, 5)])
        self.assertEqual(self.starts(self.result("optimize", given)), {"50": 0, "2": 0, "1": 0, "60": 1, "70": 2})


if __name__ == "__main__":
    unittest.main()
