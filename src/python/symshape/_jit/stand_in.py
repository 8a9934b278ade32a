"""What all stand-ins have in common, and the one for a tensor."""

from typing import Any, NoReturn

import torch

from symshape._adapter.own_values import TraceTensor
from symshape._core import Tensor
from symshape._jit.graph import Argument, Node
from symshape._jit.recorder import Recorder


def refuse_outside_trace(recorder: Recorder, function: Any) -> NoReturn:
    recorder.require_running()
    raise recorder.refuse(
        f"{function}, which does not pass through the tracing thread's torch functions"
    )


class TensorStandIn(torch.Tensor, TraceTensor):
    """A real subclass, since PyTorch's C++ trusts `isinstance`. It has no memory."""

    _recorder: Recorder
    _operand: Argument | Node
    _meta: Tensor
    _is_param: bool  # What `isinstance(x, torch.nn.Parameter)` reads.
    _own_attributes: frozenset[str]

    @staticmethod
    def make(
        recorder: Recorder, operand: Argument | Node, meta: Tensor, real: Any = None
    ) -> "TensorStandIn":
        # With a dimension, the parser of arguments never tries to read it as a number.
        with torch._C.DisableTorchFunction():
            made = torch.Tensor._make_wrapper_subclass(TensorStandIn, (2,))
        vars(made).update(_recorder=recorder, _operand=operand, _meta=meta)
        vars(made)["_is_param"] = type(real) is torch.nn.Parameter
        vars(made)["_own_attributes"] = frozenset(() if real is None else vars(real))
        return made

    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        leaves = torch.utils._pytree.tree_leaves((args, kwargs))
        refuse_outside_trace(next(x for x in leaves if type(x) is cls)._recorder, func)

    @classmethod
    def __torch_dispatch__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return cls.__torch_function__(func, types, args, kwargs)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return torch.nn.Parameter if self._is_param else torch.Tensor

    def __getattr__(self, name: str) -> Any:
        if name in self._own_attributes:
            raise self._recorder.refuse(f"the attribute {name} of a tensor")
        if type(self._operand) is Argument and not name.startswith("__"):
            self._recorder.guard(self._recorder.sources[self._operand].attribute(name), "presence")
        raise AttributeError(f"'Tensor' object has no attribute {name!r}")

    def __setattr__(self, name: str, value: Any) -> None:
        raise self._recorder.refuse(f"setting the attribute {name} of a tensor")


class Transparent:
    """The base of the callables that hand their call to their `__wrapped__` inside a trace."""


class NamespaceBase:
    """The base of the stand-in for a namespace module."""


class ArrayBase:
    """The base of the stand-in for a NumPy array, which is known without importing NumPy."""

    _recorder: Recorder
    _operand: Argument | Node


class Unknown:
    """A value that may be passed around and returned, and breaks when it is used."""

    __slots__ = ("_recorder", "_what")

    def __init__(self, recorder: Recorder, what: str) -> None:
        object.__setattr__(self, "_recorder", recorder)
        object.__setattr__(self, "_what", what)

    def __getattribute__(self, name: str) -> NoReturn:
        refuse_unknown(self)


def refuse_unknown(unknown: Unknown, *_: Any, **__: Any) -> NoReturn:
    recorder, what = (object.__getattribute__(unknown, name) for name in Unknown.__slots__)
    raise recorder.refuse(what)


BINARY_OPERATORS = (
    "add sub mul truediv floordiv mod divmod pow lshift rshift and or xor matmul".split()
)
COMPARISONS = "eq ne lt le gt ge".split()
SPECIAL_METHODS = frozenset(
    f"__{name}__"
    for name in (
        *(side + name for name in BINARY_OPERATORS for side in ("", "r", "i")),
        *COMPARISONS,
        *"neg pos abs invert round floor ceil trunc bool int float complex index hash".split(),
        *"repr str format bytes len iter next reversed contains getitem setitem delitem".split(),
        *"call enter exit setattr delattr dir".split(),
    )
)
for _name in SPECIAL_METHODS:
    setattr(Unknown, _name, refuse_unknown)
