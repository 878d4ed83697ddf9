"""order, streams, allocate and check."""
import csv
import json
import os
import pty
import random
import re
import subprocess
import unittest
import xml.etree.ElementTree as xml
from typing import Any

from harness import TOOL, Json, ToolTest, edge, graph, node


def data(source: str, target: str, size: int, **keys: object) -> Json:
    return edge(source, target, output=0, bytes=size, **keys)


TOWERS = graph(list("abcde"), [data("a", "c", 100), data("b", "d", 100), data("c", "e", 1), data("d", "e", 1)])
LATE_READER = graph(list("abcde"), [data("a", "b", 8), data("a", "c", 8), data("b", "d", 0), data("d", "e", 8), data("c", "e", 0)])
HELD_LONG = graph([node("a", pure=True, cost=1), *(node(it, pure=True, cost=5) for it in "bcd"), node("e", keep=True, cost=5)],
                  [data("a", "b", 100), data("b", "c", 10), data("c", "d", 100), data("d", "e", 10), data("a", "e", 100)])
TABLE = b"id,lower,upper,size\nx,0,2,3\ny,1,3,3\nz,2,3,3\n"


def ids(result: Json) -> str:
    return "".join(it["id"] for it in result["nodes"])


class Memory(ToolTest):
    def offsets(self, given: bytes, *flags: str) -> list[int]:
        text = self.succeed("allocate", "-", *flags, given=given)[0].splitlines()
        heading = next(at for at, line in enumerate(text) if "offset" in line)
        return [int(row["offset"]) for row in csv.DictReader(text[heading:], delimiter=text[heading][-7])]

    def test_order_and_allocate_pipe(self) -> None:
        self.assertEqual(self.succeed("order", "-", given=TOWERS)[1], "order: peak 201 -> 102 bytes, the least possible\n")
        planned = self.result("allocate", self.result("order", TOWERS))
        self.assertEqual((ids(planned), planned["graph"]), ("acbde", {"arena_bytes": 102}))
        self.assertEqual(self.succeed("check", "-", given=planned)[0], "accepted: the order, with offsets in 102 bytes\n")
        self.refuse("201 bytes are alive at step 2, in 'a', 'b', 'c'", "allocate", "-", "--capacity", "200", given=TOWERS)
        self.assertEqual(self.result("allocate", TOWERS, "--align", "64")["graph"]["arena_bytes"], 320)

    def test_order_writes_dependencies_down(self) -> None:
        given = graph([node("w", writes=["f"]), node("r", reads=["f"])], [])
        self.assertEqual([(it["source"], it["target"]) for it in self.result("order", given)["edges"]], [("w", "r")])

    def test_may_overwrite_and_views_with_several_outputs(self) -> None:
        chain = graph(list("abcd"), [data(a, b, 10, may_overwrite=True) for a, b in zip("abc", "bcd")])
        self.assertEqual([it["offset"] for it in self.result("allocate", chain)["edges"]], [0, 0, 0])
        split = graph(["a", node("s", view_of=[None, 0]), "u"], [data("a", "s", 8), data("s", "u", 4), edge("s", "u", output=1, bytes=8)])
        self.assertEqual([it.get("offset") for it in self.result("allocate", split)["edges"]], [0, 8, None])

    def test_streams_and_their_arena(self) -> None:
        planned = self.result("streams", LATE_READER)
        self.assertEqual((planned["graph"]["stream_count"], sum(len(it["waits"]) for it in planned["nodes"])), (2, 2))
        planned = self.result("allocate", planned)
        self.assertEqual(planned["graph"]["arena_bytes"], 16)
        self.succeed("check", "-", given=planned)
        for it in planned["edges"]:
            it["offset"] = 0
        self.refuse("'a' and 'd' may be alive together", "check", "-", given=planned, status=3)
        for it in planned["nodes"]:
            it["waits"] = []
        self.refuse("nothing makes", "check", "-", given=planned, status=3)
        self.assertEqual({it["stream"] for it in self.result("streams", LATE_READER, "--streams", "1")["nodes"]}, {0})

    def test_dot_keeps_a_plan(self) -> None:
        text = b'digraph { edge [output=0, bytes=8]; "a, 1" -> b -> d -> e; "a, 1" -> c -> e }'
        for command in "streams", "allocate":
            text = self.succeed(command, "-", given=text)[0].encode()
        self.assertIn("the order and the streams, with offsets", self.succeed("check", "-", given=text)[0])

    def test_a_plan_that_may_no_longer_hold_is_dropped(self) -> None:
        planned = self.result("allocate", self.result("streams", dict(TOWERS, edges=[*TOWERS["edges"], edge("a", "e")])))
        for command in "order", "reduce", "place --devices 2":
            text, notes = self.succeed(*command.split(), "-", given=planned)
            self.assertNotRegex(text, "offset|stream|waits|arena")
            self.assertIn("The offsets may no longer hold", notes)

    def test_keys_of_others_are_never_lost(self) -> None:
        self.refuse('needs the key "offset"', "allocate", "-", given=graph(["a", "b"], [data("a", "b", 1, offset="left")]))
        self.refuse('needs the key "stream"', "streams", "-", given=graph([node("a", stream="audio")], []))
        self.refuse('needs the key "waits"', "streams", "-", given=graph([node("a", waits="long")], []))
        given = graph(["a", "b"], [data("a", "b", 1, offset=7)])
        self.assertEqual(self.result("order", given)["edges"][0]["offset"], 7)
        self.assertEqual(self.result("compile", given, "-o", "-")["edges"][0]["offset"], 7)

    def test_compile_reports_memory_and_draws_it(self) -> None:
        report = self.succeed("compile", "-", "--chart", "arena.svg", given=TOWERS)[0]
        self.assertRegex(report, r"peak bytes +201 +201 +102\narena bytes +201 +201 +102\n")
        self.assertIn("Arena: 102 B, for a peak of 102 B", "".join(xml.parse(self.folder / "arena.svg").getroot().itertext()))

    def test_compile_gives_time_and_memory_from_one_run(self) -> None:
        batches = range(4)
        nodes = [node(f"{step}{it}", device=device, cost=10) for it in batches for step, device in (("f", 0), ("g", 1), ("b", 0))]
        edges = [edge(f"{source}{it}", f"{target}{it}", output=0, bytes=size) for it in batches
                 for source, target, size in (("f", "g", 1), ("g", "b", 1))] + [edge(f"f{it}", f"b{it}", output=1, bytes=100) for it in batches]
        for column, makespan, flags in (1, 80, ""), (2, 120, "--capacity 150"):
            report = self.succeed("compile", "-", "-o", "out.json", *flags.split(), given=graph(nodes, edges))[0]
            rows = {line[:11].strip(): line[11:].split() for line in report.split("\n\n")[-1].splitlines()}
            run = json.loads(self.succeed("simulate", "out.json", "--json")[0])
            self.assertEqual((int(rows["makespan"][column]), run["makespan"]), (makespan, makespan))
            self.assertEqual(run["devices"]["0"]["peak_bytes"], int(rows["peak bytes"][column]))
            self.assertIn(f"in {rows['arena bytes'][column]} bytes", self.succeed("check", "out.json")[0])
            self.assertGreater(int(rows["arena bytes"][1]), 200)

    def test_compile_recomputes_to_fit_and_gives_the_least_capacity(self) -> None:
        self.refuse("the least capacity found is 110", "compile", "-", "--capacity", "109", given=HELD_LONG)
        report = self.succeed("compile", "-", "--capacity", "110", "-o", "out.json", given=HELD_LONG)[0]
        self.assertRegex(report, r"to fit\nmakespan +21 +21 +21 +22\n.*\narena bytes +210 +210 +210 +110\n.*\nThe plan to fit is")
        nodes = json.loads((self.folder / "out.json").read_text())["nodes"]
        self.assertEqual([it["clone_of"] for it in nodes if "clone_of" in it], ["a"])
        self.assertIn("in 110 bytes", self.succeed("check", "out.json")[0])
        self.assertEqual(json.loads(self.succeed("simulate", "out.json", "--json")[0])["makespan"], 22)
        self.succeed("verify", "-", "out.json", given=HELD_LONG)

    def test_compile_runs_side_by_side_as_far_as_the_capacity_allows(self) -> None:
        towers = range(4)
        given = graph([node(f"{step}{it}", cost=10) for it in towers for step in "ab"], [data(f"a{it}", f"b{it}", 100) for it in towers])
        for capacity, makespan in (400, 20), (200, 40), (100, 80):
            self.succeed("compile", "-", "--slots", "4", "--capacity", str(capacity), "-o", "out.json", given=given)
            self.succeed("check", "out.json", "--capacity", str(capacity))
            self.assertEqual(json.loads(self.succeed("simulate", "out.json", "--json")[0])["makespan"], makespan)

    def test_compile_draws_time_against_memory(self) -> None:
        self.succeed("compile", "-", "--tradeoff", "chart.svg", given=HELD_LONG)
        words = "".join(xml.parse(self.folder / "chart.svg").getroot().itertext())
        self.assertIn("110 bytes, 22: 1 recomputed", words)
        self.assertIn("210 bytes, 21: order alone", words)

    def test_an_input_is_there_from_the_start(self) -> None:
        def arena(**keys: Any) -> Any:
            nodes = [node("image", keep=True), node("state", keep=True, **keys), "wide", "narrow", "pooled", node("result", keep=True)]
            sizes = ("image", "wide", 10), ("wide", "narrow", 100), ("narrow", "pooled", 100), ("pooled", "result", 4), ("state", "result", 50)
            planned = self.result("allocate", self.result("order", graph(nodes, [edge(a, b, output=0, bytes=size) for a, b, size in sizes])))
            self.succeed("check", "-", given=planned)
            return planned["graph"]["arena_bytes"]

        self.assertEqual((arena(), arena(prefilled=True), arena(prefilled=False)), (260, 260, 210))

    def test_a_result_has_room_only_with_a_size(self) -> None:
        def chain(**keys: Any) -> Json:
            return graph([node("a", keep=True), "b", node("c", keep=True, **keys)], [edge(*it, output=0, bytes=10) for it in ("ab", "bc")])

        self.assertIn("1 result has no room", self.succeed("allocate", "-", "--capacity", "100", given=chain())[1])
        self.refuse("1020 bytes are alive", "allocate", "-", "--capacity", "100", given=chain(result_bytes=1000))
        planned = self.result("allocate", chain(result_bytes=[1000, None, 5]))
        self.assertIn("in 1025 bytes", self.succeed("check", "-", given=planned)[0])
        planned["nodes"][2]["result_offset"][2] = planned["nodes"][2]["result_offset"][0]
        self.refuse("may be alive together", "check", "-", given=planned, status=3)

    def test_a_rewrite_loses_no_size(self) -> None:
        cases = [("partition", "a, d [device=A]; b, y [device=B]; a -> d [bytes=64]; a -> y; b -> y [bytes=8]", [64, 72]),
                 ("partition", "a [device=A]; v, y [device=B]; v [view_of=0, pure=true]; a -> v; v -> y [bytes=64]", [64, 64]),
                 ("optimize", "a, b, d [pure=true]; y [keep=true]; a -> d [bytes=64]; a -> y; b -> y [bytes=64]", [128]),
                 ("optimize", "a, v, d [pure=true]; v [view_of=0]; y [keep=true]; a -> y; a -> v; v -> d [bytes=64]", [64]),
                 ("optimize", "d [pure=true]; y [keep=true]; t -> y [bytes=8]; t -> d [output=1, bytes=64]", [72]),
                 ("optimize", "i, r, y [keep=true]; r, d [pure=true]; i -> r, y [bytes=8]; r -> d [bytes=1000]", [1008])]
        for command, text, sizes in cases:
            after = self.succeed(command, "-", given=f"digraph {{ edge [output=0]; {text} }}".encode())[0]
            notes = self.succeed("allocate", "-", given=after.encode())[1]
            self.assertEqual([int(it) for it in re.findall(r"an arena of (\d+)", notes)], sizes, text)

    def test_allocate_says_what_its_offsets_rest_on(self) -> None:
        self.assertIn("nothing makes 'b' wait for 'a'", self.succeed("allocate", "-", given=b"digraph { a [stream=x]; b [stream=y]; a -> b [bytes=8] }")[1])
        self.assertIn("run partition first", self.succeed("allocate", "-", given=b"digraph { a [device=x]; b [device=y]; a -> b [bytes=8] }")[1])

    def test_compile_runs_a_cluster_node_by_node_if_it_must(self) -> None:
        given = b"digraph { node [cluster=c, cost=1]; a -> b [bytes=8, delay=3] }"
        self.assertRegex(self.succeed("compile", "-", "--brief", "--move", given=given)[0], r"(?s)makespan +5 +5 .*has a delay.*each node alone")

    def test_a_cluster_is_one_unit(self) -> None:
        nodes = [node("a", cluster="k"), "f", node("b", cluster="k"), node("c", cluster="k"), node("s", keep=True)]
        given = graph(nodes, [edge(*it, output=0, bytes=64) for it in ("af", "ab", "bc", "cs")])
        self.refuse("'f' is launched between them", "check", "-", given=given, status=3)
        for planned in self.result("allocate", given), self.result("allocate", self.result("streams", given)):
            self.assertEqual([it["id"] for it in planned["nodes"]][:3], list("abc"))
            self.assertIn("in 192 bytes", self.succeed("check", "-", given=planned)[0])

    def test_simulate_counts_overwrites_and_follows_streams(self) -> None:
        chain = graph(list("abc"), [edge(*it, output=0, bytes=100, may_overwrite=True) for it in ("ab", "bc")])
        self.assertEqual([it["peak_bytes"] for it in self.result("simulate", chain, "--json")["devices"].values()], [100])
        for count, makespan in ("1", 5), ("2", 3):
            self.assertEqual(self.result("simulate", self.result("streams", TOWERS, "--streams", count), "--json")["makespan"], makespan)

    def test_a_table_as_people_save_it(self) -> None:
        self.assertEqual(self.offsets(TABLE), [0, 3, 0])
        for given in (TABLE.replace(b",", b";"), TABLE.replace(b",", b"\t").decode().encode("utf-16"), TABLE.replace(b"\n", b"\r"),
                      b"\xef\xbb\xbf" + TABLE.replace(b"\n", b"\r\n\r\n"), b"Buffers\n" + TABLE.upper().replace(b",3\n", b', "3.0"\n')):
            self.assertEqual(self.offsets(given), [0, 3, 0], given)
        self.assertEqual(self.succeed("allocate", "-", given=b'size,note,id,upper,lower\n4,"a, ""b""",k,1,0')[0],
                         'size,note,id,upper,lower,offset\n4,"a, ""b""",k,1,0,0\n')

    def test_a_bad_table_names_its_line(self) -> None:
        for row, cause in ((b"w,2,1,1", "line 5: buffer 'w' ends before"), (b"w,0,1,-1", "line 5: buffer 'w'"),
                           (b"w,0,1,4611686018427387900", "line 5: with 'w' the sizes add up"), (b"w,0,1,1.024", 'line 5: "size" must be'),
                           (b"w,0,1", 'line 5: "size" must be'), (b"w,0,1,1,024", "line 5 has 5 cells"), (b'"w,0', "never closed")):
            self.refuse(cause, "allocate", "-", given=TABLE + row)
        self.refuse("6 bytes are alive at step 1, in 'x', 'y'", "allocate", "-", "--capacity", "5", given=TABLE)
        self.refuse("no heading", "allocate", "-", given=b"a,b\n1,2\n")
        self.refuse("'x' and 'y' may be alive", "check", "-", given=b"id,lower,upper,size,offset\nx,0,2,3,0\ny,1,3,3,2", status=3)

    def test_bytes_are_reused_on_each_of_many_devices_that_hears_back(self) -> None:
        # The next device reads a; b may take its bytes only if it waits for that reader.
        count, deaf = 40, (3, 17, 39)
        reads = [data(f"{a}{d}", f"{b}{d}", 8) for a, b in zip("ab", "rc") for d in range(count)]
        replies = [data(f"r{d}", f"b{d}", 0) for d in range(count) if d not in deaf]
        for has_streams in False, True:
            devices = {f"{kind}{d}": (d + (kind == "r")) % count for kind in "arbc" for d in range(count)}
            given = graph([node(name, device=d) for name, d in devices.items()], reads + replies)
            for each in given["nodes"] if has_streams else ():
                each.update(stream=each["device"], waits=[link["source"] for link in reads + replies if link["target"] == each["id"]])
                given["graph"] = {"stream_count": count}
            planned = self.result("allocate", given)
            values = {link["source"]: link for link in planned["edges"]}
            self.assertEqual(tuple(d for d in range(count) if values[f"a{d}"]["offset"] != values[f"b{d}"]["offset"]), deaf)
            self.succeed("check", "-", given=planned)
            values["b39"]["offset"] = values["a39"]["offset"]
            self.refuse("'a39' and 'b39' may be alive", "check", "-", given=planned, status=3)

    def test_each_buffer_has_its_own_alignment(self) -> None:
        given = b"id,lower,upper,size,alignment\nbit,0,2,3,\ntally,0,2,3,1\ntile,1,3,64,64\n"
        planned, said = self.succeed("allocate", "-", given=given)
        self.assertEqual(said, 'allocate: 3 buffers in 70 bytes, the least possible\nTook alignments from "alignment".\n')
        self.assertIn("tile,1,3,64,64,0\n", planned)
        self.refuse("line 4: the offset 70 of 'tile'", "check", "-", given=planned.replace("64,64,0", "64,64,70").encode(), status=3)
        self.refuse("line 5: the alignment of buffer 'w'", "allocate", "-", given=given + b"w,0,1,1,0")

    def test_given_offsets_stay_fixed(self) -> None:
        given = b"id,lower,upper,size,offset\ncamera,0,2,32,0\nlayer,1,3,64,32\nscratch,1,2,16,\n"
        planned = self.succeed("allocate", "-", given=given)[0].encode()
        self.assertEqual(planned, b"id,lower,upper,size,offset,fixed_offset\ncamera,0,2,32,0,0\nlayer,1,3,64,32,32\nscratch,1,2,16,96,\n")
        self.assertEqual(self.succeed("allocate", "-", given=planned)[0].encode(), planned)
        self.refuse("'camera' is not at its fixed offset, 0", "check", "-", given=planned.replace(b"32,0,0", b"32,200,0"), status=3)
        full = given.replace(b"16,", b"16,500")
        self.assertEqual(self.offsets(full), [64, 0, 96])
        self.assertEqual(self.offsets(full, "--key", "fixed_offset=offset"), [0, 32, 500])
        self.assertEqual(self.offsets(given, "--key", "fixed_offset="), [64, 0, 96])
        self.refuse("'camera' and 'layer' may be alive", "allocate", "-", given=given.replace(b"64,32", b"64,31"))
        self.refuse("unless you give --key fixed_offset=", "allocate", "-", "--capacity", "90", given=given)

    def test_lifetimes_that_include_their_end_get_a_note(self) -> None:
        given = b"id,lower,end,size\na,0,0,4\nb,0,1,4\nnothing,1,1,0\n"
        self.assertIn('1 buffer whose "lower" and "end" are equal', self.succeed("allocate", "-", "--key", "upper=end", given=given)[1])
        self.refuse("upper needs a name", "allocate", "-", "--key", "upper=", given=given, status=2)

    def test_several_memories(self) -> None:
        given = b"id,lower,upper,size,pool\nline,0,2,30,fast\nimage,0,2,300,slow\npatch,1,3,64,fast\n"
        planned, said = self.succeed("allocate", "-", "--capacity", "fast=94", "--capacity", "300", given=given)
        self.assertEqual(said, "allocate: in fast, 2 buffers in 94 bytes, the least possible\n"
                               'allocate: in slow, 1 buffer in 300 bytes, the least possible\nTook memories from "pool".\n')
        self.succeed("check", "-", given=planned.encode())
        self.refuse("of 'line'", "check", "-", "--capacity", "fast=93", given=planned.encode(), status=3)
        self.refuse("in fast, the capacity is too small", "allocate", "-", "--capacity", "fast=93", given=given)
        self.refuse('the memory "quick"', "allocate", "-", "--capacity", "quick=93", given=given)
        self.refuse("needs a table", "allocate", "-", "--capacity", "fast=93", given=TOWERS)
        banks = given.replace(b"pool", b"bank")
        self.assertIn('Not read: "bank"', self.succeed("allocate", "-", given=banks)[1])
        self.assertEqual(self.offsets(banks.replace(b"size", b"n"), "--key", "memory=bank", "--key", "size=n"), [64, 0, 0])
        for unclear, cause in ((given + b"w,0,1,1,Fast", 'line 5: "Fast" may or may not be'), (given + b"w,0,1,1,", "line 5"),
                               (given + b"w,0,1,1,fast.", "may or may not be"), (given + "w,0,1,1,f\u0430st".encode(), "not in ASCII"),
                               (given.replace(b"pool", b"pool,arena"), 'both "pool" and "arena"'),
                               (b"id,lower,upper,size,memory\nw,0,1,1,4096", "could be an amount"),
                               (b"id,lower,upper,size,Arena\nw,0,1,1,4096", "give --key memory=arena")):
            self.refuse(cause, "allocate", "-", given=unclear)

    def test_a_row_of_totals_is_no_buffer(self) -> None:
        self.assertTrue(self.succeed("allocate", "-", given=TABLE + b"Total,,,9")[0].endswith("z,2,3,3,0\nTotal,,,9,\n"))
        for row in b"Total,3,8,9", b"TOTAL:,0,3,9":
            self.refuse("line 5 looks like the total", "allocate", "-", given=TABLE + row)
        self.assertEqual(self.offsets(TABLE + b"sum,3,4,9"), [0, 3, 0, 0])

    def test_a_long_search_shows_progress_on_a_terminal(self) -> None:
        chance = random.Random(1)
        rows = "".join(f"{n},{(at := chance.randrange(300))},{at + chance.randint(1, 60)},{chance.randint(1, 999)}\n" for n in range(900))
        (self.folder / "hard.csv").write_text("id,lower,upper,size\n" + rows)
        # Progress shows after half a second. This search takes some thirty times that at best, and is ended at its first report.
        search = [TOOL, "allocate", "hard.csv", "--effort", "40"]
        screen, terminal = pty.openpty()
        with subprocess.Popen(search, cwd=self.folder, stderr=terminal, stdout=subprocess.DEVNULL) as running:
            os.close(terminal)
            shown = os.read(screen, 100)
            running.kill()
        os.close(screen)
        self.assertRegex(shown, rb"\A\rallocate: \d+%")


if __name__ == "__main__":
    unittest.main()
