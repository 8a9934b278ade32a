"""The table of what calls mean, and the ways to add to it."""

import enum
import types
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from symshape._jit.kinds import Builtin

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Sort(enum.IntEnum):
    """As in `Meaning::Sort` of src/python/jit/tracer.hpp."""

    UNKNOWN, NATIVE, MODEL, PURE, SLOT, QUERY, DEFERRED, ATEN = range(8)


class Meaning(NamedTuple):
    sort: Sort = Sort.UNKNOWN
    name: str = ""
    subject: Any = None
    folds: bool = False
    overloads: tuple[str, ...] = ()


class Operator(Builtin):
    """For a model to call: the ATen operator `name`, whose nodes `run` runs."""

    def __init__(self, name: str, run: Callable[..., Any]) -> None:
        self.name, self.run = name, run

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.run(*args, **kwargs)


UNKNOWN = Meaning()
# By id, with the object that keeps the id in use.
_TABLE: dict[int, tuple[Any, Meaning]] = {}


def listed(subject: Any) -> Meaning | None:
    entry = _TABLE.get(id(subject))
    return entry[1] if entry else None


def declare(meaning: Meaning, *targets: Any) -> None:
    """A Python function is known by its code."""
    for target in targets:
        subject = target.__code__ if type(target) is types.FunctionType else target
        _TABLE[id(subject)] = (subject, meaning)


def members(owners: Any, names: str) -> list[Any]:
    """What each of these classes has itself under these names, unbound."""
    classes = owners if isinstance(owners, tuple) else (owners,)
    return [vars(each)[name] for each in classes for name in names.split() if name in vars(each)]


def model(*targets: Any, folds: bool = False) -> Callable[[_Function], _Function]:
    """Has a function inlined in place of the targets. If it `folds`, not for constants."""

    def register(function: _Function) -> _Function:
        declare(Meaning(Sort.MODEL, subject=function, folds=folds), *targets)
        return function

    return register


def native(name: str, *targets: Any, subject: Any = None, folds: bool = False) -> None:
    declare(Meaning(Sort.NATIVE, name, subject, folds), *targets)


def pure(*targets: Any, takes_classes: bool = False) -> None:
    declare(Meaning(Sort.PURE, "classes" if takes_classes else ""), *targets)
