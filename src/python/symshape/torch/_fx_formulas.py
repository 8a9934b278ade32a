"""A graph's formulas as nodes of a `torch.fx.Graph`. Their text is parsed, and never run."""

import ast
import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import torch

from symshape.errors import UnsupportedError

_Function = Callable[..., Any]

_OPERATORS: dict[type, _Function] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.And: operator.and_,
    ast.Or: operator.or_,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Not: torch.sym_not,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_REAL_FUNCTIONS = "sqrt cos sin tan acos asin atan cosh sinh tanh log2"
_FUNCTIONS: dict[str, _Function] = {
    "min": torch.sym_min,
    "max": torch.sym_max,
    "abs": operator.abs,
    "int": torch.sym_int,
    "float": torch.sym_float,
    "round": round,
    "math.floor": math.floor,
    "math.ceil": math.ceil,
    "math.trunc": math.trunc,
    "math.exp": math.exp,
    "math.log": math.log,
    **{f"math.{name}": getattr(torch, f"_sym_{name}") for name in _REAL_FUNCTIONS.split()},
}
_CONSTANTS = {"math.inf": math.inf, "math.nan": math.nan}


def symbols_in(text: str) -> set[str]:
    names = {part.id for part in ast.walk(_parsed(text)) if isinstance(part, ast.Name)}
    return names - _FUNCTIONS.keys() - {"math"}


@functools.lru_cache(maxsize=1024)
def _parsed(text: str) -> ast.expr:
    try:
        return ast.parse(text, mode="eval").body
    except (SyntaxError, RecursionError):
        raise UnsupportedError(f"the formula {text!r} cannot be read") from None


class Formulas:
    """The numbers of one `torch.fx.Graph`. Each part of a formula is computed once."""

    def __init__(self, graph: torch.fx.Graph) -> None:
        self._graph = graph
        self._symbols: dict[str, Callable[[], Any]] = {}
        self._known: dict[str, Any] = {}

    @property
    def symbols(self) -> list[str]:
        return list(self._symbols)

    def knows(self, text: str) -> bool:
        return symbols_in(text) <= self._symbols.keys()

    def bind(self, name: str, value: Any) -> None:
        self._symbols[name] = lambda: value

    def learn(self, text: str, read: Callable[[], Any]) -> bool:
        """Takes the meaning of a new symbol from a number that is `a * symbol + b`."""
        unknown = symbols_in(text) - self._symbols.keys()
        if len(symbols_in(text)) != 1 or not unknown:
            return False
        (name,) = unknown
        if text in (name, f"{name} == 1"):
            self._symbols[name] = (
                read if text == name else lambda: self.call(torch.sym_ite, read(), 1, 0)
            )
            return True
        start, *later = (self._at(text, name, value) for value in (0, 1, 2, 1009))
        step = later[0] - start
        if step <= 0 or later != [start + step * value for value in (1, 2, 1009)]:
            return False
        self._symbols[name] = lambda: self.call(
            operator.floordiv, self.call(operator.sub, read(), start), step
        )
        return True

    def number(self, text: str) -> Any:
        return self._emit(_parsed(text))

    def call(self, function: _Function, *arguments: Any) -> Any:
        if not any(isinstance(argument, torch.fx.Node) for argument in arguments):
            return function(*arguments)
        return self._graph.call_function(function, arguments)

    def _at(self, text: str, name: str, value: int) -> Any:
        point = Formulas(self._graph)
        point.bind(name, value)
        try:
            return point.number(text)
        except (ArithmeticError, ValueError):
            return math.nan

    def _emit(self, part: ast.expr) -> Any:
        key = ast.dump(part)
        if key not in self._known:
            self._known[key] = self._computed(part)
        return self._known[key]

    def _computed(self, part: ast.expr) -> Any:
        match part:
            case ast.Constant(value=bool() | int() | float()):
                return part.value
            case ast.Name(id=name) if name in self._symbols:
                return self._symbols[name]()
            case ast.Attribute() if ast.unparse(part) in _CONSTANTS:
                return _CONSTANTS[ast.unparse(part)]
            case ast.UnaryOp(op=kind) if type(kind) in _OPERATORS:
                return self.call(_OPERATORS[type(kind)], self._emit(part.operand))
            case ast.BinOp(op=kind) if type(kind) in _OPERATORS:
                return self._folded(_OPERATORS[type(kind)], [part.left, part.right])
            case ast.BoolOp(op=kind):
                return self._folded(_OPERATORS[type(kind)], part.values)
            case ast.Compare(ops=[kind]) if type(kind) in _OPERATORS:
                return self._folded(_OPERATORS[type(kind)], [part.left, *part.comparators])
            case ast.Compare(ops=[first, *rest], comparators=[middle, *others]) if rest:
                links = ast.Compare(part.left, [first], [middle]), ast.Compare(middle, rest, others)
                return self._folded(operator.and_, list(links))
            case ast.IfExp():
                return self.call(
                    torch.sym_ite, *map(self._emit, (part.test, part.body, part.orelse))
                )
            case ast.Call(func=ast.Name(id="min" | "max" as name)):
                return self._folded(_FUNCTIONS[name], part.args)
            case ast.Call() if ast.unparse(part.func) in _FUNCTIONS:
                return self.call(_FUNCTIONS[ast.unparse(part.func)], *map(self._emit, part.args))
        raise UnsupportedError(f"PyTorch cannot compute `{ast.unparse(part)}` from the inputs")

    def _folded(self, function: _Function, parts: list[ast.expr]) -> Any:
        return functools.reduce(functools.partial(self.call, function), map(self._emit, parts))
