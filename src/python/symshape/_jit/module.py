"""What `symshape.jit` returns for a module."""

import functools
import inspect
from typing import Any

import torch

from symshape._jit.function import Cache
from symshape._jit.models.protocols import call_wrapped
from symshape._jit.models.table import model

_OWN = frozenset({"__wrapped__", "compilations", "__call__", "__class__", "__reduce_ex__"})
_own = object.__getattribute__


def _remake(module: torch.nn.Module, options: dict[str, Any]) -> "JitModule":
    return JitModule(module, Cache(module, **options))


class JitModule(torch.nn.Module):
    """Calling it runs the variants. In all else it is the module itself, with the same state."""

    __slots__ = ("__wrapped__", "compilations", "_cache")

    def __init__(self, module: torch.nn.Module, cache: Cache) -> None:
        for name, value in zip(
            self.__class__.__slots__, (module, cache.compilations, cache), strict=True
        ):
            object.__setattr__(self, name, value)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return _own(self, "_cache").call(args, kwargs)

    def __getattribute__(self, name: str) -> Any:
        if name in _OWN:
            return _own(self, name)
        module = _own(self, "__wrapped__")
        value = getattr(module, name)
        if not inspect.ismethod(value) or value.__self__ is not module or name == "forward":
            return value

        # `jit(module).eval()` must stay compiled.
        @functools.wraps(value)
        def call(*args: Any, **kwargs: Any) -> Any:
            result = value(*args, **kwargs)
            return self if result is module else result

        return call

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"{type(self.__wrapped__).__name__!r} has no attribute {name!r}")

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self.__wrapped__, name, value)

    def __delattr__(self, name: str) -> None:
        delattr(self.__wrapped__, name)

    def __dir__(self) -> list[str]:
        return [*dir(self.__wrapped__), "compilations"]

    def __repr__(self) -> str:
        return f"symshape.jit({self.__wrapped__!r})"

    def __reduce_ex__(self, protocol: Any) -> Any:
        """A copy starts without variants."""
        return _remake, (self.__wrapped__, _own(self, "_cache").options)


model(JitModule.__call__)(call_wrapped)
