"""Where costs come from, delays and deadlines, and what to do about a slow schedule."""
import json
import unittest
from typing import Any

from harness import Json, ToolTest, edge, graph, node


def timed(costs: dict[str, Any], edges: list[Json], key: str = "cost") -> Json:
    return graph([node(name, **{key: it}) for name, it in costs.items()], edges)


def column(result: Json, key: str) -> Json:
    return {name: it[key] for name, it in result["nodes"].items()}


HOUSE = timed({"pour": 2, "frame": 1, "roof": 3, "paint": 1},
              [edge("pour", "frame"), edge("frame", "roof"), edge("pour", "roof", delay=5), edge("roof", "paint"),
               edge("pour", "paint")])
BOOK = timed({"write": 10, "review": 2, "book": 1, "ship": 1},
             [edge("write", "review", delay=-4), edge("write", "book", delay=-20), edge("review", "ship"),
              edge("write", "ship")])
STEPS = b'digraph { n1 [label="fetch", cost=9]; n2 [label="unpack, check"]; n1 -> n2 -> n3 }'
NINJA = b"""digraph ninja {
"0x1" [label="app"]; "0x2" [label="link", shape=ellipse]; "0x3" [label="a.o"]; "0x4" [label="b.o"]; "0x5" [label="map"]
"0x2" -> "0x1"; "0x2" -> "0x5"; "0x3" -> "0x2" [arrowhead=none]; "0x4" -> "0x2" [arrowhead=none]
}"""
LOG = ["0 400 1 b.o bb", "0 900 2 a.o aa", "0 7 2 old.o dd", "0 300 4 a.o aa", "300 450 5 app cc", "300 450 5 map cc"]


