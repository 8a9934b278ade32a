"""PyTorch's ShapeEnv on `prove`, `simplify` or `replay` records: torch_guards.py FILE.

Each record gets a new ShapeEnv. The clock covers making it, its calls, and simplifying the final
guards; it leaves out the imports and turning text into SymPy's expressions. To prove, symbols have
no hints and each assumption is a run-time assertion. To simplify, each guard is a `check`.
"""

import ast
import gc
import logging
import operator
import sys
from typing import Any

import sympy
from guard_records import Record, Stopwatch, UnsupportedError, kind_of, links, parse, serve
from torch._dynamo.source import ConstantSource
from torch.fx.experimental.symbolic_shapes import DimDynamic, ShapeEnv
from torch.utils._sympy import functions
from torch.utils._sympy.numbers import int_oo
from torch.utils._sympy.printers import PythonPrinter

OPERATIONS = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.FloorDiv: functions.FloorDiv,
    ast.BitAnd: functions.BitwiseFn_bitwise_and, ast.BitOr: functions.BitwiseFn_bitwise_or,
    ast.And: sympy.And, ast.Or: sympy.Or, ast.Not: sympy.Not, ast.USub: operator.neg,
    ast.Eq: sympy.Eq, ast.NotEq: sympy.Ne, ast.Lt: sympy.Lt, ast.LtE: sympy.Le,
    ast.Gt: sympy.Gt, ast.GtE: sympy.Ge,
}  # fmt: skip
CALLS = {
    "min": functions.Min, "max": functions.Max, "abs": sympy.Abs, "float": functions.ToFloat,
    "int": functions.TruncToInt, "math.trunc": functions.TruncToInt, "round": functions.RoundToInt,
    "math.floor": functions.FloorToInt, "math.ceil": functions.CeilToInt,
    "math.sqrt": functions.OpaqueUnaryFn_sqrt,
}  # fmt: skip


def factors(node: ast.expr) -> list[ast.expr]:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
        return [*factors(node.left), node.right]
    return [node]


def typed_operation(op: ast.operator, a: Any, b: Any) -> Any:
    """PyTorch has a class for each kind of operand."""
    if isinstance(op, ast.Mod):
        return (functions.Mod if a.is_nonnegative and b.is_nonnegative else functions.PythonMod)(
            a, b
        )
    if isinstance(op, ast.Div):
        whole = a.is_integer and b.is_integer
        return (functions.IntTrueDiv if whole else functions.FloatTrueDiv)(a, b)
    if b.is_Integer:
        return a**b
    return (functions.PowByNatural if a.is_integer else functions.FloatPow)(a, b)


def compare(op: ast.cmpop, a: Any, b: Any) -> Any:
    """Leaves the work to the ShapeEnv, which expects two equal sides to be folded already."""
    return OPERATIONS[type(op)](a, b, evaluate=a == b)


