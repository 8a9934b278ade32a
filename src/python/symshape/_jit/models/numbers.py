"""Functions of numbers. Those that the engine has stay symbolic, and the others fix the number."""

import math
from collections.abc import Callable, Iterable
from typing import Any

from symshape._jit.models.intrinsics import compute, fold
from symshape._jit.models.table import model, pure

pure(*(each for each in vars(math).values() if callable(each) and not isinstance(each, type)))


def _is_number(value: Any) -> bool:
    cls = type(value)
    return cls is int or cls is float or cls is bool


@model(int, folds=True)
def _int(value: Any = 0, /, *rest: Any, **named: Any) -> Any:
    if rest or named or isinstance(value, str | bytes):
        return fold(int, value, *rest, **named)
    if type(value) is int:
        return value
    return compute("trunc", value) if _is_number(value) else type(value).__int__(value)


@model(float, folds=True)
def _float(value: Any = 0.0, /) -> Any:
    if type(value) is float:
        return value
    if isinstance(value, str | bytes):
        return fold(float, value)
    return compute("float", value) if _is_number(value) else type(value).__float__(value)


@model(abs, folds=True)
def _abs(value: Any, /) -> Any:
    return compute("abs", value) if _is_number(value) else type(value).__abs__(value)


@model(round, folds=True)
def _round(number: Any, ndigits: Any = None) -> Any:
    digits = () if ndigits is None else (ndigits,)
    if not _is_number(number):
        return type(number).__round__(number, *digits)
    return compute("round_digits" if digits else "round", number, *digits)


@model(divmod, folds=True)
def _divmod(a: Any, b: Any, /) -> Any:
    return (a // b, a % b) if _is_number(a) and _is_number(b) else fold(divmod, a, b)


@model(pow, folds=True)
def _pow(base: Any, exp: Any, mod: Any = None) -> Any:
    return base**exp if mod is None else fold(pow, base, exp, mod)


@model(math.prod, folds=True)
def _prod(iterable: Iterable[Any], /, *, start: Any = 1) -> Any:
    for item in iterable:
        start = start * item
    return start


def _symbolic(name: str, is_defined: Callable[[Any], Any]) -> None:
    function = getattr(math, name)

    @model(function, folds=True)
    def call(value: Any, /, *rest: Any) -> Any:
        if rest or not _is_number(value) or not is_defined(value):
            return fold(function, value, *rest)
        return compute(name, value)


for _name in ("floor", "ceil", "trunc", "sin", "cos", "tanh", "atan"):
    _symbolic(_name, lambda value: True)
_symbolic("sqrt", lambda value: value >= 0)
_symbolic("log2", lambda value: value > 0)
_symbolic("log", lambda value: value > 0)
