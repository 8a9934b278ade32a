"""Copies of functions whose closures, defaults and globals hold stand-ins."""

from __future__ import annotations

import inspect
import types
from typing import TYPE_CHECKING, Any

from symshape._core import _Source
from symshape._jit.libraries import is_library, is_of_pytorch
from symshape._jit.namespaces import Globals

if TYPE_CHECKING:
    from symshape._jit.builder import Builder

_EMPTY = object()
_LABELS = ("__qualname__", "__module__", "__doc__", "__annotations__")


def _contents(cell: types.CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return _EMPTY


def _fill(builder: Builder, source: _Source, real: types.CellType, cell: types.CellType) -> None:
    builder.recorder.guard(source.cell_contents(), "presence")
    before = _contents(real)
    if before is not _EMPTY:
        cell.cell_contents = before = builder.wrap(source.cell_contents(), before)

    def write_back() -> None:
        after = _contents(cell)
        if after is _EMPTY and before is not _EMPTY:
            builder.recorder.add_effect(delattr, cell, "cell_contents")
        elif after is not before:
            builder.recorder.add_effect(setattr, cell, "cell_contents", after)

    builder.at_end.append(write_back)


def is_local(function: types.FunctionType) -> bool:
    """Whether it is the kind of function that is made anew on each call of another."""
    code = function.__code__
    return bool(code.co_flags & inspect.CO_NESTED) or code.co_name == "<lambda>"


def is_copied(function: types.FunctionType) -> bool:
    """Whether the trace looks into it. The state of a library is taken to stay as it is."""
    if is_local(function):
        return not is_of_pytorch(function.__globals__)
    return not is_library(function.__globals__)


def function_copy(builder: Builder, source: _Source, real: types.FunctionType, shared: bool) -> Any:
    """A copy without defaults, which other sources find if it is `shared`."""
    key = id(real.__globals__)
    if key not in builder.namespaces:
        builder.namespaces[key] = Globals(
            builder, source.attribute("__globals__"), real.__globals__
        )
    unfilled = []
    cells = []
    for index, real_cell in enumerate(real.__closure__ or ()):
        place = source.attribute("__closure__").index(index)
        cell = builder.alias(place, real_cell)
        if cell is None:
            cell = builder.remember(place, real_cell, types.CellType())
            unfilled.append((place, real_cell, cell))
        cells.append(cell)
    copy = types.FunctionType(
        real.__code__, builder.namespaces[key], real.__name__, None, tuple(cells)
    )
    if shared:
        builder.remember(source, real, copy)
    # A cell may lead back to this function, which then finds all its cells.
    for each in unfilled:
        _fill(builder, *each)
    builder.namespaces[key].store_for_classes(real.__code__)
    return copy


def _copy_attributes(builder: Builder, attributes: Any, copy: Any) -> None:
    before = dict(attributes.items()) if attributes else {}
    vars(copy).update(before)

    def refuse_writes() -> None:
        for name in before.keys() | vars(copy).keys():
            if before.get(name, before) is not vars(copy).get(name, copy):
                raise builder.recorder.refuse(f"writing to {copy.__name__}.{name}")

    builder.at_end.append(refuse_writes)


def copied_function(builder: Builder, source: _Source, real: types.FunctionType) -> Any:
    local = is_local(real)
    builder.recorder.guard(source, "type" if local else "identity")
    if builder.is_wrapped(real) and not local:
        return builder.stand_ins[id(real)]
    # Each function has a dict of its own, so the guards on its aliases are those on the function's.
    attributes = builder.wrap(source.attribute("__dict__"), vars(real))
    if builder.is_wrapped(real):
        return builder.stand_ins[id(real)]
    builder.recorder.guard(source.attribute("__code__"), "identity")
    if local:
        builder.recorder.guard(source.attribute("__globals__"), "identity")
    copy = function_copy(builder, source, real, shared=True)
    for label in _LABELS:
        setattr(copy, label, getattr(real, label))
    state = source.as_module_state()
    copy.__defaults__ = builder.wrap(state.attribute("__defaults__"), real.__defaults__)
    keywords = builder.wrap(state.attribute("__kwdefaults__"), real.__kwdefaults__)
    copy.__kwdefaults__ = None if keywords is None else dict(keywords)
    _copy_attributes(builder, attributes, copy)
    return copy
