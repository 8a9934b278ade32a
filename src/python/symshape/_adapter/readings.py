"""What guards and the builder read of values that are no tensors."""

import struct
import sys
from typing import Any

from symshape._adapter.kinds import BOUND_BUILTINS, Kind, kind
from symshape._adapter.own_values import DictContents

# No attribute of Python has such a name.
CONTENTS = "<contents>"
KEYS = "<keys>"
VALUES = "<values>"


def derived(value: Any, name: str) -> Any:
    """An attribute that only sources have, or `None`."""
    cls = type(value)
    if name == "__func__" and issubclass(cls, BOUND_BUILTINS):
        return _unbound(value)
    if not issubclass(cls, dict):
        return None
    contents = DictContents(value)
    if name == KEYS:
        return tuple(contents)
    if name == VALUES:
        return tuple(contents[key] for key in contents)
    return contents if name == CONTENTS else None


def _unbound(method: Any) -> Any:
    """The descriptor that gave a method wrapper or a built-in method."""
    owner = method.__self__
    for ancestor in type(owner).__mro__:
        descriptor: Any = vars(ancestor).get(method.__name__)
        if kind(descriptor) == Kind.builtin and descriptor.__get__(owner, ancestor) == method:
            return descriptor
    return None


def is_placeholder(function: type, name: str) -> bool:
    """Whether an autograd function has this method only from the base class, where it raises."""
    optional = name in ("setup_context", "jvp", "vjp", "vmap")
    base = sys.modules["torch"].autograd.Function
    return optional and getattr(function, name) is getattr(base, name)


def equal(a: Any, b: Any) -> bool:
    """Whether nothing tells two literals apart, which is more than `==` says of 1 and 1.0."""
    if type(a) is not type(b):
        return False
    if type(a) in (float, complex):
        return struct.pack("dd", a.real, a.imag) == struct.pack("dd", b.real, b.imag)
    if type(a) is frozenset:
        return len(a) == len(b) and all(map(equal, a, b))
    return bool(a == b)


def scalar(value: Any) -> tuple[str, Any]:
    """A dtype or a device by name, or the hint of another tracer's symbol."""
    if kind(value) == Kind.symbolic_number:
        return "hint", value.node.hint
    if type(value).__module__ == "torch":
        return type(value).__name__, str(value).removeprefix("torch.")
    return "dtype", sys.modules["numpy"].dtype(value).name


def torch_constant(text: str, is_device: bool) -> Any:
    torch = sys.modules["torch"]
    return torch.device(text) if is_device else getattr(torch, text)


def remaining(iterator: Any) -> tuple[Any, ...]:
    """What a tuple's iterator has left, without advancing it."""
    if type(iterator) is not type(iter(())):
        return ()
    reduced: Any = iterator.__reduce__()
    _, (items,), *position = reduced
    return items[position[0] :] if position else ()