class Trace:
    def __init__(self, clock: Stopwatch) -> None:
        self.clock = clock
        self.symbols: dict[str, Any] = {}
        self.parsed: dict[str, Any] = {}
        with clock:
            self.env = ShapeEnv()

    def build(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant():
                return sympy.sympify(node.value)
            case ast.Name():
                return self.symbols[node.id]
            case ast.BinOp(op=ast.Mult()):
                # All at once, since SymPy multiplies a constant into a sum that it meets alone.
                return sympy.Mul(*map(self.build, factors(node)))
            case ast.BinOp(op=ast.Mod() | ast.Div() | ast.Pow()):
                return typed_operation(node.op, self.build(node.left), self.build(node.right))
            case ast.BinOp() if type(node.op) in OPERATIONS:
                return OPERATIONS[type(node.op)](self.build(node.left), self.build(node.right))
            case ast.UnaryOp() if type(node.op) in OPERATIONS:
                return OPERATIONS[type(node.op)](self.build(node.operand))
            case ast.BoolOp():
                return OPERATIONS[type(node.op)](*map(self.build, node.values))
            case ast.Compare():
                parts = [compare(op, self.build(a), self.build(b)) for a, op, b in links(node)]
                return parts[0] if len(parts) == 1 else sympy.And(*parts)
            case ast.Call() if ast.unparse(node.func) in CALLS:
                return CALLS[ast.unparse(node.func)](*map(self.build, node.args))
        raise UnsupportedError(ast.unparse(node))

    def read(self, text: str) -> Any:
        if text not in self.parsed:
            self.parsed[text] = self.build(parse(text))
        return self.parsed[text]

    def declare(self, name: str, symbol: Record) -> None:
        if symbol.get("type") == "float":
            raise UnsupportedError(name)
        least, most = symbol.get("min"), symbol.get("max")
        with self.clock:
            if symbol.get("hint") is None:
                made = self.env.create_unbacked_symint().node.expr
            else:
                made = self.env.create_symbol(
                    symbol["hint"],
                    ConstantSource(name),
                    DimDynamic.DYNAMIC,
                    positive=(least is not None and least >= 0) or None,
                    do_not_specialize_zero_one=least != 2,
                )
            self.env.constrain_symbol_range(
                made, -int_oo if least is None else least, int_oo if most is None else most
            )
        self.symbols[name] = made

    def ask(self, event: Record, expr: Any) -> Any:
        if event["op"] == "known":
            return self.env._maybe_evaluate_static(expr)
        if event["op"] == "guard_or":
            return self.env.evaluate_expr(expr, fallback_value=event["default"])
        if event["op"] == "guard":
            return self.env.evaluate_expr(expr)
        if expr.free_symbols <= self.env.backed_var_to_val.keys():
            return self.env.evaluate_expr(expr, True)
        return self.env.guard_or_defer_runtime_assert(expr, "benchmark")

    def run(self, events: list[Record]) -> Any:
        """The last answer. Calls are timed in runs, since reading the clock is slow."""
        last = None
        start = 0
        for end in range(len(events) + 1):
            if end < len(events) and events[end]["op"] != "symbol":
                continue
            calls = [(event, self.read(event["expr"])) for event in events[start:end]]
            with self.clock:
                for event, expr in calls:
                    last = self.ask(event, expr)
            if end < len(events):
                self.declare(events[end]["name"], events[end])
            start = end + 1
        return last

    def final_lists(self) -> Record:
        with self.clock:
            guards = [
                self.env.simplify(guard.expr)
                for guard in self.env.guards
                if self.env._maybe_evaluate_static(guard.expr, axioms=()) is None
            ]
        asserts = [one.expr for some in self.env.deferred_runtime_asserts.values() for one in some]
        return {"guards": [PythonPrinter().doprint(expr) for expr in guards + asserts]}


def answer(record: Record, clock: Stopwatch) -> Record:
    kind = kind_of(record)
    trace = Trace(clock)
    for name, symbol in record.get("symbols", {}).items():
        trace.declare(name, symbol | {"hint": None} if kind == "prove" else symbol)
    checks = [
        {"op": "check", "expr": text}
        for text in record.get("assume", []) + record.get("guards", [])
    ]
    question = [{"op": "known", "expr": record["query"]}] if kind == "prove" else []
    try:
        last = trace.run(checks + question + record.get("events", []))
    except (AssertionError, RuntimeError, TypeError, ZeroDivisionError) as error:
        raise UnsupportedError(record["id"]) from error
    if kind != "prove":
        return trace.final_lists()
    return {"verdict": "unknown" if last is None else str(bool(last)).lower()}


if __name__ == "__main__":
    logging.disable(logging.CRITICAL)
    # The first record would otherwise pay for PyTorch's lazy imports.
    answer({"symbols": {"n": {"min": 2, "hint": 90}}, "guards": ["n // 7 != n % 5"]}, Stopwatch())
    gc.freeze()
    serve(sys.argv[1], answer)
