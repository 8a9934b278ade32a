"""`copy.deepcopy`. The real one remembers objects by their `id`, which a new one has not yet."""

import copy
import copyreg
import enum
import types
from typing import Any

from symshape._jit.models.intrinsics import refuse
from symshape._jit.models.table import model
from symshape._jit.versions import torch

_ATOMS: tuple[type, ...] = (types.NoneType, bool, int, float, complex, str, bytes, range)
_ATOMS += (types.FunctionType, types.BuiltinFunctionType, *([torch.dtype] if torch else []))
_OWN_WAYS = ("__deepcopy__", "__setstate__")

_Done = list[tuple[Any, Any]]


def _copied_tuple(original: tuple[Any, ...], done: _Done) -> Any:
    items = [_copied(item, done) for item in original]
    if all(new is old for new, old in zip(items, original, strict=True)):
        return original
    if any(old is original for old, _ in done):
        refuse("a deep copy of a tuple that holds itself")
    done.append((original, tuple(items)))
    return done[-1][1]


def _copied_object(original: Any, done: _Done) -> Any:
    cls: Any = type(original)
    if (
        cls.__reduce_ex__ is not object.__reduce_ex__
        or cls in copyreg.dispatch_table
        or any(hasattr(original, name) for name in _OWN_WAYS)
    ):
        refuse("a deep copy of an object that has its own way to be copied")
    make, arguments, state, *_ = original.__reduce_ex__(4)
    made = make(*arguments)
    done.append((original, made))
    if state is not None:
        made.__dict__.update(_copied(state, done))
    return made


def _copied(original: Any, done: _Done) -> Any:
    cls: Any = type(original)
    if cls in _ATOMS or isinstance(original, (type, enum.Enum)):
        return original
    for old, new in done:
        if old is original:
            return new
    if cls is tuple:
        return _copied_tuple(original, done)
    if cls is not list and cls is not dict:
        return _copied_object(original, done)
    made: Any = cls()
    done.append((original, made))
    for each in original:
        if cls is list:
            made.append(_copied(each, done))
        else:
            made[_copied(each, done)] = _copied(original[each], done)
    return made


@model(copy.deepcopy)
def _deep_copy(x: Any, memo: Any = None) -> Any:
    if memo is not None:
        refuse("a deep copy with a `memo`")
    return _copied(x, [])
