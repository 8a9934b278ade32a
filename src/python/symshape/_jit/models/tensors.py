"""The functions of PyTorch that are no ATen operator of the same name and parameters."""

import math
from typing import Any

import torch

from symshape._jit.models.intrinsics import call_for_tensor, fold, is_contiguous_in, refuse
from symshape._jit.models.table import Meaning, Operator, Sort, declare, members, model, native

_Base = torch._C.TensorBase


def _own(names: str) -> list[Any]:
    return members(_Base, names)


def _same_as(dunders: str, name: str) -> None:
    """The methods `dunders` are the method `name`, under which the graph shows them."""
    schemas = torch._C._jit_get_schemas_for_operator(f"aten::{name}")
    overloads = tuple(f"aten.{name}.{each.overload_name or 'default'}" for each in schemas)
    declare(Meaning(Sort.ATEN, name, getattr(_Base, name), overloads=overloads), *_own(dunders))


for _name in "eq ne lt le gt ge matmul".split():
    _same_as(f"__{_name}__", _name)
for _short, _name in {
    **{"add": "add", "mul": "mul", "and": "bitwise_and", "or": "bitwise_or", "xor": "bitwise_xor"},
}.items():
    _same_as(f"__{_short}__ __r{_short}__", _name)
    _same_as(f"__i{_short}__", f"{_name}_")
for _short, _name in {
    **{"sub": "sub", "div": "div", "truediv": "div", "mod": "remainder"},
    **{"floordiv": "floor_divide", "lshift": "bitwise_left_shift", "rshift": "bitwise_right_shift"},
}.items():
    _same_as(f"__{_short}__", _name)
    _same_as(f"__i{_short}__", f"{_name}_")
_same_as("__invert__", "bitwise_not")

for _name in "shape ndim dtype device layout requires_grad grad T H mT mH real imag".split():
    native("tensor field", *_own(_name), subject=_name)
for _name in ("size", "stride", "dim", "numel", "storage_offset"):
    native("tensor method", *_own(_name), subject=_name)
native("tensor method", *_own("ndimension"), subject="dim")
native("tensor method", *_own("nelement"), torch.numel, subject="numel")
native("tuple.__new__", torch.Size.__new__)


