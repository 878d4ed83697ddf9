"""Runs the flowpass tool."""
from __future__ import annotations

import json
import os
import subprocess
from typing import Any

Json = dict[str, Any]


def run_tool(graph: Json, command: str, *options: str) -> Json:
    """The graph as a command of the tool leaves it."""
    tool = os.environ.get("FLOWPASS", "flowpass")
    done = subprocess.run([tool, command, "-", *options], input=json.dumps(graph), capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(done.stderr.strip())
    result: Json = json.loads(done.stdout)
    return result
