"""Works out the `#include` or `import` lines that a block of the manual needs, from the names that it uses.

A C++ block names what it takes from flowpass with its namespace, so a call that relies on argument-dependent lookup is not
seen. Only in a specialisation, such as that of `graph_traits`, may a template of flowpass stand unqualified.
"""

import ast
import functools
import re

import reference

INCLUDE = re.compile(r"^#include <flowpass/(\S+)>", re.MULTILINE)
QUALIFIED = re.compile(r"(?<![\w:])(?:\w+::)+\w+")
UNQUALIFIED_TEMPLATE = re.compile(r"(?<![\w:])(\w+)<")


@functools.cache
def reached_from(header: str) -> frozenset[str]:
    """The public headers that `header` brings with it, itself among them, also where `FLOWPASS_COMPILED` is defined."""
    found, unread = {header}, [header]
    while unread:
        text = (reference.INCLUDE / unread.pop()).read_text(encoding="utf-8")
        always = re.sub(r"^#if.*?^#endif", "", text, flags=re.DOTALL | re.MULTILINE)
        unread += set(INCLUDE.findall(always)) - found
        found.update(unread)
    return frozenset(name for name in found if "detail" not in name.split("/"))


@functools.cache
def headers_by_name() -> dict[str, list[str]]:
    """The headers that declare each public name, such as `tf::optimize`. The one that brings the least is first."""
    found: dict[str, list[str]] = {}
    for header in sorted(map(str, reference.public_headers()), key=lambda name: len(reached_from(name))):
        text = (reference.INCLUDE / header).read_text(encoding="utf-8")
        space = reference.NAMESPACE.search(text)
        for name in {declaration.name for declaration in reference.Header(text).scope(0, len(text))}:
            found.setdefault(f"{space[1] if space else ''}::{name}".removeprefix("flowpass::"), []).append(header)
    return found


def names_in(block: str) -> set[str]:
    """The public names that a block uses. `flowpass::role::noop` is a use of `role`."""
    code = reference.Header(block).code
    paths = [path.split("::") for path in QUALIFIED.findall(code)]
    names = {"::".join(path[:length]).removeprefix("flowpass::") for path in paths for length in range(2, len(path) + 1)}
    if "struct flowpass::" in code:
        names.update(UNQUALIFIED_TEMPLATE.findall(code))
    return names & headers_by_name().keys()


def entry_to(header: str) -> str:
    """An adapter is included whole, since its parts also make a foreign type a graph."""
    return re.sub(r"^(adapters/\w+)/.*", r"\1.hpp", header)


def includes_of(block: str, source: str) -> list[str]:
    """The lines for a block of C++ from the file whose text is `source`. None brings a header that another names."""
    if INCLUDE.search(block):
        return []
    choices = [headers_by_name()[name] for name in names_in(block)]
    needed = {entry_to(headers[0]) for headers in choices}
    reached = {header for first in needed for header in reached_from(first)}
    # A further overload, such as `message` of a verdict, is meant if the source has it and the block has all it builds on.
    overloads = {header for headers in choices for header in headers[1:]} & set(INCLUDE.findall(source))
    needed |= {header for header in overloads if reached_from(header) - {header} <= reached}
    brought = {header for first in needed for header in reached_from(first) - {first}}
    return [f"#include <flowpass/{header}>" for header in sorted(needed - brought)]


def imports_of(block: str, source: str) -> list[str]:
    """The imports of the Python in `source` that a block of it uses, and does not hold itself."""
    used = {node.id for node in ast.walk(ast.parse(block)) if isinstance(node, ast.Name)}
    imports = [line for line in ast.parse(source).body if isinstance(line, (ast.Import, ast.ImportFrom))]
    needed = [ast.unparse(line) for line in imports if used & {alias.asname or alias.name for alias in line.names}]
    return [line for line in needed if line not in block.split("\n")]
