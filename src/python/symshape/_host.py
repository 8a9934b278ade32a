"""What the frontend asks about a Python object. It imports neither PyTorch nor NumPy."""

import collections
import enum
import inspect
import logging
import re
import struct
import sys
import types
import typing
import warnings
import weakref
from functools import cache
from typing import Any

# These three are in the order of their namesakes in <symshape/frontend/host.hpp>.
Kind = enum.IntEnum(
    "Kind",
    "none boolean integer floating scalar literal constant_like symbolic_number tensor array list "
    "tuple iterator slice range dict enum_member builtin type namespace_module annotation function "
    "method static_method class_method property cell higher_order module optimizer "
    "autograd_function autograd_apply autograd_context array_function debugging logger object "
    "unknown",
    start=0,
)


class _Trait(enum.IntEnum):
    KEEP_CONSTANT, SKIPPED, PURE, SPECIALISED, RECURRENT, OVERRIDES, ALLOW_LISTED = range(7)
    EXCEPTION, RANDOM = range(7, 9)


class _Mark(enum.IntEnum):
    UNBACKED, DYNAMIC, MAYBE_DYNAMIC, FIXED = range(4)


_HEAP_TYPE = 1 << 9
_IMMUTABLE_TYPE = 1 << 8
_PURE = (abs, bool, divmod, float, int, len, max, min, pow, round, str, sum)
# Guards ask on each call. An id keeps no class alive.
_BY_CLASS_ID: dict[int, Any] = {}
_BY_TYPE: dict[type, Any] = {
    type(None): Kind.none,
    bool: Kind.boolean,
    float: Kind.floating,
    list: Kind.list,
    tuple: Kind.tuple,
    dict: Kind.dict,
    collections.OrderedDict: Kind.dict,
    collections.defaultdict: Kind.dict,
    type(iter(())): Kind.iterator,
    slice: Kind.slice,
    range: Kind.range,
    bytes: Kind.literal,
    complex: Kind.literal,
    type(Ellipsis): Kind.literal,
    types.CodeType: Kind.literal,
    re.Pattern: Kind.constant_like,
    re.Match: Kind.constant_like,
    inspect.Signature: Kind.constant_like,
    types.MethodWrapperType: Kind.builtin,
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
}


def _written_in_python(cls: type) -> bool:
    """Whether all that its instances hold is in their attributes."""
    for each in cls.__mro__[:-1]:
        made_by_class_statement = (
            each.__flags__ & _HEAP_TYPE and not each.__flags__ & _IMMUTABLE_TYPE
        )
        if not made_by_class_statement or type(vars(each).get("__new__")) is type(len):
            return False
    return True


def _torch_kind(torch: Any, value: Any, cls: type) -> Any:
    if issubclass(cls, torch.Tensor):
        return Kind.tensor
    if issubclass(cls, torch.nn.Module):
        return Kind.module if _written_in_python(cls) else Kind.unknown
    if cls is torch.dtype or cls is torch.device:
        return Kind.scalar
    if cls is torch.layout or cls is torch.memory_format:
        return Kind.literal
    if cls is torch.Size:
        return Kind.tuple
    if cls in (torch.finfo, torch.iinfo, type(torch.__version__)):
        return Kind.constant_like
    if cls in (torch.SymInt, torch.SymFloat, torch.SymBool):
        return Kind.symbolic_number
    if issubclass(cls, torch.optim.Optimizer):
        return Kind.optimizer
    if issubclass(cls, torch.autograd.function.FunctionCtx):
        return Kind.autograd_context
    if issubclass(cls, type) and issubclass(value, torch.autograd.Function):
        return Kind.autograd_function
    if cls is types.MethodType and value.__func__ is torch.autograd.Function.apply.__func__:
        return Kind.autograd_apply
    if issubclass(cls, torch._ops.HigherOrderOperator) or value is torch.vmap:
        return Kind.higher_order
    if value is torch.func.grad:
        return Kind.higher_order
    return (
        Kind.builtin
        if issubclass(cls, torch._ops.OpOverload | torch._ops.OpOverloadPacket)
        else None
    )


def _numpy_kind(numpy: Any, value: Any, cls: type) -> Any:
    if cls is numpy.ndarray or issubclass(cls, numpy.number | numpy.bool_):
        return Kind.array
    if issubclass(cls, numpy.dtype | numpy.finfo | numpy.iinfo):
        return Kind.constant_like
    if cls is numpy.ufunc or cls is type(numpy.sum) is not types.FunctionType:
        return Kind.array_function
    return None


def kind(value: Any) -> Any:
    """The row of the builder. It goes by the real type, whatever `__class__` says."""
    cls = type(value)
    if id(cls) in _BY_CLASS_ID:
        return _BY_CLASS_ID[id(cls)]
    if cls is types.FunctionType and value.__name__ not in ("vmap", "grad"):
        return Kind.function
    found = _classify(value, cls)
    if found in (Kind.tensor, Kind.module, Kind.object) or cls in _BY_TYPE:
        _BY_CLASS_ID[id(cls)] = found
        weakref.finalize(cls, _BY_CLASS_ID.pop, id(cls), None)
    return found


