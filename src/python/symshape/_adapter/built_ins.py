"""Calls of Python's built-in methods on tracked values, as `super` and descriptors reach them."""

import inspect
import sys
import types
from collections import OrderedDict
from typing import Any

from symshape._adapter.kinds import Kind, name
from symshape._adapter.own_values import NULL, Opaque
from symshape._adapter.readings import CONTENTS
from symshape._core import _Trace, _Variable
from symshape.errors import GraphBreakError

_Named = dict[str, _Variable]
_DICT_METHODS = frozenset({"get", "keys", "values", "items"})
_DICT_WRITES = frozenset({"pop", "setdefault", "update"})


def null(trace: _Trace) -> _Variable:
    """CPython's empty call slot. It is rebuilt as `NULL`, and any use of it breaks."""
    return trace.sourceless(NULL)


def call_slots(
    first: _Variable, second: _Variable, positional: list[_Variable], named: _Named
) -> _Variable:
    """CPython's `CALL`: the slots hold a function and its `self`, or null and a callable."""
    slots = [each for each in (first, second) if each.example() is not NULL]
    if not slots:
        raise GraphBreakError("both slots of a call are empty")
    return slots[0].call(slots[1:] + positional, named)


def signature(function: _Variable) -> _Variable:
    """Only the names are constants, since the guard on a function is one on its code."""
    if function.kind() != Kind.function or function.source() is None:
        raise GraphBreakError("only a function from outside has a constant signature")
    if function.has_attribute("__wrapped__") or function.has_attribute("__signature__"):
        raise GraphBreakError(f"{function.source()} takes its signature from elsewhere")
    names = {each: Opaque() for each in inspect.signature(function.example()).parameters}
    return function.trace.sourceless(_Signature(types.MappingProxyType(names)))


class _Signature:
    def __init__(self, parameters: Any) -> None:
        self.parameters = parameters


def initialise_module(module: _Variable) -> _Variable:
    """`Module.__init__`. The recipe of a new module runs it too, which makes the hidden tables."""
    trace = module.trace
    if module.source() is not None:
        raise GraphBreakError(f"`Module.__init__` on {module.source()}, which is not new")
    fresh = vars(sys.modules["torch"].nn.Module())
    for each in ("training", "_parameters", "_buffers", "_modules"):
        module.attribute("__dict__").set_item(trace.sourceless(each), trace.sourceless(fresh[each]))
    return trace.sourceless(None)


def _on_object(method: str, receiver: _Variable, given: list[_Variable]) -> _Variable | None:
    none = receiver.trace.sourceless(None)
    if (method, len(given)) == ("__init__", 0):
        return none
    if (method, len(given)) not in (("__setattr__", 2), ("__delattr__", 1)):
        return None
    if hasattr(type(inspect.getattr_static(receiver.type(), given[0].constant(), None)), "__set__"):
        return None
    attributes = receiver.attribute("__dict__")
    attributes.set_item(*given) if method == "__setattr__" else attributes.delete_item(*given)
    return none


def _on_container(method: str, items: _Variable, given: list[_Variable]) -> _Variable | None:
    make = items.trace.sourceless
    match method, given:
        case "__getitem__", [key]:
            return items.item(key)
        case "__contains__", [key]:
            return make(items.contains(key))
        case "__len__", []:
            return make(items.length())
        case "__setitem__", [key, value]:
            items.set_item(key, value)
            return make(None)
        case "__delitem__", [key]:
            items.delete_item(key)
            return make(None)
    return None


def _on_dict(owner: type, method: str, receiver: _Variable, given: list[_Variable]) -> Any:
    cls = receiver.type()
    if receiver.kind() == Kind.dict:
        items = receiver
    elif receiver.source() is None or hasattr(cls, "__missing__"):
        return None
    else:
        items = receiver.attribute(CONTENTS)
    ordered = issubclass(cls, OrderedDict)
    if ordered and owner is dict and method in vars(OrderedDict):
        return None  # It would go past the order, which is kept apart.
    if method in _DICT_METHODS or method in _DICT_WRITES:
        # Those of an ordered dict call the subclass's own `__getitem__` and `__setitem__`.
        direct = items is receiver or not ordered or method in ("get", "keys")
        return items.call_method(method, given, {}) if direct else None
    return _on_container(method, items, given)


def _read_property(descriptor: Any, tensor: _Variable) -> _Variable | None:
    known = tensor.kind() == Kind.tensor and type(descriptor) is types.GetSetDescriptorType
    if known and inspect.getattr_static(tensor.type(), descriptor.__name__, None) is descriptor:
        return tensor.attribute(descriptor.__name__)
    return None


def _on_instance(descriptor: Any, receiver: _Variable, given: list[_Variable]) -> _Variable | None:
    owner, method = descriptor.__objclass__, descriptor.__name__
    if receiver.type() is None or not issubclass(receiver.type(), owner):
        return None
    if method == "__get__" and len(given) in (1, 2):
        return _read_property(receiver.example(), given[0])
    if owner is object:
        return _on_object(method, receiver, given)
    if owner is dict or owner is OrderedDict:
        return _on_dict(owner, method, receiver, given)
    if receiver.kind() in (Kind.list, Kind.tuple):
        return _on_container(method, receiver, given) or receiver.call_method(method, given, {})
    return receiver.call_method(method, given, {}) if receiver.kind() <= Kind.array else None


def call_built_in(callee: _Variable, positional: list[_Variable], named: _Named) -> _Variable:
    function, trace = callee.example(), callee.trace
    result = None
    if type(function) in (types.WrapperDescriptorType, types.MethodDescriptorType):
        if positional and not named:
            result = _on_instance(function, positional[0], positional[1:])
    elif function is object.__new__ and len(positional) == 1:
        result = trace.instance(positional[0])
    elif function is len and len(positional) == 1:
        result = trace.sourceless(positional[0].length())
    if result is None:
        called = getattr(function, "__qualname__", name(function))
        raise GraphBreakError(f"this call of the built-in `{called}` cannot be traced")
    return result
