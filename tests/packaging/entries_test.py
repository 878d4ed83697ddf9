"""Checks that <flowpass/compiled.hpp>, and the sources of the compiled library, each define every entry exactly once.

usage: entries_test.py SOURCE...
"""

import re
import sys
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[2] / "include"
OWN_INCLUDE = re.compile(r"^#include <(flowpass/.*)>", re.MULTILINE)
HEADER_ONLY_BLOCK = re.compile(r"^#if !defined\(FLOWPASS_COMPILED\)$.*?^#endif", re.MULTILINE | re.DOTALL)


def entries_reached(source: Path) -> list[Path]:
    """The files named entry.hpp that `source` includes, directly or not, with FLOWPASS_COMPILED."""
    seen = {source}
    waiting = [source]
    while waiting:
        text = HEADER_ONLY_BLOCK.sub("", waiting.pop().read_text(encoding="utf-8"))
        new = {INCLUDE / name for name in OWN_INCLUDE.findall(text)} - seen
        seen |= new
        waiting += new
    return [path for path in seen if defines_entries(path)]


def defines_entries(path: Path) -> bool:
    return path.name == "entry.hpp" and path != INCLUDE / "flowpass" / "detail" / "entry.hpp"


def main(sources: list[str]) -> int:
    entries = sorted(filter(defines_entries, INCLUDE.rglob("*.hpp")))
    by_hand = entries_reached(INCLUDE / "flowpass" / "compiled.hpp")
    in_library = [entry for source in sources for entry in entries_reached(Path(source))]
    faults = [f"compiled.hpp lacks {entry}" for entry in entries if entry not in by_hand]
    faults += [f"{in_library.count(entry)} of the library's sources include {entry}" for entry in entries if in_library.count(entry) != 1]
    faults += [f"flowpass.hpp defines the entries of {entry}" for entry in entries_reached(INCLUDE / "flowpass" / "flowpass.hpp")]
    print("\n".join(faults) or f"{len(entries)} files of entries")
    return 1 if faults or not entries else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
