"""`symshape.jit`, which imports PyTorch only when it is used."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, overload

if TYPE_CHECKING:
    from symshape._jit.function import Backend, JitFunction


@overload
def jit(
    function: Callable[..., Any], *, backend: Backend | None = None, dynamic: bool | None = None
) -> JitFunction: ...
@overload
def jit(
    *, backend: Backend | None = None, dynamic: bool | None = None
) -> Callable[[Callable[..., Any]], JitFunction]: ...
def jit(
    function: Callable[..., Any] | None = None,
    *,
    backend: Backend | None = None,
    dynamic: bool | None = None,
) -> Any:
    """Traces a function or a module of PyTorch code, and caches each graph under its guards.

    `backend(graph, example_inputs)` gives the function that runs a graph; the default replays it
    in PyTorch. With `dynamic=True` sizes are symbols at once, with `False` never, and otherwise
    once they have changed. Without `function`, the result is a decorator.
    """
    if backend is not None and not callable(backend):
        raise TypeError(f"the backend must be callable, not a {type(backend).__name__}")
    if dynamic is not None and type(dynamic) is not bool:
        raise TypeError(f"dynamic must be True, False or None, not {dynamic!r}")
    if function is None:
        return lambda function: jit(function, backend=backend, dynamic=dynamic)
    if not callable(function):
        raise TypeError(f"jit needs something to call, not a {type(function).__name__}")
    from symshape._jit.function import JitFunction

    return JitFunction(function, backend, dynamic)
