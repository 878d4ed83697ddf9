#!/usr/bin/env python3
"""Makes the pages under docs/reference from the declarations and `///` comments of the public headers.

A name is public unless it is in a `detail` folder or namespace, or in a private or protected section. Each one at
namespace level needs a comment, which adjacent overloads may share, and a function that returns a `result` must give
its errors and its complexity. Without `--update` nothing is written, and any drift is an error.

A header is on the page of its folder, unless docs/reference.md lists it for the writer of a pass. If it lists
it for a caller too, only the names in the writer's row go to the writer's page.

It relies on clang-format's layout: a space stands before the brace of a body, and not of an initialiser.
"""

import argparse
import re
import sys
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INCLUDE = ROOT / "include" / "flowpass"
FOLDER = ROOT / "docs" / "reference"
INDEX = ROOT / "docs" / "reference.md"
WRITERS_HEADING = "\n## Headers for the writer of a pass\n"
TITLES = {"core": "Graphs and plans", "analysis": "Analyses", "passes": "Passes",
          "io": "Text, pictures and views", "adapters": "Adapters", "engine": "The engine, for the writer of a pass"}

NOT_CODE = re.compile(r"""//[^\n]*|/\*.*?\*/|^\#[^\n]*|R"(\w*)\(.*?\)\1"|"(?:\\.|[^"\\])*"|(?<!\w)'(?:\\.|[^'\\])+'""",
                      re.DOTALL | re.MULTILINE)
NAMESPACE = re.compile(r"^namespace (flowpass[\w:]*?)(::detail)? \{", re.MULTILINE)
ACCESS = re.compile(r"(public|protected|private):")
NO_NAME = re.compile(r"\b(requires|decltype|alignas|explicit) ?\( *\)|\[ *\]")
BEFORE_VALUE = re.compile(r" =\s|\brequires\s+requires(\(\s*\))?\s*$")
TYPE = re.compile(r"\b(struct|class|enum class|enum)\s+([\w:]+)")
OPERATOR = re.compile(r"\boperator\b\s*(?:\(\)|[^(]+)")
ERRORS = re.compile(r"\b(errors?|fails|faults?)\b", re.IGNORECASE)
COMPLEXITY = re.compile(r"\bO\(|\b([Ll]inear|[Cc]omplexity|[Cc]onstant time)\b")


@dataclass
class Declaration:
    kind: str  # "type", "function" or "other"
    name: str
    line: int
    comment: list[str]
    text: str  # As it is shown: with no bodies and nothing private.
    returns_result: bool = False
    is_specialisation: bool = False
    members: list["Declaration"] = field(default_factory=list)


