"""Plans how to make a call's result, and its writes, from what the graph gives."""

import dataclasses
import types
from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import Any

from symshape._adapter.kinds import Kind, is_numpy_scalar, kind, name
from symshape._adapter.rebuilding import tuple_like
from symshape._core import _Source
from symshape._jit.builder import Builder
from symshape._jit.containers import Unread
from symshape._jit.graph import Argument, Node
from symshape._jit.numbers import NUMBER_TYPES
from symshape._jit.stand_in import ArrayBase, TensorStandIn

_CONSTANTS = frozenset(
    {Kind.none, Kind.boolean, Kind.integer, Kind.floating, Kind.scalar, Kind.literal, Kind.range}
    | {Kind.enum_member, Kind.type, Kind.constant_like, Kind.annotation, Kind.namespace_module}
)
# A step reads the graph's outputs, the fetched values, and what the steps before it made.
_Step = Callable[[Sequence[Any], Sequence[Any], list[Any]], Any]


def _instance(cls: Any, attributes: dict[str, Any]) -> Any:
    made = cls.__new__(cls)
    vars(made).update(attributes)
    return made


@dataclasses.dataclass(frozen=True)
class Epilogue:
    """What follows the graph. Each object is made once, so that aliases stay aliases."""

    steps: list[_Step]
    result: int

    def __call__(self, outputs: Sequence[Any], fetched: Sequence[Any]) -> Any:
        made: list[Any] = []
        for step in self.steps:
            made.append(step(outputs, fetched, made))
        return made[self.result]


class Planner:
    def __init__(self, builder: Builder) -> None:
        self.outputs: list[Argument | Node] = []
        self.fetched: list[_Source] = []
        self._builder = builder
        self._steps: list[_Step] = []
        self._places: dict[int, tuple[int | None, Any]] = {}

    def epilogue(self, result: Any) -> Epilogue:
        place = self._place(result)
        for function, arguments in self._builder.recorder.effects:
            self._steps.append(self._call(function, arguments))
        return Epilogue(self._steps, place)

    def _place(self, value: Any) -> int:
        if id(value) not in self._places:
            self._places[id(value)] = (None, value)
            self._steps.append(self._step(value))
            self._places[id(value)] = (len(self._steps) - 1, value)
        place, _ = self._places[id(value)]
        if place is None:
            raise self._builder.recorder.refuse("a result that contains itself")
        return place

    def _call(self, function: Callable[..., Any], parts: Any) -> _Step:
        places = [self._place(part) for part in parts]
        return lambda outputs, fetched, made: function(*[made[place] for place in places])

    def _step(self, value: Any) -> _Step:
        cls = type(value)
        recorder = self._builder.recorder
        if cls is Unread or id(value) in self._builder.origins:
            self.fetched.append(
                value.source if cls is Unread else self._builder.origins[id(value)][0]
            )
            at = len(self.fetched) - 1
            return lambda outputs, fetched, made: fetched[at]
        if cls is TensorStandIn or cls in NUMBER_TYPES or issubclass(cls, ArrayBase):
            if value._recorder is not recorder:
                raise recorder.refuse("a stand-in of another trace")
            self.outputs.append(value._operand)
            at = len(self.outputs) - 1
            return lambda outputs, fetched, made: outputs[at]
        what = kind(value)
        if what in _CONSTANTS or is_numpy_scalar(value):
            return lambda outputs, fetched, made: value
        if what == Kind.tuple:
            return self._call(lambda *items: tuple_like(cls, items), value)
        if cls is list or cls is set:
            return self._call(lambda *items: cls(items), value)
        if cls is dict or cls is OrderedDict:
            return self._call(lambda *items: cls(items), list(value.items()))
        if cls is slice:
            return self._call(slice, (value.start, value.stop, value.step))
        is_record = dataclasses.is_dataclass(cls) or cls is types.SimpleNamespace
        if what == Kind.object and is_record and not hasattr(cls, "__slots__"):
            return self._call(_instance, (cls, vars(value)))
        raise recorder.refuse(f"making a {name(value)} after the graph")
