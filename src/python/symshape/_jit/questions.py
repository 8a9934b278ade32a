"""The torch functions that ask about a tensor, and compute no tensor."""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import torch

from symshape._jit.modes import transforms
from symshape._jit.numbers import concrete, number
from symshape._jit.overloads import engine_value
from symshape._jit.stand_in import TensorStandIn


def dtype_of(tensor: TensorStandIn) -> Any:
    return getattr(torch, tensor._meta.dtype)


def _extent(tensor: TensorStandIn, read: Callable[..., Any], dim: int, meta: Any) -> Any:
    recorder = tensor._recorder
    return number(
        recorder,
        meta,
        lambda: recorder.symbol(meta) or recorder.add_query(read, (tensor._operand, dim), meta),
    )


def _size(tensor: TensorStandIn, dim: Any = None) -> Any:
    sizes = tensor._meta.sizes
    if dim is not None:
        return _extent(tensor, torch.Tensor.size, concrete(dim), sizes[dim])
    return torch.Size([_extent(tensor, torch.Tensor.size, *each) for each in enumerate(sizes)])


def _stride(tensor: TensorStandIn, dim: Any = None) -> Any:
    meta = tensor._meta
    if dim is None:
        return tuple(_stride(tensor, each) for each in range(len(meta.sizes)))
    _require_promised_strides(tensor, meta.sizes[dim])
    return _extent(tensor, torch.Tensor.stride, concrete(dim), meta.strides[dim])


def _require_promised_strides(tensor: TensorStandIn, size: Any) -> None:
    recorder = tensor._recorder
    if tensor._operand in recorder.sources:
        return
    if recorder.decide(size == 1) or any(recorder.decide(each == 0) for each in tensor._meta.sizes):
        raise recorder.refuse("reading the stride of a result that is empty or has size 1 there")


def _numel(input: TensorStandIn) -> Any:
    return reduce(operator.mul, _size(input), 1)


def _length(tensor: TensorStandIn) -> int:
    if not tensor._meta.sizes:
        raise TypeError("len() of a 0-d tensor")
    return concrete(_size(tensor, 0))


def _is_contiguous(tensor: TensorStandIn, memory_format: Any = torch.contiguous_format) -> bool:
    return tensor._recorder.decide(tensor._meta.is_contiguous(engine_value(memory_format)))


def _requires_grad(tensor: TensorStandIn) -> bool:
    if transforms():
        raise tensor._recorder.refuse("requires_grad under a transform of torch.func")
    return tensor._meta.requires_grad


def _on(device: str) -> Callable[[TensorStandIn], bool]:
    return lambda tensor: tensor._meta.device.partition(":")[0] == device


QUESTIONS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("size", "shape"), _size),
    **dict.fromkeys(("dim", "ndim", "ndimension"), lambda tensor: len(tensor._meta.sizes)),
    **dict.fromkeys(("numel", "nelement"), _numel),
    **dict.fromkeys(("element_size", "itemsize"), lambda tensor: dtype_of(tensor).itemsize),
    **dict.fromkeys(("is_sparse", "is_sparse_csr", "is_mkldnn"), lambda tensor: False),
    **dict.fromkeys(("is_nested", "is_quantized"), lambda tensor: False),
    **{f"is_{device}": _on(device) for device in ("cpu", "cuda", "meta", "mps", "xpu")},
    "stride": _stride,
    "__len__": _length,
    "is_contiguous": _is_contiguous,
    "dtype": dtype_of,
    "device": lambda tensor: torch.device(tensor._meta.device),
    "layout": lambda tensor: torch.strided,
    "requires_grad": _requires_grad,
    "is_floating_point": lambda input: dtype_of(input).is_floating_point,
    "is_complex": lambda input: dtype_of(input).is_complex,
}
