"""Finds the ATen overload that a call of a torch function means, from PyTorch's schemas."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import torch

from symshape._core import SymBool, SymFloat, SymInt, Tensor, operators

_INTS = frozenset({int, SymInt})
_BOOLS = frozenset({bool, SymBool})
_REALS = _INTS | _BOOLS | {float, SymFloat}
_NUMBERS = _REALS | {complex}
_NAMED = (torch.dtype, torch.device, torch.memory_format, torch.layout)

_ACCEPTED: dict[str, frozenset[type]] = {
    "Tensor": frozenset({Tensor}),
    "int": _INTS,
    "SymInt": _INTS,
    "bool": _BOOLS,
    "float": _REALS,
    "number": _NUMBERS,
    "Scalar": _NUMBERS,
    "str": frozenset({str}),
    "ScalarType": frozenset({torch.dtype}),
    "Device": frozenset({torch.device, str}),
    "MemoryFormat": frozenset({torch.memory_format}),
    "Layout": frozenset({torch.layout}),
}
_KEYWORD_ALIASES = {"input": "self", "axis": "dim", "keepdims": "keepdim"}


@dataclass(frozen=True, slots=True)
class _Parameter:
    name: str
    accepted: frozenset[type]
    optional: bool
    is_list: bool
    repeats: bool  # One number may stand for the list.
    positional: bool
    required: bool

    def accepts(self, kind: Any, lenient: bool) -> bool:
        if kind is type(None):
            return self.optional
        if type(kind) is frozenset:
            return self.is_list and kind <= self.accepted
        if self.is_list:
            return self.repeats and kind in self.accepted
        return kind in self.accepted or (lenient and Tensor in self.accepted and kind in _NUMBERS)


@dataclass(frozen=True, slots=True)
class Overload:
    """An overload, and how the arguments of one form of call reach it."""

    name: str
    packed_from: int | None  # The arguments from here on make one list, as in `x.view(2, 3)`.
    keywords: tuple[str, ...]
    returns_list: bool
    fields: bool  # Whether its results have names.


def _parameter(argument: Any) -> _Parameter:
    kind = argument.real_type
    optional = isinstance(kind, torch.OptionalType)
    if optional:
        kind = kind.getElementType()
    is_list = isinstance(kind, torch.ListType)
    if is_list:
        kind = kind.getElementType()
    has_default = argument.has_default_value()
    return _Parameter(
        name=argument.name,
        accepted=_ACCEPTED.get(str(kind), frozenset()),
        optional=optional,
        is_list=is_list,
        repeats=bool(argument.N),
        positional=not argument.kwarg_only,
        required=not has_default,
    )


@cache
def _modelled() -> frozenset[str]:
    return frozenset(operators())


@cache
def _candidates(name: str) -> list[tuple[str, list[_Parameter], Any]]:
    found = []
    for schema in torch._C._jit_get_schemas_for_operator(f"aten::{name}"):
        overload = f"aten.{name}.{schema.overload_name or 'default'}"
        if overload in _modelled():
            found.append(
                (overload, [_parameter(each) for each in schema.arguments], schema.returns)
            )
    return found


def _keywords(
    parameters: list[_Parameter], kinds: tuple[Any, ...], named: dict[str, Any], lenient: bool
) -> tuple[str, ...] | None:
    """The parameters that the keywords name, if the call fits."""
    if len(kinds) > len(parameters):
        return None
    for parameter, kind in zip(parameters, kinds, strict=False):
        if not (parameter.positional and parameter.accepts(kind, lenient)):
            return None
    rest = {parameter.name: parameter for parameter in parameters[len(kinds) :]}
    keywords = []
    for key, kind in named.items():
        given = rest.pop(key if key in rest else _KEYWORD_ALIASES.get(key, key), None)
        if given is None or not given.accepts(kind, lenient):
            return None
        keywords.append(given.name)
    return None if any(parameter.required for parameter in rest.values()) else tuple(keywords)


@cache
def _resolve(name: str, kinds: tuple[Any, ...], named: tuple[Any, ...]) -> Overload | None:
    for lenient in (False, True):
        for overload, parameters, results in _candidates(name):
            forms: list[tuple[int | None, tuple[Any, ...]]] = [(None, kinds)]
            last = sum(parameter.positional for parameter in parameters) - 1
            if 0 <= last < min(len(kinds), 2) and parameters[last].is_list:
                forms.append((last, (*kinds[:last], frozenset(kinds[last:]))))
            for packed_from, form in forms:
                keywords = _keywords(parameters, form, dict(named), lenient)
                if keywords is not None:
                    returns_list = len(results) == 1 and isinstance(results[0].type, torch.ListType)
                    fields = len(results) > 1 and all(result.name for result in results)
                    return Overload(overload, packed_from, keywords, returns_list, fields)
    return None


def _kind(value: Any) -> Any:
    kind = type(value)
    return frozenset(map(type, value)) if kind is list or kind is tuple else kind


def resolve(name: str, args: list[Any], kwargs: dict[str, Any]) -> Overload | None:
    """The overload with a rule that takes these meta arguments. It is cached by their types."""
    named = tuple((key, _kind(value)) for key, value in kwargs.items()) if kwargs else ()
    return _resolve(name, tuple(map(_kind, args)), named)


def engine_value(value: Any) -> Any:
    """The engine knows dtypes and their kin by name."""
    return str(value).removeprefix("torch.") if type(value) in _NAMED else value
