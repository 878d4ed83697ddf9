"""Prints the makespan of four streams under several capacities, beside streams that know no sizes.

usage: capacity.py TOOL
"""
from quality import Run, without_sizes
from shapes import SHAPES, Json

MULTIPLES = 1, 1.1, 1.25, 1.5


def arena_of(planned: Json) -> int:
    return int(Run(planned, "allocate").result["graph"]["arena_bytes"])


def row(graph: Json) -> list[str]:
    least = arena_of(Run(graph, "order").result)
    blind, sized = (Run(it, "streams", "--streams", 4) for it in (without_sizes(graph), graph))
    fastest = blind.number("makespan #")
    cells = [f"{sum(it['cost'] for it in graph['nodes']) / fastest:.2f}"]
    cells += [f"{arena_of(dict(it.result, edges=graph['edges'])) / least:.2f}, {it.number('# wait'):.0f}" for it in (blind, sized)]
    capped = [Run(graph, "streams", "--streams", 4, "--capacity", int(least * it)) for it in MULTIPLES]
    cells += [f"{it.number('makespan #') / fastest:.2f}, {it.number('# wait'):.0f}" for it in capped]
    return cells + [f"{max(it.seconds for it in capped):.1f} s"]


def main() -> None:
    heads = ["Graph", "Time on one stream", "Arena, with no sizes", "With sizes", *(f"Time within {it}" for it in MULTIPLES), "Longest search"]
    print("Streams within a capacity:\n")
    print("| " + " | ".join(heads) + " |\n" + "|---" * len(heads) + "|")
    for name, make in SHAPES.items():
        print("| " + " | ".join([name, *row(make().as_json())]) + " |", flush=True)


if __name__ == "__main__":
    main()
