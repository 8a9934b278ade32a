#!/usr/bin/env python3
"""Runs the `console` blocks of the docs, and checks that the command prints what they show.

Usage: check_transcripts.py SYMSHAPE. What `$ cat FILE` shows becomes that file.
"""

import difflib
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BLOCK = re.compile(r"```console\n(.*?)```", re.DOTALL)


def faults(page: Path, command: Path, folder: Path) -> Iterator[str]:
    for block in BLOCK.findall(page.read_text()):
        for entry in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            line, _, shown = entry.partition("\n")
            program, *arguments = shlex.split(line)
            target = arguments[-1] if arguments[-2:-1] == [">"] else ""
            if program == "cat":
                (folder / arguments[0]).write_text(shown)
            elif program in ("symshape", "scripts/run"):
                printed = subprocess.run(
                    [command, *(arguments[:-2] if target else arguments)],
                    cwd=folder,
                    text=True,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    check=False,
                ).stdout
                if target and not printed.startswith("error"):
                    (folder / target).write_text(printed)
                elif printed != shown:
                    changes = difflib.ndiff(shown.splitlines(), printed.splitlines())
                    yield "\n".join([f"{page}: $ {line}", *changes])


def main() -> None:
    command = Path(sys.argv[1]).resolve()
    found: list[str] = []
    for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]):
        with tempfile.TemporaryDirectory() as folder:
            for name in ("examples", "test"):
                (Path(folder) / name).symlink_to(ROOT / name)
            found += faults(page, command, Path(folder))
    for fault in found:
        print(fault)
    sys.exit(1 if found else 0)


if __name__ == "__main__":
    main()
