"""Where the trace of a callable that is no plain function starts."""

from typing import Any


def call_anything(self: Any, /, *args: Any, **kwargs: Any) -> Any:
    return self(*args, **kwargs)
