"""`x[index]` and `x[index] = value`, as the views and gathers that PyTorch makes of them."""

import operator
from typing import Any

import torch

from symshape._jit.models.intrinsics import refuse
from symshape._jit.models.table import Operator, members, model

_Base = torch._C.TensorBase
_Tensor = torch.Tensor
_MASKS = (torch.bool, torch.uint8)
_slice = torch.ops.aten.slice.Tensor
_alias = torch.ops.aten.alias.default
_index = torch.ops.aten.index.Tensor
_index_put = torch.ops.aten.index_put_.default
_select = Operator("select", _Base.select)
_unsqueeze = Operator("unsqueeze", _Base.unsqueeze)
_copy = Operator("copy_", _Base.copy_)
_fill = Operator("fill_", _Base.fill_)


def _as_item(item: Any, tensor: torch.Tensor) -> Any:
    """An int, a slice, `None`, an ellipsis, or a tensor with dimensions."""
    cls = type(item)
    if cls is slice or cls is int or item is None or item is Ellipsis:
        return item
    if cls is list or cls is tuple or cls is range:
        return torch.tensor(item, dtype=None if item else torch.int64, device=tensor.device)
    if cls is bool or (isinstance(item, _Tensor) and item.ndim == 0 and item.dtype in _MASKS):
        refuse("a boolean as an index")
    return item if isinstance(item, _Tensor) and item.ndim else operator.index(item)


def _dimensions_taken(item: Any) -> int:
    if item is None or item is Ellipsis:
        return 0
    return item.ndim if isinstance(item, _Tensor) and item.dtype in _MASKS else 1


def _end(end: Any) -> Any:
    return end if end is None or type(end) is int else operator.index(end)


def _apply_views(tensor: torch.Tensor, index: Any) -> tuple[Any, list[Any]]:
    """Applies the ints, slices and new axes. Gives that view, and the tensors to index it."""
    if type(index) is list and any(type(each) not in (int, bool) for each in index):
        refuse("a list as an index that holds more than integers")
    items = []
    spare = tensor.ndim
    for given in index if isinstance(index, tuple) else (index,):
        items.append(_as_item(given, tensor))
        spare -= _dimensions_taken(items[-1])
    if spare < 0:
        refuse("more indices than dimensions")
    pickers: list[Any] = []
    dim = whole = 0  # `whole` counts the dimensions since the last picker.
    has_ellipsis = False
    for item in items:
        if type(item) is int:
            tensor = _select(tensor, dim, item)
            continue
        step = 1
        if type(item) is slice:
            if not (item.start is None and item.stop is None and item.step is None):
                stride = 1 if item.step is None else _end(item.step)
                tensor = _slice(tensor, dim, _end(item.start), _end(item.stop), stride)
        elif item is None:
            tensor = _unsqueeze(tensor, dim)
        elif item is Ellipsis:
            if has_ellipsis:
                refuse("an index with two ellipses")
            has_ellipsis, step = True, spare
        else:
            pickers += [*[None] * whole, item]
            dim, whole = dim + _dimensions_taken(item), 0
            continue
        dim, whole = dim + step, whole + step
    return tensor, pickers


@model(*members(_Base, "__getitem__"))
def _get_item(self: torch.Tensor, index: Any, /) -> Any:
    view, pickers = _apply_views(self, index)
    if pickers:
        return _index(view, pickers)
    return _alias(view) if view is self else view


@model(*members(_Base, "__setitem__"))
def _set_item(self: torch.Tensor, index: Any, value: Any, /) -> None:
    view, pickers = _apply_views(self, index)
    if not isinstance(value, _Tensor):
        if not pickers:
            _fill(view, value)
            return
        value = torch.scalar_tensor(value, dtype=view.dtype, device=view.device)
    while value.ndim > view.ndim and value.size(0) == 1:
        value = _select(value, 0, 0)
    if pickers:
        _index_put(view, pickers, value)
    else:
        _copy(view, value)
