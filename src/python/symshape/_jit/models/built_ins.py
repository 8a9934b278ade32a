"""Python's built-in functions, but for those on numbers and the lazy iterators."""

import operator
import sys
import types
from collections.abc import Iterable
from typing import Any

from symshape._jit.models.intrinsics import MISSING, compute, fold, is_constant, refuse
from symshape._jit.models.table import Meaning, Sort, declare, members, model, native, pure

for _each in (getattr, hasattr, setattr, delattr, isinstance, issubclass, callable, id, globals):
    native(_each.__name__, _each)
for _class in (len, iter, next, type, super, bool, tuple, list, range, slice):
    native(_class.__name__, _class)
for _text in (str, repr, format):
    native(_text.__name__, _text, folds=True)
native("index", operator.index)
native("str.format", str.format)
native("method", types.MethodType)
pure(ascii, bin, bytes, chr, complex, hash, hex, oct, ord, sys.intern, str.maketrans)
declare(Meaning(Sort.DEFERRED), print)
declare(Meaning(Sort.QUERY), sys.getrecursionlimit)


@model(vars)
def _vars(value: Any, /) -> Any:
    return value.__dict__


@model(all)
def _all(iterable: Iterable[Any], /) -> bool:
    for item in iterable:
        if not item:
            return False
    return True


@model(any)
def _any(iterable: Iterable[Any], /) -> bool:
    for item in iterable:
        if item:
            return True
    return False


@model(sum, folds=True)
def _sum(iterable: Iterable[Any], /, start: Any = 0) -> Any:
    total, numbers, has_float = start, [], False
    if isinstance(start, str | bytes):
        refuse("a sum of strings")
    for item in iterable:
        total = total + item
        if type(total) is float or type(total) is int:
            numbers.append(item)
            has_float = has_float or type(total) is float
    # Python sums floats with more care than one addition after another.
    if has_float and type(total) is float and len(numbers) > 1:
        return fold(sum, numbers, start)
    return total


def _extreme(name: str, values: Any, key: Any, default: Any) -> Any:
    best = best_key = MISSING
    for item in values[0] if len(values) == 1 else values:
        own_key = item if key is None else key(item)
        if best is MISSING:
            best, best_key = item, own_key
        elif key is None and type(item) is int and type(best) is int:
            best = best_key = compute(name, best, item)
        elif own_key > best_key if name == "max" else own_key < best_key:
            best, best_key = item, own_key
    if best is MISSING and default is MISSING:
        fold(max, ())
    return default if best is MISSING else best


@model(max, folds=True)
def _max(*values: Any, key: Any = None, default: Any = MISSING) -> Any:
    return _extreme("max", values, key, default)


@model(min, folds=True)
def _min(*values: Any, key: Any = None, default: Any = MISSING) -> Any:
    return _extreme("min", values, key, default)


def _order_of(keys: list[Any], reverse: bool) -> list[int]:
    return sorted(range(len(keys)), key=keys.__getitem__, reverse=reverse)


@model(sorted)
def _sorted(iterable: Iterable[Any], /, *, key: Any = None, reverse: bool = False) -> list[Any]:
    items = list(iterable)
    keys = items if key is None else [key(item) for item in items]
    if is_constant(keys):
        return [items[place] for place in fold(_order_of, keys, reverse)]
    order: list[int] = []
    for new, own in enumerate(keys):
        at = new
        while at and (keys[order[at - 1]] < own if reverse else own < keys[order[at - 1]]):
            at -= 1
        order.insert(at, new)
    return [items[place] for place in order]


@model(str.join)
def _join(separator: str, iterable: Iterable[Any], /) -> str:
    texts = list(iterable)
    if is_constant(texts) or any(type(text) is not str for text in texts):
        return fold(str.join, separator, texts)
    joined = texts[0]
    for text in texts[1:]:
        joined = joined + separator + text
    return joined


@model(*members(BaseException, "__str__"))
def _text_of_exception(error: BaseException) -> str:
    arguments = error.args
    return str(arguments[0] if len(arguments) == 1 else arguments or "")


def _assign_item(container: Any, key: Any, value: Any) -> None:
    container[key] = value


def _delete_item(container: Any, key: Any) -> None:
    del container[key]


def _in_place(symbol: str) -> Any:
    namespace: dict[str, Any] = {}
    exec(compile(f"def run(a, b, /): a {symbol}= b; return a", __file__, "exec"), namespace)
    return namespace["run"]


def _expression(text: str) -> Any:
    return eval(compile(f"lambda a, b=None, /: {text}", __file__, "eval"), {})


_ARITHMETIC = {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%"}
_ARITHMETIC |= {"pow": "**", "lshift": "<<", "rshift": ">>", "matmul": "@", "xor": "^"}
_ARITHMETIC |= {"and": "&", "or": "|"}
_COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
for _name, _symbol in (_ARITHMETIC | _COMPARISONS).items():
    model(getattr(operator, f"__{_name}__"))(_expression(f"a {_symbol} b"))
for _name, _symbol in _ARITHMETIC.items():
    model(getattr(operator, f"__i{_name}__"))(_in_place(_symbol))
for _name, _body in {
    **{"neg": "-a", "pos": "+a", "invert": "~a", "not_": "not a", "abs": "abs(a)"},
    **{"truth": "bool(a)", "is_": "a is b", "is_not": "a is not b"},
    **{"contains": "b in a", "getitem": "a[b]"},
}.items():
    model(getattr(operator, _name))(_expression(_body))
model(operator.setitem)(_assign_item)
model(operator.delitem)(_delete_item)
