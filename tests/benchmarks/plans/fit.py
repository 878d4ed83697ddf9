"""Prints how `compile --capacity` grows, on a training step that must fit in half of its least arena without copies.

usage: fit.py TOOL
"""
import json
import re
import resource
import subprocess
import sys

from shapes import Json, Net

SIZES = 6_250, 25_000, 100_000
VALUE_BYTES = 100


def training_chain(nodes: int) -> Json:
    """Layers run forward and then backward, and each backward step reads its layer's value again."""
    net = Net()
    for node in range(nodes):
        before = [node - 1] if node > 0 else []
        saved = [nodes - 1 - node] if node > nodes // 2 else []
        net.add(before + saved, VALUE_BYTES, 1 + node % 7)
    graph = net.as_json()
    return dict(graph, nodes=[dict(node, pure=True, keep=node["id"] == nodes - 1) for node in graph["nodes"]])


def row(nodes: int) -> list[str]:
    """The system keeps only the peak of the largest run so far, so the sizes must rise."""
    command = [sys.argv[1], "compile", "-", "--capacity", str(VALUE_BYTES * nodes // 4)]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    report = subprocess.run(command, input=json.dumps(training_chain(nodes)), capture_output=True, text=True, check=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    makespans = re.findall(r"^makespan +(.*)", report, re.MULTILINE)[-1].split()
    slowdown = float(makespans[-1]) / float(makespans[0])
    return [f"{nodes:,}", f"{slowdown:.3f}", f"{seconds:.1f} s", f"{after.ru_maxrss / 1024:.0f} MiB"]


def main() -> None:
    print("The fastest plan that fits:\n")
    print("| Nodes | Makespan over that with no capacity | Processor time | Memory |\n|---|---|---|---|")
    for nodes in SIZES:
        print("| " + " | ".join(row(nodes)) + " |", flush=True)


if __name__ == "__main__":
    main()
