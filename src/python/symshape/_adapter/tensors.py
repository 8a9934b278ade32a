"""What guards and the builder read of tensors and arrays."""

import enum
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

from symshape._adapter.kinds import Kind, kind_of_class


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


def as_tensor(value: Any) -> Any:
    """A tensor as it is, or that of a NumPy array or scalar, over its memory where that can be."""
    if kind_of_class(type(value)) == Kind.tensor:
        return value
    import torch

    array = sys.modules["numpy"].asarray(value)
    whole_steps = all(step >= 0 and step % array.itemsize == 0 for step in array.strides)
    if not (whole_steps and array.flags.writeable and array.dtype.isnative):
        array = array.astype(array.dtype.newbyteorder("="))
    return torch.from_numpy(array)


def described(value: Any) -> Any:
    """The tensor to describe. The override of a subclass must not see that it is read."""
    tensor = as_tensor(value)
    torch = sys.modules["torch"]
    if hasattr(type(tensor), "__tensor_flatten__") or not overrides_functions(tensor):
        return tensor
    with torch._C.DisableTorchFunction():
        plain = torch.nn.Parameter if isinstance(tensor, torch.nn.Parameter) else torch.Tensor
        return torch.Tensor._make_subclass(plain, tensor, tensor.requires_grad)


def overrides_functions(value: Any) -> bool:
    if kind_of_class(type(value)) != Kind.tensor:
        return False
    torch = sys.modules["torch"]
    disabled = type(value).__torch_function__ is torch._C._disabled_torch_function_impl
    return type(value) is not torch.Tensor and not disabled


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


def _peculiarities(torch: Any, tensor: Any, dense: bool) -> str:
    found = [] if tensor.is_cpu else [str(tensor.device)]
    if not dense:
        found.append(f"{tensor.layout}, nested={tensor.is_nested}")
    wrapped = torch._C._functorch.is_functorch_wrapped_tensor(tensor)
    if wrapped or torch._is_functional_tensor(tensor) or tensor._is_zerotensor():
        found.append(f"dispatch keys {torch._C._dispatch_keys(tensor).raw_repr()}")
    if hasattr(type(tensor), "__tensor_flatten__"):
        found.append(f"parts {tensor.__tensor_flatten__()!r}")
    return ", ".join(found)


def tensor_facts(value: Any) -> Facts:
    tensor = as_tensor(value)
    torch = sys.modules["torch"]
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
            _peculiarities(torch, tensor, dense),
        )
