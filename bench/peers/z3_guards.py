"""Z3 alone on the `prove` or `simplify` records of a file: z3_guards.py FILE.

It loads the system's libz3, and gives it each expression as it was written, with the solver and the
budget that symshape gives it. One context serves all the records, and only the checks are timed.
To simplify, it drops each guard that the others imply.
"""

import ast
import ctypes
import ctypes.util
import functools
import sys
from typing import Any

from guard_records import Record, Stopwatch, UnsupportedError, links, parse, serve

FUNCTIONS = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.And: "and", ast.Or: "or", ast.Eq: "=",
    ast.NotEq: "distinct", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
}  # fmt: skip
PRELUDE = """
(define-fun py.min ((a Int) (b Int)) Int (ite (<= a b) a b))
(define-fun py.max ((a Int) (b Int)) Int (ite (>= a b) a b))
(define-fun py.div ((a Int) (b Int)) Int (ite (> b 0) (div a b) (div (- a) (- b))))
(define-fun py.mod ((a Int) (b Int)) Int (ite (> b 0) (mod a b) (- (mod (- a) (- b)))))
"""


def numeral(value: int) -> str:
    return f"(- {-value})" if value < 0 else str(value)


def term(node: ast.expr, divisors: list[str]) -> str:
    """Also lists the symbolic divisors. Conditions are taken not to protect them."""

    def go(child: ast.expr) -> str:
        return term(child, divisors)

    match node:
        case ast.Constant(value=bool(truth)):
            return str(truth).lower()
        case ast.Constant(value=int(value)):
            return numeral(value)
        case ast.Name(id=name):
            return f"|{name}|"
        case ast.UnaryOp(op=ast.Not() | ast.USub()):
            return f"({'not' if isinstance(node.op, ast.Not) else '-'} {go(node.operand)})"
        case ast.BinOp(op=ast.FloorDiv() | ast.Mod()):
            function = "mod" if isinstance(node.op, ast.Mod) else "div"
            divisor = go(node.right)
            if not divisor.isdigit():
                function = "py." + function
                divisors.append(divisor)
            return f"({function} {go(node.left)} {divisor})"
        case ast.BinOp(op=ast.Pow(), right=ast.Constant(value=int(degree))) if 0 < degree <= 16:
            return f"(* 1{(' ' + go(node.left)) * degree})"
        case ast.BinOp() if type(node.op) in FUNCTIONS:
            return f"({FUNCTIONS[type(node.op)]} {go(node.left)} {go(node.right)})"
        case ast.BoolOp():
            return f"({FUNCTIONS[type(node.op)]} {' '.join(map(go, node.values))})"
        case ast.Compare():
            parts = [f"({FUNCTIONS[type(op)]} {go(a)} {go(b)})" for a, op, b in links(node)]
            return f"(and {' '.join(parts)})"
        case ast.IfExp():
            return f"(ite {go(node.test)} {go(node.body)} {go(node.orelse)})"
        case ast.Call(func=ast.Name(id="abs"), args=[operand]):
            return f"(abs {go(operand)})"
        case ast.Call(func=ast.Name(id="min" | "max" as name)):
            return functools.reduce(lambda a, b: f"(py.{name} {a} {b})", map(go, node.args))
    raise UnsupportedError(ast.unparse(node))


def condition(text: str, value: bool = True) -> str:
    """That `text` has a value, and that it is `value`."""
    divisors: list[str] = []
    body = term(parse(text), divisors)
    defined = "".join(f" (distinct {divisor} 0)" for divisor in dict.fromkeys(divisors))
    return f"(and {body if value else f'(not {body})'}{defined})"


class Z3:
    def __init__(self) -> None:
        self.library = ctypes.CDLL(ctypes.util.find_library("z3"))
        self.library.Z3_mk_config.restype = self.library.Z3_mk_context.restype = ctypes.c_void_p
        config = ctypes.c_void_p(self.library.Z3_mk_config())
        self.context = ctypes.c_void_p(self.library.Z3_mk_context(config))
        self.call("set_error_handler", None)
        version = [ctypes.c_uint() for _ in range(4)]
        self.library.Z3_get_version(*map(ctypes.byref, version))
        self.settings = self.call("mk_params")
        self.call("params_inc_ref", self.settings)
        limits = {b"rlimit": 200_000} | ({b"arith.solver": 2} if version[0].value < 5 else {})
        for name, value in limits.items():
            self.call("params_set_uint", self.settings, self.call("mk_string_symbol", name), value)

    def call(self, name: str, *arguments: Any) -> ctypes.c_void_p:
        function = getattr(self.library, "Z3_" + name)
        function.restype = ctypes.c_void_p
        return ctypes.c_void_p(function(self.context, *arguments))

    def satisfiable(self, record: Record, conditions: list[str], clock: Stopwatch) -> bool | None:
        script = PRELUDE
        for name, symbol in record.get("symbols", {}).items():
            if symbol.get("type") == "float":
                raise UnsupportedError(name)
            script += f"(declare-const |{name}| Int)"
            for key, relation in (("min", ">="), ("max", "<=")):
                if symbol.get(key) is not None:
                    script += f"(assert ({relation} |{name}| {numeral(symbol[key])}))"
        given = [condition(text) for text in record.get("assume", [])]
        script += "".join(f"(assert {part})" for part in given + conditions)
        solver = self.call("mk_simple_solver")
        self.call("solver_inc_ref", solver)
        try:
            self.call("solver_set_params", solver, self.settings)
            self.call("solver_from_string", solver, script.encode())
            if self.library.Z3_get_error_code(self.context) != 0:
                raise UnsupportedError(script)
            with clock:
                answer = self.library.Z3_solver_check(self.context, solver)
        finally:
            self.call("solver_dec_ref", solver)
        return None if answer == 0 else answer > 0

    def answer(self, record: Record, clock: Stopwatch) -> Record:
        if "query" not in record:
            kept = list(record["guards"])
            for place in reversed(range(len(kept))):
                others = [condition(guard) for guard in kept[:place] + kept[place + 1 :]]
                broken = f"(not {condition(kept[place])})"
                if self.satisfiable(record, [*others, broken], clock) is False:
                    del kept[place]
            return {"guards": kept}
        outcomes = []
        for verdict, other_value in (("true", False), ("false", True)):
            outcomes.append(
                self.satisfiable(record, [condition(record["query"], other_value)], clock)
            )
            if outcomes[-1] is False:
                return {"verdict": verdict}
        return {"verdict": "contingent" if all(outcomes) else "unknown"}


if __name__ == "__main__":
    serve(sys.argv[1], Z3().answer)
