"""Gives the arguments of a call their names."""

import inspect
import types
from typing import Any


def binder(function: types.FunctionType) -> Any:
    """A function with the same parameters that returns them as a dict."""
    # A signature holds nothing but identifiers, so no other text is parsed.
    signature = inspect.signature(
        types.FunctionType(function.__code__, {}, closure=function.__closure__)
    )
    entries = ", ".join(f"{name!r}: {name}" for name in signature.parameters)
    bind = eval(f"lambda {str(signature)[1:-1]}: {{{entries}}}", {})
    bind.__qualname__ = function.__qualname__
    bind.__defaults__, bind.__kwdefaults__ = function.__defaults__, function.__kwdefaults__
    return bind
