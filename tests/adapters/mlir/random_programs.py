"""Random functions that nest loops and branches, and use buffers through views, aliases and an unknown op."""

import itertools
import random
from dataclasses import dataclass

BUFFER = "memref<16xi32>"
HELPERS = f"""
func.func @bump(%m: {BUFFER}) {{
  %c0 = arith.constant 0 : index
  %v = memref.load %m[%c0] : {BUFFER}
  %w = arith.addi %v, %v : i32
  memref.store %w, %m[%c0] : {BUFFER}
  return
}}
"""


@dataclass
class Scope:
    numbers: list[str]
    buffers: list[str]
    indices: list[str]
    depth: int = 0

    def inner(self) -> "Scope":
        return Scope(self.numbers[:], self.buffers[:], self.indices[:], self.depth + 1)


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.lines: list[str] = []
        self.names = (f"%v{number}" for number in itertools.count())

    def define(self, text: str) -> str:
        name = next(self.names)
        self.lines.append(f"{name} = {text}")
        return name

    def number(self, scope: Scope) -> str:
        return self.random.choice(scope.numbers[-6:])

    def condition(self, scope: Scope) -> str:
        return self.define(f"arith.cmpi slt, {self.number(scope)}, {self.number(scope)} : i32")

    def element(self, scope: Scope) -> str:
        return f"{self.random.choice(scope.buffers[-4:])}[{self.random.choice(scope.indices)}] : {BUFFER}"

    def compute(self, scope: Scope) -> None:
        operator = self.random.choice(["addi", "subi", "muli"])
        value = self.define(f"arith.{operator} {self.number(scope)}, {self.number(scope)} : i32")
        noise = self.define(f"arith.constant {self.random.randrange(-999, 999)} : i32")
        scope.numbers.append(self.define(f"arith.addi {value}, {noise} : i32"))

    def load(self, scope: Scope) -> None:
        scope.numbers.append(self.define(f"memref.load {self.element(scope)}"))

    def store(self, scope: Scope) -> None:
        self.lines.append(f"memref.store {self.number(scope)}, {self.element(scope)}")

    def show(self, scope: Scope) -> None:
        self.lines.append(f"vector.print {self.number(scope)} : i32")

    def alias(self, scope: Scope) -> None:
        one, other = self.random.choice(scope.buffers), self.random.choice(scope.buffers)
        way = self.random.randrange(5)
        if way == 0:
            scope.buffers.append(self.define(f"arith.select {self.condition(scope)}, {one}, {other} : {BUFFER}"))
        elif way == 1:
            self.lines.append(f'"unknown.bump"({one}) : ({BUFFER}) -> ()')
        else:
            unsized = self.define(f"memref.cast {one} : {BUFFER} to memref<?xi32>")
            scope.buffers.append(self.define(f"memref.cast {unsized} : memref<?xi32> to {BUFFER}"))

    def body(self, scope: Scope, results: int) -> None:
        self.block(scope, self.random.randint(1, 8))
        if results:
            self.lines.append(f"scf.yield {', '.join(self.number(scope) for _ in range(results))} : {', '.join(['i32'] * results)}")
        self.lines.append("}")

    def owner(self, head: str, results: int) -> list[str]:
        names = [next(self.names) for _ in range(results)]
        self.lines.append(f"{', '.join(names)} = {head} -> ({', '.join(['i32'] * results)}) {{" if names else head + " {")
        return names

    def branch(self, scope: Scope) -> None:
        results = self.owner(f"scf.if {self.condition(scope)}", self.random.randrange(3))
        self.body(scope.inner(), len(results))
        if results or self.random.randrange(2):
            self.lines.append("else {")
            self.body(scope.inner(), len(results))
        scope.numbers += results

    def loop(self, scope: Scope) -> None:
        inner, index = scope.inner(), next(self.names)
        carriers = [next(self.names) for _ in range(self.random.randrange(4))]
        carried = ", ".join(f"{carrier} = {self.number(scope)}" for carrier in carriers)
        head = f"scf.for {index} = %c0 to {self.random.choice(['%c0', '%c1', '%c3', '%c3'])} step %c1"
        results = self.owner(head + (f" iter_args({carried})" if carriers else ""), len(carriers))
        inner.numbers += carriers
        inner.indices.append(index)
        self.body(inner, len(results))
        scope.numbers += results

    def block(self, scope: Scope, length: int) -> None:
        steps = [self.compute, self.compute, self.load, self.load, self.load, self.store, self.store, self.show, self.alias]
        steps += [self.branch, self.loop] if scope.depth < 3 else []
        made = []
        for _ in range(length):
            if self.random.randrange(5) == 0:
                made.append(self.define(f"memref.alloc() : {BUFFER}"))
                self.lines.append(f"linalg.fill ins({self.number(scope)} : i32) outs({made[-1]} : {BUFFER})")
                scope.buffers.append(made[-1])
            self.random.choice(steps)(scope)
        self.lines += [f"memref.dealloc {buffer} : {BUFFER}" for buffer in made]


def function(seed: int) -> str:
    writer = Writer(seed)
    writer.lines = [f"%c{number} = arith.constant {number} : index" for number in (0, 1, 3)]
    scope = Scope(["%x"], ["%one", "%other"], ["%c0", "%c1"])
    writer.block(scope, 20)
    return "\n".join([f"func.func @f{seed}(%x: i32, %one: {BUFFER}, %other: {BUFFER}) -> i32 {{", *writer.lines,
                      f"return {writer.number(scope)} : i32", "}"])


def module(seeds: range) -> str:
    """Its @main gives each function one buffer as both arguments, and prints the result and what is left there."""
    calls = [f"""%r{seed} = func.call @f{seed}(%x, %m, %m) : (i32, {BUFFER}, {BUFFER}) -> i32
                 vector.print %r{seed} : i32
                 %left{seed} = vector.load %m[%c0] : {BUFFER}, vector<4xi32>
                 %sum{seed} = vector.reduction <add>, %left{seed} : vector<4xi32> into i32
                 vector.print %sum{seed} : i32""" for seed in seeds]
    return "\n".join([HELPERS, *map(function, seeds), "func.func @main() {", "%x = arith.constant 7 : i32",
                      "%c0 = arith.constant 0 : index", f"%m = memref.alloca() : {BUFFER}",
                      f"linalg.fill ins(%x : i32) outs(%m : {BUFFER})", *calls, "return", "}"])
