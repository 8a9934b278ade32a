"""Functions of Python's standard library that keep state of their own, or reach past the trace."""

import functools
import inspect
import logging
import operator
import re
import warnings
from collections.abc import Callable
from typing import Any

from symshape._jit.kinds import CACHED_FUNCTION
from symshape._jit.models.intrinsics import call_cached, call_later, fold, refuse
from symshape._jit.models.objects import bind_to
from symshape._jit.models.table import Meaning, Sort, declare, members, model, pure

_LEVELS = "debug info warning error critical log"
_MAX_WRAPPERS = 100

pure(re.compile, re.match, re.fullmatch, re.search, re.findall, re.split, re.sub, re.escape)
declare(Meaning(Sort.DEFERRED), warnings.warn, *(getattr(logging, x) for x in _LEVELS.split()))
declare(Meaning(Sort.DEFERRED, "method"), *members(logging.Logger, _LEVELS))
model(*members(CACHED_FUNCTION, "__get__"))(bind_to)


@model(logging.Logger.isEnabledFor)
def _is_enabled_for(self: logging.Logger, level: int) -> bool:
    return not self.disabled and self.manager.disable < level >= self.getEffectiveLevel()


@model(*members(CACHED_FUNCTION, "__call__"))
def _call_cached(self: Any, /, *args: Any, **kwargs: Any) -> Any:
    # Hugging Face gives loggers a `warning_once` in this way.
    if args and isinstance(args[0], logging.Logger) and self.__name__.endswith("_once"):
        return call_later(self, *args, **kwargs)
    return call_cached(self, args, tuple(kwargs.items()))


@model(inspect.unwrap)
def _unwrap(func: Any, *, stop: Any = None) -> Any:
    """The real one finds a circle by the `id` of each function."""
    for _ in range(_MAX_WRAPPERS):
        if isinstance(func, type) or not hasattr(func, "__wrapped__") or (stop and stop(func)):
            return func
        func = func.__wrapped__
    refuse("so many wrappers")


@model(operator.itemgetter)
def _item_getter(key: Any, /, *more: Any) -> Callable[[Any], Any]:
    return lambda value: tuple([value[each] for each in (key, *more)]) if more else value[key]


def _attribute_at(value: Any, path: str) -> Any:
    for name in fold(str.split, path, "."):
        value = getattr(value, name)
    return value


@model(operator.attrgetter)
def _attribute_getter(path: str, /, *more: str) -> Callable[[Any], Any]:
    if more:
        return lambda value: tuple([_attribute_at(value, each) for each in (path, *more)])
    return lambda value: _attribute_at(value, path)


@model(functools.cached_property.__get__)
def _cached_property(self: Any, instance: Any, owner: Any = None) -> Any:
    """Python 3.11's takes a lock."""
    if instance is None:
        return self
    if self.attrname is None:
        raise TypeError
    if self.attrname not in instance.__dict__:
        instance.__dict__[self.attrname] = self.func(instance)
    return instance.__dict__[self.attrname]
