"""Runs the flowpass tool."""
from __future__ import annotations

import json
import os
import shutil
import subprocess
from importlib import resources
from typing import Any

Json = dict[str, Any]


def find_tool() -> str:
    """The program that FLOWPASS names, or else the one that pip put in this package, or else the one on PATH."""
    if named := os.environ.get("FLOWPASS"):
        if tool := shutil.which(named):
            return tool
        raise RuntimeError(f"FLOWPASS is {named!r}, which is not a program")
    bundled = resources.files(__package__) / "flowpass"
    if bundled.is_file():
        return str(bundled)
    if tool := shutil.which("flowpass"):
        return tool
    raise RuntimeError("there is no flowpass tool: install this package with pip, or set FLOWPASS to the tool's path")


def run_tool(graph: Json, command: str, *options: str) -> Json:
    """The graph as a command of the tool leaves it."""
    done = subprocess.run([find_tool(), command, "-", *options], input=json.dumps(graph), capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(done.stderr.strip())
    result: Json = json.loads(done.stdout)
    return result


def listed_peak(graph: Json) -> int:
    """The most bytes alive at once if the nodes run as they are listed."""
    (device,) = run_tool(graph, "simulate", "--policy", "listed", "--json")["devices"].values()
    return int(device["peak_bytes"])
