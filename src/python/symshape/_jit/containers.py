"""Stand-ins for lists and dicts. An item is guarded when it is read. Writes are made later."""

from __future__ import annotations

import dis
import operator
import sys
from collections import OrderedDict, defaultdict
from collections.abc import Iterator, MutableMapping, MutableSequence
from dataclasses import dataclass
from functools import cached_property, total_ordering
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from symshape._adapter.readings import KEYS, VALUES
from symshape._core import _Source
from symshape._jit.numbers import concrete
from symshape._jit.stand_in import refuse_outside_trace

if TYPE_CHECKING:
    from symshape._jit.builder import Builder

DELETED = object()
_IN_PLACE_ADD = next(
    bytes([step.opcode, step.arg or 0])
    for step in dis.get_instructions(compile("a += b", "", "exec"))
    if step.opname in ("BINARY_OP", "INPLACE_ADD")
)


@dataclass(frozen=True)
class Unread:
    """An item that has not been wrapped."""

    source: _Source
    value: Any


class _Container:
    def __init__(self, builder: Builder, source: _Source, real: Any) -> None:
        self._builder, self._source, self._real = builder, source, real

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self._real)

    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        """Having it gets a container past PyTorch's parser of arguments, to the tracer."""
        given = (*args, *(kwargs or {}).values())
        refuse_outside_trace(next(x for x in given if type(x) is cls)._builder.recorder, func)

    def __getattr__(self, name: str) -> Any:
        getattr(type(self._real), name)
        raise self._builder.recorder.refuse(f"{self._source}.{name}")

    def copy(self) -> Any:
        raise NotImplementedError

    def __copy__(self) -> Any:
        return self.copy()

    def __deepcopy__(self, memo: Any) -> Any:
        raise self._builder.recorder.refuse(f"a deep copy of {self._source}")

    def __repr__(self) -> str:
        return repr(self.copy())

    def __eq__(self, other: object) -> Any:
        return self is other or self.copy() == other


@total_ordering
class ListStandIn(_Container, MutableSequence[Any]):
    def __init__(self, builder: Builder, source: _Source, real: list[Any]) -> None:
        super().__init__(builder, source, real)
        builder.recorder.guard(source, "length")
        self._slots: list[Any] = [Unread(source.index(i), item) for i, item in enumerate(real)]
        self._written = False

    def _read(self, slot: Any) -> Any:
        return self._builder.wrap(slot.source, slot.value) if type(slot) is Unread else slot

    def _writable(self) -> list[Any]:
        if not self._written:
            self._builder.recorder.add_effect(operator.setitem, self, slice(None), self._slots)
        self._written = True
        return self._slots

    def __len__(self) -> int:
        return len(self._slots)

    def __getitem__(self, index: Any) -> Any:
        if type(index) is slice:
            return [self._read(slot) for slot in self._slots[index]]
        return self._read(self._slots[index])

    def __setitem__(self, index: Any, value: Any) -> None:
        self._writable()[index] = value

    def __delitem__(self, index: Any) -> None:
        del self._writable()[index]

    def insert(self, index: int, value: Any) -> None:
        self._writable().insert(index, value)

    def sort(self, **order: Any) -> None:
        self[:] = sorted(self, **order)

    def copy(self) -> list[Any]:
        return self[:]

    def __lt__(self, other: Any) -> Any:
        return self.copy() < other

    def __add__(self, other: Any) -> Any:
        return self.copy() + other

    def __radd__(self, other: Any) -> Any:
        # Python asks this before `list.__iadd__`, so only the caller's text tells the two apart.
        caller = sys._getframe(1)
        if type(other) is list and caller.f_code.co_code[caller.f_lasti :].startswith(
            _IN_PLACE_ADD
        ):
            return NotImplemented
        return other + self.copy()

    def __mul__(self, count: Any) -> Any:
        return self.copy() * count

    __rmul__ = __mul__

    def __imul__(self, count: Any) -> Any:
        self[:] = self * count
        return self


