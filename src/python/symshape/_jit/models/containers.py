"""The methods of tuples, lists, dicts and sets."""

import operator
import types
from collections import OrderedDict, defaultdict
from collections.abc import Iterable
from typing import Any

from symshape._jit.models.intrinsics import (
    contents,
    fold,
    hidden,
    instance,
    refuse,
    same_or_equal,
)
from symshape._jit.models.iterators import backwards
from symshape._jit.models.protocols import as_dict
from symshape._jit.models.table import members, model, native

_DICTS = (dict, OrderedDict)
_SEQUENCES = (tuple, list)
_ALL = (*_SEQUENCES, *_DICTS, set, frozenset)

native("tuple.__new__", tuple.__new__)
native("__new__", dict.__new__, subject=dict)
native("__new__", list.__new__, subject=list)
for _name in ("append", "extend", "insert", "pop", "clear"):
    native("container method", *members(list, _name), subject=_name)
for _name in ("get", "pop", "keys", "values", "items", "clear"):
    native("container method", *members(_DICTS, _name), subject=_name)
native("container method", dict.setdefault, subject="setdefault")
native("set method", set, frozenset, subject="")
for _class in (set, frozenset):
    for _name, _member in vars(_class).items():
        is_method = type(_member) in (types.MethodDescriptorType, types.WrapperDescriptorType)
        if is_method and _name not in ("__init__", "__hash__", "__reduce__", "__repr__"):
            native("set method", _member, subject=_name)


@model(*members(_ALL, "__len__"))
def _length(self: Any) -> int:
    return len(contents(self))


@model(*members(_ALL, "__iter__"))
def _iterate(self: Any) -> Any:
    return iter(contents(self))


@model(*members((*_SEQUENCES, dict), "__contains__"))
def _contains(self: Any, item: Any, /) -> bool:
    return item in contents(self)


@model(*members(_SEQUENCES, "__getitem__"))
def _item(self: Any, index: Any, /) -> Any:
    return contents(self)[index]


@model(*members((list, *_DICTS), "__setitem__"))
def _assign(self: Any, key: Any, value: Any, /) -> None:
    contents(self)[key] = value


@model(*members((list, *_DICTS), "__delitem__"))
def _delete(self: Any, key: Any, /) -> None:
    del contents(self)[key]


@model(*members((*_SEQUENCES, dict), "__repr__"))
def _show(self: Any) -> str:
    return fold(repr, contents(self))


def _comparison(base: type, name: str) -> None:
    compare = getattr(operator, name)

    @model(*members(base, name), folds=True)
    def run(self: Any, other: Any, /) -> Any:
        if not isinstance(other, base):
            return NotImplemented
        left, right = contents(self), contents(other)
        asks_equality = name == "__eq__" or name == "__ne__"
        if base is list and asks_equality and len(left) != len(right):
            return name == "__ne__"
        for place in range(min(len(left), len(right))):
            if not same_or_equal(left[place], right[place]):
                return name == "__ne__" if asks_equality else compare(left[place], right[place])
        return compare(len(left), len(right))


for _base in _SEQUENCES:
    for _name in ("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__"):
        _comparison(_base, _name)


@model(tuple.__add__)
def _join_tuples(self: Any, other: Any, /) -> Any:
    if not isinstance(other, tuple):
        return NotImplemented
    if not other or not self:
        return tuple(self or other)
    return (*self, *other)


@model(list.__add__)
def _join_lists(self: Any, other: Any, /) -> Any:
    return [*contents(self), *contents(other)] if isinstance(other, list) else NotImplemented


def _repeated(items: Any, count: Any) -> list[Any]:
    return [item for _ in range(count) for item in items]


@model(*members(_SEQUENCES, "__mul__ __rmul__"))
def _repeat(self: Any, count: Any, /) -> Any:
    if not hasattr(type(count), "__index__"):
        return NotImplemented
    if isinstance(self, list):
        return _repeated(contents(self), count)
    return tuple(self) if count == 1 else tuple(_repeated(self, count))


@model(list.__iadd__)
def _extend_in_place(self: Any, other: Any, /) -> Any:
    if hasattr(other, "__array_ufunc__"):
        refuse("`+=` of a list and an array")
    list.extend(self, other)
    return self


@model(list.__imul__)
def _repeat_in_place(self: Any, count: Any, /) -> Any:
    contents(self)[:] = _repeated(contents(self), count)
    return self


@model(*members(_SEQUENCES, "index"), folds=True)
def _index(self: Any, wanted: Any, /) -> int:
    for place, item in enumerate(contents(self)):
        if same_or_equal(item, wanted):
            return place
    return fold(tuple.index, (), None)


@model(*members(_SEQUENCES, "count"), folds=True)
def _count(self: Any, wanted: Any, /) -> int:
    return len([item for item in contents(self) if same_or_equal(item, wanted)])


@model(list.__init__)
def _fill_list(self: Any, items: Iterable[Any] = (), /) -> None:
    list.clear(self)
    list.extend(self, items)


