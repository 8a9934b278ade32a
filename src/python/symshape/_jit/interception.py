"""Sends a thread's torch functions to its tracer, and the few calls that bypass them."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from torch._functorch.autograd_function import custom_function_call
from torch.autograd import function
from torch.autograd.function import _SingleLevelFunction
from torch.utils import _pytree

from symshape._jit.autograd import trace_apply
from symshape._jit.built_ins import real_type
from symshape._jit.tracer import Tracer


class _Thread(threading.local):
    tracer: Tracer | None = None


_thread = _Thread()
_lock = threading.Lock()
_tracers: list[Tracer] = []
_node_type = _pytree._get_node_type


def active_tracer() -> Tracer | None:
    return _thread.tracer


@contextmanager
def tracing(tracer: Tracer) -> Iterator[None]:
    with _lock:
        _tracers.append(tracer)
        # `Function.apply` ends in this base, even if it was bound long before.
        _SingleLevelFunction.apply = classmethod(_apply)
        function.custom_function_call = _apply_transformed
        _pytree._get_node_type = _seen_node_type
    _thread.tracer = tracer
    try:
        with tracer:
            yield
    finally:
        _thread.tracer = None
        with _lock:
            _tracers.remove(tracer)
            if not _tracers:
                del _SingleLevelFunction.apply
                function.custom_function_call = custom_function_call
                _pytree._get_node_type = _node_type


def _apply(cls: Any, *args: Any, **kwargs: Any) -> Any:
    tracer = active_tracer()
    if tracer is None:
        return super(_SingleLevelFunction, cls).apply(*args, **kwargs)
    if kwargs:
        raise tracer.recorder.refuse(f"keyword arguments of {cls.__name__}.apply")
    return trace_apply(tracer, cls, args)


def _apply_transformed(cls: Any, *args: Any, **kwargs: Any) -> Any:
    """Where `Function.apply` ends under a transform of `torch.func`."""
    if active_tracer() is None:
        return custom_function_call(cls, *args, **kwargs)
    return _apply(cls, *args, **kwargs)


def _seen_node_type(tree: Any) -> Any:
    """A pytree goes by `type`, which would make a leaf of each container's stand-in."""
    cls = real_type(tree)
    return _node_type(tree) if cls is type(tree) else cls
