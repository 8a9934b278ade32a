"""The plain records that calls return."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from symshape._core import BuiltValue, Graph, GraphValue, ShapeEnv, SymBool, SymFloat, SymInt


@dataclass(frozen=True)
class Guard:
    """A condition of a final list, and the call or graph node that added it."""

    text: str
    origin: str
    condition: SymBool | bool = field(compare=False, repr=False)
    layout_only: bool = field(default=False, compare=False, repr=False)

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, eq=False)
class Symbol:
    """A symbol as it was declared."""

    name: str
    value: SymInt | SymFloat = field(repr=False)
    min: SymInt | float | None
    max: SymInt | float | None
    hint: float | None
    source: str | None
    depends_on_data: bool = field(default=False, repr=False)


@dataclass(frozen=True, eq=False)
class Part:
    """One distinct subexpression. Its operands are the places of earlier parts."""

    value: SymBool | SymInt | SymFloat | float
    kind: str
    operands: list[int]


@dataclass(frozen=True, eq=False)
class Walk:
    """Each part once, after its operands, and the place of each expression that was asked for."""

    parts: list[Part]
    roots: list[int]


@dataclass(frozen=True)
class Proof:
    """A verdict. A contingent one has a value for each symbol on either side."""

    verdict: Literal["true", "false", "contingent", "unknown"]
    true_at: dict[str, float] | None
    false_at: dict[str, float] | None


@dataclass(frozen=True, eq=False)
class Inference:
    """An exported program's values. `guards` say where the graph runs; outside `exporter_guards`
    it may not be the model. Those are None if the file does not record them."""

    env: ShapeEnv = field(repr=False)
    inputs: dict[str, Any]
    outputs: list[Any]
    values: dict[str, Any] = field(repr=False)
    guards: list[Guard]
    asserts: list[Guard]
    exporter_guards: list[Guard] | None
    mutations: dict[str, Any]
    gradients: dict[str, Any]
    graph: Graph = field(repr=False)
    _by_id: list[Any] = field(repr=False)

    def value(self, of: GraphValue | BuiltValue) -> Any:
        """The meta value of any value of the graph, also inside a branch or a loop."""
        return self._by_id[of.id]


@dataclass(frozen=True)
class Formula:
    """An argument of a graph's node that is an expression over the graph's symbols."""

    text: str


@dataclass(frozen=True)
class Opaque:
    """An argument of a graph's node that only its host understands."""

    name: str


@dataclass(frozen=True)
class Recording:
    """The plain operators that a function became, for a person and as JSON."""

    text: str
    json: str = field(repr=False)

    def __str__(self) -> str:
        return self.text
