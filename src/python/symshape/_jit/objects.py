"""Stand-ins for modules and other objects. They follow Python's own rules for attributes."""

from __future__ import annotations

import types
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import torch

from symshape._core import _Source
from symshape._jit.containers import DictStandIn
from symshape._jit.libraries import is_library_class
from symshape._jit.stand_in import SPECIAL_METHODS, Transparent

if TYPE_CHECKING:
    from symshape._jit.builder import Builder

_MISSING = object()
_HOOKS = ("_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks")
_FIELDS = "__dataclass_fields__"
_TEXT_METHODS = frozenset({"__repr__", "__dir__"})


def _in_class(cls: type, name: str) -> Any:
    for ancestor in cls.__mro__:
        if name in ancestor.__dict__:
            return ancestor.__dict__[name]
    return _MISSING


class _Object:
    """What a stand-in knows. It is kept apart, as every attribute of a stand-in is the object's."""

    def __init__(self, builder: Builder, source: _Source, real: Any, stand_in: Any) -> None:
        self.builder, self.source, self.real, self.stand_in = builder, source, real, stand_in
        self.recorder = builder.recorder
        self.cls = type(real)
        # The type of each instance is guarded, so one source serves for what the class has.
        self.class_source = builder.class_sources.setdefault(id(self.cls), source.type())
        self.has_dict = _in_class(self.cls, "__dict__") is not _MISSING
        # `super().__setattr__` ends in the stand-in's own dict.
        self.stray: dict[str, Any] = object.__getattribute__(stand_in, "__dict__")

    def attributes(self) -> DictStandIn:
        return self.builder.wrap(self.source.attribute("__dict__"), vars(self.real))

    def method(self, name: str, function: Any) -> Any:
        place = self.class_source.attribute(name)
        if type(function) is not types.FunctionType and not isinstance(function, Transparent):
            raise self.recorder.refuse(f"{name} of {self.source}")
        return types.MethodType(self.builder.wrap(place, function), self.stand_in)

    def accessor(self, name: str, part: str) -> Any:
        """The `fget` or `fset` of a property."""
        place = self.class_source.attribute(name)
        self.recorder.guard(place, "identity")
        return self.builder.wrap(place.attribute(part), getattr(_in_class(self.cls, name), part))

    def seen_class(self) -> Any:
        if is_library_class(self.cls):
            return self.cls
        return self.builder.wrap(self.class_source, self.cls)

    def get(self, name: str) -> Any:
        self.collect_strays()
        if name == "__class__":
            return self.seen_class()
        if name == _FIELDS:
            return getattr(self.cls, name)  # Its kinds of field are told apart by `is`.
        if name == "__dict__" and self.has_dict:
            return self.attributes()
        inherited = _in_class(self.cls, name)
        kind = type(inherited)
        place = self.source.attribute(name)
        if kind is property:
            return self.accessor(name, "fget")(self.stand_in)
        if kind is types.MemberDescriptorType:
            self.recorder.guard(place, "presence")
            return self.builder.wrap(place, inherited.__get__(self.real))
        if hasattr(kind, "__set__"):
            raise self.recorder.refuse(f"the descriptor {place}")
        if self.has_dict:
            attributes = self.attributes()
            if name in attributes._real and name not in attributes._written:
                return self.builder.wrap(place, attributes._real[name])
            if name in attributes:
                return attributes[name]
        if inherited is _MISSING:
            return self.fall_back(name)
        return self.from_class(name, inherited)

    def from_class(self, name: str, inherited: Any) -> Any:
        kind = type(inherited)
        place = self.class_source.attribute(name)
        if kind is classmethod or kind is staticmethod or not hasattr(kind, "__get__"):
            return self.builder.wrap(place.as_module_state(), getattr(self.cls, name))
        return self.method(name, inherited)

    def fall_back(self, name: str) -> Any:
        self.recorder.guard(self.class_source.attribute(name), "presence")
        handler = _in_class(self.cls, "__getattr__")
        if handler is _MISSING:
            raise AttributeError(f"{self.cls.__name__!r} object has no attribute {name!r}")
        if handler is torch.nn.Module.__getattr__:
            # The same lookup, with fewer guards.
            for table in ("_parameters", "_buffers", "_modules"):
                if name in vars(self.real)[table]:
                    return self.get(table)[name]
        return self.method("__getattr__", handler)(name)

    def set(self, name: str, value: Any) -> None:
        self.collect_strays()
        handler = _in_class(self.cls, "__setattr__")
        inherited = _in_class(self.cls, name)
        if type(handler) is types.FunctionType:
            self.method("__setattr__", handler)(name, value)
            self.collect_strays()
        elif type(inherited) is property and inherited.fset is not None:
            self.accessor(name, "fset")(self.stand_in, value)
        else:
            self.plain_attributes(name)[name] = value

    def delete(self, name: str) -> None:
        self.collect_strays()
        if type(_in_class(self.cls, "__delattr__")) is types.FunctionType:
            raise self.recorder.refuse(f"the __delattr__ of {self.source}")
        attributes = self.plain_attributes(name)
        if name not in attributes:
            raise AttributeError(name)
        del attributes[name]

    def plain_attributes(self, name: str) -> DictStandIn:
        if not self.has_dict or hasattr(type(_in_class(self.cls, name)), "__set__"):
            raise self.recorder.refuse(f"writing to {self.source.attribute(name)}")
        return self.attributes()

    def collect_strays(self) -> None:
        for name in tuple(self.stray):
            self.plain_attributes(name)[name] = self.stray.pop(name)

    def special(self, name: str) -> Any:
        function = _in_class(self.cls, name)
        plain = torch.nn.Module
        unchanged = function is plain._wrapped_call_impl
        unchanged = unchanged and _in_class(self.cls, "_call_impl") is plain._call_impl
        if unchanged and not self.has_hooks():
            return self.get("forward")
        return self.method(name, function)

    def has_hooks(self) -> bool:
        for table in _HOOKS:
            self.recorder.guard(self.source.attribute("__dict__").key(table), "length")
        attributes = vars(self.real)
        return any(
            attributes[table] or self.builder.is_wrapped(attributes[table]) for table in _HOOKS
        )


