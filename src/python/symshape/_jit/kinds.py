"""Which row of the frontend's builder a Python object takes. The commonest are decided in C++."""

import collections
import enum
import functools
import re
import struct
import sys
import types
import typing
import weakref
from typing import Any

from symshape._jit.versions import numpy, torch

# In the order of `HostKind` in <symshape/frontend/host.hpp>.
Kind = enum.IntEnum(
    "Kind",
    "none boolean integer floating scalar literal constant_like symbolic_number tensor array list "
    "tuple iterator slice range dict enum_member builtin type namespace_module annotation function "
    "method static_method class_method property cell higher_order module optimizer "
    "autograd_function autograd_apply autograd_context array_function debugging logger object "
    "unknown",
    start=0,
)
_SET = 256

CACHED_FUNCTION = type(functools.cache(len))
MODELS_PACKAGE = "symshape._jit.models"


class Builtin:
    """The base of the callables that only the models use, and that the tracer knows."""


class HigherOrder:
    """An operator of the frontend that takes functions."""

    def __init__(self, name: str) -> None:
        self.__name__ = name


_BY_CLASS: dict[type, int] = {
    list: Kind.list,
    set: _SET,
    collections.OrderedDict: Kind.dict,
    type(iter(())): Kind.iterator,
    slice: Kind.slice,
    range: Kind.range,
    **dict.fromkeys((bytes, complex, types.CodeType), Kind.literal),
    **dict.fromkeys((types.EllipsisType, types.NotImplementedType), Kind.builtin),
    **dict.fromkeys((re.Pattern, re.Match, type(sys.version_info)), Kind.constant_like),
    **dict.fromkeys((types.WrapperDescriptorType, types.MethodDescriptorType), Kind.builtin),
    **dict.fromkeys((types.GetSetDescriptorType, types.MemberDescriptorType), Kind.builtin),
    **dict.fromkeys((types.GenericAlias, types.UnionType), Kind.annotation),
    **dict.fromkeys((classmethod, types.ClassMethodDescriptorType), Kind.class_method),
    types.MethodType: Kind.method,
    staticmethod: Kind.static_method,
    property: Kind.property,
    types.CellType: Kind.cell,
    HigherOrder: Kind.higher_order,
}
# These are written in C, but a trace can make their instances after the graph.
_REMADE_BASES = (object, dict, list, collections.OrderedDict, collections.defaultdict)
_REMADE_BASES += (types.SimpleNamespace, typing.Generic)  # type: ignore[assignment]
# All that instances of these hold is in their attributes, or is read by the models.
_OPEN_BASES = (*_REMADE_BASES, functools.partial, types.MappingProxyType, weakref.ref)
_OPEN_BASES += (CACHED_FUNCTION,)  # type: ignore[assignment]
_C_MEMBERS = (types.WrapperDescriptorType, types.MethodDescriptorType, types.GetSetDescriptorType)
_IMMUTABLE_TYPE = 1 << 8
_NUMERIC_DTYPES = "?bBhHiIlLqQefdFD"


def _is_written_in_c(cls: type) -> bool:
    if cls.__flags__ & _IMMUTABLE_TYPE:
        return True
    for name, member in vars(cls).items():
        if type(member) in _C_MEMBERS and name not in ("__dict__", "__weakref__"):
            if member.__objclass__ is cls:
                return True
        elif type(member) is types.BuiltinFunctionType and member.__self__ is cls:
            return True
    return False


def _has_only(cls: type, bases: tuple[Any, ...]) -> bool:
    """Whether its ancestors that are written in C are among `bases`."""
    return all(each in bases for each in cls.__mro__ if _is_written_in_c(each))


def _torch_kind(cls: type) -> int | None:
    if cls is torch.Tensor or cls is torch.nn.Parameter:
        return Kind.tensor
    operators = (torch._ops.OpOverload, torch._ops.OpOverloadPacket)
    namespaces = (torch._ops._OpNamespace, type(torch.ops), type(torch._C._VariableFunctions))
    for bases, kind in (
        ((torch.dtype, torch.device, torch.layout, torch.memory_format), Kind.scalar),
        ((torch.finfo, torch.iinfo, type(torch.__version__)), Kind.constant_like),
        ((torch.SymInt, torch.SymFloat, torch.SymBool), Kind.unknown),
        (type(torch.autograd.Function), Kind.autograd_function),
        ((*operators, *namespaces), Kind.builtin),
    ):
        if issubclass(cls, bases):
            return kind
    is_module = issubclass(cls, torch.nn.Module) and _has_only(cls, _OPEN_BASES)
    return Kind.module if is_module else None


