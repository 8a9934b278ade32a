"""Which row of the frontend's builder a Python object takes."""

import collections
import enum
import logging
import re
import sys
import types
import typing
import warnings
import weakref
from typing import Any

from symshape._adapter.own_values import DictContents, Opaque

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

BOUND_BUILTINS = (types.BuiltinMethodType, types.MethodWrapperType)
_HEAP_TYPE = 1 << 9
_IMMUTABLE_TYPE = 1 << 8
_NUMERIC_DTYPES = "?bBhHiIlLefdFD"
_BY_TYPE: dict[type, Any] = {
    type(None): Kind.none,
    bool: Kind.boolean,
    float: Kind.floating,
    list: Kind.list,
    tuple: Kind.tuple,
    dict: Kind.dict,
    collections.OrderedDict: Kind.dict,
    collections.defaultdict: Kind.dict,
    types.MappingProxyType: Kind.dict,
    DictContents: Kind.dict,
    type(iter(())): Kind.iterator,
    slice: Kind.slice,
    range: Kind.range,
    bytes: Kind.literal,
    complex: Kind.literal,
    type(Ellipsis): Kind.literal,
    types.CodeType: Kind.literal,
    re.Pattern: Kind.constant_like,
    re.Match: Kind.constant_like,
    type(sys.version_info): Kind.constant_like,
    types.MethodType: None,
    types.MethodWrapperType: Kind.method,
    types.WrapperDescriptorType: Kind.builtin,
    types.MethodDescriptorType: Kind.builtin,
    types.GetSetDescriptorType: Kind.builtin,
    types.GenericAlias: Kind.annotation,
    types.UnionType: Kind.annotation,
    staticmethod: Kind.static_method,
    classmethod: Kind.class_method,
    property: Kind.property,
    types.CellType: Kind.cell,
    types.SimpleNamespace: Kind.object,
    Opaque: Kind.unknown,
}
_BY_VALUE = (int, str, frozenset, types.FunctionType, types.BuiltinFunctionType)
_DICTS = (dict, collections.OrderedDict)
# An id keeps no class alive, and runs no `__hash__` of a metaclass.
_BY_CLASS_ID: dict[int, Any] = {id(cls): kind for cls, kind in _BY_TYPE.items()}
_BY_CLASS_ID.update(dict.fromkeys(map(id, _BY_VALUE)))


def _written_in_python(cls: type, but_for: tuple[type, ...] = ()) -> bool:
    """Whether all that its instances hold is in their attributes."""
    for each in cls.__mro__[:-1]:
        by_class_statement = each.__flags__ & _HEAP_TYPE and not each.__flags__ & _IMMUTABLE_TYPE
        in_c = not by_class_statement or type(vars(each).get("__new__")) is type(len)
        if in_c and each not in but_for:
            return False
    return True


def _torch_class_kind(torch: Any, cls: type) -> Any:
    if issubclass(cls, torch.nn.Module):
        return Kind.module if _written_in_python(cls) else Kind.unknown
    for bases, found in (
        (torch.Tensor, Kind.tensor),
        ((torch.dtype, torch.device), Kind.scalar),
        ((torch.layout, torch.memory_format), Kind.literal),
        (torch.Size, Kind.tuple),
        ((torch.finfo, torch.iinfo, type(torch.__version__)), Kind.constant_like),
        ((torch.SymInt, torch.SymFloat), Kind.symbolic_number),
        (torch.SymBool, Kind.unknown),
        (torch.optim.Optimizer, Kind.optimizer),
        (torch.autograd.function.FunctionCtx, Kind.autograd_context),
        (type(torch.autograd.Function), Kind.autograd_function),
        (torch._ops.HigherOrderOperator, Kind.higher_order),
        ((torch._ops.OpOverload, torch._ops.OpOverloadPacket), Kind.builtin),
    ):
        if issubclass(cls, bases):
            return found
    return None


def _class_kind(cls: type) -> Any:
    torch, numpy = sys.modules.get("torch"), sys.modules.get("numpy")
    if torch is not None and (found := _torch_class_kind(torch, cls)):
        return found
    if numpy is not None and cls in (numpy.finfo, numpy.iinfo):
        # The limits of a float are NumPy scalars, which only an object may hold.
        return Kind.object if cls is numpy.finfo else Kind.constant_like
    for base, found in (
        (enum.Enum, Kind.enum_member),
        (types.ModuleType, Kind.namespace_module),
        ((logging.Logger, logging.LoggerAdapter), Kind.logger),
    ):
        if issubclass(cls, base):
            return found
    if issubclass(cls, type):
        return None if cls is type else Kind.type
    if cls.__module__ == typing.__name__:
        return Kind.annotation
    return Kind.object if _written_in_python(cls, but_for=_DICTS) else None


