"""The parts of Python's own rules that the interpreter leaves to models."""

import types
import typing
from collections.abc import Iterator
from typing import Any

from symshape._jit.models.intrinsics import MISSING, contents, refuse

_MATCHED_WHOLE = (bool, bytes, dict, float, frozenset, int, list, set, str, tuple)


def call_wrapped(self: Any, /, *args: Any, **kwargs: Any) -> Any:
    """A compiled function is traced as a part of its caller."""
    return self.__wrapped__(*args, **kwargs)


def items_by_index(sequence: Any) -> Iterator[Any]:
    index = 0
    while True:
        try:
            item = sequence[index]
        except (IndexError, StopIteration):
            return
        yield item
        index += 1


def change_slice(items: list[Any], where: slice, values: Any = MISSING) -> None:
    """Without `values` it deletes."""
    places = range(*where.indices(len(items)))
    changed = list(items)
    if values is MISSING:
        changed = [item for place, item in enumerate(items) if place not in places]
    elif places.step == 1:
        changed = [*items[: places.start], *values, *items[max(places.start, places.stop) :]]
    else:
        for place, value in zip(places, values, strict=True):
            changed[place] = value
    items.clear()
    items.extend(changed)


def as_dict(mapping: Any) -> Any:
    if isinstance(mapping, dict) and type(mapping).__iter__ is dict.__iter__:
        return contents(mapping)
    return {key: mapping[key] for key in mapping.keys()}


def classes_of_union(union: Any) -> Any:
    if type(union) is types.UnionType or getattr(union, "__origin__", None) is typing.Union:
        return union.__args__
    if getattr(union, "__args__", None) is not None:
        refuse("a test against an annotation with parameters")
    return union.__origin__


def match_keys(mapping: Any, keys: tuple[Any, ...]) -> tuple[Any, ...] | None:
    for key in keys:
        if key not in mapping:
            return None
    return tuple([mapping[key] for key in keys])


def match_class(subject: Any, cls: Any, keywords: tuple[str, ...], count: int) -> Any:
    if not isinstance(subject, cls):
        return None
    names = getattr(cls, "__match_args__", ())[:count]
    values = [subject] if count == 1 and not names and issubclass(cls, _MATCHED_WHOLE) else []
    if len(values) + len(names) != count:
        refuse("a pattern with more parts than its class")
    for name in (*names, *keywords):
        if not hasattr(subject, name):
            return None
        values.append(getattr(subject, name))
    return tuple(values)


def do_nothing(*arguments: Any) -> None:
    pass
