"""Sees each torch function that the traced code calls, and adds its node."""

import operator
import types
from typing import Any

import torch
from torch.overrides import TorchFunctionMode, redispatch_function

from symshape._adapter.kinds import Kind, is_numpy_scalar, kind, name
from symshape._core import Tensor
from symshape._jit import meta_calls
from symshape._jit.containers import ListStandIn
from symshape._jit.graph import Argument, Node
from symshape._jit.numbers import NUMBER_TYPES, concrete, number
from symshape._jit.questions import QUESTIONS
from symshape._jit.recorder import Recorder
from symshape._jit.stand_in import TensorStandIn, Unknown, refuse_unknown
from symshape.errors import GraphBreakError, UnsupportedError

_PLAIN = frozenset({type(None), bool, int, float, str, torch.dtype, torch.device})
_READS_OF_DATA: dict[str, Any] = {
    "__bool__": bool,
    "__int__": int,
    "__float__": float,
    "__index__": operator.index,
}
# They are written in Python, but hand their tensor to C++ past all torch functions.
_NOT_INLINED = frozenset({"__len__", "__repr__", "__format__", "__deepcopy__", "__reduce_ex__"})
_NOT_INLINED |= {
    "backward",
    "register_hook",
    "untyped_storage",
    "storage",
    "__dlpack__",
    "unflatten",
}
_NOT_INLINED |= {"__pow__", "__ipow__", "__setstate__"}


def _name_of(function: Any) -> str:
    if isinstance(function, torch._ops.OpOverload):
        function = function.overloadpacket
    if isinstance(function, torch._ops.OpOverloadPacket):
        return function._qualified_op_name.removeprefix("aten::")
    if function.__name__ == "__get__":
        return getattr(function.__self__, "fget", function.__self__).__name__
    return function.__name__


class Tracer(TorchFunctionMode):
    def __init__(self, recorder: Recorder) -> None:
        super().__init__()
        self.recorder = recorder

    def __torch_function__(self, func: Any, kinds: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        called = _name_of(func)
        in_python = type(func) is types.FunctionType
        if func is torch.autograd.grad or func is torch.autograd.backward:
            raise self.recorder.refuse(f"torch.autograd.{called}")
        if in_python and not (called in _NOT_INLINED and getattr(torch.Tensor, called) is func):
            with self:
                return redispatch_function(func, kinds, args, kwargs)
        if func is torch.device or func is torch._C._set_grad_enabled:
            return func(*map(concrete, args), **kwargs)
        try:
            self.recorder.require_running()
            return self._call(func, called, args, kwargs)
        except UnsupportedError as error:
            raise self.recorder.refuse(f"this call of {called}: {error}") from error
        except Exception as error:
            self.recorder.failure = self.recorder.failure or error
            raise

    def _call(self, function: Any, called: str, args: Any, kwargs: dict[str, Any]) -> Any:
        operands, metas = self.split(args)
        named_operands, named_metas = self.split(kwargs.values()) if kwargs else ((), ())
        if called in QUESTIONS:
            return QUESTIONS[called](*args, **kwargs)
        if called in _READS_OF_DATA:
            return _READS_OF_DATA[called](concrete(self._call(torch.Tensor.item, "item", args, {})))
        if torch.get_default_dtype() is not torch.float32 or torch.is_autocast_enabled("cuda"):
            raise self.recorder.refuse("changing the default dtype, or autocast off the CPU")
        with self.recorder.meta_modes():
            named = dict(zip(kwargs, named_metas, strict=True))
            meta = meta_calls.run(self.recorder.env, function, called, metas, named)
        named = dict(zip(kwargs, named_operands, strict=True))
        node = self.recorder.add_node(function, tuple(operands), named, meta)
        return self.result(node, meta, (*args, *kwargs.values()))

    def split(self, values: Any) -> tuple[list[Any], list[Any]]:
        """The operands of a node for these values, and their meta values."""
        operands, metas = [], []
        for value in values:
            cls = type(value)
            operand: Any
            meta: Any
            if cls in _PLAIN:
                operand = meta = value
            elif cls is TensorStandIn or cls in NUMBER_TYPES:
                if value._recorder is not self.recorder:
                    raise self.recorder.refuse("a stand-in of another trace")
                operand, meta = value._operand, value._meta
            elif cls is list or cls is ListStandIn:
                operand, meta = self.split(value)
            elif issubclass(cls, tuple):
                operand, meta = map(tuple, self.split(value))
            elif cls is slice:
                operand, meta = (
                    slice(*x) for x in self.split((value.start, value.stop, value.step))
                )
            else:
                operand = meta = self._constant(value)
            operands.append(operand)
            metas.append(meta)
        return operands, metas

    def _constant(self, value: Any) -> Any:
        if type(value) is Unknown:
            refuse_unknown(value)
        what = kind(value)
        if what == Kind.tensor:
            raise GraphBreakError(
                "symshape.jit met a tensor that it cannot fetch again, such as an attribute of a "
                "class; pass it, or its module, as an argument"
            )
        if what == Kind.array and is_numpy_scalar(value):
            return value.item()
        if what == Kind.enum_member and isinstance(value, int):
            return int(value)
        if what not in (Kind.literal, Kind.enum_member, Kind.type):
            raise self.recorder.refuse(f"passing a {name(value)} to PyTorch")
        return value

    def result(self, operand: Argument | Node, meta: Any, given: tuple[Any, ...] = ()) -> Any:
        """What the traced code sees of a result. A tensor that was `given` comes back as itself."""
        if type(meta) is Tensor:
            for value in given:
                if type(value) is TensorStandIn and value._meta == meta:
                    return value
            return TensorStandIn.make(self.recorder, operand, meta)
        if not isinstance(meta, tuple | list):
            return number(self.recorder, meta, lambda: operand)
        nodes = [
            self.recorder.add_node(operator.getitem, (operand, i), {}, x)
            for i, x in enumerate(meta)
        ]
        return type(meta)([self.result(node, node.value, given) for node in nodes])
