"""Prints how good the tool's plans are, beside the usual methods and the lower bounds.

usage: quality.py TOOL
"""
import json
import re
import subprocess
import sys
import time

import baselines
from shapes import SHAPES, Json, Net


class Run:
    """One command, with the numbers in its summary."""

    def __init__(self, graph: Json, *words: object) -> None:
        given = json.dumps(graph)
        start = time.perf_counter()
        done = subprocess.run([sys.argv[1], str(words[0]), "-", *map(str, words[1:])], input=given, capture_output=True, text=True, check=True)
        self.seconds = time.perf_counter() - start
        self.result: Json = json.loads(done.stdout)
        self.summary = done.stderr

    def number(self, pattern: str) -> float:
        """The number that stands where the pattern has `#`."""
        found = re.search(pattern.replace("#", r"([\d.e+]+)"), self.summary)
        return float(found[1]) if found else float("nan")

    def row(self, usual: float, ours: float, has_bound: bool = True) -> str:
        bound = self.number("at least #") if "at least" in self.summary else ours
        return f"{usual:,.0f} | {ours:,.0f} | {ours / usual:.2f} | {f'{ours / bound:.2f}' if has_bound else ''} | {self.seconds:.2f} s |"


def without_sizes(graph: Json) -> Json:
    return dict(graph, edges=[{key: value for key, value in it.items() if key != "bytes"} for it in graph["edges"]])


def memory_rows(net: Net) -> dict[str, str]:
    orders = list(range(len(net.cost))), baselines.depth_first(net), baselines.most_freed_first(net)
    ordered = Run(net.as_json(), "order")
    order = [it["id"] for it in ordered.result["nodes"]]
    packed = Run(ordered.result, "allocate")
    plain, patient = (Run(without_sizes(net.as_json()), "streams", "--streams", 4, "--effort", it) for it in (0, 1))
    return {"order: peak": ordered.row(min(baselines.peak(net, it) for it in orders), baselines.peak(net, order)),
            "allocate: arena": packed.row(baselines.greedy_arena(baselines.buffers(net, order)), packed.result["graph"]["arena_bytes"]),
            "streams: waits": patient.row(plain.number("# wait"), patient.number("# wait"), False)}


def device_rows(net: Net) -> dict[str, str]:
    """A value of mean size takes as long to send as a node of mean cost takes to run, and a task five times that to start."""
    bandwidth = sum(net.size) / sum(net.cost)
    graph = dict(net.as_json(), graph={"bandwidth": bandwidth})
    staged = Run(graph, "stages", "--parts", 6)
    rows = {"stages: load": staged.row(baselines.equal_shares(net, 6, bandwidth), staged.number("load of #"))}
    by_heft = [dict(node, device=it) for node, it in zip(graph["nodes"], baselines.heft(net, 4, bandwidth))]
    usual = Run(dict(graph, nodes=by_heft), "simulate", "--json").result["makespan"]
    placed = Run(graph, "place", "--devices", 4)
    rows["place: makespan"] = placed.row(usual, placed.number("makespan #"))
    tasks = Run(graph, "coarsen", "--workers", 4, "--overhead", 5 * sum(net.cost) / len(net.cost))
    return rows | {"coarsen: makespan": tasks.row(tasks.number("makespan #"), tasks.number("-> #"))}


def main() -> None:
    nets = {name: make() for name, make in SHAPES.items()}
    rows = {name: memory_rows(net) | device_rows(net) for name, net in nets.items()}
    print("Plans, beside the usual methods:\n")
    print("| Pass | Graph | Nodes | Usual | flowpass | Ratio | Over the lower bound | Time |\n|---|---|---|---|---|---|---|---|")
    for job in rows["tree"]:
        for name, net in nets.items():
            print(f"| {job} | {name} | {len(net.cost)} | {rows[name][job]}")


if __name__ == "__main__":
    main()
