"""Turns each value that a trace reads into a stand-in or a guarded constant."""

import functools
import types
from collections.abc import Callable
from typing import Any

import torch

from symshape._core import SymFloat, _Source
from symshape._host import Kind, kind, name
from symshape._jit.containers import DictStandIn, ListStandIn
from symshape._jit.functions import is_local, local_function
from symshape._jit.numbers import number
from symshape._jit.objects import object_stand_in
from symshape._jit.recorder import Recorder
from symshape._jit.stand_in import TensorStandIn, Unknown


class PassedAsItIs:
    """The base of the callables that need no stand-in, as they take part in a trace themselves."""


def tuple_like(cls: Any, items: list[Any]) -> Any:
    return tuple.__new__(cls, items) if hasattr(cls, "_make") else cls(items)


class Builder:
    def __init__(self, recorder: Recorder, function_globals: dict[str, Any]) -> None:
        self.recorder = recorder
        self.globals = function_globals
        self.stand_ins: dict[int, Any] = {}  # By the id of the real object.
        self.origins: dict[int, tuple[_Source, Any]] = {}  # By the id of what the trace sees.
        self.namespaces: dict[int, dict[str, Any]] = {}
        self.effects: list[tuple[Callable[..., Any], tuple[Any, ...]]] = []
        self.at_end: list[Callable[[], None]] = []
        self._by_source: dict[str, Any] = {}

    def wrap(self, source: _Source, value: Any) -> Any:
        """What the traced code sees of `value`, which `source` fetches."""
        self.recorder.require_running()
        text = str(source)
        if text not in self._by_source:
            self._by_source[text] = _row(value)(self, source, value)
        return self._by_source[text]

    def wrap_global(self, source: _Source, value: Any) -> Any:
        """A global that has no row is one of the things that a trace cannot see into."""
        if _row(value) is Builder.unknown:
            return _identical(self, source, value)
        return self.wrap(source, value)

    def alias(self, source: _Source, value: Any) -> Any:
        """Guards what `value` is the same as. Gives its stand-in, if it has one already."""
        self.recorder.ask(self.recorder.core.wrap, source)
        return self.stand_ins.get(id(value))

    def remember(self, source: _Source, value: Any, stand_in: Any) -> Any:
        self.stand_ins[id(value)] = stand_in
        self.origins.setdefault(id(stand_in), (source, stand_in))
        return stand_in

    def is_wrapped(self, value: Any) -> bool:
        return id(value) in self.stand_ins

    def unknown(self, source: _Source, value: Any, why: str = "") -> Any:
        self.recorder.guard(source, "type")
        stand_in = Unknown(self.recorder, f"using {source}, {why or f'a {name(value)}'}")
        self.origins[id(stand_in)] = (source, stand_in)
        return stand_in

    def add_effect(self, function: Callable[..., Any], *arguments: Any) -> None:
        self.recorder.require_running()
        self.effects.append((function, arguments))


_Row = Callable[[Builder, _Source, Any], Any]


def _equal(builder: Builder, source: _Source, value: Any) -> Any:
    builder.recorder.guard(source, "equals")
    return value


def _identical(builder: Builder, source: _Source, value: Any) -> Any:
    builder.recorder.guard(source, "identity")
    builder.origins.setdefault(id(value), (source, value))
    return value


def _number(builder: Builder, source: _Source, value: Any) -> Any:
    recorder = builder.recorder
    meta = recorder.ask(recorder.core.meta, source)

    def operand() -> Any:
        argument = recorder.add_argument(source, meta)
        if type(meta) is SymFloat:
            return recorder.add_query(torch.Tensor.item, (argument,), meta)
        return argument

    return number(recorder, meta, operand)


def _mutable(make: _Row) -> _Row:
    def row(builder: Builder, source: _Source, value: Any) -> Any:
        known = builder.alias(source, value)
        if known is not None:
            return known
        return builder.remember(source, value, make(builder, source, value))

    return row