def _is_plain(key: Any) -> bool:
    """Whether a source can spell it."""
    if type(key) is int:
        return -(2**63) <= key < 2**63
    return type(key) is str and key.isprintable()


class DictStandIn(_Container, MutableMapping[Any, Any]):
    def __init__(self, builder: Builder, source: _Source, real: dict[Any, Any]) -> None:
        super().__init__(builder, source, real)
        self._writes: list[tuple[Any, Any]] = []
        self._written: dict[Any, Any] = {}

    def _place(self, key: Any) -> _Source:
        return self._source.key(key) if type(key) is str else self._source.index(key)

    @cached_property
    def _positions(self) -> dict[Any, int]:
        """The keys as the trace sees them. Reading this guards them all."""
        if all(map(_is_plain, self._real)):
            self._builder.recorder.guard(self._source, "keys")
            keys: Any = self._real
        else:
            keys = self._builder.wrap(self._source.attribute(KEYS), tuple(self._real))
        return {concrete(key): position for position, key in enumerate(keys)}

    def _find(self, key: Any) -> Unread | None:
        """The item from before the trace."""
        if not _is_plain(key):
            position = self._positions.get(key)
            if position is None:
                return None
            place = self._source.attribute(VALUES).index(position)
            return Unread(place, tuple(self._real.values())[position])
        if key in self._real:
            return Unread(self._place(key), self._real[key])
        self._builder.recorder.guard(self._place(key), "presence")
        return None

    def __contains__(self, key: object) -> bool:
        key = concrete(key)
        if key in self._written:
            return self._written[key] is not DELETED
        found = self._find(key)
        if found is not None:
            self._builder.recorder.guard(found.source, "presence")
        return found is not None

    def get(self, key: Any, default: Any = None) -> Any:
        return self[key] if key in self else default

    def __getitem__(self, key: Any) -> Any:
        key = concrete(key)
        if key in self._written:
            if self._written[key] is not DELETED:
                return self._written[key]
        elif (found := self._find(key)) is not None:
            return self._builder.wrap(found.source, found.value)
        if type(self._real) is defaultdict:
            raise self._builder.recorder.refuse(f"making a missing item of {self._source}")
        raise KeyError(key)

    def _write(self, key: Any, value: Any) -> None:
        if type(self._real) is MappingProxyType:
            raise TypeError("a 'mappingproxy' object cannot be changed")
        self._writes.append((key, value))
        self._written[key] = value

    def __setitem__(self, key: Any, value: Any) -> None:
        self._write(concrete(key), value)
        self._builder.recorder.add_effect(operator.setitem, self, concrete(key), value)

    def __delitem__(self, key: Any) -> None:
        if key not in self:
            raise KeyError(key)
        self._write(concrete(key), DELETED)
        self._builder.recorder.add_effect(operator.delitem, self, concrete(key))

    def _keys(self) -> list[Any]:
        keys = dict.fromkeys(self._positions)
        for key, value in self._writes:
            if value is DELETED:
                del keys[key]
            else:
                keys[key] = None
        return list(keys)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._keys())

    def __reversed__(self) -> Iterator[Any]:
        return reversed(self._keys())

    def __len__(self) -> int:
        if self._writes:
            return len(self._keys())
        self._builder.recorder.guard(self._source, "length")
        return len(self._real)

    def __or__(self, other: Any) -> Any:
        return self.copy() | other

    def __ror__(self, other: Any) -> Any:
        return other | self.copy()

    def __ior__(self, other: Any) -> Any:
        self.update(other)
        return self

    def popitem(self, last: bool = True) -> tuple[Any, Any]:
        if not self:
            raise KeyError("popitem(): dictionary is empty")
        key = self._keys()[-1 if last else 0]
        return key, self.pop(key)

    def copy(self) -> Any:
        if type(self._real) is defaultdict:
            raise self._builder.recorder.refuse(f"a copy of the default dict {self._source}")
        return (OrderedDict if type(self._real) is OrderedDict else dict)(self.items())