class ObjectStandIn:
    __slots__ = ("_object", "__dict__", "__weakref__")

    def __getattribute__(self, name: str) -> Any:
        return _state(self).get(name)

    def __setattr__(self, name: str, value: Any) -> None:
        _state(self).set(name, value)

    def __delattr__(self, name: str) -> None:
        _state(self).delete(name)


_state: Callable[[Any], _Object] = vars(ObjectStandIn)["_object"].__get__


def _special(name: str) -> Callable[..., Any]:
    return lambda self, /, *args, **kwargs: _state(self).special(name)(*args, **kwargs)


def _class_for(cls: type) -> type:
    """Python looks for special methods in the class, and `dataclasses` for the fields."""
    ancestors = cls.__mro__[:-1]
    names = frozenset().union(*(SPECIAL_METHODS.intersection(vars(each)) for each in ancestors))
    names = (names | _TEXT_METHODS) - {"__setattr__", "__delattr__"}
    switched_off = frozenset(name for name in names if _in_class(cls, name) is None)
    made = _class_with(cls.__name__, names - switched_off, switched_off)
    if not hasattr(cls, _FIELDS):
        return made
    return type(cls.__name__, (made,), {"__slots__": (), _FIELDS: getattr(cls, _FIELDS)})


@lru_cache(maxsize=1024)
def _class_with(label: str, names: frozenset[str], switched_off: frozenset[str]) -> type:
    members: dict[str, Any] = {name: _special(name) for name in names} | dict.fromkeys(switched_off)
    members.setdefault("__hash__", object.__hash__)
    return type(label, (ObjectStandIn,), {"__slots__": (), **members})


def object_stand_in(builder: Builder, source: _Source, real: Any) -> Any:
    cls = type(real)
    if type(_in_class(cls, "__getattribute__")) is types.FunctionType:
        return builder.unknown(source, real, "which has a __getattribute__ of its own")
    if issubclass(cls, dict):
        return builder.unknown(source, real)
    if isinstance(real, torch.nn.Module):
        source = source.as_module_state()
    stand_in: Any = object.__new__(_class_for(cls))
    state = _Object(builder, source, real, stand_in)
    object.__setattr__(stand_in, "_object", state)
    builder.at_end.append(state.collect_strays)
    return stand_in
