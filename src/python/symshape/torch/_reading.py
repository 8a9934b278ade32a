"""Reads a live tensor for the C++ describer, which takes these records field by field."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch._C import _functorch
from torch.nested._internal.nested_tensor import _tensor_symint_registry
from torch.utils._python_dispatch import is_traceable_wrapper_subclass

from symshape.errors import UnsupportedError

_BY_ROWS = (torch.sparse_csr, torch.sparse_bsr)
_BY_COLUMNS = (torch.sparse_csc, torch.sparse_bsc)
_SPARSE = (torch.sparse_coo, *_BY_ROWS, *_BY_COLUMNS)

# A ragged number is its factor and its id.
_Number = int | tuple[int, int]


@dataclass
class Facts:
    """The fields of `TensorMetadata`, and the storage."""

    sizes: list[_Number]
    dtype: str
    device: str
    layout: str
    leaf: bool
    requires_grad: bool
    parameter: bool
    inference: bool
    conj: bool
    neg: bool
    dynamic_dims: list[int]
    strides: Sequence[_Number] = ()
    storage_offset: int = 0
    storage: object = None
    storage_bytes: int = 0
    view: str | None = None
    coalesced: bool = False
    sparse_dim: int = 0
    dense_dim: int = 0
    wrapper: str | None = None
    level: int = 0
    batch_dim: int = 0
    subclass: str | None = None
    subclass_context: str = ""
    ragged_id: int | None = None


class Part(NamedTuple):
    role: str
    tensor: torch.Tensor
    name: str = ""


def name_of(constant: object) -> str:
    """Our name of a dtype, layout, memory format or device."""
    return str(constant).removeprefix("torch.")


def _number(number: Any) -> _Number:
    if isinstance(number, int):
        return number
    if not number.node.is_nested_int():
        raise UnsupportedError("a tensor whose sizes are already symbolic cannot be converted")
    return number.node.nested_int_coeff(), number.node.nested_int()


def _wrapper(tensor: torch.Tensor) -> str | None:
    if _functorch.is_batchedtensor(tensor):
        return "batched"
    if _functorch.is_gradtrackingtensor(tensor):
        return "grad_tracking"
    return "functional" if torch._is_functional_tensor(tensor) else None


def _refuse_unmodelled(tensor: torch.Tensor) -> None:
    if not isinstance(tensor, torch.Tensor):
        raise TypeError(f"expected a torch.Tensor, not {type(tensor).__name__}")
    for found, what in (
        (torch.nn.parameter.is_lazy(tensor), "an uninitialised"),
        (tensor.is_quantized, "a quantized"),
        (tensor.is_nested and tensor.layout != torch.jagged, "a strided nested"),
        (_functorch.is_legacy_batchedtensor(tensor), "a legacy batched"),
    ):
        if found:
            raise UnsupportedError(f"{what} tensor cannot be converted")


def read(tensor: torch.Tensor) -> Facts:
    """What is known of `tensor` without looking at other tensors."""
    _refuse_unmodelled(tensor)
    facts = Facts(
        sizes=[_number(size) for size in tensor.shape],
        dtype=name_of(tensor.dtype),
        device=name_of(tensor.device),
        layout=name_of(tensor.layout),
        leaf=tensor.is_leaf,
        requires_grad=tensor.requires_grad,
        parameter=isinstance(tensor, torch.nn.Parameter),
        inference=tensor.is_inference(),
        conj=tensor.is_conj(),
        neg=tensor.is_neg(),
        dynamic_dims=sorted(getattr(tensor, "_dynamo_dynamic_indices", ())),
        wrapper=_wrapper(tensor),
    )
    if tensor.layout in _SPARSE:
        facts.sparse_dim, facts.dense_dim = tensor.sparse_dim(), tensor.dense_dim()
        facts.coalesced = tensor.is_sparse and tensor.is_coalesced()
    else:
        facts.strides = [_number(stride) for stride in tensor.stride()]
        facts.storage_offset = int(tensor.storage_offset())
    if facts.wrapper:
        facts.level = max(_functorch.maybe_get_level(tensor), 0)
        facts.batch_dim = max(_functorch.maybe_get_bdim(tensor), 0)
    elif tensor.layout not in _SPARSE and not tensor.is_mkldnn:
        storage = tensor.untyped_storage()
        facts.storage, facts.storage_bytes = storage, storage.nbytes()
    if tensor._is_view():
        facts.view = torch._C._autograd._get_creation_meta(tensor).name
    if is_traceable_wrapper_subclass(tensor):
        facts.subclass = type(tensor).__qualname__
        facts.subclass_context = repr(tensor.__tensor_flatten__()[1])
    if (ragged := _tensor_symint_registry.get(tensor)) is not None:
        facts.ragged_id = ragged.node.nested_int()
    return facts


def parts(tensor: Any) -> Iterator[Part]:
    """The tensors that belong to `tensor`."""
    if tensor._is_view():
        yield Part("base", tensor._base)
    # Asking any other tensor for its gradient warns.
    if (tensor.is_leaf or tensor.retains_grad) and tensor.grad is not None:
        yield Part("grad", tensor.grad)
    if wrapper := _wrapper(tensor):
        unwrap = (
            torch._from_functional_tensor if wrapper == "functional" else _functorch.get_unwrapped
        )
        if wrapper == "functional":
            torch._sync(tensor)
        yield Part("unwrapped", unwrap(tensor))
    elif is_traceable_wrapper_subclass(tensor):
        for name in tensor.__tensor_flatten__()[0]:
            yield Part("inner", getattr(tensor, name), name)
    elif tensor.layout in _BY_ROWS + _BY_COLUMNS:
        by_rows = tensor.layout in _BY_ROWS
        yield Part(
            "compressed_indices", tensor.crow_indices() if by_rows else tensor.ccol_indices()
        )
        yield Part("plain_indices", tensor.col_indices() if by_rows else tensor.row_indices())
        yield Part("values", tensor.values())
