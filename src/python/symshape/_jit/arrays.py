"""The stand-in for a NumPy array or scalar. Elementwise functions and arithmetic are traced."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy
from numpy.lib.mixins import NDArrayOperatorsMixin

from symshape._core import Tensor, _Source
from symshape._jit.graph import Argument, Node
from symshape._jit.numbers import concrete
from symshape._jit.recorder import Recorder
from symshape._jit.stand_in import ArrayBase

if TYPE_CHECKING:
    from symshape._jit.builder import Builder


class ArrayStandIn(ArrayBase, NDArrayOperatorsMixin):
    def __init__(self, recorder: Recorder, operand: Argument | Node, meta: Tensor, cls: type):
        self.__dict__.update(_recorder=recorder, _operand=operand, _meta=meta, _class=cls)

    @staticmethod
    def of_input(builder: Builder, source: _Source, value: Any) -> ArrayStandIn:
        recorder = builder.recorder
        meta = recorder.meta(source)
        return ArrayStandIn(recorder, recorder.add_argument(source, meta), meta, type(value))

    def __getattr__(self, name: str) -> Any:
        if name == "dtype":
            return numpy.dtype(self._meta.dtype)
        if name == "ndim":
            return len(self._meta.sizes)
        if name == "shape":
            return tuple(map(self._recorder.decide, self._meta.sizes))
        if name == "__torch_function__":
            raise AttributeError(name)
        return self._refuse(name)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self._class

    def _refuse(self, name: Any = "this use", *_: Any) -> Any:
        raise self._recorder.refuse(f"{name if type(name) is str else 'this use'} of a NumPy value")

    __bool__ = __int__ = __float__ = __index__ = __len__ = __hash__ = __repr__ = _refuse
    __getitem__ = __setitem__ = __setattr__ = __array_function__ = _refuse

    def __array_ufunc__(self, function: Any, method: str, *inputs: Any, **options: Any) -> Any:
        if method != "__call__" or options or function.signature or function.nout != 1:
            self._refuse(f"this call of {function.__name__}")
        recorder = self._recorder
        operands, examples, metas = [], [], []
        for value in map(concrete, inputs):
            if type(value) is ArrayStandIn and value._recorder is recorder:
                operands.append(value._operand)
                examples.append(numpy.empty(0, value.dtype))
                metas.append(value._meta)
            elif type(value) in (bool, int, float, complex) or issubclass(
                type(value), numpy.number
            ):
                operands.append(value)
                examples.append(value)
            else:
                self._refuse(f"{function.__name__} with a {type(value).__name__}")
        # NumPy promotes in its own way, so it is asked, on no elements.
        dtype = function(*examples).dtype.name
        sizes = recorder.ask(recorder.env.call, "aten.broadcast_tensors.default", metas)[0].sizes
        meta = recorder.ask(lambda: recorder.env.tensor(sizes, dtype=dtype))
        node = recorder.add_node(function, tuple(operands), {}, meta)
        return ArrayStandIn(
            recorder, node, meta, numpy.ndarray if sizes else numpy.dtype(dtype).type
        )
