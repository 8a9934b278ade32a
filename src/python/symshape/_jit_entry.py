"""`symshape.jit`, which imports PyTorch only when it is used."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, overload

if TYPE_CHECKING:
    from symshape._jit.function import Backend, JitFunction

    _Backend: TypeAlias = Backend | Literal["inductor"] | None


@overload
def jit(
    function: Callable[..., Any],
    *,
    backend: _Backend = None,
    dynamic: bool | None = None,
    fullgraph: bool = False,
) -> JitFunction: ...
@overload
def jit(
    *, backend: _Backend = None, dynamic: bool | None = None, fullgraph: bool = False
) -> Callable[[Callable[..., Any]], JitFunction]: ...
def jit(
    function: Callable[..., Any] | None = None,
    *,
    backend: _Backend = None,
    dynamic: bool | None = None,
    fullgraph: bool = False,
) -> Any:
    """Traces a function or a module of PyTorch code, and caches each graph under its guards.

    `backend(graph, example_inputs)` gives the function that runs a graph; the default replays it
    in PyTorch, and "inductor" compiles it. With `dynamic=True` sizes are symbols at once, with
    `False` never, and otherwise once they have changed. A call that cannot be traced runs eagerly,
    or raises under `fullgraph=True`. Without `function`, the result is a decorator.
    """
    if not (backend is None or callable(backend) or backend == "inductor"):
        raise TypeError(f"the backend must be callable or 'inductor', not {backend!r}")
    if dynamic is not None and type(dynamic) is not bool:
        raise TypeError(f"dynamic must be True, False or None, not {dynamic!r}")
    if type(fullgraph) is not bool:
        raise TypeError(f"fullgraph must be True or False, not {fullgraph!r}")
    if function is None:
        return lambda function: jit(function, backend=backend, dynamic=dynamic, fullgraph=fullgraph)
    if not callable(function):
        raise TypeError(f"jit needs something to call, not a {type(function).__name__}")
    from symshape._jit.function import Cache, JitFunction
    from symshape._jit.versions import torch

    if isinstance(backend, str):
        from symshape._jit.inductor import compile_with_inductor

        backend = compile_with_inductor
    cache = Cache(function, backend, dynamic, fullgraph)
    if torch is None or not isinstance(function, torch.nn.Module):
        return JitFunction(function, cache)
    from symshape._jit.module import JitModule

    return JitModule(function, cache)