class Header:
    """Reads one header. `code` is its text with comments, literals and directives blanked, so offsets agree."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.code = NOT_CODE.sub(lambda it: re.sub(r"[^\n]", "_" if it[0][0] in "R\"'" else " ", it[0]), text)

    def past_brackets(self, at: int) -> int:
        """The offset after the bracket that closes the one at `at`."""
        is_angle, depth = self.code[at] == "<", 0
        while True:
            letter = self.code[at]
            if is_angle and letter in "([{":
                at = self.past_brackets(at)
                continue
            depth += (letter in ("<" if is_angle else "([{")) - (letter in (">" if is_angle else ")]}"))
            at += 1
            if depth == 0:
                return at

    def outline(self, at: int) -> str:
        """A declaration up to its body or semicolon, with its template head and all that is in brackets blanked."""
        made = ""
        while (letter := self.code[at]) != ";":
            if letter == "{" and made[-1].isspace() and not BEFORE_VALUE.search(made):
                break
            opens_angle = letter == "<" and " = " not in made and re.search(r"(template |\w)(?<!operator)$", made)
            end = self.past_brackets(at) if letter in "([{" or opens_angle else at + 1
            made += letter if end == at + 1 else letter + " " * (end - at - 2) + self.code[end - 1]
            at = end
        return made

    def past_semicolon(self, at: int) -> int:
        while self.code[at] != ";":
            at = self.past_brackets(at) if self.code[at] in "([{" else at + 1
        return at + 1

    def comment_before(self, at: int) -> list[str]:
        found: list[str] = []
        for line in reversed(self.text[:at].split("\n")[:-1]):
            if line.lstrip().startswith("///") and not line.lstrip().startswith("///<"):
                found.insert(0, re.sub(r"^ */// ?", "", line))
            elif not re.match(r" *// (NOLINT|\[)", line):
                break
        return found

    def remark_after(self, at: int) -> str:
        found = re.match(r" *(///<[^\n]*(?:\n *///<[^\n]*)*)", self.text[at:])
        return " ".join(re.sub(r" *///< ?", "", line) for line in found[1].split("\n")) if found else ""

    def shown(self, start: int, end: int) -> str:
        indent = start - self.text.rfind("\n", 0, start) - 1
        text = textwrap.dedent(" " * indent + self.text[start:end].rstrip())
        return re.sub(r"\[\[(?!deprecated)[\w:, ]+\]\] | *// NOLINT.*", "", text)

    def scope(self, at: int, end: int, is_public: bool = True) -> Iterator[Declaration]:
        """The public declarations between two offsets."""
        while (at := end - len(self.code[at:end].lstrip())) < end:
            if access := ACCESS.match(self.code, at):
                is_public, at = access[1] == "public", access.end()
            elif space := re.compile(r"namespace ([\w:]*) ?\{").match(self.code, at):
                at = self.past_brackets(space.end() - 1)
                if "detail" not in space[1].split("::"):
                    yield from self.scope(space.end(), at - 1)
            else:
                found, at = self.declaration(at)
                if found and is_public:
                    yield found

    def declaration(self, start: int) -> tuple[Declaration | None, int]:
        """The declaration at an offset, unless it brings no name, and the offset after it."""
        outline = self.outline(start)
        stop = start + len(outline)
        has_body = self.code[stop] == "{"
        before_value = re.split(r" =\s", outline)[0]
        head = NO_NAME.sub(lambda it: " " * len(it[0]), before_value)
        call = OPERATOR.search(before_value) or re.search(r"~?\w+(?=\()", head)
        kind = TYPE.search(head)
        it = Declaration("other", "", self.text.count("\n", 0, start) + 1, self.comment_before(start), "")
        if call:
            end = self.past_brackets(stop) if has_body else stop + 1
            initialisers = re.search(r"\s:\s", outline)
            it.kind, it.name = "function", call[0].strip()
            it.text = self.shown(start, start + initialisers.start() if initialisers else stop) + ";"
            it.returns_result = bool(re.search(r"result<", head))
            is_deduction_guide = not has_body and ") ->" in head and "auto " not in head
            if is_deduction_guide or it.name == "static_assert":
                return None, end
        elif kind:
            end = self.past_semicolon(stop)
            if not has_body:
                return None, end
            it.kind, it.name, it.is_specialisation = "type", kind[2], head[kind.end():].startswith("<")
            if it.is_specialisation:
                it.name = " ".join(self.text[start + kind.start(2):self.past_brackets(start + kind.end())].split())
            if kind[1].startswith("enum"):
                it.text = self.shown(start, end)
            else:
                it.members = list(self.scope(stop + 1, self.past_brackets(stop) - 1, kind[1] == "struct"))
                it.text = with_members(self.shown(start, stop), it.members, kind[1] == "class")
        else:
            if has_body:
                raise ValueError("a body belongs to no function or type")
            end = stop + 1
            if head.startswith("friend"):
                return None, end
            it.name, it.text = re.findall(r"\w+", head)[-1], self.shown(start, end)
        if remark := self.remark_after(end):
            it.text += f"  ///< {remark}"
        return it, end


def with_members(head: str, members: list[Declaration], is_class: bool) -> str:
    lines: list[str] = []
    for it in members:
        lines += [f"/// {line}".rstrip() for line in it.comment] + it.text.split("\n")
    body = "".join(f"  {line}\n" for line in lines)
    return head + (" {\n" + (" public:\n" if is_class else "") + body + "};" if members else " {};")


def entries(declarations: list[Declaration]) -> list[list[Declaration]]:
    """Puts adjacent overloads together."""
    found: list[list[Declaration]] = []
    for it in declarations:
        if found and found[-1][0].name == it.name:
            found[-1].append(it)
        else:
            found.append([it])
    return found


def omissions(declarations: list[Declaration], are_members: bool = False) -> Iterator[str]:
    for entry in entries(declarations):
        first = entry[0]
        said = " ".join(line for it in entry for line in it.comment)
        if not (first.comment or "///<" in first.text.split("\n")[-1] or are_members or first.is_specialisation):
            yield f"{first.line}: `{first.name}` has no comment"
        elif any(it.returns_result for it in entry):
            for what, pattern in (("errors", ERRORS), ("complexity", COMPLEXITY)):
                if not pattern.search(said):
                    yield f"{first.line}: `{first.name}` returns a result, and says nothing of its {what}"
        for it in entry:
            yield from omissions(it.members, True)


def prose(comment: list[str]) -> str:
    """A comment as Markdown: outside code, what would be markup is escaped."""
    pieces = re.split(r"(`[^`]*`|^    .*$)", "\n".join(comment), flags=re.MULTILINE)
    return "".join(it if at % 2 else re.sub(r"[<*\[]|^[-+>#]", r"\\\g<0>", it, flags=re.MULTILINE)
                   for at, it in enumerate(pieces))


def section(path: Path, text: str, declarations: list[Declaration]) -> str:
    space = NAMESPACE.search(text)
    where = f"In `{space[1]}`. " if space else ""
    blocks = [f"## {path}", f"{where}[Source](../../include/flowpass/{path})."]
    for entry in entries(declarations):
        blocks.append(f"### `{entry[0].name}`")
        starts = [at for at, it in enumerate(entry) if at == 0 or it.comment]
        for start, end in zip(starts, [*starts[1:], len(entry)]):
            blocks += [prose(entry[start].comment), "\n".join(["```hpp", *(it.text for it in entry[start:end]), "```"])]
    return "\n\n".join(block for block in blocks if block)


def page_of(header: Path, name: str, index: str) -> str:
    for_callers, for_writers = index.split(WRITERS_HEADING)
    row = next((line for line in for_writers.split("\n") if f"`{header}`" in line), None)
    if row and (f"`{header}`" not in for_callers or f"`{name}`" in row):
        return "engine"
    return header.parts[0] if len(header.parts) > 1 else "io"


def public_headers() -> list[Path]:
    paths = sorted(path.relative_to(INCLUDE) for path in INCLUDE.rglob("*.hpp"))
    return [path for path in paths if "detail" not in path.parts]


def pages() -> tuple[dict[Path, str], list[str]]:
    """Each page as it should be, and what the headers' comments lack."""
    rows: dict[str, list[str]] = {page: [] for page in TITLES}
    sections: dict[str, list[str]] = {page: [] for page in TITLES}
    lacking: list[str] = []
    index = INDEX.read_text(encoding="utf-8")
    for path in public_headers():
        text = (INCLUDE / path).read_text(encoding="utf-8")
        try:
            declarations = list(Header(text).scope(0, len(text)))
        except (IndexError, ValueError):
            lacking.append(f"include/flowpass/{path}: docs/reference.py cannot follow its declarations")
            continue
        lacking += [f"include/flowpass/{path}:{it}" for it in omissions(declarations)]
        by_page: dict[str, list[Declaration]] = {}
        for declaration in declarations:
            by_page.setdefault(page_of(path, declaration.name, index), []).append(declaration)
        for page, shown in by_page.items():
            names = ", ".join(f"`{name}`" for name in dict.fromkeys(it.name for it in shown))
            rows[page].append(f"| [{path}](#{re.sub(r'[/.]', '', str(path))}) | {names} |")
            sections[page].append(section(path, text, shown))
    return {FOLDER / f"{page}.md": "\n\n".join([
        f"# Reference: {title[0].lower()}{title[1:]}",
        "Made from the headers by `docs/reference.py --update`. [The index](../reference.md#reading-an-entry) says how "
        "to read an entry.",
        "\n".join(["| Header | Names |", "|---|---|", *rows[page]]),
        *sections[page]]) + "\n" for page, title in TITLES.items()}, lacking


def faults(update: bool) -> list[str]:
    fresh, found = pages()
    for page, text in fresh.items():
        if update:
            FOLDER.mkdir(exist_ok=True)
            page.write_text(text, encoding="utf-8")
        elif not page.exists() or page.read_text(encoding="utf-8") != text:
            found.append(f"{page.relative_to(ROOT)}: it differs from the headers; run docs/reference.py --update")
    return found + [f"{it.relative_to(ROOT)}: no header makes it" for it in sorted(FOLDER.glob("*")) if it not in fresh]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--update", action="store_true", help="write the pages again")
    found = faults(parser.parse_args().update)
    print("\n".join(found) or "the reference agrees with the headers")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
