"""The runs that the tool's pages show, each in a `console` block after `<!-- run -->`."""
import os
import re
import subprocess
import unittest
from pathlib import Path

from harness import TOOL, ToolTest

PAGES = Path(__file__).resolve().parents[2] / "docs" / "tool"
BLOCK = re.compile(r"^<!-- run -->\n```console\n(.*?)^```", re.DOTALL | re.MULTILINE)
STEP = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


class Manual(ToolTest):
    def follow(self, command: str, shown: str, folder: Path) -> None:
        """`cat` of a file that is not there yet is how a page gives its input."""
        listed = re.fullmatch(r"cat (\S+)", command)
        if listed and not (folder / listed[1]).exists():
            (folder / listed[1]).write_text(shown, encoding="utf-8")
            return
        done = subprocess.run(["bash", "-c", 'flowpass() { "$FLOWPASS" "$@"; }; ' + command], cwd=folder, check=False,
                              env={**os.environ, "FLOWPASS": TOOL}, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual(done.stdout.decode(), shown, command)

    def test_each_run_prints_what_its_page_shows(self) -> None:
        steps = [(page.stem, command, shown) for page in sorted(PAGES.glob("*.md"))
                 for block in BLOCK.findall(page.read_text(encoding="utf-8")) for command, shown in STEP.findall(block)]
        self.assertTrue(steps)
        for page, command, shown in steps:
            with self.subTest(page):
                (self.folder / page).mkdir(exist_ok=True)
                self.follow(command, shown, self.folder / page)


if __name__ == "__main__":
    unittest.main()