def _numpy_kind(cls: type) -> int | None:
    if cls.__module__ == "numpy" and issubclass(cls, numpy.number | numpy.bool_):
        return Kind.literal
    if cls is numpy.finfo or issubclass(cls, numpy.dtype):
        return Kind.constant_like
    return Kind.builtin if cls in (numpy.ufunc, type(numpy.sum)) else None


def kind_of_class(cls: type) -> int | None:
    """The kind of all instances of `cls`, or `None` if each must be looked at."""
    if cls is frozenset or (numpy is not None and cls is numpy.ndarray):
        return None
    if type(cls) is type and cls in _BY_CLASS:
        return _BY_CLASS[cls]
    if kind := (torch and _torch_kind(cls)) or (numpy and _numpy_kind(cls)):
        return kind
    if issubclass(cls, types.ModuleType):
        is_plain = _has_only(cls, (types.ModuleType, object))
        return Kind.namespace_module if is_plain else Kind.unknown
    for base, kind in (
        (enum.Enum, Kind.enum_member),
        (type, Kind.type),
        (tuple, Kind.tuple),
        (Builtin, Kind.builtin),
    ):
        if issubclass(cls, base):
            return kind
    if cls.__module__ == typing.__name__:
        return Kind.annotation
    return Kind.object if _has_only(cls, _OPEN_BASES) else Kind.unknown


def _is_literal(value: Any) -> bool:
    if type(value) is tuple or type(value) is frozenset:
        return all(map(_is_literal, value))
    return type(value) in (type(None), bool, int, float, str, bytes)


def kind_of_value(value: Any) -> int:
    if type(value) is frozenset:
        return Kind.literal if _is_literal(value) else _SET
    is_numeric = torch is not None and value.dtype.char in _NUMERIC_DTYPES
    return Kind.array if is_numeric else Kind.unknown


def equal(a: Any, b: Any) -> bool:
    """Whether nothing tells two literals apart, which is more than `==` says of 1 and 1.0."""
    if type(a) is not type(b):
        return False
    if type(a) is frozenset or type(a) is tuple:
        return len(a) == len(b) and all(map(equal, a, b))
    if isinstance(a, float | complex) or (numpy is not None and isinstance(a, numpy.inexact)):
        return struct.pack("dd", a.real, a.imag) == struct.pack("dd", b.real, b.imag)
    if type(a) is types.CodeType:
        return a is b
    return bool(a == b)


def is_placeholder(name: str, member: Any) -> bool:
    """Whether an autograd function has this method only from the base class, where it raises."""
    if name not in ("setup_context", "jvp", "vjp", "vmap"):
        return False
    return getattr(member, "__func__", member) is getattr(torch.autograd.Function, name)


def is_plain_exception(cls: type) -> bool:
    """Whether its built-in constructor does no more than keep the arguments."""
    is_group = hasattr(cls, "subgroup")
    return not (is_group or issubclass(cls, OSError | UnicodeError | SyntaxError))


def built_in_new(cls: type) -> Any:
    """The `__new__` that is written in C, past any that the classes of the program define."""
    found = (vars(each).get("__new__") for each in cls.__mro__)
    return next(each for each in found if type(each) is types.BuiltinFunctionType)


def can_be_made(cls: type, base: type) -> bool:
    """Whether `base.__new__(cls)` succeeds, and gives an object that a trace can follow."""
    is_open = kind_of_class(cls) in (Kind.object, Kind.module, Kind.dict)
    is_abstract = bool(getattr(cls, "__abstractmethods__", ()))
    return is_open and not is_abstract and built_in_new(cls) is base.__new__


def can_be_remade(cls: type) -> bool:
    return _has_only(cls, _REMADE_BASES) and not cls.__module__.startswith(MODELS_PACKAGE)
