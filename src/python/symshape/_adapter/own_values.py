"""The adapter's own objects, which stand where Python has none."""

from collections import OrderedDict
from collections.abc import Iterator
from typing import Any


class Opaque:
    """A value that a trace may pass around and rebuild, and that breaks when it is used."""


# What CPython pushes in place of `self` before it calls something that is no method.
NULL = Opaque()


class TraceTensor:
    """A base of the tensors that a tracer makes to stand for its meta tensors."""


class DictContents:
    """The items of an instance of a subclass of `dict`, past the methods of that subclass."""

    def __init__(self, owner: dict[Any, Any]) -> None:
        self._owner = owner
        self._base: Any = OrderedDict if issubclass(type(owner), OrderedDict) else dict

    def __len__(self) -> int:
        return dict.__len__(self._owner)

    def __iter__(self) -> Iterator[Any]:
        return self._base.__iter__(self._owner)

    def __getitem__(self, key: Any) -> Any:
        if not dict.__contains__(self._owner, key):
            raise KeyError(key)  # Without asking `__missing__`.
        return dict.__getitem__(self._owner, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        self._base.__setitem__(self._owner, key, value)

    def __delitem__(self, key: Any) -> None:
        self._base.__delitem__(self._owner, key)