def _plain_tensor(builder: Builder, source: _Source, value: Any) -> Any:
    recorder = builder.recorder
    meta = recorder.ask(recorder.core.meta, source)
    argument = recorder.add_argument(source, meta)
    return TensorStandIn.make(recorder, argument, meta, value)


def _tensor(builder: Builder, source: _Source, value: Any) -> Any:
    with torch._C.DisableTorchFunction():
        strided = value.layout is torch.strided and not value.is_nested
    if type(value) not in (torch.Tensor, torch.nn.Parameter) or not strided:
        # An unknown guards only its type, which a strided tensor may share.
        raise builder.recorder.refuse(f"{source}, which is of a subclass or is not strided")
    return _mutable(_plain_tensor)(builder, source, value)


def _array(builder: Builder, source: _Source, value: Any) -> Any:
    from symshape._jit.arrays import ArrayStandIn

    return _mutable(ArrayStandIn.of_input)(builder, source, value)


def _tuple(builder: Builder, source: _Source, value: Any) -> Any:
    builder.recorder.guard(source, "length")
    return tuple_like(type(value), [builder.wrap(source.index(i), x) for i, x in enumerate(value)])


def _from_parts(make: Callable[..., Any], *parts: str) -> _Row:
    """The row of an immutable value that its attributes determine."""

    def row(builder: Builder, source: _Source, value: Any) -> Any:
        builder.recorder.guard(source, "type")
        made = make(*(builder.wrap(source.attribute(p), getattr(value, p)) for p in parts))
        builder.origins[id(made)] = (source, made)
        return made

    return row


def _function(builder: Builder, source: _Source, value: Any) -> Any:
    return (local_function if is_local(value) else _identical)(builder, source, value)


def _builtin(builder: Builder, source: _Source, value: Any) -> Any:
    owner = getattr(value, "__self__", None)
    if owner is None or isinstance(owner, types.ModuleType | type) or kind(owner) == Kind.unknown:
        return _identical(builder, source, value)
    builder.recorder.guard(source, "type")
    builder.recorder.guard(source.attribute("__name__"), "equals")
    return getattr(builder.wrap(source.attribute("__self__"), owner), value.__name__)


_METHOD = _from_parts(types.MethodType, "__func__", "__self__")
_PARTIAL = _from_parts(
    lambda function, args, keywords: functools.partial(function, *args, **keywords),
    *("func", "args", "keywords"),
)
_ROWS: dict[Any, _Row] = {
    **dict.fromkeys((Kind.none, Kind.boolean, Kind.scalar, Kind.literal), _equal),
    **dict.fromkeys((Kind.constant_like, Kind.enum_member, Kind.type, Kind.annotation), _identical),
    **dict.fromkeys((Kind.namespace_module, Kind.autograd_function, Kind.higher_order), _identical),
    Kind.array_function: _identical,
    Kind.integer: _number,
    Kind.floating: _number,
    Kind.tensor: _tensor,
    Kind.array: _array,
    Kind.list: _mutable(ListStandIn),
    Kind.dict: _mutable(DictStandIn),
    Kind.tuple: _tuple,
    Kind.slice: _from_parts(slice, "start", "stop", "step"),
    Kind.range: _from_parts(range, "start", "stop", "step"),
    Kind.function: _function,
    Kind.builtin: _builtin,
    Kind.method: _METHOD,
    Kind.autograd_apply: _METHOD,
    Kind.module: _mutable(object_stand_in),
    Kind.object: _mutable(object_stand_in),
}


def _row(value: Any) -> _Row:
    cls = type(value)
    # A bare `object()` is a sentinel, of which nothing but its identity can be asked.
    if cls is object or issubclass(cls, PassedAsItIs):
        return _identical
    return _PARTIAL if cls is functools.partial else _ROWS.get(kind(value), Builder.unknown)
