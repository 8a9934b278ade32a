"""Gives the arguments of a call their names."""

import dis
import inspect
import types
from typing import Any

_SEES_ALL_LOCALS = frozenset(
    {"locals", "vars", "eval", "exec", "super", "_getframe", "currentframe"}
)


def unread_parameters(code: types.CodeType) -> set[str]:
    """The parameters that the code never names. They need no guard at all."""
    if _SEES_ALL_LOCALS.intersection(code.co_names):
        return set()
    unread = set(code.co_varnames) - set(code.co_cellvars)
    for step in dis.get_instructions(code):
        if "FAST" in step.opname:
            unread -= set(step.argval) if type(step.argval) is tuple else {step.argval}
    return unread


def bare_signature(function: types.FunctionType) -> inspect.Signature:
    """That of its own code, without defaults or annotations."""
    return inspect.signature(
        types.FunctionType(function.__code__, {}, closure=function.__closure__)
    )


def binder(function: types.FunctionType) -> Any:
    """A function with the same parameters that returns them as a dict. The caller sets defaults."""
    # A signature holds nothing but identifiers, so no other text is parsed.
    signature = bare_signature(function)
    entries = ", ".join(f"{name!r}: {name}" for name in signature.parameters)
    bind = eval(f"lambda {str(signature)[1:-1]}: {{{entries}}}", {})
    bind.__qualname__ = function.__qualname__
    return bind
