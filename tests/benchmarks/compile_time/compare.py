"""Times the compilation of examples/first_graph.cpp beside that of the same job written with Boost.Graph, and of every pass.

usage: compare.py COMPILER...
Exits with 1 if two programs for one job print different things.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
SOURCES = (HERE / "first_graph_boost.cpp", ROOT / "examples" / "first_graph.cpp")
REPETITIONS = 3


def build_and_run(compiler: list[str], source: Path, *objects: Path) -> tuple[float, bytes]:
    """The seconds that building took, and what the program printed."""
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch) / "program"
        start = time.perf_counter()
        subprocess.run([*compiler, "-std=c++20", f"-I{ROOT / 'include'}", source, *objects, "-o", program], check=True)
        seconds = time.perf_counter() - start
        return seconds, subprocess.run([program], check=True, capture_output=True).stdout


def print_row(compiler: list[str], level: str) -> bool:
    """False if the programs disagree. They take turns, so that other load falls on both."""
    rounds = [[build_and_run([*compiler, level], source) for source in SOURCES] for _ in range(REPETITIONS)]
    boost, ours = (min(seconds for seconds, _ in side) for side in zip(*rounds))
    agree = len({output for runs in rounds for _, output in runs}) == 1
    print(f"| `{level}` | {boost:.1f} s | {ours:.1f} s | {boost / ours:.2f}x | {'same' if agree else 'DIFFERENT'} |")
    return agree


def print_walks(compiler: list[str]) -> None:
    print("\nCompiling and linking a program that only walks, at -O2:\n")
    print("| File | Time | Ratio to Boost.Graph's reduction |\n|---|---|---|")
    names = ("only_reduce_boost.cpp", "only_reduce.cpp", "only_time.cpp")
    rounds = [[build_and_run([*compiler, "-O2"], HERE / name)[0] for name in names] for _ in range(REPETITIONS)]
    least = [min(side) for side in zip(*rounds)]
    for name, seconds in zip(names, least):
        print(f"| `{name}` | {seconds:.1f} s | {seconds / least[0]:.2f} |")


def print_every_pass(compiler: list[str]) -> None:
    print("\nCompiling a file that calls every pass:\n")
    print("| Optimisation | One set of callables | Two sets | Ratio |\n|---|---|---|---|")
    for level in ("-O0", "-O2"):
        one, two = (build_and_run([*compiler, level, f"-DSETS={it}"], HERE / "every_pass.cpp")[0] for it in (1, 2))
        print(f"| `{level}` | {one:.0f} s | {two:.0f} s | {two / one:.2f} |")


def print_compiled_rows(compiler: list[str], level: str) -> bool:
    """False if a program prints something else than it does with the headers alone."""
    plain = [*compiler, level, "-DSETS=1"]
    compiled = [*plain, "-DFLOWPASS_COMPILED"]
    agree = True
    with tempfile.TemporaryDirectory() as scratch:
        library = Path(scratch) / "flowpass.o"
        start = time.perf_counter()
        subprocess.run([*compiled, "-std=c++20", f"-I{ROOT / 'include'}", "-c", "-x", "c++", "-", "-o", library],
                       input=b"#include <flowpass/compiled.hpp>", check=True)
        print(f"| `compiled.hpp`, once | `{level}` | | {time.perf_counter() - start:.1f} s | | |")
        for source in (SOURCES[1], HERE / "every_pass.cpp"):
            boost = min(build_and_run(plain, SOURCES[0])[0] for _ in range(REPETITIONS))
            alone, expected = build_and_run(plain, source)
            linked, output = min(build_and_run(compiled, source, library) for _ in range(REPETITIONS))
            print(f"| `{source.name}` | `{level}` | {alone:.1f} s | {linked:.1f} s | {linked / alone:.2f} | {linked / boost:.2f} |")
            agree = agree and output == expected
    return agree


def main(compiler: list[str]) -> int:
    print("Compiling and linking first_graph.cpp:\n")
    print("| Optimisation | Boost.Graph | flowpass | Ratio | Output |\n|---|---|---|---|---|")
    agree = [print_row(compiler, level) for level in ("-O0", "-O2")]
    print_walks(compiler)
    print_every_pass(compiler)
    print("\nCompiling and linking with FLOWPASS_COMPILED:\n")
    print("| File | Optimisation | Headers alone | Compiled | Ratio | Ratio to the Boost.Graph program |\n|---|---|---|---|---|---|")
    agree += [print_compiled_rows(compiler, level) for level in ("-O0", "-O2")]
    return 0 if all(agree) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