class Costs(ToolTest):
    def times_with(self, given: bytes, table: str, *flags: str) -> Json:
        (self.folder / "costs").write_text(table)
        return self.result("times", given, "--costs", "costs", "--json", *flags)

    def costs_with(self, given: bytes, table: str, *flags: str) -> Json:
        return {name: it["finish"] - it["start"] for name, it in self.times_with(given, table, *flags)["nodes"].items()}

    def notes_with(self, given: bytes, table: str) -> str:
        (self.folder / "costs").write_text(table)
        return self.succeed("times", "-", "--costs", "costs", given=given)[1]

    def refuse_table(self, cause: str, given: bytes, table: str) -> None:
        (self.folder / "costs").write_text(table)
        self.refuse(cause, "times", "-", "--costs", "costs", given=given)

    def test_under_another_name(self) -> None:
        for name in ["duration", "weight", "time"]:
            given = timed({"dig": 3, "pour": 4, "order": 2}, [edge("dig", "pour"), edge("order", "pour")], name)
            result = self.result("times", given, "--key", f"cost={name}", "--json")
            self.assertEqual((result["makespan"], column(result, "slack")["order"]), (7, 1))
            for command in [["times"], ["simulate"], ["place", "--devices", "2"]]:
                self.refuse(f"--key cost={name}", *command, "-", given=given)
                self.refuse(f"--key cost={name}", *command, "-", given=f"digraph {{ a [{name}=2] }}".encode())

    def test_for_each_device(self) -> None:
        costs = {"read": {"cpu": 1, "gpu": 6}, "multiply": {"cpu": 9, "gpu": 2}}
        placed = self.result("place", timed(costs, [edge("read", "multiply")]), "--devices", "2")
        self.assertEqual([(it["device"], it["cost"]) for it in placed["nodes"]], list(zip(["cpu", "gpu"], costs.values())))
        self.assertEqual(self.result("simulate", placed, "--json")["makespan"], 3)

    def test_from_a_table(self) -> None:
        rows = 'fetch,2\n"unpack, check",0.5\nn3,4\n'
        for table in [rows, "step,seconds\n" + rows, rows.replace("\n", ",a remark\n"), "fetch;2\r\nunpack, check;0,5\r\nn3;4\r\n"]:
            self.assertEqual(self.times_with(STEPS, table)["makespan"], 6.5)
        self.assertEqual(self.times_with(STEPS, "step,id,secs\nn3,7,4\n", "--key", "cost=secs")["makespan"], 4)

    def test_columns_of_numbers_that_could_be_ids(self) -> None:
        given = json.dumps(graph([0, 1, 2], [])).encode()
        for table in [",id,cost\n0,2,90\n1,0,1\n2,1,2\n", "secs,id\n1,0\n2,1\n90,2\n", "0,1\n1,2\n2,90\n",
                      "task,seconds\n0,1\n1,2\n2,90\n", "Job ID,cost\n0,1\n1,2\n2,90\n",
                      "node,ms\n7,0\n0,1\n1,2\n2,90\n", ",cost\n0,1\n1,2\n2,90\n", "id,cost,50\n0,1,5\n1,2,5\n2,90,5\n"]:
            self.assertEqual(column(self.times_with(given, table), "finish"), {"0": 1, "1": 2, "2": 90})
        (self.folder / "costs").write_text(",cost,worker\n0,10,2\n1,20,0\n2,30,1\n")
        self.refuse("several columns could name", "times", "-", "--costs", "costs", given=given)

    def test_numbers_that_equal_ids_by_chance(self) -> None:
        rules = b"digraph { 0 [label=all]; 1 [label=merge]; 2 [label=sort]; 3 [label=align]; 3 -> 2 -> 1 -> 0 }"
        jobs = rules.replace(b"label=align", rb'label="align\nsample: A"').replace(b"label=sort", rb'label="sort\lsample: A"')
        for given in rules, jobs:
            for table in ["rule,seconds\nmerge,2\nsort,7\nalign,30\n", "2,merge\n7,sort\n30,align\n",
                          "rule,threads,cost\nmerge,3,2\nsort,2,7\nalign,1,30\n", "threads,cost,rule\n3,2,merge\n2,7,sort\n1,30,align\n"]:
                self.assertEqual(column(self.times_with(given, table), "finish"), {"3": 30, "2": 37, "1": 39, "0": 39})
        for table in ["rule,threads,cost\nzip,3,2\ntar,1,30\n", "rule,seconds\nzip,2\ntar,3\n", "seconds,threads\n40,2\n50,3\n",
                      "threads,cost\n3,20\n1,30\n", "threads,seconds\n3,20\n1,30\n"]:
            self.refuse_table("perhaps by chance", rules, table)
        self.refuse_table("several columns could name", rules, "seconds,task\n2,1\n7,2\n30,3\n")

    def test_the_closest_name_decides(self) -> None:
        given = rb'digraph { a [label="sort\nA"]; b [label="sort\nB"]; c [label="sort\nB"] }'
        self.assertEqual(column(self.times_with(given, "c,3\nsort B,2\nsort,1\n"), "finish"), {"a": 1, "b": 2, "c": 3})

    def test_accents_match_however_they_are_encoded(self) -> None:
        for in_graph, in_table in [("caf\xe9", "cafe\u0301"), ("cafe\u0301", "caf\xe9")]:
            self.assertEqual(self.times_with(f"digraph {{ a -> {in_graph} }}".encode(), f"a,1\n{in_table},20\n")["makespan"], 21)

    def test_an_older_encoding_on_one_side_is_refused(self) -> None:
        given, table = 'digraph { a -> "caf\xe9" }', "a,1\ncaf\xe9,20\n"
        self.refuse_table("the graph is not in UTF-8", given.encode("latin1"), table)
        (self.folder / "costs").write_bytes(table.encode("latin1"))
        self.refuse("the table is not in UTF-8", "times", "-", "--costs", "costs", given=given.encode())
        self.assertEqual(self.result("times", given.encode("latin1"), "--costs", "costs", "--json")["makespan"], 21)

    def test_a_key_names_the_column_of_ids_for_dot(self) -> None:
        given = b"digraph { 0 [label=sort]; 1 [label=sort] }"
        self.assertEqual(self.costs_with(given, "cost,jobid,rule\n5,1,sort\n7,0,sort\n", "--key", "id=jobid"), {"0": 7, "1": 5})

    def test_a_workflows_trace(self) -> None:
        given = b"digraph { 0 [label=report]; 1 [label=count]; 2 [label=map]; 3 [label=trim]; 3 -> 2 -> 1 -> 0 }"
        rows = ["task_id|name|exit|duration|realtime", "9|index (hg38)|-|-|-", "1|trim (A)|0|2m|1m 30s", "2|trim (B (2))|0|1m|45s",
                "3|map (A)|137|-|-", "4|map\xa0(A)|0|9s|7.5s", "5|count|0|1s|500ms", "6|report|-|-|-"]
        for separator in "\t|":
            trace = "\n".join(rows).replace("|", separator)
            self.assertEqual(self.costs_with(given, trace, "--key", "cost=realtime"), {"3": 90, "2": 7.5, "1": 0.5, "0": 0})
        summary = self.succeed("times", "-", "--costs", "costs", "--key", "cost=realtime", given=given)[1]
        for said in ["makespan 98,", "times are in s\n", "the longest counts (1 node)", '1 row of the costs name no node, such as "index (hg38)"',
                     "2 rows of the costs give none"]:
            self.assertIn(said, summary)
        self.refuse_table("could be any of 2 nodes", b"digraph { node [label=trim]; a; b }", "trim (A),1\n")

    def test_times_with_units(self) -> None:
        seconds = {"1h 2m": 3720, "2d": 172800, "1m30s": 90, "2 min": 120, "1,5s": 1.5, "250\u00b5s": 0.00025, "0": 0, "0:01:30": 90,
                   "26:00:01.5": 93601.5, "1-02:00:03": 93603, "1 day, 2:00:03": 93603, "0 days 00:01:30": 90, "01:02.5": 62.5}
        given = f"digraph {{ {' '.join(f'n{at}' for at in range(len(seconds)))} }}".encode()
        self.assertEqual(list(self.costs_with(given, "".join(f"n{at};{it}\n" for at, it in enumerate(seconds))).values()), list(seconds.values()))
        for cell in ["1:30", "0:75:00", "30s 1m", "1m 30", "5M", "-5s", "1,500s", "1h 0:00:01"]:
            self.refuse_table(f'not "{cell}"', given, f"n0;1s\nn1;{cell}\n")
        self.refuse_table("line 2 needs one too", given, "n0,1s\nn1,5\n")

    def test_times_take_the_unit_of_the_flag_or_else_the_graph(self) -> None:
        given = b"digraph { time_unit=ms; b [cost=7]; a -> b }"
        self.assertEqual(self.costs_with(given, "a,1.1s\nb,-\n"), {"a": 1100, "b": 7})
        self.assertEqual(self.result("simulate", given, "--costs", "costs", "--time-unit", "us", "--json")["makespan"], 1100007)

    def test_the_lines_of_a_name_run_side_by_side(self) -> None:
        given = rb'digraph { "//bin" -> "//x:one\n//x:two\n//x:src.c" -> "//core" }'
        self.assertEqual(self.times_with(given, "target,seconds\n//bin,1\n//x:one,4\n//x:two,20\n//core,3\n", "--reverse")["makespan"], 24)
        self.assertEqual(self.costs_with(json.dumps(graph(["a\nb", "c\nd", "d"], [])).encode(), "a,5\nb,2\nc,1\nd,9\n"), {"a\nb": 5, "c\nd": 1, "d": 9})

    def test_a_summary_is_no_cost(self) -> None:
        given = b"digraph { a; b; Sum; 2 }"
        self.assertNotIn("note", self.notes_with(given, "a,1\nb,5\nTotal:,6 in all\nAverage,3\n"))
        self.refuse_table("line 3 may sum up the others", given, "a,1\nb,5\nSum,6\n")
        self.refuse_table("line 4 may sum up the others", given, "kind,id,cost\nx,a,1\nx,b,5\nTotal,2,6\n")
        self.assertEqual(self.costs_with(given, "a,1\nb,5\nSum,4\n")["Sum"], 4)

    def test_numbers_as_people_type_them(self) -> None:
        self.assertEqual(self.costs_with(STEPS, "n3,\uff11\uff12\uff0e\uff15\n")["n3"], 12.5)
        for table in ["gone,\uff11\uff12\nn3,1\n", "name,cost\ngone,n/a\nn3,1\n"]:
            self.assertIn('such as "gone"', self.notes_with(STEPS, table))
        for table in ["fetch;12\nn3;3.000\n", "fetch;0,5 ms\nn3;3.000 ms\n"]:
            self.refuse_table("the point in 3.000 may part thousands", STEPS, table)
        self.assertEqual(self.costs_with(STEPS, "fetch;0.5\nn3;3.125\n")["n3"], 3.125)

    def test_they_are_not_written_and_go_with_a_nodes_work(self) -> None:
        given = b"digraph { s -> k [output=0]; s -> p [output=0]; p [pure=true]; k [keep=true]; {t u} -> p -> {c d e} }"
        (self.folder / "costs").write_text("p,50\ns,1\n")
        self.assertRegex(self.succeed("compile", "-", "--costs", "costs", "-o", "out.dot", given=given)[0], r"critical path +51 +1\n")
        (self.folder / "costs").write_text("p,50\n")
        self.succeed("compile", "-", "--costs", "costs", "-o", "out.dot", given=given.replace(b"{t u} -> p -> {c d e}", b""))
        self.assertNotIn("cost", (self.folder / "out.dot").read_text())

    def test_a_name_that_nothing_has(self) -> None:
        self.refuse('"duraton"', "times", "-", "--key", "cost=duraton", given=timed({"a": 3}, [], "duration"))
        self.assertIn('"lagg"', self.succeed("times", "-", "--key", "delay=lagg", given=HOUSE)[1])
        self.refuse("--key cost=duration", "times", "-", given=b"digraph { a [duration=3]; a -> b [delay=1] }")

    def test_bad_tables(self) -> None:
        for cause, table in [("line 2", "fetch,2\nn3,soon\n"), ("lines 1 and 2", "n3,1\nn3,2\n"), ("no row", "x,1\n"),
                             ("--key cost=NAME", "n3,1,2\n"), ("--key cost=NAME", "name,secs,tries\nn1,,1\nn3,7,2\n"), ("versions 5 to 7", "# ninja log v4\n")]:
            self.refuse_table(cause, STEPS, table)

    def test_from_ninjas_log(self) -> None:
        for version, end in [(5, "\n"), (6, "\r\n"), (7, "\r")]:
            log = f"# ninja log v{version}{end}" + "".join(it.replace(" ", "\t") + end for it in LOG)
            result = self.times_with(NINJA, log)
            self.assertEqual((result["makespan"], column(result, "slack")["0x3"]), (550, 100))
            self.assertEqual(self.result("simulate", NINJA, "--costs", "costs", "--json")["makespan"], 850)

    def test_tables_show_labels(self) -> None:
        given = rb'digraph { node [label="\N"]; 0 [label="fetch", cost=2]; check [cost=1]; 0 -> check }'
        self.assertEqual([it.split()[-1] for it in self.succeed("times", "-", given=given)[0].splitlines()[1:]], ["fetch", "check"])
        self.assertEqual(list(self.result("times", given, "--json")["nodes"]), ["0", "check"])
        self.assertIn("fetch", self.succeed("times", "-", given=graph([node(0, label="fetch")], []))[0])


