"""Stand-ins for globals and namespace modules, and the guards on a class's own attributes."""

from __future__ import annotations

import builtins
import contextlib
import dis
import inspect
import types
from typing import TYPE_CHECKING, Any, NoReturn

from symshape._adapter.kinds import Kind, kind
from symshape._core import _Source
from symshape._jit.built_ins import seen_built_in
from symshape._jit.libraries import is_library, is_library_class
from symshape._jit.stand_in import NamespaceBase

if TYPE_CHECKING:
    from symshape._jit.builder import Builder

# CPython reads these without asking `__missing__`.
_SEEDS = ("__builtins__", "__name__", "__package__", "__spec__", "__file__")


class Globals(dict[str, Any]):
    """Wraps each global as it is read."""

    def __init__(self, builder: Builder, source: _Source, real: dict[str, Any]) -> None:
        super().__init__((name, real[name]) for name in _SEEDS if name in real)
        self._builder, self._source, self._real = builder, source, real
        self._stored: dict[str, Any] = {}
        builder.at_end.append(self._refuse_writes)

    def store_for_classes(self, code: types.CodeType) -> None:
        """Wraps the globals that class bodies within `code` name, as these skip `__missing__`."""
        if not code.co_flags & inspect.CO_OPTIMIZED:
            for step in dis.get_instructions(code):
                name = step.argval
                is_read = step.opname in ("LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS")
                if not is_read or dict.__contains__(self, name):
                    continue
                with contextlib.suppress(KeyError):
                    self[name] = self._stored[name] = self[name]
        for constant in code.co_consts:
            if isinstance(constant, types.CodeType):
                self.store_for_classes(constant)

    def _place(self, name: str) -> _Source:
        own = self._real is self._builder.globals
        return _Source.global_(name) if own else self._source.key(name).as_module_state()

    def __missing__(self, name: str) -> Any:
        if name in self._real:
            value = self._real[name]
            return self._builder.wrap_global(self._place(name), value, is_library(self._real))
        self._builder.recorder.guard(self._place(name), "presence")
        return seen_built_in(self._builder, vars(builtins), name)

    def __contains__(self, name: Any) -> bool:
        self._builder.recorder.guard(self._place(name), "presence")
        return name in self._real

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default

    def _refuse_listing(self, *_: Any) -> NoReturn:
        raise self._builder.recorder.refuse("listing the globals")

    __iter__ = __len__ = keys = values = items = copy = _refuse_listing

    def _refuse_writes(self) -> None:
        for name in dict.keys(self) - {*_SEEDS, "__warningregistry__"}:
            if self[name] is not self._stored.get(name, self):
                raise self._builder.recorder.refuse(f"assigning to the global {name}")


class NamespaceStandIn(NamespaceBase):
    """A module whose attributes are wrapped as they are read."""

    def __init__(self, builder: Builder, source: _Source, real: Any) -> None:
        object.__setattr__(self, "state", (builder, source.as_module_state(), real))

    def __getattribute__(self, name: str) -> Any:
        builder, source, real = object.__getattribute__(self, "state")
        if name == "__class__":
            return type(real)
        place = source.attribute(name)
        if not hasattr(real, name):
            builder.recorder.guard(place, "presence")
        return builder.wrap_global(place, getattr(real, name), is_library(vars(real)))

    def __setattr__(self, name: str, *_: Any) -> NoReturn:
        builder, source, _real = object.__getattribute__(self, "state")
        raise builder.recorder.refuse(f"writing to {source.attribute(name)}")

    __delattr__ = __setattr__


def _settings(cls: type) -> dict[str, Any]:
    """The constants that the user's classes among the ancestors hold."""
    return {
        name: value
        for ancestor in reversed(cls.__mro__)
        if not is_library_class(ancestor)
        for name, value in vars(ancestor).items()
        if not name.startswith("__")
        and (kind(value) <= Kind.literal or kind(value) in (Kind.tuple, Kind.enum_member))
    }


def guard_class(builder: Builder, source: _Source, cls: type) -> None:
    """No stand-in can be a class, so its constants are guarded whether or not they are read."""
    before = _settings(cls)
    for name in before:
        literal = kind(getattr(cls, name)) <= Kind.literal
        builder.recorder.guard(source.attribute(name), "equals" if literal else "identity")

    def refuse_writes() -> None:
        after = _settings(cls)
        for name in before.keys() | after.keys():
            if before.get(name, before) is not after.get(name, after):
                raise builder.recorder.refuse(f"writing to {cls.__name__}.{name}")

    builder.at_end.append(refuse_writes)
