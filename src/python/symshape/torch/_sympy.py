"""Exact conversion between our integers and conditions and PyTorch's SymPy expressions."""

import ast
import keyword
import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache, reduce
from typing import Any

import sympy
from torch.utils._sympy import functions

from symshape._core import ShapeEnv, SymBool, SymInt, SymNumber
from symshape.errors import InvalidArgumentError, UnsupportedError

_INFIX = {
    sympy.Add: "+",
    sympy.Mul: "*",
    sympy.And: "and",
    sympy.Or: "or",
    sympy.Eq: "==",
    sympy.Ne: "!=",
    sympy.Lt: "<",
    sympy.Le: "<=",
    sympy.Gt: ">",
    sympy.Ge: ">=",
}
_DIVISIONS = {
    functions.FloorDiv: "//",
    functions.CleanDiv: "//",
    functions.PythonMod: "%",
    functions.Mod: "%",
    sympy.Mod: "%",
}
_CALLS = {
    functions.Max: "max",
    functions.Min: "min",
    sympy.Max: "max",
    sympy.Min: "min",
    sympy.Abs: "abs",
}


@dataclass(frozen=True)
class Text:
    """An expression in our syntax. It has the original's value wherever all of `needs` hold."""

    text: str
    needs: tuple[str, ...] = ()
    # Then it may also lack a value where a float has none, or is not finite.
    has_floats: bool = False


_FLOAT_FORMS = {
    functions.ToFloat: "float({})",
    functions.TruncToInt: "math.trunc({})",
    functions.FloorToInt: "math.floor({})",
    functions.CeilToInt: "math.ceil({})",
    functions.RoundToInt: "round({})",
    functions.OpaqueUnaryFn_sqrt: "math.sqrt({})",
    functions.IntTrueDiv: "({} / {})",
    functions.FloatTrueDiv: "({} / {})",
    functions.FloatPow: "({} ** {})",
}


def _joined(form: str, separator: str, operands: Iterable[sympy.Basic]) -> Text:
    parts = [as_text(operand) for operand in operands]
    return _made_of(form.format(separator.join(part.text for part in parts)), parts)


def _made_of(text: str, parts: list[Text]) -> Text:
    needs = dict.fromkeys(need for part in parts for need in part.needs)
    return Text(text, tuple(needs), any(part.has_floats for part in parts))


def _needing(whole: Text, operand: sympy.Basic, test: str, is_met: bool) -> Text:
    if is_met:
        return whole
    return replace(whole, needs=(*whole.needs, f"{as_text(operand).text} {test}"))


def _are_integers(operands: Iterable[sympy.Basic]) -> bool:
    return all(each.is_integer or not as_text(each).has_floats for each in operands)


@lru_cache(maxsize=4096, typed=True)
def as_text(expr: sympy.Basic) -> Text:
    """Raises `UnsupportedError` for what we cannot say exactly."""
    kind, operands = type(expr), expr.args
    if expr is sympy.true or expr is sympy.false or isinstance(expr, sympy.Integer):
        return Text(f"({expr})")
    if kind is sympy.Float and expr.is_finite:
        return Text(f"({float(expr)!r})", has_floats=True)
    if kind in _FLOAT_FORMS:
        parts = [as_text(operand) for operand in operands]
        text = _FLOAT_FORMS[kind].format(*(part.text for part in parts))
        return replace(_made_of(text, parts), has_floats=True)
    if kind is sympy.Symbol and expr.is_integer:
        if expr.name.isidentifier() and not keyword.iskeyword(expr.name):
            return Text(expr.name)
    elif kind in _INFIX:
        # SymPy does not keep the order in which floats were added or multiplied.
        if kind not in (sympy.Add, sympy.Mul) or len(operands) == 2 or _are_integers(operands):
            return _joined("({})", f" {_INFIX[kind]} ", operands)
    elif kind in _CALLS:
        return _joined(_CALLS[kind] + "({})", ", ", operands)
    elif kind in (sympy.Not, functions.Identity):
        return _joined("(not {})" if kind is sympy.Not else "{}", "", operands)
    elif kind in _DIVISIONS:
        whole, divisor = _joined("({})", f" {_DIVISIONS[kind]} ", operands), operands[1]
        return _needing(whole, divisor, "!= 0", divisor.is_Integer and divisor != 0)
    elif kind in (sympy.Pow, functions.PowByNatural):
        whole, power = _joined("({})", " ** ", operands), operands[1]
        # SymPy writes a true division as a negative power.
        if not (power.is_Integer and power < 0):
            return _needing(whole, power, ">= 0", power.is_Integer)
    elif kind is sympy.Piecewise and operands[-1].cond is sympy.true:
        return _piecewise(operands)
    raise UnsupportedError(f"{expr} has no exact form in integers")


def _piecewise(pieces: tuple[Any, ...]) -> Text:
    if len(pieces) == 1:
        return as_text(pieces[0].expr)
    first, rest = _joined("{}", " if ", pieces[0].args), _piecewise(pieces[1:])
    return _made_of(f"({first.text} else {rest.text})", [first, rest])


