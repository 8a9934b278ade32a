"""What `object`, `type` and the built-in classes of callables give their instances."""

import abc
import collections
import copyreg
import functools
import types
import weakref
from typing import Any

from symshape._jit.models.intrinsics import hidden, instance, is_virtual_subclass, refuse
from symshape._jit.models.table import members, model, native, pure

_PLAIN_BASES = (object, dict, list, collections.defaultdict, types.SimpleNamespace)
_PLAIN_BASES += (functools.partial,)  # type: ignore[assignment]

for _name in ("__getattribute__", "__setattr__", "__delattr__"):
    native(_name, *members(_PLAIN_BASES, _name))
native("__init__", object.__init__)
for _base in (object, types.SimpleNamespace):
    native("__new__", _base.__new__, subject=_base)
for _name in ("__call__", "__instancecheck__", "__subclasscheck__"):
    native(f"type.{_name}", *members(type, _name))
pure(*members((type, types.UnionType), "__or__ __ror__"), takes_classes=True)


@model(*members(object, "__eq__"))
def _is_itself(self: Any, other: Any, /) -> Any:
    return True if self is other else NotImplemented


@model(*members((object, types.MethodType), "__ne__"))
def _is_unequal(self: Any, other: Any, /) -> Any:
    cls: Any = type(self)
    equal = cls.__eq__(self, other)
    return equal if equal is NotImplemented else not equal


@model(*members(object, "__lt__ __le__ __gt__ __ge__"))
def _has_no_order(self: Any, other: Any, /) -> Any:
    return NotImplemented


@model(*members(object, "__str__"))
def _as_its_repr(self: Any) -> str:
    return repr(self)


@model(*members(object, "__format__"))
def _as_its_str(self: Any, spec: str, /) -> str:
    if spec:
        refuse("a format of an object that has no `__format__`")
    return str(self)


@model(*members(object, "__reduce_ex__"))
def _reduce(self: Any, protocol: int, /) -> Any:
    """For `copy.copy` of an object that keeps all its state in its `__dict__`."""
    cls: Any = type(self)
    if (
        cls.__reduce__ is not object.__reduce__
        or isinstance(self, dict | list)
        or any(hasattr(cls, each) for each in ("__slots__", "__getnewargs__", "__getnewargs_ex__"))
    ):
        refuse("a copy of an object with state outside its `__dict__`")
    is_plain = cls.__getstate__ is object.__getstate__
    state = (self.__dict__ or None) if is_plain else self.__getstate__()
    return copyreg.__newobj__, (cls,), state  # type: ignore[attr-defined]


@model(*members(type, "__repr__"))
def _show_class(cls: type) -> str:
    module = cls.__module__
    return f"<class '{cls.__name__ if module == 'builtins' else module + '.' + cls.__qualname__}'>"


@model(abc._abc_instancecheck)  # type: ignore[attr-defined]
def _is_virtual_instance(base: type, value: Any, /) -> bool:
    return is_virtual_subclass(base, type(value))


@model(abc._abc_subclasscheck)  # type: ignore[attr-defined]
def _is_virtual_subclass(base: type, cls: type, /) -> bool:
    return is_virtual_subclass(base, cls)


@model(*members(types.FunctionType, "__get__"))
def bind_to(function: Any, receiver: Any, owner: Any = None, /) -> Any:
    return function if receiver is None else types.MethodType(function, receiver)


@model(*members(types.FunctionType, "__call__"))
def _call(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    return function(*args, **kwargs)


@model(*members(types.MethodType, "__eq__"))
def _is_same_method(self: Any, other: Any, /) -> Any:
    if not isinstance(other, types.MethodType):
        return NotImplemented
    return self.__func__ == other.__func__ and self.__self__ is other.__self__


@model(*members(types.SimpleNamespace, "__init__"))
def _fill_namespace(self: Any, /, **attributes: Any) -> None:
    self.__dict__.update(attributes)


@model(functools.partial.__new__)
def _new_partial(cls: type, function: Any, /, *args: Any, **keywords: Any) -> Any:
    if type(function) is functools.partial and not function.__dict__:
        args, keywords = (*function.args, *args), {**function.keywords, **keywords}
        function = function.func
    made = instance(cls)
    for name, value in (("func", function), ("args", args), ("keywords", keywords)):
        object.__setattr__(made, name, value)
    return made


@model(*members(functools.partial, "__call__"))
def _call_partial(self: Any, /, *args: Any, **keywords: Any) -> Any:
    return self.func(*self.args, *args, **{**self.keywords, **keywords})


@model(*members(weakref.ref, "__call__"))
def _referent(self: Any) -> Any:
    return hidden(self, "<referent>")
