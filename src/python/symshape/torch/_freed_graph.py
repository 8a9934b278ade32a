"""An exported graph, inferred as if the exporter had fixed and narrowed none of some sizes."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import sympy
import torch

from symshape._core import ShapeEnv, SymBool
from symshape.errors import Error
from symshape.results import Guard
from symshape.torch._export_form import export_form
from symshape.torch._fakes import define_missing
from symshape.torch._watching import Size


def input_names(program: torch.export.ExportedProgram) -> list[str]:
    specs = program.graph_signature.input_specs
    return [spec.arg.name for spec in specs if spec.kind.name == "USER_INPUT"]


def _hint(number: dict[str, Any]) -> int:
    return number["as_int"] if "as_int" in number else number["as_expr"]["hint"]["as_int"]


def _written(expr: sympy.Expr, hint: int) -> dict[str, Any]:
    if expr.is_Integer:
        return {"as_int": hint}
    return {"as_expr": {"expr_str": sympy.srepr(expr), "hint": {"as_int": hint}}}


def _free_tensor(tensor: dict[str, Any], symbols: Mapping[int | None, sympy.Symbol]) -> None:
    """Its dimensions keep their order in memory, and lie without gaps."""
    hints = [*map(_hint, tensor["sizes"])]
    sizes = [symbols.get(dim, sympy.Integer(hint)) for dim, hint in enumerate(hints)]
    order = sorted(range(len(sizes)), key=lambda dim: (_hint(tensor["strides"][dim]), -dim))
    for count, dim in enumerate(order):
        inner = order[:count]
        stride = sympy.Mul(*(sizes[each] for each in inner))
        tensor["strides"][dim] = _written(stride, math.prod(hints[each] for each in inner))
    tensor["sizes"] = [*map(_written, sizes, hints)]
    tensor["storage_offset"] = {"as_int": 0}


def _freed_form(program: torch.export.ExportedProgram, sizes: Mapping[str, Size]) -> bytes:
    form = json.loads(export_form(program))
    graph = form["graph_module"]["graph"]
    form["guards_code"], form["range_constraints"] = [], {}
    for name, size in sizes.items():
        low, high = size.bounds if size.symbol is not None else (min(size.example, 1), None)
        form["range_constraints"][name] = {"min_val": low, "max_val": high}
    for place, input_name in enumerate(input_names(program)):
        own = {name: size for name, size in sizes.items() if size.place == place}
        symbols = {size.dim: sympy.Symbol(name, integer=True) for name, size in own.items()}
        if input_name in graph.get("tensor_values", {}):
            _free_tensor(graph["tensor_values"][input_name], symbols)
        elif own:
            (size,) = own.values()
            graph["sym_int_values"][input_name] = _written(symbols[None], size.example)
    return json.dumps(form).encode()


class FreedGraph:
    """`sizes` are by the names of their symbols. Any other size is its example's."""

    def __init__(self, program: torch.export.ExportedProgram, sizes: Mapping[str, Size]) -> None:
        self._env = ShapeEnv()
        self._guards: list[Guard] | None = None
        try:
            define_missing(self._env, program.graph_module)
            self._env.infer(_freed_form(program, sizes))
        except Error:  # As for an operator without a rule. Then nothing is known.
            return
        self._guards = self._env.size_guards()

    def needs(self, condition: str, given: Iterable[str]) -> bool | None:
        """Whether `condition` follows from the graph's guards."""
        if self._guards is None:
            return None
        verdict = self._env.prove(condition, assume=given).verdict
        return None if verdict == "unknown" else verdict == "true"

    def guards_on(self, symbols: Iterable[str], given: Sequence[str]) -> list[Guard]:
        """Each as short as `given` allows, and written over the sizes of the inputs."""
        asked = set(symbols)
        return [
            Guard(short.condition.by_source(), guard.origin, short.condition)
            for guard in self._guards or ()
            for short in self._env.minimize([guard.condition], assume=given)
            if isinstance(short.condition, SymBool) and asked & {*short.condition.free_symbols()}
        ]
