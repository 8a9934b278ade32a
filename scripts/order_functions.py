#!/usr/bin/env python3
"""Writes src/cli/function_order.ld, which has the linker put the command's usual code together.

    scripts/order_functions.py build/src/symshape [PROGRAM]...

It runs a release build under Valgrind on the project's own programs and records, and on any further
programs. The functions that most runs call come first. A list that is out of date only costs time.
"""

import argparse
import re
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
OUTPUT = ROOT / "src/cli/function_order.ld"
EXAMPLES = ["examples/models/*.json.gz", "examples/models/*.onnx"]
PROGRAMS = [*EXAMPLES, "test/data/graphs/*.json.gz"]
RECORDS = {
    "prove": "bench/data/prove.jsonl",
    "replay": "bench/data/replay.jsonl.gz",
    "simplify": "bench/data/simplify.jsonl.gz",
}
# It takes all other code too, since Valgrind reads the names of one section only.
SCRIPT = """/* Written by scripts/order_functions.py. */
SECTIONS {{ .text : {{
*(.text .text.startup .text.startup.*)
{}
*(.text.unlikely .text.unlikely.*)
*(.text.*)
}} }} INSERT BEFORE .fini;
"""


def found(patterns: list[str]) -> list[Path]:
    return [path for pattern in patterns for path in ROOT.glob(pattern)]


def runs(further: list[Path]) -> Iterator[list[str | Path]]:
    for program in [*found(PROGRAMS), *further]:
        yield ["infer", program, "--json"]
    for program in found(EXAMPLES):
        yield ["infer", program, "--costs"]
    for subcommand, records in RECORDS.items():
        yield [subcommand, ROOT / records, "--json"]


def called_functions(words: list[str | Path]) -> set[str]:
    with tempfile.NamedTemporaryFile("r") as profile:
        options = ["--demangle=no", "--separate-recs=1", f"--callgrind-out-file={profile.name}"]
        subprocess.run(
            ["valgrind", "--tool=callgrind", *options, *words], capture_output=True, check=False
        )
        return set(re.findall(r"^c?fn=\(\d+\) ([\w.]+)", profile.read(), re.MULTILINE))


def names_by_function(command: Path) -> dict[str, list[str]]:
    """Gives for each name all that the function has. Its section may be called after any."""
    symbols = subprocess.run(["nm", command], capture_output=True, text=True, check=True).stdout
    at_address = defaultdict(list)
    for address, name in re.findall(r"(\w+) [tTW] (_Z[\w.]+)", symbols):
        at_address[address].append(name)
    return {name: names for names in at_address.values() for name in names}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("command", type=Path)
    parser.add_argument("programs", nargs="*", type=Path)
    args = parser.parse_args()
    names = names_by_function(args.command)
    uses: Counter[str] = Counter()
    for words in runs(args.programs):
        called = called_functions([args.command, *words])
        uses.update({name for function in called for name in names.get(function, [])})
    if not uses:
        parser.error(f"{args.command} does not run under Valgrind")
    order = sorted(uses, key=lambda name: (-uses[name], name))
    OUTPUT.write_text(SCRIPT.format("\n".join(f"*(.text.{name})" for name in order)))


if __name__ == "__main__":
    main()
