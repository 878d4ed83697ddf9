"""Prints the heap that three functions on tensors need after MLIR's buffer passes, and after flowpass's.

usage: networks.py MLIR_PREFIX PLUGIN METER
"""

import itertools
import sys
from pathlib import Path

from tools import ARENA, OPTIMIZE, Run, Tools

BUFFERIZE = "one-shot-bufferize{bufferize-function-boundaries},canonicalize"
FREE = "buffer-deallocation-pipeline"
PIPELINES = {
    "Deallocation pipeline": FREE,
    "Hoisting, then that": f"func.func(buffer-hoisting,buffer-loop-hoisting),{FREE}",
    "`buffer-deallocation`": "func.func(buffer-deallocation)",
    "flowpass": f"{OPTIMIZE},{ARENA},{FREE}",
}
ROWS = 32


def tensor(width: int) -> str:
    return f"tensor<{ROWS}x{width}xf32>"


class Model:
    """The text of @main, from an input of 64 columns."""

    def __init__(self) -> None:
        self.lines = ["%zero = arith.constant 0.0 : f32"]
        self.numbers = itertools.count(1)
        self.widths: dict[str, int] = {}
        self.input = self.filled(self.define("arith.constant 1.5 : f32", 0), 64)

    def define(self, text: str, width: int) -> str:
        name = f"%v{next(self.numbers)}"
        self.lines.append(f"{name} = {text}")
        self.widths[name] = width
        return name

    def filled(self, value: str, width: int) -> str:
        empty = self.define(f"tensor.empty() : {tensor(width)}", width)
        return self.define(f"linalg.fill ins({value} : f32) outs({empty} : {tensor(width)}) -> {tensor(width)}", width)

    def dense(self, source: str, width: int, onto: str = "") -> str:
        given = self.widths[source]
        shape = f"tensor<{given}x{width}xf32>"
        weights = self.define(f"arith.constant dense<{(1 + len(self.lines) % 7 / 16) / given:.6f}> : {shape}", 0)
        return self.define(f"linalg.matmul ins({source}, {weights} : {tensor(given)}, {shape}) "
                           f"outs({onto or self.filled('%zero', width)} : {tensor(width)}) -> {tensor(width)}", width)

    def text(self, result: str) -> str:
        return "\n".join(["func.func @main() {", *self.lines, "%corner = arith.constant 5 : index",
                          f"%shown = tensor.extract {result}[%corner, %corner] : {tensor(self.widths[result])}",
                          "vector.print %shown : f32", "return", "}"])


def chain() -> str:
    model = Model()
    value = model.input
    for width in (256, 128, 512, 64, 256, 128, 64, 16):
        value = model.dense(value, width)
    return model.text(value)


def branches() -> str:
    """Four branches that widen and then narrow, listed layer by layer."""
    model = Model()
    wide = [model.dense(model.input, width) for width in (256, 512, 384, 128)]
    total = ""
    for narrow in [model.dense(value, 32) for value in wide]:
        total = model.dense(narrow, 64, total)
    return model.text(total)


def experts() -> str:
    """Eight trips, each of which adds to the state what one of two networks makes of it."""
    model = Model()
    model.lines += [f"%c{number} = arith.constant {number} : index" for number in (0, 1, 3, 8)]
    model.lines += [f"%last = scf.for %i = %c0 to %c8 step %c1 iter_args(%state = {model.input}) -> {tensor(64)} {{",
                    "%early = arith.cmpi ult, %i, %c3 : index", f"%next = scf.if %early -> {tensor(64)} {{"]
    model.widths |= {"%state": 64, "%last": 64}
    for widths, end in (((512, 128, 256), "} else {"), ((256, 384, 128), "}")):
        value = "%state"
        for width in widths:
            value = model.dense(value, width)
        model.lines += [f"scf.yield {model.dense(value, 64, '%state')} : {tensor(64)}", end]
    model.lines += [f"scf.yield %next : {tensor(64)}", "}"]
    return model.text("%last")


MODELS = {"A chain of eight layers": chain, "Four branches": branches, "A loop over two experts": experts}


def measure(tools: Tools, text: str) -> dict[str, Run]:
    return {name: tools.run(tools.opt(text, f"{BUFFERIZE},{passes}").stdout) for name, passes in PIPELINES.items()}


def main() -> None:
    tools = Tools(*(Path(argument).resolve() for argument in sys.argv[1:]))
    print(f"| Function | {' | '.join(PIPELINES)} |\n|{'---|' * (len(PIPELINES) + 1)}")
    for name, model in MODELS.items():
        cells = [f"{run.peak:,} ({run.allocations})" for run in measure(tools, model()).values()]
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