def kind_of_class(cls: type) -> Any:
    """The kind of all instances of `cls`, or `None` if each must be looked at."""
    if id(cls) not in _BY_CLASS_ID:
        _BY_CLASS_ID[id(cls)] = _class_kind(cls)
        weakref.finalize(cls, _BY_CLASS_ID.pop, id(cls), None)
    return _BY_CLASS_ID[id(cls)]


def _torch_kind(torch: Any, value: Any, cls: type) -> Any:
    if cls is types.MethodType and value.__func__ is torch.autograd.Function.apply.__func__:
        return Kind.autograd_apply
    if value is torch.vmap or value is torch.func.grad:
        return Kind.higher_order
    return Kind.builtin if value is torch.finfo or value is torch.iinfo else None


def _is_dtype(numpy: Any, value: Any) -> bool:
    """Whether it is a numeric dtype, or the class of its scalars, that its name gives again."""
    if isinstance(value, numpy.dtype):
        return bool(value.char in _NUMERIC_DTYPES and value.isnative and not value.metadata)
    return any(value is numpy.dtype(letter).type for letter in _NUMERIC_DTYPES)


def _numpy_kind(numpy: Any, value: Any, cls: type) -> Any:
    if cls is numpy.ndarray or cls.__module__ == "numpy" and issubclass(cls, numpy.generic):
        return Kind.array if value.dtype.char in _NUMERIC_DTYPES + "qQ" else Kind.unknown
    if cls is type or issubclass(cls, numpy.dtype):
        if value is numpy.finfo or value is numpy.iinfo:
            return Kind.builtin
        if _is_dtype(numpy, value):
            return Kind.scalar
        return None if cls is type else Kind.constant_like
    if cls is numpy.ufunc or draws_with_numpy(value):
        return Kind.array_function
    in_python = cls is types.FunctionType and str(value.__module__).partition(".")[0] == "numpy"
    dispatches = cls is type(numpy.sum) is not types.FunctionType
    return Kind.builtin if in_python or dispatches else None


def is_numpy_scalar(value: Any) -> bool:
    return kind(value) == Kind.array and type(value) is not sys.modules["numpy"].ndarray


def draws_with_numpy(value: Any) -> bool:
    """Whether it is a method of one of NumPy's generators, as `numpy.random.rand` is."""
    if type(value) not in (types.MethodType, types.BuiltinMethodType):
        return False
    return type(value.__self__).__module__.startswith("numpy.random")


def _is_method_of_instance(builtin: Any) -> bool:
    return type(getattr(type(builtin.__self__), builtin.__name__, None)) is type(list.append)


def _value_kind(value: Any, cls: type) -> Any:
    if cls is int:
        return Kind.integer if -(2**63) <= value < 2**63 else Kind.literal
    if cls is str:
        return Kind.scalar if value.isascii() or value.isprintable() else Kind.literal
    if cls is frozenset:
        return Kind.literal if all(kind(item) <= Kind.literal for item in value) else Kind.unknown
    for library, classify in (("torch", _torch_kind), ("numpy", _numpy_kind)):
        if library in sys.modules and (found := classify(sys.modules[library], value, cls)):
            return found
    if value is print or value is warnings.warn:
        return Kind.debugging
    if issubclass(cls, tuple):
        named = hasattr(cls, "_fields") or hasattr(cls, "n_fields")
        return Kind.tuple if named and not getattr(value, "__dict__", None) else Kind.unknown
    if issubclass(cls, types.BuiltinFunctionType):
        return Kind.method if _is_method_of_instance(value) else Kind.builtin
    plain = {type: Kind.type, types.FunctionType: Kind.function, types.MethodType: Kind.method}
    return plain.get(cls, Kind.unknown)


def kind(value: Any) -> Any:
    """It goes by the real type, whatever `__class__` says."""
    found = kind_of_class(type(value))
    return _value_kind(value, type(value)) if found is None else found


def name(value: Any) -> str:
    cls = type(value)
    named = callable(value) and kind(value) not in (Kind.object, Kind.module)
    text = str(getattr(value, "__name__", cls.__name__)) if named else cls.__name__
    if (
        kind(value) == Kind.array_function
        and getattr(sys.modules["numpy"], text, None) is not value
    ):
        return f"{text} from outside NumPy's own namespace"  # The table must not find it.
    return text.encode(errors="replace").decode()


def type_of(wanted: Any) -> type | None:
    """The type of what a trace makes of this kind."""
    if wanted == Kind.tensor:
        return sys.modules["torch"].Tensor
    known = {Kind.integer: int, Kind.function: types.FunctionType, Kind.method: types.MethodType}
    return known.get(wanted) or next((c for c, each in _BY_TYPE.items() if each == wanted), None)