class Delays(ToolTest):
    def test_a_delay_holds_its_target_back(self) -> None:
        result = self.result("times", HOUSE, "--json")
        self.assertEqual((result["makespan"], column(result, "start")["roof"], column(result, "slack")["frame"]), (11, 7, 4))
        self.assertEqual(self.result("simulate", HOUSE, "--json")["makespan"], 11)
        self.assertIn("makespan 11", self.succeed("place", "-", "--devices", "2", given=HOUSE)[1])

    def test_rewrites_keep_it(self) -> None:
        parallel = graph(["a", "b"], [edge("a", "b", delay=it) for it in [1, 3, 2]])
        for command in ["reduce", "optimize"]:
            self.assertEqual(self.result(command, HOUSE)["edges"], HOUSE["edges"][:4])
            self.assertEqual(self.result(command, parallel)["edges"], [edge("a", "b", delay=3)])
            self.assertEqual(self.result(command, BOOK)["edges"], BOOK["edges"])

    def test_verify_misses_it(self) -> None:
        (self.folder / "before.json").write_text(json.dumps(HOUSE))
        self.refuse("'roof' may now start too soon", "verify", "before.json", "-", given={**HOUSE, "edges": HOUSE["edges"][:2] + HOUSE["edges"][3:]}, status=3)

    def test_a_negative_delay(self) -> None:
        result = self.result("times", BOOK, "--json")
        self.assertEqual(column(result, "start"), {"write": 0, "review": 6, "book": 0, "ship": 10})
        self.assertEqual(column(result, "required"), {"write": 10, "review": 10, "book": 11, "ship": 11})

    def test_delays_that_are_no_numbers(self) -> None:
        self.refuse('"1,5"', "reduce", "-", given=b'digraph { a -> b [delay=2]; b -> c [delay="1,5"] }')
        self.assertIn("no delays", self.succeed("reduce", "-", given=b'digraph { a -> b [delay="10ms"] }')[1])
        self.refuse('"10ms"', "times", "-", given=b'digraph { a -> b [delay="10ms"] }')

    def test_plans_that_cannot_honour_one_refuse(self) -> None:
        self.refuse("has a delay", "streams", "-", given=HOUSE)
        self.refuse("has a delay", "coarsen", "-", "--workers", "2", "--overhead", "1", given=HOUSE)

    def test_a_negative_one_frees_no_bytes(self) -> None:
        early = b"digraph { stream_count=2; a [stream=0]; b [stream=0]; edge [offset=0]; a -> b [bytes=9]; c -> d [bytes=9]; b -> c [delay=-1] }"
        self.assertIn("an arena of 18 bytes", self.succeed("allocate", "-", given=early)[1])
        self.refuse("may be alive together", "check", "-", given=early, status=3)

    def test_weights_of_edges(self) -> None:
        given = b"digraph { a -> b [weight=3.5]; edge [weight=1]; a -> c -> d -> e }"
        result = self.result("times", given, "--key", "delay=weight", "--json")
        self.assertEqual((result["makespan"], result["critical_path"]), (3.5, ["a", "b"]))


