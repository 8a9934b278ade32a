"""What `explain` returns."""

import traceback
from dataclasses import dataclass, field
from typing import Literal

import torch

from symshape.results import Guard

Kind = Literal["fixed", "range", "guard"]
Cause = Literal["model", "operator", "example", "not marked", "exporter"]

_CAUSES = {
    "model": "by the model's Python",
    "operator": "by an operator of PyTorch",
    "example": "because PyTorch fixes a size that is 0 or 1 in the example",
    "not marked": "because dynamic_shapes does not make it dynamic",
    "exporter": "by the exporter itself",
}


@dataclass(frozen=True)
class Finding:
    """One limit that the export puts on the inputs' sizes.

    `line` is the innermost line outside PyTorch, and `stack` all of the model's that led there.
    `needed` says whether the graph's own guards imply the condition, and is None if that is not
    known. `graph_guards` are those of them that speak of the same sizes.
    """

    kind: Kind
    condition: str
    cause: Cause
    line: traceback.FrameSummary | None
    needed: bool | None
    graph_guards: list[Guard] = field(repr=False)
    stack: list[traceback.FrameSummary] = field(repr=False)

    def _verdict(self) -> str:
        if self.needed is None:
            return "whether the graph needs it is not known"
        if self.needed:
            return "the graph needs it"
        if self.kind == "fixed":
            return "the graph runs at other sizes, but may have this one built in"
        if self.cause == "model":
            return "the graph runs without it, but has only the branch that the example took"
        return "the graph does not need it"

    def __str__(self) -> str:
        what = {"fixed": "fixed", "range": "narrowed", "guard": "guarded"}[self.kind]
        lines = [f"{self.condition}: {what} {_CAUSES[self.cause]}"]
        if self.line is not None:
            lines.append(f"  at {self.line.filename}:{self.line.lineno}: {self.line.line}")
        lines.append(f"  {self._verdict()}")
        if self.needed:
            lines += [f"    {guard.origin} needs {guard}" for guard in self.graph_guards]
        return "\n".join(lines)


@dataclass(frozen=True)
class Explanation:
    """If PyTorch refused `dynamic_shapes`, `refusal` is its message, and `program` was exported
    with `Dim.AUTO` for each dynamic size."""

    findings: list[Finding]
    program: torch.export.ExportedProgram = field(repr=False)
    refusal: str | None = field(repr=False)

    def __str__(self) -> str:
        parts = [*map(str, self.findings)] or ["the export puts no limit on the inputs' sizes"]
        if self.refusal is not None:
            parts.insert(
                0, "torch.export refuses these dynamic_shapes, which allow more than this:"
            )
        return "\n\n".join(parts)
