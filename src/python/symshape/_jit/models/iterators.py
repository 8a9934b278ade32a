"""The lazy iterators of `builtins` and `itertools`, as generators.

Each takes its own iterators at once, as the real one does, and only then returns a generator.
"""

import functools
import itertools
import operator
import types
from collections.abc import Iterable, Iterator
from typing import Any

from symshape._jit.models.intrinsics import MISSING, refuse
from symshape._jit.models.table import members, model, native

_Items = Iterator[Any]
_ITERATORS = (types.GeneratorType, type(iter(())))
native("next", *members(_ITERATORS, "__next__"))
native("iter", *members(_ITERATORS, "__iter__"))
for _name in ("send", "throw", "close"):
    native(_name, *members(types.GeneratorType, _name))


def _zipped(iterators: list[_Items], strict: bool) -> _Items:
    while iterators:
        row: list[Any] = []
        for iterator in iterators:
            item = next(iterator, MISSING)
            if item is MISSING:
                if strict and (row or any(next(x, MISSING) is not MISSING for x in iterators[1:])):
                    refuse("a strict `zip` of unequal lengths")
                return
            row.append(item)
        yield tuple(row)


@model(zip)
def _zip(*iterables: Iterable[Any], strict: bool = False) -> _Items:
    return _zipped([iter(each) for each in iterables], strict)


@model(itertools.count)
def _count(start: Any = 0, step: Any = 1) -> _Items:
    while True:
        yield start
        start = start + step


def _numbered(items: _Items, number: int) -> _Items:
    for item in items:
        yield number, item
        number += 1


@model(enumerate)
def _enumerate(iterable: Iterable[Any], start: int = 0) -> _Items:
    return _numbered(iter(iterable), operator.index(start))


@model(map)
def _map(function: Any, /, *iterables: Iterable[Any]) -> _Items:
    return (function(*row) for row in zip(*iterables, strict=False))


@model(itertools.starmap)
def _starmap(function: Any, rows: Iterable[Any], /) -> _Items:
    return (function(*row) for row in rows)


@model(filter)
def _filter(keeps: Any, iterable: Iterable[Any], /) -> _Items:
    return (item for item in iterable if (item if keeps is None else keeps(item)))


def backwards(sequence: Any) -> _Items:
    places = range(len(sequence) - 1, -1, -1)
    return (sequence[place] for place in places)


@model(reversed)
def _reversed(sequence: Any, /) -> _Items:
    own = getattr(type(sequence), "__reversed__", None)
    return backwards(sequence) if own is None or type(sequence) is range else own(sequence)


@model(itertools.chain)
def _chain(*iterables: Iterable[Any]) -> _Items:
    return (item for iterable in iterables for item in iterable)


@model(*members(itertools.chain, "from_iterable"))
def _chain_from(cls: type, iterables: Iterable[Any], /) -> _Items:
    return (item for iterable in iterables for item in iterable)


@model(itertools.repeat)
def _repeat(object: Any, times: Any = None) -> _Items:
    return (object for _ in (itertools.count() if times is None else range(times)))


@model(itertools.product)
def _product(*iterables: Iterable[Any], repeat: int = 1) -> _Items:
    rows: list[tuple[Any, ...]] = [()]
    for choices in [tuple(each) for each in iterables] * repeat:
        rows = [(*row, choice) for row in rows for choice in choices]
    return (row for row in rows)


def _sliced(items: _Items, start: int, stop: Any, step: int) -> _Items:
    place = 0
    while stop is None or place < max(start, stop):
        item = next(items, MISSING)
        if item is MISSING:
            return
        if place >= start and (place - start) % step == 0:
            yield item
        place += 1


@model(itertools.islice)
def _islice(iterable: Iterable[Any], /, *ends: Any) -> _Items:
    where = slice(*ends)
    start, step = where.start or 0, 1 if where.step is None else where.step
    if start < 0 or step < 1 or (where.stop or 0) < 0:
        refuse("an `islice` that counts backwards")
    return _sliced(iter(iterable), start, where.stop, step)


def _zipped_longest(iterators: list[_Items], fill: Any) -> _Items:
    while True:
        row = [next(each, MISSING) for each in iterators]
        if all(item is MISSING for item in row):
            return
        yield tuple([fill if item is MISSING else item for item in row])


@model(itertools.zip_longest)
def _zip_longest(*iterables: Iterable[Any], fillvalue: Any = None) -> _Items:
    return _zipped_longest([iter(each) for each in iterables], fillvalue)


def _running_totals(items: _Items, function: Any, total: Any) -> _Items:
    if total is not MISSING:
        yield total
    for item in items:
        total = item if total is MISSING else function(total, item)
        yield total


@model(itertools.accumulate)
def _accumulate(iterable: Iterable[Any], func: Any = None, *, initial: Any = None) -> _Items:
    first = MISSING if initial is None else initial
    return _running_totals(iter(iterable), operator.add if func is None else func, first)


def _pairs(items: _Items) -> _Items:
    last = next(items, MISSING)
    for item in items:
        yield last, item
        last = item


@model(itertools.pairwise)
def _pairwise(iterable: Iterable[Any], /) -> _Items:
    return _pairs(iter(iterable))


@model(functools.reduce)
def _reduce(function: Any, iterable: Iterable[Any], total: Any = MISSING, /) -> Any:
    for item in iterable:
        total = item if total is MISSING else function(total, item)
    if total is MISSING:
        refuse("`reduce` of nothing")
    return total
