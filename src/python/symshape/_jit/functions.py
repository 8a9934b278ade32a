"""Copies of functions whose closures, defaults and globals hold stand-ins."""

from __future__ import annotations

import types
from typing import TYPE_CHECKING, Any

from symshape._core import _Source

if TYPE_CHECKING:
    from symshape._jit.builder import Builder

_EMPTY = object()
# CPython reads these without asking `__missing__`.
_SEEDS = ("__builtins__", "__name__", "__package__", "__spec__", "__file__")


class _Globals(dict[str, Any]):
    """Wraps each global as it is read."""

    def __init__(self, builder: Builder, source: _Source, real: dict[str, Any]) -> None:
        super().__init__((name, real[name]) for name in _SEEDS if name in real)
        self._builder, self._source, self._real = builder, source, real
        builder.at_end.append(self._refuse_writes)

    def __missing__(self, name: str) -> Any:
        value = self._real[name]
        own = self._real is self._builder.globals
        source = _Source.global_(name) if own else self._source.key(name).as_module_state()
        return self._builder.wrap_global(source, value)

    def _refuse_writes(self) -> None:
        for name in self.keys() - {*_SEEDS, "__warningregistry__"}:
            raise self._builder.recorder.refuse(f"assigning to the global {name}")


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
            builder.add_effect(delattr, cell, "cell_contents")
        elif after is not before:
            builder.add_effect(setattr, cell, "cell_contents", after)

    builder.at_end.append(write_back)


def is_local(function: types.FunctionType) -> bool:
    """Whether it is the kind of function that is made anew on each call of another."""
    library = (function.__module__ or "").partition(".")[0] in ("torch", "numpy")
    return "<" in function.__qualname__ and not library and not vars(function)


def function_copy(builder: Builder, source: _Source, real: types.FunctionType) -> Any:
    """The copy has no defaults. The code of `real` must be guarded."""
    key = id(real.__globals__)
    if key not in builder.namespaces:
        builder.namespaces[key] = _Globals(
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
    builder.origins[id(copy)] = (source, copy)
    # A cell may lead back to this function, which then finds all its cells.
    for each in unfilled:
        _fill(builder, *each)
    return copy


def local_function(builder: Builder, source: _Source, real: types.FunctionType) -> Any:
    builder.recorder.guard(source, "type")
    builder.recorder.guard(source.attribute("__code__"), "identity")
    builder.recorder.guard(source.attribute("__globals__"), "identity")
    # A second source may fetch another function next time, so it gets a copy of its own.
    copy = function_copy(builder, source, real)
    state = source.as_module_state()
    copy.__defaults__ = builder.wrap(state.attribute("__defaults__"), real.__defaults__)
    keywords = builder.wrap(state.attribute("__kwdefaults__"), real.__kwdefaults__)
    copy.__kwdefaults__ = None if keywords is None else dict(keywords)
    return copy