def _classify(value: Any, cls: type) -> Any:
    if cls in _BY_TYPE:
        return _BY_TYPE[cls]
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
    for base, found in (
        (enum.Enum, Kind.enum_member),
        (type, Kind.type),
        (types.ModuleType, Kind.namespace_module),
        (types.FunctionType, Kind.function),
        (types.MethodType, Kind.method),
        (types.BuiltinFunctionType, Kind.builtin),
        (logging.Logger, Kind.logger),
    ):
        if issubclass(cls, base):
            return found
    if cls.__module__ == typing.__name__:
        return Kind.annotation
    return Kind.object if _written_in_python(cls) else Kind.unknown


def name(value: Any) -> str:
    cls = type(value)
    named = callable(value) and kind(value) not in (Kind.object, Kind.module)
    return str(getattr(value, "__name__", cls.__name__)) if named else cls.__name__


def type_of(wanted: Any) -> type | None:
    """The type of what a trace makes of this kind."""
    if wanted == Kind.tensor:
        return sys.modules["torch"].Tensor
    known = {Kind.integer: int, Kind.function: types.FunctionType, Kind.method: types.MethodType}
    return known.get(wanted) or next((c for c, each in _BY_TYPE.items() if each == wanted), None)


def equal(a: Any, b: Any) -> bool:
    """Whether nothing tells two literals apart, which is more than `==` says of 1 and 1.0."""
    if type(a) is not type(b):
        return False
    if type(a) in (float, complex):
        return struct.pack("dd", a.real, a.imag) == struct.pack("dd", b.real, b.imag)
    if type(a) is frozenset:
        return len(a) == len(b) and all(map(equal, a, b))
    return bool(a == b)


def scalar(value: Any) -> tuple[str, Any]:
    """A dtype or a device by name, or the hint of another tracer's symbol."""
    if kind(value) == Kind.symbolic_number:
        return "hint", value.node.require_hint()
    return type(value).__name__, str(value).removeprefix("torch.")


def torch_constant(text: str, is_device: bool) -> Any:
    torch = sys.modules["torch"]
    return torch.device(text) if is_device else getattr(torch, text)


def remaining(iterator: Any) -> tuple[Any, ...]:
    """What a tuple's iterator has left, without advancing it."""
    if type(iterator) is not type(iter(())):
        return ()
    reduced: Any = iterator.__reduce__()
    _, (items,), *position = reduced
    return items[position[0] :] if position else ()


def has(value: Any, trait: int) -> bool:
    if trait == _Trait.PURE:
        return any(value is each for each in _PURE) or getattr(value, "__module__", "") == "math"
    if trait == _Trait.EXCEPTION:
        return isinstance(value, type) and issubclass(value, BaseException)
    torch = sys.modules.get("torch")
    if torch is None:
        return False
    if trait == _Trait.RECURRENT:
        return isinstance(value, torch.nn.RNNBase)
    if trait == _Trait.OVERRIDES:
        return isinstance(value, torch.Tensor) and torch.overrides.has_torch_function((value,))
    if trait == _Trait.SKIPPED:
        return bool(getattr(value, "_torchdynamo_disable", False))
    return False


def as_tensor(value: Any) -> Any:
    """A tensor as it is, or the tensor over the memory of a NumPy array or scalar."""
    if kind(value) == Kind.tensor:
        return value
    import torch

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # That it is read-only: only its layout is read.
        return torch.from_numpy(sys.modules["numpy"].asarray(value))


def marks(tensor: Any) -> list[tuple[int, int, int | None, int | None]]:
    """What `torch._dynamo.mark_dynamic` and its kin left on a tensor: dim, kind and range."""
    said = getattr(tensor, "__dict__", {})
    ranges = {each.dim: (each.min, each.max) for each in said.get("_dynamo_dynamic_range", ())}
    ranges.update(said.get("_dynamo_unbacked_bounds", {}))
    return [
        (dim % tensor.ndim, mark, *ranges.get(dim, (None, None)))
        for attribute, mark in (
            ("_dynamo_unbacked_indices", _Mark.UNBACKED),
            ("_dynamo_strict_unbacked_indices", _Mark.UNBACKED),
            ("_dynamo_dynamic_indices", _Mark.DYNAMIC),
            ("_dynamo_weak_dynamic_indices", _Mark.MAYBE_DYNAMIC),
            ("_dynamo_static_indices", _Mark.FIXED),
        )
        for dim in sorted(said.get(attribute, ()))
        if -tensor.ndim <= dim < tensor.ndim
    ]


@cache
def _tag(dtype: Any, device: Any, requires_grad: bool, dispatch_keys: int) -> str:
    return f"{dtype} on {device}, requires_grad={requires_grad}, dispatch keys {dispatch_keys:#x}"


def tensor_facts(value: Any) -> tuple[Any, Any, int, str]:
    """Sizes, strides, offset, and a text for all else that a guard compares on each call."""
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(value, torch.Tensor):
        return tensor_facts(as_tensor(value))
    keys = torch._C._dispatch_keys(value).raw_repr()
    tag = _tag(value.dtype, value.device, value.requires_grad, keys)
    if type(value) is not torch.Tensor and hasattr(type(value), "__tensor_flatten__"):
        tag += f", parts {value.__tensor_flatten__()!r}"
    if value.layout is not torch.strided or value.is_nested:
        return (), (), 0, f"{tag}, sizes {None if value.is_nested else value.shape}"
    return value.shape, value.stride(), value.storage_offset(), tag
