"""The records of `symshape prove`, `simplify` and `replay`, for bench/guards.py and its peers."""

import ast
import gzip
import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Record = dict[str, Any]


class UnsupportedError(Exception):
    """The peer has no form for some part of a record."""


class Stopwatch:
    """Adds up the CPU time of its `with` blocks."""

    def __init__(self) -> None:
        self.seconds = 0.0

    def __enter__(self) -> None:
        self.seconds -= time.process_time()

    def __exit__(self, *_: object) -> None:
        self.seconds += time.process_time()


def read_records(path: Path) -> list[Record]:
    """Without the key `expect`, under which a file may keep right answers."""
    data = path.read_bytes()
    text = (gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data).decode("utf-8-sig")
    records = [json.loads(line) for line in text.splitlines() if line.strip()]
    return [{key: value for key, value in record.items() if key != "expect"} for record in records]


def kind_of(record: Record) -> str:
    return "prove" if "query" in record else "replay" if "events" in record else "simplify"


def parse(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


def links(chain: ast.Compare) -> list[tuple[ast.expr, ast.cmpop, ast.expr]]:
    """`a < b <= c` as its two comparisons."""
    lefts = [chain.left, *chain.comparators[:-1]]
    return list(zip(lefts, chain.ops, chain.comparators, strict=True))


def operators(text: str) -> int:
    """A call of n arguments counts as n - 1 operators, and at least one."""
    total = 0
    for node in ast.walk(parse(text)):
        if isinstance(node, ast.BoolOp):
            total += len(node.values) - 1
        elif isinstance(node, ast.Compare):
            total += len(node.ops)
        elif isinstance(node, ast.Call):
            total += max(len(node.args) - 1, 1)
        elif isinstance(node, ast.UnaryOp):
            total += not isinstance(node.operand, ast.Constant)
        else:
            total += isinstance(node, ast.BinOp | ast.IfExp)
    return total


def serve(path: str, answer: Callable[[Record, Stopwatch], Record]) -> None:
    """Prints a peer's answers and time. What it cannot read stays undecided or unsimplified."""
    clock = Stopwatch()
    answers = []
    for record in read_records(Path(path)):
        try:
            answers.append(answer(record, clock))
        except UnsupportedError:
            answers.append({"verdict": "unknown", "guards": record.get("guards", [])})
    print(json.dumps({"answers": answers, "cpu_seconds": clock.seconds}))
