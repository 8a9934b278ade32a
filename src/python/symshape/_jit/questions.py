"""What a guard asks again on each call, where the answer rests on state that no source reaches."""

import sys
import weakref
from typing import Any


class _WouldRun(BaseException):
    pass


def is_virtual_subclass(base: weakref.ref[type], cls: weakref.ref[type]) -> bool:
    return issubclass(cls(), base())  # type: ignore[arg-type]


def call(cached: Any, positional: tuple[Any, ...], named: tuple[tuple[str, Any], ...]) -> Any:
    return cached(*positional, **dict(named))


def is_cached(cached: Any, positional: tuple[Any, ...], named: tuple[tuple[str, Any], ...]) -> bool:
    """Whether a function under `functools.cache` has this result. It is stopped before it runs."""

    def stop(frame: Any, event: str, argument: Any) -> None:
        if event == "call":
            raise _WouldRun

    before = sys.getprofile()
    if before is not None:
        return False  # A profiler that is written in C could not be put back.
    sys.setprofile(stop)
    try:
        cached(*positional, **dict(named))
    except _WouldRun:
        return False
    finally:
        sys.setprofile(None)
    return True
