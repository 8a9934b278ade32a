"""Turns each value that a trace reads into a stand-in or a guarded constant."""

import functools
import types
from collections.abc import Callable
from typing import Any

import torch

from symshape._adapter.kinds import BOUND_BUILTINS, Kind, kind, name
from symshape._adapter.rebuilding import tuple_like
from symshape._core import SymFloat, _Source
from symshape._jit.built_ins import after_the_graph, with_constants
from symshape._jit.containers import DictStandIn, ListStandIn
from symshape._jit.functions import copied_function, is_copied
from symshape._jit.libraries import touches_the_world
from symshape._jit.namespaces import Globals, NamespaceStandIn, guard_class
from symshape._jit.numbers import number
from symshape._jit.objects import object_stand_in
from symshape._jit.recorder import Recorder
from symshape._jit.stand_in import TensorStandIn, Transparent, Unknown


class Builder:
    def __init__(self, recorder: Recorder, function_globals: dict[str, Any]) -> None:
        self.recorder = recorder
        self.globals = function_globals
        self.stand_ins: dict[int, Any] = {}  # By the id of the real object.
        self.origins: dict[int, tuple[_Source, Any]] = {}  # By the id of what the trace sees.
        self.class_sources: dict[int, _Source] = {}  # By the id of the class.
        self.namespaces: dict[int, Globals] = {}
        self.at_end: list[Callable[[], None]] = []
        self._by_source: dict[str, Any] = {}

    def wrap(self, source: _Source, value: Any) -> Any:
        """What the traced code sees of `value`, which `source` fetches."""
        self.recorder.require_running()
        text = str(source)
        if text not in self._by_source:
            self._by_source[text] = _row(value)(self, source, value)
        return self._by_source[text]

    def wrap_global(self, source: _Source, value: Any, of_library: bool) -> Any:
        """A library's own objects, and callables written in C, are taken to stay as they are."""
        row = _row(value)
        in_c = row is Builder.unknown and kind(value) == Kind.unknown and callable(value)
        if in_c or (of_library and kind(value) == Kind.object and row is not _stateful):
            return _identical(self, source, value)
        return self.wrap(source, value)

    def alias(self, source: _Source, value: Any) -> Any:
        """Guards what `value` is the same as. Gives its stand-in, if it has one already."""
        self.recorder.ask(lambda: self.recorder.core.wrap(source).kind())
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
    meta = recorder.meta(source)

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
    meta = recorder.meta(source)
    argument = recorder.add_argument(source, meta)
    return TensorStandIn.make(recorder, argument, meta, value)


def _tensor(builder: Builder, source: _Source, value: Any) -> Any:
    with torch._C.DisableTorchFunction():
        strided = value.layout is torch.strided and not (value.is_nested or value.is_quantized)
    if type(value) not in (torch.Tensor, torch.nn.Parameter) or not strided:
        # An unknown guards only its type, which a strided tensor may share.
        raise builder.recorder.refuse(f"{source}, which is of a subclass, quantized or not strided")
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
    return (copied_function if is_copied(value) else _identical)(builder, source, value)


def _once(make: _Row) -> _Row:
    """The row of a value that is guarded by its identity, and has one stand-in."""

    def row(builder: Builder, source: _Source, value: Any) -> Any:
        builder.recorder.guard(source, "identity")
        if not builder.is_wrapped(value):
            builder.remember(source, value, make(builder, source, value))
        return builder.stand_ins[id(value)]

    return row


def _class(builder: Builder, source: _Source, value: Any) -> Any:
    guard_class(builder, source, value)
    return value


def _transparent(builder: Builder, source: _Source, value: Any) -> Any:
    inner = source.attribute("__wrapped__")
    return lambda *args, **kwargs: builder.wrap(inner, value.__wrapped__)(*args, **kwargs)


def _transform(builder: Builder, source: _Source, value: Any) -> Any:
    return builder.unknown(source, value, f"the transform {name(value)}, inside the function")


def _stateful(builder: Builder, source: _Source, value: Any) -> Any:
    builder.recorder.guard(source, "identity")
    return builder.unknown(source, value, "which depends on state outside the graph")


def _bound_built_in(builder: Builder, source: _Source, value: Any) -> Any:
    builder.recorder.guard(source, "type")
    builder.recorder.guard(source.attribute("__name__"), "equals")
    owner = builder.wrap(source.attribute("__self__"), value.__self__)
    return owner if type(owner) is Unknown else getattr(owner, value.__name__)


def _built_in(builder: Builder, source: _Source, value: Any) -> Any:
    if not isinstance(getattr(value, "__self__", None), type):
        return _identical(builder, source, value)
    return _bound_built_in(builder, source, value)  # A class method is new at each read.


_CACHED = type(functools.cache(len))
_METHOD = _from_parts(types.MethodType, "__func__", "__self__")
_PARTIAL = _from_parts(
    lambda function, args, keywords: functools.partial(function, *args, **keywords),
    *("func", "args", "keywords"),
)
_ROWS: dict[Any, _Row] = {
    **dict.fromkeys((Kind.none, Kind.boolean, Kind.scalar, Kind.literal), _equal),
    **dict.fromkeys((Kind.constant_like, Kind.enum_member, Kind.annotation), _identical),
    Kind.array_function: _identical,
    **dict.fromkeys((Kind.type, Kind.autograd_function), _once(_class)),
    **dict.fromkeys((Kind.module, Kind.object, Kind.optimizer), _mutable(object_stand_in)),
    Kind.namespace_module: _once(NamespaceStandIn),
    Kind.debugging: _once(lambda builder, source, value: after_the_graph(builder, value)),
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
    Kind.builtin: _built_in,
    Kind.higher_order: _transform,
    Kind.method: _METHOD,
    Kind.autograd_apply: _METHOD,
}


def _row(value: Any) -> _Row:
    cls, what = type(value), kind(value)
    # A bare `object()` is a sentinel, of which nothing but its identity can be asked.
    if cls is object or (cls.__module__, cls.__name__) == ("numpy", "finfo"):
        return _identical
    if issubclass(cls, Transparent):
        return _once(_transparent)
    if cls is _CACHED:
        return _once(lambda builder, source, value: with_constants(builder, value))
    if what != Kind.module and touches_the_world(value):
        return _stateful
    if what == Kind.method and issubclass(cls, BOUND_BUILTINS):
        return _bound_built_in
    return _PARTIAL if cls is functools.partial else _ROWS.get(what, Builder.unknown)