def as_integer_text(expr: sympy.Basic) -> Text:
    """Like `as_text`, for integer arithmetic and conditions on it alone."""
    if (written := as_text(expr)).has_floats:
        raise UnsupportedError(f"{expr} has no exact form in integers")
    return written


def by_name(symbols: Iterable[sympy.Symbol]) -> dict[str, sympy.Symbol]:
    """We know a symbol by its name alone, where SymPy also looks at its assumptions."""
    found: dict[str, sympy.Symbol] = {}
    for symbol in symbols:
        if found.setdefault(symbol.name, symbol) != symbol:
            raise UnsupportedError(f"two symbols are called {symbol.name}")
    return found


def from_sympy(env: ShapeEnv, expr: sympy.Basic) -> SymInt | SymBool | int | bool:
    """The integer or condition `expr`, over the integer symbols of `env` that have its names.

    Raises `UnsupportedError` where that would not be exact: for floats, fractions, other functions,
    and a divisor that `env` does not know to be other than 0.
    """
    expr = sympy.sympify(expr, strict=True)
    written = as_integer_text(expr)
    integers = {symbol.name for symbol in env.symbols() if isinstance(symbol.value, SymInt)}
    if missing := sorted(by_name(expr.free_symbols).keys() - integers):
        raise InvalidArgumentError(f"the environment has no integer symbol {missing[0]}")
    for need in written.needs:
        if not env.known(need):
            raise UnsupportedError(f"{expr} has a value only if {need}, which is not known")
    return env.parse(written.text)


_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: functions.FloorDiv,
    ast.Mod: functions.PythonMod,
    ast.Pow: lambda base, power: (sympy.Pow if power.is_Integer else functions.PowByNatural)(
        base, power
    ),
    ast.USub: operator.neg,
    ast.Not: sympy.Not,
    ast.And: sympy.And,
    ast.Or: sympy.Or,
    ast.Eq: sympy.Eq,
    ast.NotEq: sympy.Ne,
    ast.Lt: sympy.Lt,
    ast.LtE: sympy.Le,
    ast.Gt: sympy.Gt,
    ast.GtE: sympy.Ge,
}
_FUNCTIONS = {"min": functions.Min, "max": functions.Max, "abs": sympy.Abs}


def _build(node: ast.expr, symbols: Mapping[str, sympy.Symbol]) -> Any:
    def apply(op: ast.AST, *operands: ast.expr) -> Any:
        if type(op) not in _OPERATORS:
            raise UnsupportedError(f"{ast.unparse(node)} has no exact form in SymPy")
        return _OPERATORS[type(op)](*(_build(operand, symbols) for operand in operands))

    match node:
        case ast.Constant(value=int() as value):
            return sympy.sympify(value)
        case ast.Name(id=name):
            return symbols[name] if name in symbols else sympy.Symbol(name, integer=True)
        case ast.BinOp():
            return apply(node.op, node.left, node.right)
        case ast.UnaryOp():
            return apply(node.op, node.operand)
        case ast.BoolOp():
            return apply(node.op, *node.values)
        case ast.Compare():
            sides = [node.left, *node.comparators]
            return reduce(sympy.And, map(apply, node.ops, sides, sides[1:]))
        case ast.Call(func=ast.Name(id=name)) if name in _FUNCTIONS:
            return _FUNCTIONS[name](*(_build(operand, symbols) for operand in node.args))
        case ast.IfExp():
            test, body, other = (_build(n, symbols) for n in (node.test, node.body, node.orelse))
            return sympy.Piecewise((body, test), (other, True))
    raise UnsupportedError(f"{ast.unparse(node)} has no exact form in SymPy")


def text_to_sympy(env: ShapeEnv, text: str, symbols: Mapping[str, sympy.Symbol]) -> sympy.Basic:
    """SymPy rewrites what it builds, so the result is read back and proved equal to `text`."""
    try:
        expr = _build(ast.parse(text, mode="eval").body, symbols)
    except (TypeError, AssertionError, ZeroDivisionError, RecursionError, SyntaxError) as error:
        raise UnsupportedError(f"SymPy refuses {text}: {error}") from error
    from_sympy(env, expr)
    if not env.known(f"({text}) == {as_text(expr).text}"):
        raise UnsupportedError(f"SymPy makes {expr} of {text}, which is not known to be the same")
    return expr


def to_sympy(value: SymNumber | int, symbols: Iterable[sympy.Symbol] = ()) -> sympy.Basic:
    """An integer or a condition in PyTorch's SymPy functions, equal to it under its facts.

    A name stands for that one of `symbols`, or else for a plain integer symbol. Raises
    `UnsupportedError` as `from_sympy` does.
    """
    if isinstance(value, int):
        return sympy.sympify(value)
    if not isinstance(value, SymInt | SymBool):
        raise UnsupportedError(f"{value!r} is neither an integer nor a condition")
    floats = {s.name for s in value.env.symbols() if not isinstance(s.value, SymInt)}
    if floats.intersection(value.free_symbols()):
        raise UnsupportedError(f"{value} has a float symbol")
    return text_to_sympy(value.env, str(value), by_name(symbols))