@model(list.copy)
def _copy_list(self: Any) -> list[Any]:
    return [*contents(self)]


@model(list.remove)
def _remove(self: Any, wanted: Any, /) -> None:
    list.pop(self, list.index(self, wanted))


@model(list.reverse)
def _reverse(self: Any) -> None:
    contents(self)[:] = contents(self)[::-1]


@model(list.sort)
def _sort(self: Any, *, key: Any = None, reverse: bool = False) -> None:
    contents(self)[:] = sorted(contents(self), key=key, reverse=reverse)


@model(list.__reversed__)
def _list_backwards(self: Any) -> Any:
    return backwards(contents(self))


@model(*members(_DICTS, "__reversed__"))
def _keys_backwards(self: Any) -> Any:
    return backwards([*contents(self)])


@model(dict.__getitem__)
def _look_up(self: Any, key: Any, /) -> Any:
    if key not in contents(self) and hasattr(type(self), "__missing__"):
        return type(self).__missing__(self, key)
    return contents(self)[key]


def _store_all(target: Any, other: Any, named: dict[str, Any]) -> None:
    for key, value in as_dict(other).items() if hasattr(other, "keys") else other:
        target[key] = value
    for key, value in named.items():
        target[key] = value


@model(dict)
def _new_dict(other: Any = (), /, **named: Any) -> dict[Any, Any]:
    made: dict[Any, Any] = {}
    _store_all(made, other, named)
    return made


@model(dict.__init__, dict.update)
def _update(self: Any, other: Any = (), /, **named: Any) -> None:
    _store_all(contents(self), other, named)


@model(OrderedDict.__init__, OrderedDict.update)
def _update_through_class(self: Any, other: Any = (), /, **named: Any) -> None:
    _store_all(self, other, named)


@model(OrderedDict.setdefault)
def _set_default(self: Any, key: Any, default: Any = None) -> Any:
    if key in self:
        return self[key]
    self[key] = default
    return default


@model(*members(_DICTS, "fromkeys"))
def _from_keys(cls: Any, keys: Iterable[Any], value: Any = None, /) -> Any:
    made = cls()
    for key in keys:
        made[key] = value
    return made


@model(dict.copy)
def _copy_dict(self: Any) -> dict[Any, Any]:
    return {**as_dict(self)}


@model(OrderedDict.copy)
def _copy_ordered(self: Any) -> Any:
    made = type(self)()
    _store_all(made, self, {})
    return made


@model(*members(_DICTS, "popitem"))
def _pop_item(self: Any, last: bool = True) -> tuple[Any, Any]:
    if not contents(self):
        fold(dict.popitem, {})
    key = [*contents(self)][-1 if last else 0]
    return key, dict.pop(self, key)


@model(OrderedDict.move_to_end)
def _move_to_end(self: Any, key: Any, last: bool = True) -> None:
    items = contents(self)
    for moved in [key] if last else [key, *(each for each in items if each != key)]:
        items[moved] = dict.pop(self, moved)


@model(*members(_DICTS, "__eq__"))
def _have_equal_items(self: Any, other: Any, /) -> Any:
    if not isinstance(other, dict):
        return NotImplemented
    left, right = contents(self), contents(other)
    if len(left) != len(right):
        return False
    if isinstance(self, OrderedDict) and isinstance(other, OrderedDict) and [*left] != [*right]:
        return False
    return all(key in right and same_or_equal(left[key], right[key]) for key in left)


@model(*members(_DICTS, "__ne__"))
def _have_other_items(self: Any, other: Any, /) -> Any:
    return not _have_equal_items(self, other) if isinstance(other, dict) else NotImplemented


@model(dict.__or__)
def _merge(self: Any, other: Any, /) -> Any:
    return {**self, **other} if isinstance(other, dict) else NotImplemented


@model(dict.__ror__)
def _merge_into(self: Any, other: Any, /) -> Any:
    return {**other, **self} if isinstance(other, dict) else NotImplemented


@model(dict.__ior__)
def _merge_in_place(self: Any, other: Any, /) -> Any:
    dict.update(self, other)
    return self


@model(defaultdict.__init__)
def _fill_default_dict(self: Any, factory: Any = None, other: Any = (), /, **named: Any) -> None:
    object.__setattr__(self, "default_factory", factory)
    dict.update(self, other, **named)


@model(defaultdict.__missing__)
def _make_missing(self: Any, key: Any, /) -> Any:
    if self.default_factory is None:
        raise KeyError(key)
    value = self[key] = self.default_factory()
    return value


@model(types.MappingProxyType)
def _new_proxy(mapping: Any) -> Any:
    return instance(types.MappingProxyType, mapping)


def _forward_from_proxy(name: str) -> None:
    @model(*members(types.MappingProxyType, name))
    def run(self: Any, /, *arguments: Any) -> Any:
        mapping = hidden(self, "<mapping>")
        return getattr(type(mapping), name)(mapping, *arguments)


for _name in "__getitem__ __contains__ __len__ __iter__ __eq__ get keys values items copy".split():
    _forward_from_proxy(_name)
