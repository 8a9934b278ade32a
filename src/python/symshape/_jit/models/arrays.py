"""NumPy's elementwise functions. NumPy itself runs their nodes, on the arrays themselves."""

from typing import Any

import numpy
import torch

from symshape._jit.models.intrinsics import (
    call_for_tensor,
    dtype_of_array,
    fold,
    is_constant,
    refuse,
)
from symshape._jit.models.table import members, model, native, pure

_SCALARS = tuple({each for each in numpy.sctypeDict.values() if issubclass(each, numpy.number)})
_SCALARS += (numpy.bool_,)
_CPU = torch.device("cpu")

native("tensor field", *members(numpy.ndarray, "shape"), subject="shape")
native("tensor field", *members(numpy.ndarray, "ndim"), subject="ndim")
pure(numpy.prod, numpy.sum, numpy.mean, numpy.max, numpy.min, numpy.round, *_SCALARS)
pure(numpy.finfo.__new__, numpy.dtype, numpy.issubdtype, takes_classes=True)


def _numpy_dtype(dtype: torch.dtype) -> Any:
    return numpy.dtype(str(dtype).removeprefix("torch."))


@model(*members(numpy.ndarray, "dtype"))
def _dtype(self: Any) -> Any:
    return fold(_numpy_dtype, dtype_of_array(self))


def _result_dtype(name: str, *examples: Any) -> torch.dtype:
    """NumPy promotes in its own way, so it is asked, on no elements."""
    inputs = [numpy.empty(0, _numpy_dtype(x)) if type(x) is torch.dtype else x for x in examples]
    return getattr(torch, getattr(numpy, name)(*inputs).dtype.name)


def _is_array(value: Any) -> bool:
    is_scalar = isinstance(value, numpy.generic)
    return type(value) is numpy.ndarray or (is_scalar and not is_constant(value))


def _example(value: Any) -> Any:
    """Of a Python number, only the type counts."""
    if _is_array(value):
        return dtype_of_array(value)
    if type(value) in (bool, int, float):
        return type(value)(1)
    if not isinstance(value, numpy.generic | complex):
        refuse("a function of NumPy on an array and what is no number")
    return value


def _broadcast(arrays: list[Any]) -> list[Any]:
    sizes: list[Any] = []
    for array in arrays:
        own = list(array.shape) if type(array) is numpy.ndarray else []
        while len(sizes) < len(own):
            sizes.insert(0, own[len(own) - len(sizes) - 1])
        for place in range(-len(own), 0):
            if own[place] != sizes[place] and own[place] != 1:
                if sizes[place] != 1:
                    refuse("arrays that do not broadcast")
                sizes[place] = own[place]
    return sizes


def _elementwise(function: Any) -> Any:
    name = function.__name__

    def call(*inputs: Any) -> Any:
        arrays = [each for each in inputs if _is_array(each)]
        if not arrays:
            return fold(function, *inputs)
        if len(inputs) != function.nin:
            refuse("a function of NumPy with an `out`")
        dtype = fold(_result_dtype, name, *[_example(each) for each in inputs])
        return call_for_tensor(function, _broadcast(arrays), dtype, _CPU, *inputs)

    return call


def _operator(method: str, function: Any, is_reflected: bool) -> None:
    @model(*members((numpy.ndarray, *_SCALARS), method), folds=True)
    def run(self: Any, /, *other: Any) -> Any:
        if other and not _is_array(self) and isinstance(other[0], torch.Tensor):
            return NotImplemented
        return function(*other, self) if is_reflected else function(self, *other)


for _name, _each in vars(numpy).items():
    if type(_each) is numpy.ufunc and _each.__name__ == _name:
        if _each.nout == 1 and not _each.signature:
            model(_each)(_elementwise(_each))
for _name, _each in {
    **{"add": numpy.add, "sub": numpy.subtract, "mul": numpy.multiply, "truediv": numpy.divide},
    **{"floordiv": numpy.floor_divide, "mod": numpy.remainder, "pow": numpy.power},
    **{"and": numpy.bitwise_and, "or": numpy.bitwise_or, "xor": numpy.bitwise_xor},
    **{"eq": numpy.equal, "ne": numpy.not_equal, "lt": numpy.less, "le": numpy.less_equal},
    **{"gt": numpy.greater, "ge": numpy.greater_equal},
    **{"neg": numpy.negative, "pos": numpy.positive, "abs": numpy.absolute, "invert": numpy.invert},
}.items():
    _operator(f"__{_name}__", _each, False)
    _operator(f"__r{_name}__", _each, True)
