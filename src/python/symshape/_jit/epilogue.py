"""Writes what follows a graph, the frontend's recipes and then its effects, as one function."""

import enum
import types
from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import Any

from symshape._jit.kinds import built_in_new

# As in <symshape/frontend/compiled.hpp>, whose order the enums keep.
Recipe = tuple[int, Any, list[int], list[str]]  # Kind, subject, parts and names.
Effect = tuple[int, str, list[int], list[str]]  # Kind, name, operands and keywords.
_Make = enum.IntEnum(
    "_Make",
    "output source constant host array list tuple dict slice range iterator object cell closure "
    "method attribute super call",
    start=0,
)
_Do = enum.IntEnum(
    "_Do",
    "set_attribute delete_attribute set_item delete_item set_global call_method call",
    start=0,
)
# It takes the graph's outputs, and the values of the recipes' sources.
Epilogue = Callable[[Sequence[Any], Sequence[Any]], Any]

_HOP = (lambda call, /, *args, **named: call(*args, **named)).__code__
_HOPS_KEPT = 4


def relay(lines: list[tuple[types.CodeType, int, dict[str, Any]]]) -> Callable[..., Any]:
    """Calls its first argument on the others as if from these lines, for logs and warnings."""
    hops = [
        types.FunctionType(
            _HOP.replace(co_filename=code.co_filename, co_name=code.co_name, co_firstlineno=line),
            namespace,
        )
        for code, line, namespace in lines[-_HOPS_KEPT:]
    ]

    def call(*args: Any, **named: Any) -> Any:
        chain: list[Any] = [*hops, *args]
        first, *rest = chain
        return first(*rest, **named)

    return call


def _blank(cls: type) -> Any:
    return built_in_new(cls)(cls)


def _closure(code: types.CodeType, *parts: Any) -> Any:
    return types.FunctionType(code, parts[-1], closure=parts[:-1])


def _call_past_overrides(name: str, target: Any, *arguments: Any) -> None:
    """The trace has run what a subclass of a container does."""
    bases = (OrderedDict, dict, list)
    base = next((each for each in bases if issubclass(type(target), each)), type(target))
    getattr(base, name)(target, *arguments)


def _set_item(target: Any, key: Any, value: Any) -> None:
    if isinstance(target, OrderedDict):
        OrderedDict.__setitem__(target, key, value)
    else:
        (dict if isinstance(target, dict) else list).__setitem__(target, key, value)


_MAKERS: dict[int, Callable[..., Any]] = {
    _Make.slice: slice,
    _Make.range: range,
    _Make.iterator: iter,
    _Make.object: _blank,
    _Make.cell: types.CellType,
    _Make.method: types.MethodType,
    _Make.super: super,
}


class _Writer:
    """Values reach the code by name, so that no text of the user's is ever parsed."""

    def __init__(self) -> None:
        self.constants: dict[str, Any] = {}
        self.sources = 0

    def held(self, value: Any) -> str:
        name = f"c{len(self.constants)}"
        self.constants[name] = value
        return name

    def call(self, function: str, values: list[str], keywords: Sequence[str] = ()) -> str:
        count = len(values) - len(keywords)
        pairs = zip(map(self.held, keywords), values[count:], strict=True)
        named = [f"**{{{key}: {value}}}" for key, value in pairs]
        return f"{function}({', '.join(values[:count] + named)})"

    def recipe(self, kind: int, subject: Any, places: list[int], names: list[str]) -> str:
        parts = [f"r{place}" for place in places]
        items = "".join(f"{part}, " for part in parts)
        match kind:
            case _Make.output:
                return f"outputs[{subject}]"
            case _Make.source:
                self.sources += 1
                return f"fetched[{self.sources - 1}]"
            case _Make.constant | _Make.host:
                return self.held(subject)
            case _Make.array:
                return parts[0]  # NumPy itself has made it.
            case _Make.list:
                return f"[{items}]"
            case _Make.tuple if subject is None:
                return f"({items})"
            case _Make.tuple:
                return f"{self.held(built_in_new(subject))}({self.held(subject)}, ({items}))"
            case _Make.dict:
                pairs = zip(parts[::2], parts[1::2], strict=True)
                return "{" + ", ".join(f"{key}: {value}" for key, value in pairs) + "}"
            case _Make.closure:
                return self.call(self.held(_closure), [self.held(subject), *parts])
            case _Make.attribute:
                return self.call("getattr", [parts[0], self.held(names[0])])
            case _Make.call:
                return self.call(parts[0], parts[1:], names)
        return self.call(self.held(_MAKERS[kind]), parts)

    def effect(self, kind: int, name: str, places: list[int], keywords: list[str]) -> str:
        target, *rest = (f"r{place}" for place in places)
        match kind:
            case _Do.set_attribute | _Do.delete_attribute:
                write = object.__setattr__ if rest else object.__delattr__
                return self.call(self.held(write), [target, self.held(name), *rest])
            case _Do.set_item:
                return self.call(self.held(_set_item), [target, *rest])
            case _Do.call:
                return self.call(target, rest, keywords)
        method = self.held("__delitem__" if kind == _Do.delete_item else name)
        return self.call(self.held(_call_past_overrides), [method, target, *rest])


def write_epilogue(recipes: list[Recipe], effects: list[Effect], result: int) -> Epilogue:
    writer = _Writer()
    lines = [f"r{place} = {writer.recipe(*each)}" for place, each in enumerate(recipes)]
    lines += [writer.effect(*each) for each in effects]
    text = "\n    ".join(["def epilogue(outputs, fetched):", *lines, f"return r{result}"])
    exec(compile(text, "<symshape epilogue>", "exec"), writer.constants)
    return writer.constants.pop("epilogue")
