"""Runs mlir-opt with the plugin, and programs on a heap that is measured."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

LOWERING = ("func.func(convert-linalg-to-loops),convert-bufferization-to-memref,expand-strided-metadata,lower-affine,"
            "convert-scf-to-cf,convert-vector-to-llvm,finalize-memref-to-llvm{use-generic-functions},"
            "convert-math-to-llvm,convert-arith-to-llvm,convert-func-to-llvm,convert-cf-to-llvm,reconcile-unrealized-casts")
OPTIMIZE = "func.func(flowpass-optimize)"
ARENA = "func.func(flowpass-arena)"


@dataclass
class Run:
    printed: str
    peak: int
    allocations: int
    leaked: int


def call(command: list[str], text: str) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"{command[0]} ended with {done.returncode}: {done.stderr[:4000]}")
    return done


@dataclass
class Tools:
    prefix: Path
    plugin: Path
    meter: Path

    def opt(self, text: str, passes: str) -> subprocess.CompletedProcess[str]:
        return call([str(self.prefix / "bin/mlir-opt"), f"--load-pass-plugin={self.plugin}", "--allow-unregistered-dialect",
                     f"--pass-pipeline=builtin.module({passes})"], text)

    def run(self, text: str) -> Run:
        """Runs @main. An unregistered op `"unknown.f"(...)` stands for a call of @f."""
        for name in ("bump", "peek"):
            text = text.replace(f'"unknown.{name}"', f"func.call @{name}")
        done = call([str(self.prefix / "bin/mlir-cpu-runner"), "-e", "main", "--entry-point-result=void",
                     f"--shared-libs={self.prefix / 'lib/libmlir_c_runner_utils.so'},{self.meter}"],
                    self.opt(text, LOWERING).stdout)
        return Run(done.stdout, *map(int, done.stderr.split()))
