#!/usr/bin/env python3
"""Keeps the C++ and Python in the manual equal to the tested code that it comes from, its links unbroken, and its list of
headers complete. It also runs reference.py.

Each such block follows a comment such as `<!-- examples/manual.cpp#times -->`, and holds what lies between the two
`// [times]` lines of that file, or `# [times]` in Python, under the includes or imports that includes.py finds for it.
A block after `<!-- output of manual -->` is part of what that example prints, which is checked if `--programs` names their folder.
Without `--update` nothing is written, and any drift is an error.
"""

import argparse
import functools
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import includes
import reference

ROOT = Path(__file__).resolve().parent.parent
BLOCK = re.compile(r"(?:<!-- (?P<file>\S+)#(?P<name>\S+) -->\n)?```(?:cpp|c\+\+|python)\n.*?^```", re.DOTALL | re.MULTILINE)
OUTPUT = re.compile(r"<!-- output of (\w+) -->\n```text\n(.*?)^```", re.DOTALL | re.MULTILINE)
LINK = re.compile(r"\]\((?!https?:)([^)#\s]+)")


def current(block: re.Match[str]) -> str:
    """The block as its source has it now."""
    if block["file"] is None:
        raise ValueError("a block of code does not name the file that it comes from")
    language, comment = ("python", "#") if block["file"].endswith(".py") else ("cpp", "//")
    marker = rf"^ *{comment} \[{re.escape(block['name'])}\]\n"
    source = (ROOT / block["file"]).read_text(encoding="utf-8")
    pieces = re.split(marker, source, flags=re.MULTILINE)
    if len(pieces) != 3:
        raise ValueError(f"{block['file']} does not have two lines `{comment} [{block['name']}]`")
    code = textwrap.dedent(pieces[1])
    needs = includes.imports_of(code, source) if language == "python" else includes.includes_of(code, source)
    shown = "\n".join([*needs, "", code]) if needs else code
    return f"<!-- {block['file']}#{block['name']} -->\n```{language}\n{shown}```"


def faults_of(page: Path, update: bool) -> list[str]:
    text = page.read_text(encoding="utf-8")
    try:
        fresh = BLOCK.sub(current, text)
    except (OSError, ValueError) as error:
        return [str(error)]
    prose = re.sub(r"```.*?```|`[^`]*`", "", text, flags=re.DOTALL)
    faults = [f"the link to {target} is broken" for target in LINK.findall(prose) if not (page.parent / target).exists()]
    if fresh != text and update:
        page.write_text(fresh, encoding="utf-8")
    elif fresh != text:
        faults.append("its code differs from the source; run docs/snippets.py --update")
    return faults


@functools.cache
def printed_by(program: Path) -> str:
    return subprocess.run([program], capture_output=True, text=True, check=True).stdout


def wrong_outputs(page: Path, programs: Path) -> list[str]:
    shown = OUTPUT.findall(page.read_text(encoding="utf-8"))
    return [f"{page.relative_to(ROOT)}: {name} does not print {text!r}"
            for name, text in shown if text not in printed_by(programs / name)]


def unlisted_headers() -> list[str]:
    listed = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    return [f"docs/reference.md: {header} is missing" for header in reference.public_headers() if f"`{header}`" not in listed]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--update", action="store_true", help="rewrite the blocks from their sources")
    parser.add_argument("--programs", type=Path, help="the folder of the built examples")
    given = parser.parse_args()
    pages = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
    faults = [f"{page.relative_to(ROOT)}: {fault}" for page in pages for fault in faults_of(page, given.update)]
    faults += [fault for page in pages if given.programs for fault in wrong_outputs(page, given.programs)]
    faults += unlisted_headers() + reference.faults(given.update)
    print("\n".join(faults) or f"{len(pages)} pages agree with the code")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
