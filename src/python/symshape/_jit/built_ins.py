"""The built-in functions that would not do the right thing with a stand-in."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from symshape._adapter.kinds import Kind, kind, name
from symshape._adapter.rebuilding import tuple_like
from symshape._jit.containers import DictStandIn, ListStandIn
from symshape._jit.graph import Node
from symshape._jit.libraries import touches_the_world
from symshape._jit.numbers import NUMBER_TYPES, concrete
from symshape._jit.objects import ObjectStandIn
from symshape._jit.stand_in import (
    BINARY_OPERATORS,
    ArrayBase,
    NamespaceBase,
    TensorStandIn,
    Unknown,
    refuse_unknown,
)

if TYPE_CHECKING:
    from symshape._jit.builder import Builder

_STAND_INS = (
    TensorStandIn,
    ListStandIn,
    DictStandIn,
    ObjectStandIn,
    ArrayBase,
    NamespaceBase,
    Unknown,
    *NUMBER_TYPES,
)
_WRITERS = {"__setitem__", "__idiv__", "batch_norm", "instance_norm", "apply"}
_WRITERS |= {f"__i{operator}__" for operator in BINARY_OPERATORS}


def real_type(value: Any) -> Any:
    """The class of what `value` stands for, if it is a stand-in."""
    return value.__class__ if issubclass(type(value), _STAND_INS) else type(value)


def _is_callable(value: Any) -> bool:
    if type(value) is Unknown:
        refuse_unknown(value)
    return callable(value)


class _LikeType(type):
    def __call__(cls, *arguments: Any, **named: Any) -> Any:
        if cls is not _Type:
            return super().__call__(*arguments, **named)
        if len(arguments) != 1:
            return type(*arguments, **named)
        found = real_type(arguments[0])
        return _Type if found is type or found is _LikeType else found

    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, type)

    def __subclasscheck__(cls, other: type) -> bool:
        return issubclass(other, type)

    def __getitem__(cls, item: Any) -> Any:
        return type[item]


class _Type(type, metaclass=_LikeType):
    """`type`, which names the class of what a stand-in stands for."""


def _may_write(node: Node) -> bool:
    called = node.name.partition(".")[0]
    in_place = called.endswith("_") and not called.endswith("__")
    return in_place or called in _WRITERS or node.kwargs.get("out") is not None


def _is_fixed(value: Any) -> bool:
    what = kind(value)
    constant = what <= Kind.constant_like or what in (Kind.type, Kind.enum_member)
    return constant or type(value) in NUMBER_TYPES


def _holds_tensor(builder: Builder, value: Any) -> bool:
    """Refuses a value that could change before it is shown."""
    if type(value) is TensorStandIn or issubclass(type(value), ArrayBase):
        return True
    if kind(value) == Kind.tuple:
        return sum(_holds_tensor(builder, item) for item in value) > 0
    if not _is_fixed(value):
        raise builder.recorder.refuse(
            f"showing a {name(value)}, which could change, after the graph"
        )
    return False


def after_the_graph(builder: Builder, function: Callable[..., Any]) -> Callable[..., None]:
    """A function such as `print`, whose calls wait for the real values."""
    recorder = builder.recorder

    def queue(*values: Any, **options: Any) -> None:
        start = len(recorder.nodes)

        def refuse_writes() -> None:
            if any(map(_may_write, recorder.nodes[start:])):
                raise recorder.refuse("writing to a tensor after one was printed")

        if _holds_tensor(builder, values):
            builder.at_end.append(refuse_writes)
        recorder.add_effect(lambda given, named: function(*given, **named), values, options)

    return queue


def with_constants(builder: Builder, cached: Any) -> Callable[..., Any]:
    """A function of `functools.cache`, which must keep no stand-in."""

    def constant(value: Any) -> Any:
        if kind(value) == Kind.tuple:
            return tuple_like(type(value), [constant(item) for item in value])
        if not _is_fixed(value):
            raise builder.recorder.refuse(f"a {name(value)} in the cache of {name(cached)}")
        return concrete(value)

    def call(*values: Any, **options: Any) -> Any:
        named = {key: constant(value) for key, value in options.items()}
        return constant(builder.recorder.ask(partial(cached, *constant(values), **named)))

    return call


def seen_built_in(builder: Builder, table: dict[str, Any], called: str) -> Any:
    """What the traced code gets for a built-in. A `KeyError` leaves the lookup to Python."""
    value = table[called]
    if value is type:
        return _Type
    if value is callable:
        return _is_callable
    if value is print:
        return after_the_graph(builder, value)
    if touches_the_world(value):
        return Unknown(builder.recorder, f"calling {called}")
    raise KeyError(called)
