"""What a trace leaves, as in <symshape/frontend/compiled.hpp>. The enums keep its order."""

from __future__ import annotations

import enum
from dataclasses import dataclass
from typing import Any, NamedTuple

from symshape._core import _Source

RecipeKind = enum.IntEnum(
    "RecipeKind",
    "output source constant host array list tuple dict slice range iterator object cell closure "
    "method attribute super call",
    start=0,
)
EffectKind = enum.IntEnum(
    "EffectKind",
    "set_attribute delete_attribute set_item delete_item set_global call_method call",
    start=0,
)


@dataclass(frozen=True)
class Reference:
    """An operand that is a value of the graph."""

    id: int


class Argument(NamedTuple):
    id: int
    source: _Source
    as_tensor: bool
    from_array: bool


class Node(NamedTuple):
    id: int
    target: str  # Of arithmetic, the name of Python's function.
    is_arithmetic: bool
    callee: Any
    arguments: list[Any]
    named: dict[str, Any]
    blocks: list[Block]
    grad: bool
    gives_list: bool


class Block(NamedTuple):
    parameters: list[int]
    captures: list[int]
    nodes: list[Node]
    outputs: list[Any]


class Recipe(NamedTuple):
    kind: int
    subject: Any  # The number of an output, a source, or a constant.
    parts: list[int]
    names: list[str]


class Effect(NamedTuple):
    kind: int
    name: str
    operands: list[int]
    keywords: list[str]


class Compiled(NamedTuple):
    arguments: list[Argument]
    constants: list[tuple[int, Any]]
    graph: Block
    recipes: list[Recipe]
    effects: list[Effect]
    result: int

    def inputs(self) -> list[_Source]:
        """What a run needs of a call: the graph's arguments, then what the recipes fetch."""
        fetched = [each.subject for each in self.recipes if each.kind == RecipeKind.source]
        return [each.source for each in self.arguments] + fetched
