"""Traces `torch.autograd.Function.apply`."""

from typing import Any

import torch
from torch.autograd.function import _SingleLevelFunction

from symshape._core import Tensor
from symshape._jit.modes import transforms
from symshape._jit.stand_in import TensorStandIn
from symshape._jit.tracer import Tracer


class _Context:
    """The `ctx` of a traced forward pass."""

    def __init__(self, needs_input_grad: tuple[bool, ...]) -> None:
        self.needs_input_grad = needs_input_grad
        self._dirty: tuple[Any, ...] = ()
        self._non_differentiable: tuple[Any, ...] = ()

    def mark_dirty(self, *tensors: Any) -> None:
        self._dirty = tensors

    def mark_non_differentiable(self, *tensors: Any) -> None:
        self._non_differentiable = tensors

    def save_for_backward(self, *tensors: Any) -> None:
        self.to_save = tensors

    def save_for_forward(self, *tensors: Any) -> None:
        self.saved_for_forward = tensors

    def set_materialize_grads(self, value: bool) -> None:
        self.materialize_grads = value


def _among(value: Any, values: tuple[Any, ...]) -> bool:
    return any(value is each for each in values)


def _forward(cls: Any, context: _Context, args: tuple[Any, ...]) -> Any:
    with torch.no_grad():
        if cls.setup_context is _SingleLevelFunction.setup_context:
            return cls.forward(context, *args)
        result = cls.forward(*args)
        cls.setup_context(context, args, result)
        return result


def trace_apply(tracer: Tracer, cls: Any, args: tuple[Any, ...]) -> Any:
    recorder = tracer.recorder
    needs = tuple(type(each) is TensorStandIn and each._meta.requires_grad for each in args)
    context = _Context(needs)

    def detached(value: Any) -> Any:
        if type(value) is not TensorStandIn or _among(value, context._dirty):
            return value
        return value.detach() if value._meta.requires_grad or _among(value, args) else value

    if not (torch.is_grad_enabled() and any(needs)) and not transforms():
        result = _forward(cls, context, args)
        return tuple(map(detached, result)) if isinstance(result, tuple) else detached(result)

    if cls.jvp is not _SingleLevelFunction.jvp or cls.vjp is not _SingleLevelFunction.vjp:
        raise recorder.refuse(f"{cls.__name__}, which has a jvp or a vjp of its own")
    operands, _ = tracer.split(args)
    # The node runs the class itself, so forward is traced only for its metadata and its guards.
    start, effects = len(recorder.nodes), len(recorder.effects)
    result = _forward(cls, context, args)
    del recorder.nodes[start:]
    if len(recorder.effects) != effects:
        raise recorder.refuse(f"a side effect of {cls.__name__}, where a gradient is needed")
    if context._dirty:
        raise recorder.refuse(f"mark_dirty in {cls.__name__}, where a gradient is needed")

    def meta(value: Any) -> Any:
        if type(value) is not TensorStandIn:
            return tracer.split([value])[1][0]
        return _output(tracer, value, not _among(value, context._non_differentiable))

    metas = tuple(map(meta, result)) if isinstance(result, tuple) else meta(result)
    return tracer.result(recorder.add_node(cls.apply, tuple(operands), {}, metas), metas)


def _output(tracer: Tracer, value: TensorStandIn, differentiable: bool) -> Tensor:
    env, meta = tracer.recorder.env, value._meta
    dtype = getattr(torch, meta.dtype)
    if not (differentiable and (dtype.is_floating_point or dtype.is_complex)):
        return env.call("aten.detach.default", meta)
    leaf = env.tensor(
        meta.sizes, strides=meta.strides, dtype=meta.dtype, device=meta.device, requires_grad=True
    )
    # A leaf could not be written to. Its clone has the same layout only where that is dense.
    return env.call("aten.clone.default", leaf) if env.known(meta.is_contiguous()) else leaf
