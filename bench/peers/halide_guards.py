"""Halide's `can_prove` on the `prove` records of a file: halide_guards.py PROGRAM FILE.

This writes each record in postfix for PROGRAM, which is halide_prover.cpp, and which times the
prover alone. Halide's integers have 32 bits, and its division is Python's for a positive divisor.
"""

import ast
import json
import subprocess
import sys
from pathlib import Path

from guard_records import Record, UnsupportedError, links, parse, read_records

WORDS = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.FloorDiv: "/", ast.Mod: "%", ast.And: "&",
    ast.Or: "|", ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">",
    ast.GtE: ">=",
}  # fmt: skip


def number(value: int) -> str:
    if abs(value) >= 2**31:
        raise UnsupportedError(value)
    return f"#{value}"


def joined(operands: list[str], word: str) -> str:
    return operands[0] + "".join(f" {operand} {word}" for operand in operands[1:])


def is_nonnegative(node: ast.expr, symbols: Record) -> bool:
    match node:
        case ast.Name():
            least = symbols[node.id].get("min")
            return least is not None and least >= 0
        case ast.BinOp(op=ast.Add() | ast.Mult() | ast.FloorDiv()):
            return is_nonnegative(node.left, symbols) and is_nonnegative(node.right, symbols)
        case ast.BinOp(op=ast.Mod()):
            return is_nonnegative(node.right, symbols)
        case ast.Call(func=ast.Name(id="max")):
            return any(is_nonnegative(operand, symbols) for operand in node.args)
    return isinstance(node, ast.Constant)


def postfix(node: ast.expr, symbols: Record) -> str:
    def go(child: ast.expr) -> str:
        return postfix(child, symbols)

    match node:
        case ast.Constant(value=bool(truth)):
            return str(truth).lower()
        case ast.Constant(value=int(value)):
            return number(value)
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(value))):
            return number(-value)
        case ast.Name(id=name) if symbols[name].get("type") != "float":
            return f"${name}"
        case ast.UnaryOp(op=ast.Not()):
            return f"{go(node.operand)} !"
        case ast.UnaryOp(op=ast.USub()):
            return f"#0 {go(node.operand)} -"
        case ast.BinOp(op=ast.FloorDiv() | ast.Mod()) if not is_nonnegative(node.right, symbols):
            x, d, word = go(node.left), go(node.right), WORDS[type(node.op)]
            flipped = f"#0 {x} - #0 {d} - {word}"
            return f"{d} #0 > {x} {d} {word} {flipped if word == '/' else f'#0 {flipped} -'} ?"
        case ast.BinOp() if type(node.op) in WORDS:
            return f"{go(node.left)} {go(node.right)} {WORDS[type(node.op)]}"
        case ast.BoolOp():
            return joined([go(value) for value in node.values], WORDS[type(node.op)])
        case ast.Compare():
            return joined([f"{go(a)} {go(b)} {WORDS[type(op)]}" for a, op, b in links(node)], "&")
        case ast.IfExp():
            return f"{go(node.test)} {go(node.body)} {go(node.orelse)} ?"
        case ast.Call(func=ast.Name(id="abs"), args=[operand]):
            return f"{go(operand)} #0 {go(operand)} - max"
        case ast.Call(func=ast.Name(id="min" | "max" as name)):
            return joined([go(operand) for operand in node.args], name)
    raise UnsupportedError(ast.unparse(node))


def line_of(record: Record) -> str:
    """The bounds, then the assumptions, then the query; or nothing."""
    symbols = record.get("symbols", {})
    try:
        words = [
            f"${name} {number(symbol[key])} {word}"
            for name, symbol in symbols.items()
            for key, word in (("min", "from"), ("max", "to"))
            if symbol.get(key) is not None
        ]
        texts = [*record.get("assume", []), record["query"]]
        return " ".join(words + [postfix(parse(text), symbols) for text in texts])
    except UnsupportedError:
        return ""


def main() -> None:
    lines = "".join(line_of(record) + "\n" for record in read_records(Path(sys.argv[2])))
    done = subprocess.run([sys.argv[1]], input=lines, capture_output=True, text=True, check=True)
    *verdicts, seconds = done.stdout.split()
    answers = [{"verdict": verdict} for verdict in verdicts]
    print(json.dumps({"answers": answers, "cpu_seconds": float(seconds)}))


if __name__ == "__main__":
    main()
