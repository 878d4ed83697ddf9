"""Times each command of the tool on graphs that no pass was tuned to.

usage: timings.py TOOL
"""
import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from graphs import SHAPES, Graph

SMALL, LARGE, LARGER = 30, 2_000, 20_000
# A word in braces is an input, the result of an earlier command, or a multiple of the arena that `allocate` found.
COMMANDS = {
    "infer": "infer {json}",
    "reduce": "reduce {json}",
    "optimize, DOT": "optimize {dot}",
    "optimize": "optimize {json}",
    "verify": "verify {json} {optimize}",
    "cluster": "cluster {json} --replace",
    "decluster": "decluster {json}",
    "partition": "partition {json}",
    "times": "times {json}",
    "simulate": "simulate {json} --slots 3",
    "draw": "draw {json}",
    "place": "place {json} --devices 32 --move --bandwidth 200",
    "stages": "stages {json} --parts 16 --bandwidth 200",
    "coarsen": "coarsen {json} --workers 12 --overhead 60 --replace",
    "order": "order {json}",
    "allocate": "allocate {order}",
    "check": "check {allocate}",
    "allocate, buffers": "allocate {csv}",
    "streams": "streams {json} --streams 6",
    "allocate, on streams": "allocate {streams}",
    "streams, within 1.2": "streams {json} --streams 6 --capacity {ample}",
    "recompute, within 0.85": "recompute {json} --memory {scarce}",
    "compile": "compile {json}",
    "compile, within 0.85": "compile {json} --slots 2 --capacity {scarce}",
}
MISSES = "the least limit found", "the least capacity found"

Timing = tuple[float, bool]  # Seconds, and whether it found no plan that fits.


def processor_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def timed(words: list[str], result: Path) -> Timing:
    before = processor_seconds()
    with result.open("wb") as out:
        done = subprocess.run([sys.argv[1], *words], stdout=out, stderr=subprocess.PIPE, text=True)
    missed = any(text in done.stderr for text in MISSES)
    if done.returncode != 0 and not missed:
        raise SystemExit(f"{' '.join(words)}: {done.stderr}")
    return processor_seconds() - before, missed


def capacities(allocated: Path) -> dict[str, str]:
    arena = json.loads(allocated.read_text())["graph"]["arena_bytes"]
    return {"ample": str(int(1.2 * arena)), "scarce": str(int(0.85 * arena))}


def timings(graph: Graph, folder: Path) -> dict[str, Timing]:
    known = {}
    for kind, text in {"json": graph.as_json(), "dot": graph.as_dot(), "csv": graph.as_buffers()}.items():
        known[kind] = str(folder / f"graph.{kind}")
        Path(known[kind]).write_text(text)
    found = {}
    for name, command in COMMANDS.items():
        result = folder / name
        found[name] = timed([word.format_map(known) for word in command.split()], result)
        known[name] = str(result)
        if name == "allocate":
            known |= capacities(result)
    return found


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        small, large, larger = (
            [timings(shape(nodes), Path(scratch)) for shape in SHAPES.values()] for nodes in (SMALL, LARGE, LARGER)
        )
    print(f"Each command at {LARGER:,} nodes, and over its time at {LARGE:,}. A star means that nothing fitted:\n")
    print(f"| Command | {SMALL} nodes, at worst | " + " | ".join(SHAPES) + " | Over `infer`, at worst |")
    print("|---" * (len(SHAPES) + 3) + "|")
    for name in COMMANDS:
        cells = [
            f"{more[name][0]:.2f} s, {more[name][0] / fewer[name][0]:.1f}x" + (r" \*" if more[name][1] else "")
            for fewer, more in zip(large, larger)
        ]
        slowest = max(run[name][0] for run in small)
        ratio = max(run[name][0] / run["infer"][0] for run in larger)
        print(f"| {name} | {1000 * slowest:.0f} ms | " + " | ".join(cells) + f" | {ratio:.1f} |")


if __name__ == "__main__":
    main()