class Questions(ToolTest):
    def test_a_deadline(self) -> None:
        given = timed({"draft": 4, "edit": 3, "cover": 1}, [edge("draft", "edit")])
        self.assertEqual(column(self.result("times", given, "--deadline", "5", "--json"), "slack"), {"draft": -2, "edit": -2, "cover": 4})

    def test_paths_that_tie_but_for_rounding(self) -> None:
        given = timed({"a": 0.1, "b": 0.2, "c": 0.3, "d": 0.2999, "end": 0.4}, [edge("a", "b"), *(edge(it, "end") for it in "bcd")])
        slack = column(self.result("times", given, "--json"), "slack")
        self.assertAlmostEqual(slack.pop("d"), 0.0001)
        self.assertEqual(set(slack.values()), {0})

    def test_what_to_speed_up(self) -> None:
        given = timed({"dig": 3, "pour": 4, "order": 2}, [edge("dig", "pour"), edge("order", "pour")])
        self.assertEqual(self.result("times", given, "--json")["savings"], {"dig": 1, "pour": 4})

    def test_how_many_workers(self) -> None:
        given = timed({"a": 4, "b": 2, "c": 2}, [])
        rows = self.succeed("simulate", "-", "--slots", "1,2,4", given=given)[0].splitlines()[1:]
        self.assertEqual([it.split() for it in rows], [["1", "8", "1.00", "100%"], ["2", "4", "2.00", "100%"], ["4", "4", "2.00", "50%"]])
        self.refuse("--slots", "simulate", "-", "--slots", "1,0", status=2)

    def test_chunks_that_share_inputs_are_taken_a_pair_at_a_time(self) -> None:
        pairs = "".join(f"u{it} -> sum_u{it}; v{it} -> sum_v{it}; u{it} -> dot{it}; v{it} -> dot{it};" for it in range(4))
        given = f"digraph {{ edge [output=0, bytes=100]; u0; u1; u2; u3; v0; v1; v2; v3; {pairs} }}".encode()
        ordered = self.succeed("order", "-", given=given)[0].encode()
        self.assertEqual(self.result("simulate", ordered, "--policy", "listed", "--json")["devices"]["(none)"]["peak_bytes"], 200)


if __name__ == "__main__":
    unittest.main()
