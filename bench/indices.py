#!/usr/bin/env python3
"""Index simplification: symshape beside PyTorch's Inductor.

Each FILE holds records of `symshape simplify` that have `expr`, perhaps gzipped; without any, it
makes seeded chains of views. Our time is the CPU time of the whole process, which also finds the
bounds. Inductor's is only that of building and simplifying. The target is 100 times faster.
"""

import ast
import json
import random
import sys
import tempfile
from pathlib import Path
from typing import Any

import common

sys.path.insert(0, str(common.PEERS))
from guard_records import Record, operators, parse, read_records

TARGET_RATIO = 100


def cost(text: str) -> int:
    """A division or a remainder counts as four operators."""
    divisions = sum(isinstance(node, ast.FloorDiv | ast.Mod) for node in ast.walk(parse(text)))
    return operators(text) + 3 * divisions


def flatten(digits: list[str], extents: list[str]) -> str:
    flat = digits[0]
    for digit, extent in zip(digits[1:], extents[1:], strict=True):
        flat = f"({flat} * ({extent}) + {digit})"
    return flat


def chain_of_views(number: int) -> Record:
    """Loops over some axes, whose flat index is split, perhaps rolled, and permuted."""
    rng = random.Random(number)
    symbols: dict[str, Record] = {f"s{axis}": {"min": 2} for axis in range(4)}
    extents = [rng.choice([size, size, "4", "7", "16"]) for size in symbols][: rng.randint(2, 4)]
    fused = rng.randint(1, 2)
    loops = [" * ".join(extents[:fused]), *extents[fused:]]
    names = [f"i{place}" for place in range(len(loops))]
    index = flatten(names, loops)
    for _ in range(rng.randint(1, 2)):
        axes = []
        for axis, extent in enumerate(extents):
            inner = "".join(f" // {later}" for later in extents[axis + 1 :])
            digit = f"({index}{inner} + 1)" if rng.random() < 0.1 else index + inner
            axes.append((f"{digit} % {extent}", extent))
        rng.shuffle(axes)
        extents = [extent for _, extent in axes]
        index = flatten([digit for digit, _ in axes], extents)
    return {
        "id": number,
        "symbols": symbols | {name: {"min": 0} for name in names},
        "loops": names,
        "assume": [f"{name} < {extent}" for name, extent in zip(names, loops, strict=True)],
        "expr": index,
    }


def main() -> None:
    parser = common.arguments(__doc__)
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE")
    parser.add_argument("--chains", type=int, default=200, help="how many to make without a FILE")
    parser.add_argument("--repeats", type=int, default=5, help="our side counts its best run")
    args = parser.parse_args()
    records = [record for path in args.files for record in read_records(path)]
    records = records or [chain_of_views(number) for number in range(args.chains)]

    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as plain:
        plain.writelines(json.dumps(record) + "\n" for record in records)
        plain.flush()
        words: list[str | Path] = [common.command(args.build), "simplify", plain.name, "--json"]
        runs = [common.run(words) for _ in range(args.repeats)]
        seconds = min(run.cpu_seconds for run in runs)
        ours = [cost(json.loads(line)["expr"]) for line in runs[0].stdout.splitlines()]
        figures: dict[str, Any] = {
            "indices": len(records),
            "input_cost": sum(cost(record["expr"]) for record in records),
            "cost": sum(ours),
            "microseconds": round(1e6 * seconds / len(records), 1),
        }
        if args.torch_python:
            script = common.PEERS / "torch_indices.py"
            peer = common.run([args.torch_python, script, plain.name]).last_json()
            theirs = [
                cost(answer.get("expr", record["expr"]))
                for answer, record in zip(peer["answers"], records, strict=True)
            ]
            figures |= {
                "inductor_cost": sum(theirs),
                "costlier_than_inductor": sum(a > b for a, b in zip(ours, theirs, strict=True)),
                "inductor_microseconds": round(1e6 * peer["cpu_seconds"] / len(records), 1),
                "ratio": round(peer["cpu_seconds"] / seconds),
                "target_ratio": TARGET_RATIO,
            }
    common.report(figures)


if __name__ == "__main__":
    main()
