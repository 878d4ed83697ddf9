"""Runs functions before and after the plugin's passes.

usage: mlir_test.py MLIR_PREFIX PLUGIN METER
"""

import os
import re
import sys
import unittest
from pathlib import Path

import networks
import random_programs
from tools import ARENA, OPTIMIZE, Tools

TOOLS = Tools(*(Path(argument).resolve() for argument in sys.argv[1:4]))
CASES = Path(__file__).with_name("cases.mlir").read_text(encoding="utf-8")


def functions(text: str, passes: str) -> dict[str, str]:
    return {piece.split("(")[0]: piece for piece in TOOLS.opt(text, passes).stdout.split("func.func @")[1:]}


def arena_bytes(function: str) -> list[int]:
    return [int(size) for size in re.findall(r"memref\.alloc\(\).* memref<(\d+)xi8>", function)]


class Results(unittest.TestCase):
    def check(self, text: str) -> None:
        before = TOOLS.run(text)
        self.assertTrue(before.printed)
        for passes in (OPTIMIZE, ARENA, f"{OPTIMIZE},{ARENA}"):
            with self.subTest(passes):
                after = TOOLS.run(TOOLS.opt(text, passes).stdout)
                self.assertEqual((after.printed, after.leaked), (before.printed, 0))
                self.assertLess(after.allocations, before.allocations)

    def test_cases(self) -> None:
        self.check(CASES)

    def test_random_programs(self) -> None:
        self.check(random_programs.module(range(int(os.environ.get("FLOWPASS_GRAPHS", "30")))))

    def test_models(self) -> None:
        for name, model in networks.MODELS.items():
            with self.subTest(name):
                runs = networks.measure(TOOLS, model())
                self.assertEqual(len({run.printed for run in runs.values()}), 1)
                self.assertEqual((runs["flowpass"].allocations, runs["flowpass"].leaked), (1, 0))
                self.assertLess(runs["flowpass"].peak, runs["Deallocation pipeline"].peak)


class DeadWork(unittest.TestCase):
    lean = functions(CASES, OPTIMIZE)

    def test_all_of_it_goes(self) -> None:
        self.assertEqual([name for name, text in self.lean.items() if "arith.xori" in text], [])

    def test_a_loop_that_is_only_captured_stays(self) -> None:
        self.assertEqual(self.lean["captured_loop"].count("scf.for"), 1)

    def test_unused_results_and_carried_values_go(self) -> None:
        carried = re.findall(r"iter_args\((.*?)\)", self.lean["unused_iter_arg"])
        self.assertEqual([values.count("=") for values in carried], [2, 1])
        self.assertRegex(self.lean["three_ways"], r"%\d+ = scf.index_switch %arg1 -> i32\s")

    def test_buffers_that_nothing_reads_go(self) -> None:
        self.assertEqual(re.findall(r"(?:memref|affine|linalg)\.\w+", self.lean["unread"]), ["memref.store"] * 2)

    def test_an_unknown_op_keeps_what_it_captures(self) -> None:
        text = """func.func @f(%x: i32) {
                    %a = arith.muli %x, %x : i32
                    %m = memref.alloc() : memref<i32>
                    %n = memref.alloc() : memref<i32>
                    memref.store %x, %m[] : memref<i32>
                    "unknown.later"() ({
                      memref.copy %m, %n : memref<i32> to memref<i32>
                      "unknown.end"(%a) : (i32) -> ()
                    }) : () -> ()
                    return
                  }
                  func.func private @declared(i32)"""
        self.assertEqual(TOOLS.opt(text, f"{OPTIMIZE},{ARENA}").stdout, TOOLS.opt(text, "").stdout)

    def test_a_second_run_changes_nothing(self) -> None:
        once = TOOLS.opt(CASES, f"{OPTIMIZE},{ARENA}").stdout
        self.assertEqual(TOOLS.opt(once, f"{OPTIMIZE},{ARENA}").stdout, once)


class Arena(unittest.TestCase):
    shared = functions(CASES, ARENA)

    def test_arms_and_trips_share_bytes(self) -> None:
        self.assertEqual(arena_bytes(self.shared["both_arms"]), [64 + 1024])
        self.assertEqual(self.shared["both_arms"].count("memref.alloc("), 1)

    def test_what_escapes_or_is_dynamic_is_left_alone(self) -> None:
        self.assertNotIn("memref.view", self.shared["escapes"] + self.shared["unknown_op"])

    def test_other_regions_keep_their_buffers(self) -> None:
        self.assertEqual(arena_bytes(self.shared["other_regions"]), [128])
        self.assertEqual(self.shared["other_regions"].count("memref.alloc("), 2)

    def test_a_buffer_that_a_task_captures_is_left_alone(self) -> None:
        text = """func.func @f(%x: i32) {
                    %m = memref.alloc() : memref<i32>
                    %n = memref.alloc() : memref<i32>
                    %done = async.execute {
                      memref.copy %m, %n : memref<i32> to memref<i32>
                      async.yield
                    }
                    async.await %done : !async.token
                    return
                  }"""
        self.assertNotIn("memref.view", TOOLS.opt(text, ARENA).stdout)

    def test_a_buffer_lasts_into_later_blocks(self) -> None:
        self.assertEqual(arena_bytes(self.shared["several_blocks"]), [128])


class Times(unittest.TestCase):
    def test_constant_trips_count(self) -> None:
        # Ten trips of two ops, the loop, and the return.
        self.assertIn("has 22 ops", TOOLS.opt("func.func @" + functions(CASES, "")["trips"], "func.func(flowpass-depth)").stderr)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[4:])
