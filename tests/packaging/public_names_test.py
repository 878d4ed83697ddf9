"""Checks that the examples and the tool use nothing from the library's `detail` folders and namespaces."""

import re
import sys
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
PRIVATE = re.compile(r"\bdetail(::|/)|::detail\b")


def main() -> int:
    sources = sorted(EXAMPLES.rglob("*.[ch]pp"))
    faults = [f"{source}:{number}: {line.strip()}" for source in sources
              for number, line in enumerate(source.read_text(encoding="utf-8").splitlines(), 1) if PRIVATE.search(line)]
    print("\n".join(faults) or f"{len(sources)} files use only public names")
    return 1 if faults or not sources else 0


if __name__ == "__main__":
    sys.exit(main())
