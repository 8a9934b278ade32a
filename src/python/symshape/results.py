"""The plain records that calls return."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from symshape._core import (
        BuiltValue,
        Graph,
        GraphValue,
        ShapeEnv,
        SymBool,
        SymFloat,
        SymInt,
        _Counted,
        _Inferred,
    )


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
    _inferred: _Inferred = field(repr=False)

    def value(self, of: GraphValue | BuiltValue) -> Any:
        """The meta value of any value of the graph, also inside a branch or a loop."""
        return self._inferred.value(of.id)

    def unchecked(self) -> list[str]:
        """The nodes with an input of unknown rank. The guards do not say where those run."""
        return self._inferred.unchecked()

    def costs(self) -> Costs:
        """The work and the memory of the graph, wherever its guards accept."""
        return self._inferred.costs()

    def page(self, title: str = "", *, at: Mapping[str, int] | None = None) -> str:
        """The HTML of a page that shows sizes, guards and costs. It starts at the sizes `at`."""
        return self._inferred.page(title, dict(at or {}))


@dataclass(frozen=True, eq=False)
class PartCosts:
    """The costs of a node or a module. A figure that is not known is None."""

    name: str
    module: str
    flops: SymInt | int | None
    peak_bytes: SymInt | int | None
    weight_bytes: SymInt | int | None


@dataclass(frozen=True, eq=False)
class MemoryPeak:
    """A node at which memory may be highest, and the first value on each storage held then."""

    bytes: SymInt | int
    node: str
    tensors: list[str]


@dataclass(frozen=True)
class Fit:
    """The largest size that fits, if there is one, with all symbols and the bytes there. A larger
    one takes too much memory, or else the guard `limited_by` rejects it."""

    size: int | None
    at: dict[str, float]
    bytes: int | None
    limited_by_memory: bool
    limited_by: Guard | None


@dataclass(frozen=True, eq=False)
class PlannedStorage:
    """A storage's place in the buffer, the nodes between which it is held, and its values."""

    offset: SymInt | int
    bytes: SymInt | int
    first: str
    last: str
    values: list[str]


@dataclass(frozen=True, eq=False)
class MemoryPlan:
    """Places in one buffer of `bytes`, at which no two storages that are held at once overlap."""

    bytes: SymInt | int
    storages: list[PlannedStorage] = field(repr=False)


@dataclass(frozen=True, eq=False)
class Costs:
    """The notes say why a figure is None, or is only an upper bound."""

    flops: SymInt | int | None
    peak_bytes: SymInt | int | None
    weight_bytes: SymInt | int | None
    input_bytes: SymInt | int | None
    peaks: list[MemoryPeak] = field(repr=False)
    flops_notes: list[str]
    memory_notes: list[str]
    _counted: _Counted = field(repr=False)

    def by_node(self) -> list[PartCosts]:
        """In the order in which the nodes finish."""
        return self._counted.by_node()

    def by_module(self) -> dict[str, PartCosts]:
        """Each module, with those inside it."""
        return self._counted.by_module()

    def fit(
        self,
        bytes: float,
        over: str,
        *,
        at: Mapping[str, int] | None = None,
        exporter_guards: bool = True,
    ) -> Fit:
        """The largest size `over` at which the guards accept, and weights, inputs and peak fit.

        What an allocator and the kernels need besides is not counted.
        """
        return self._counted.fit(int(bytes), over, dict(at or {}), exporter_guards)

    def plan(self, alignment: int = 1) -> MemoryPlan:
        """Offsets are multiples of `alignment`, and of the size of each element."""
        return self._counted.plan(alignment)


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
