"""Stand-ins for symbolic numbers. Arithmetic is traced; any other use guards the value."""

import math
import operator
import sys
from collections.abc import Callable
from typing import Any

import torch

from symshape._core import SymBool, SymFloat, SymInt, SymNumber
from symshape._jit.graph import Argument, Node
from symshape._jit.recorder import Recorder
from symshape._jit.stand_in import BINARY_OPERATORS, COMPARISONS

_DIVISIONS = ("truediv", "floordiv", "mod", "divmod")
_EXACT = ("truediv", *COMPARISONS)  # Python does not round the ints in these.
_OWN = frozenset({"_recorder", "_operand", "_meta", "__class__", "__array__"})


class NumberStandIn:
    """Each subclass also derives from a symbolic type of PyTorch, which its parser lets pass."""

    _recorder: Recorder
    _operand: Argument | Node
    _meta: Any

    def __init__(self, recorder: Recorder, operand: Argument | Node, meta: SymNumber) -> None:
        self._recorder, self._operand, self._meta = recorder, operand, meta

    def __getattribute__(self, name: str) -> Any:
        if name in _OWN:
            return object.__getattribute__(self, name)
        if name == "node":
            raise self._recorder.refuse("handing a symbolic number to this part of PyTorch")
        # Asking for what a number lacks must not fix its value.
        getattr(self.__class__, name)
        return getattr(concrete(self), name)

    def __array_ufunc__(self, function: Any, method: str, *inputs: Any, **options: Any) -> Any:
        return getattr(function, method)(*map(concrete, inputs), **options)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return sys.modules["numpy"].array(concrete(self), dtype)


class IntStandIn(NumberStandIn, torch.SymInt):
    __class__ = int  # type: ignore[assignment]

    def __index__(self) -> int:
        return concrete(self)


class FloatStandIn(NumberStandIn, torch.SymFloat):
    __class__ = float  # type: ignore[assignment]


class BoolStandIn(NumberStandIn, torch.SymBool):
    """Only for a condition that depends on data. Any other is decided at once."""

    __class__ = bool  # type: ignore[assignment]


_BY_META = {SymInt: IntStandIn, SymFloat: FloatStandIn, SymBool: BoolStandIn}
NUMBER_TYPES = frozenset(_BY_META.values())


def concrete(value: Any) -> Any:
    return value._recorder.decide(value._meta) if type(value) in NUMBER_TYPES else value


def number(recorder: Recorder, meta: Any, operand: Callable[[], Argument | Node]) -> Any:
    """What the traced code sees of a meta number. `operand` is called if that is a stand-in."""
    if type(meta) not in _BY_META:
        return meta
    if type(meta) is SymBool and meta.hint is not None:
        return recorder.decide(meta)
    return _BY_META[type(meta)](recorder, operand(), meta)


def traced(function: Callable[..., Any], *values: Any) -> Any:
    """`function` of numbers, of which at least one is a stand-in."""
    recorder = next(value._recorder for value in values if type(value) in NUMBER_TYPES)
    metas = [value._meta if type(value) in NUMBER_TYPES else value for value in values]
    operands = tuple(value._operand if type(value) in NUMBER_TYPES else value for value in values)
    meta = recorder.ask(function, *metas)
    return number(recorder, meta, lambda: recorder.add_query(function, operands, meta))


def _hint(value: Any) -> Any:
    return value._meta.hint if type(value) in NUMBER_TYPES else value


def _exact_as_floats(name: str, pair: tuple[Any, Any]) -> bool:
    """Whether the ints that the engine would first turn into floats stay the same by that."""
    if name != "truediv" and not any(isinstance(each, float) for each in pair):
        return True
    ints = [each for each in pair if isinstance(each, int) and _hint(each) is not None]
    return all(-(2**53) <= each <= 2**53 for each in ints)


def _binary(name: str, reflected: bool) -> Callable[..., Any]:
    function = divmod if name == "divmod" else getattr(operator, f"__{name}__")

    def method(self: Any, other: Any) -> Any:
        pair = (other, self) if reflected else (self, other)
        kind = type(other)
        if other is None or issubclass(kind, torch.Tensor):
            return NotImplemented
        # The type of a power depends on the signs of its operands.
        typed = name != "pow" or (not reflected and kind is int and other >= 0)
        if not typed or not (kind in NUMBER_TYPES or kind in (int, float, bool)):
            return function(*map(concrete, pair))
        if name in _EXACT and not _exact_as_floats(name, pair):
            return function(*map(concrete, pair))
        if name in _DIVISIONS and _hint(pair[1]) == 0:
            return function(1, concrete(pair[1]))  # Raises as Python does.
        if function is divmod:
            return traced(operator.floordiv, *pair), traced(operator.mod, *pair)
        return traced(function, *pair)

    return method


def _unary(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self: traced(function, self)


def _fixed(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self, *rest: function(concrete(self), *rest)


def _define_methods() -> None:
    methods = {f"__{name}__": _binary(name, False) for name in COMPARISONS}
    for name in BINARY_OPERATORS:
        if name != "matmul":
            methods[f"__{name}__"] = _binary(name, False)
            methods[f"__r{name}__"] = _binary(name, True)
    for each in (operator.neg, operator.pos, abs, math.floor, math.ceil, math.trunc):
        methods[f"__{each.__name__}__"] = _unary(each)
    for fixing in (int, float, complex, hash, repr, str, format, round, operator.invert):
        methods[f"__{fixing.__name__}__"] = _fixed(fixing)
    methods["__bool__"] = lambda self: concrete(self != 0)
    for name, method in methods.items():
        setattr(NumberStandIn, name, method)


_define_methods()
