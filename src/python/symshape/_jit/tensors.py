"""What the tracer and the guards ask about tensors, arrays and PyTorch's constants."""

import enum
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

from symshape._jit.versions import numpy, torch


class _Mark(enum.IntEnum):
    """In the order of `DimMark::Kind`."""

    UNBACKED, DYNAMIC, MAYBE_DYNAMIC, FIXED = range(4)


class Facts(NamedTuple):
    """All that a guard compares on each call. A dense tensor on the CPU has no `peculiarities`."""

    sizes: Sequence[int]
    strides: Sequence[int]
    offset: int
    dtype: Any
    requires_grad: bool
    inference: bool
    conj: bool
    neg: bool
    peculiarities: str


def as_tensor(array: Any) -> Any:
    """A tensor with the sizes and the dtype of a NumPy array. The graph takes the array itself."""
    return torch.empty(array.shape, dtype=getattr(torch, array.dtype.name), device="meta")


def array_class(rank: int, dtype: str) -> type:
    """What a ufunc gives."""
    return numpy.ndarray if rank else numpy.dtype(dtype).type


@functools.cache
def constant(text: str, is_device: bool) -> Any:
    return torch.device(text) if is_device else getattr(torch, text)


def as_operand(value: Any) -> Any:
    """What PyTorch's functions make of a constant that is none of their own types."""
    if isinstance(value, type):
        return {bool: torch.bool, int: torch.int64, float: torch.float64}.get(value, value)
    if numpy is not None and isinstance(value, numpy.generic):
        return value.item()
    if isinstance(value, int):
        return int.__index__(value)
    return str.__str__(value) if isinstance(value, str) else value


def sequence_class(function: Any, name: str, results: int) -> type:
    """In which `function` returns several tensors. Its schema has this many `results`."""
    if isinstance(function, torch._ops.OpOverload | torch._ops.OpOverloadPacket):
        return list if results == 1 else tuple
    return getattr(torch.return_types, name, tuple) if results > 1 else tuple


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


def _peculiarities(tensor: Any, dense: bool) -> str:
    found = [] if tensor.is_cpu else [str(tensor.device)]
    if not dense:
        found.append(f"{tensor.layout}, nested={tensor.is_nested}")
    wrapped = torch._C._functorch.is_functorch_wrapped_tensor(tensor)
    if wrapped or torch._is_functional_tensor(tensor) or tensor._is_zerotensor():
        found.append(f"dispatch keys {torch._C._dispatch_keys(tensor).raw_repr()}")
    return ", ".join(found)


def facts(value: Any) -> Facts:
    tensor = value if isinstance(value, torch.Tensor) else as_tensor(value)
    with torch._C.DisableTorchFunction():
        dense = tensor.layout is torch.strided and not tensor.is_nested
        return Facts(
            () if tensor.is_nested else tensor.shape,
            tensor.stride() if dense else (),
            tensor.storage_offset() if dense else 0,
            tensor.dtype,
            tensor.requires_grad,
            tensor.is_inference(),
            tensor.is_conj(),
            tensor.is_neg(),
            _peculiarities(tensor, dense),
        )