def data(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.data


_data = Operator("detach", data)
_to = Operator("to", _Base.to)
_nonzero = Operator("nonzero", torch.nonzero)

model(*_own("data"))(lambda self: _data(self))
model(*_own("is_sparse is_sparse_csr is_mkldnn"))(lambda self: _is_odd(self))
model(*_own("is_nested is_quantized"))(lambda self: False)
model(*_own("is_floating_point"), torch.is_floating_point)(lambda x: x.dtype.is_floating_point)
model(*_own("is_complex"), torch.is_complex)(lambda x: x.dtype.is_complex)
model(*_own("element_size itemsize"))(lambda self: self.dtype.itemsize)
model(*_own("nbytes"))(lambda self: self.numel() * self.dtype.itemsize)
model(*_own("get_device"))(lambda self: -1 if self.device.index is None else self.device.index)
model(*_own("where"))(lambda self, condition, other: torch.where(condition, self, other))
model(*_own("cpu"))(lambda self, **options: self.to("cpu", **options))
model(*_own("__bool__ __nonzero__"))(lambda self: bool(self.item()))
model(*_own("__int__"))(lambda self: int(self.item()))
model(*_own("__float__"))(lambda self: float(self.item()))


def _is_odd(tensor: torch.Tensor) -> bool:
    if tensor.layout is not torch.strided:
        refuse("a tensor that is not strided")
    return False


def _on(device: str) -> None:
    model(*_own(f"is_{device}"))(lambda self: self.device.type == device)


def _cast(name: str, dtype: torch.dtype) -> None:
    model(*_own(name))(lambda self, **options: _to(self, dtype=dtype, **options))


for _name in ("cpu", "cuda", "meta", "mps", "xpu", "xla", "mtia"):
    _on(_name)
for _name in "float double half bfloat16 long int short bool cfloat cdouble".split():
    _cast(_name, getattr(torch, _name))
_cast("byte", torch.uint8)
_cast("char", torch.int8)


@model(*_own("__index__"))
def _as_index(self: torch.Tensor) -> Any:
    if self.dtype.is_floating_point or self.dtype.is_complex:
        refuse("a floating tensor as an index")
    return int(self.item())


@model(*_own("is_contiguous"))
def _is_contiguous(self: torch.Tensor, *, memory_format: Any = torch.contiguous_format) -> Any:
    return is_contiguous_in(self, memory_format)


@model(*_own("to"))
def _move(self: torch.Tensor, /, *args: Any, **named: Any) -> Any:
    if args and isinstance(args[0], torch.Tensor):
        args = (args[0].device, args[0].dtype, *args[1:])
    names = ["device", "dtype", "non_blocking", "copy"]
    if args and (type(args[0]) is torch.dtype or isinstance(args[0], type)):
        del names[0]
    for place, value in enumerate(args):
        named[names[place]] = value
    return _to(self, **named)


@model(*_own("type"))
def _with_type(self: torch.Tensor, dtype: Any = None) -> Any:
    if type(dtype) is not torch.dtype:
        refuse("`Tensor.type` without a dtype")
    return _to(self, dtype=dtype)


@model(*_own("nonzero"), torch.nonzero)
def _find_nonzero(input: torch.Tensor, *, as_tuple: bool = False) -> Any:
    if as_tuple and input.ndim == 0:
        refuse("`nonzero` as a tuple, of a tensor without dimensions")
    return _nonzero(input).unbind(1) if as_tuple else _nonzero(input)


def _survey(nested: Any, classes: list[type]) -> list[int]:
    """The sizes of nested sequences of numbers, whose `classes` it notes."""
    if not isinstance(nested, list | tuple | range):
        if type(nested) not in (bool, int, float):
            refuse("`torch.tensor` of what is no number")
        classes.append(type(nested))
        return []
    sizes = [_survey(item, classes) for item in nested]
    if any(each != sizes[0] for each in sizes):
        refuse("`torch.tensor` of sequences of unequal lengths")
    return [len(sizes), *sizes[0]] if sizes else [0]


@model(torch.tensor)
def _new_tensor(
    data: Any, *, dtype: Any = None, device: Any = None, requires_grad: bool = False
) -> Any:
    classes: list[type] = []
    sizes = _survey(data, classes)
    if dtype is None:
        dtype = torch.int64 if int in classes else torch.bool
        dtype = torch.float32 if float in classes or not classes else dtype
    where = torch.device("cpu" if device is None else device)
    if not classes:
        made = torch.empty(sizes, dtype=dtype, device=where)
    elif not sizes and (classes[0] is not float or dtype is torch.float64):
        made = torch.full((), data, dtype=dtype, device=where)
    else:
        data = list(data) if type(data) is range else data
        made = call_for_tensor(torch.tensor, sizes, dtype, where, data, dtype=dtype, device=where)
    return made.requires_grad_() if requires_grad else made


@model(torch.as_tensor)
def _as_tensor(data: Any, dtype: Any = None, device: Any = None) -> Any:
    make = _to if isinstance(data, torch.Tensor) else torch.tensor
    return make(data, dtype=dtype, device=device)


@model(*_own("new_tensor"))
def _new_like(self: torch.Tensor, data: Any, *, dtype: Any = None, device: Any = None) -> Any:
    return torch.tensor(data, dtype=dtype or self.dtype, device=device or self.device)


@model(*members(torch.Size, "numel"))
def _product(self: torch.Size) -> Any:
    return math.prod(self)


@model(*members(torch.Size, "__getitem__"))
def _item_of_size(self: torch.Size, index: Any, /) -> Any:
    return self[index]


@model(*members(torch.Size, "__add__"))
def _join_sizes(self: torch.Size, other: Any, /) -> Any:
    return torch.Size((*self, *other)) if isinstance(other, tuple) else NotImplemented


@model(*members(torch.Size, "__radd__"))
def _join_to_size(self: torch.Size, other: Any, /) -> Any:
    return torch.Size((*other, *self)) if isinstance(other, tuple) else NotImplemented


@model(*members(torch.Size, "__mul__ __rmul__"))
def _repeat_size(self: torch.Size, count: Any, /) -> Any:
    return torch.Size(tuple(self) * count)


@model(*members(torch.Size, "__repr__"))
def _show_size(self: torch.Size) -> Any:
    return fold(repr, self)
