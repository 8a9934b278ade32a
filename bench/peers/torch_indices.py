"""Inductor's `simplify_with_ranges` on records of indices: torch_indices.py FILE.

The clock covers building the SymPy expression, whose constructors do part of the simplifying, and
the call itself. It leaves out the imports, parsing, printing, and making a ShapeEnv with the
record's bounds and assumptions. Inductor gives no bounds here.
"""

import ast
import logging
import sys
from typing import Any

import sympy
from guard_records import Record, Stopwatch, parse, serve
from torch._inductor.sizevars import SizeVarAllocator
from torch.fx.experimental.symbolic_shapes import ShapeGuard
from torch.utils._sympy import functions
from torch.utils._sympy.numbers import int_oo
from torch.utils._sympy.printers import PythonPrinter
from torch.utils._sympy.value_ranges import ValueRanges
from torch_guards import Trace


class Lowering(Trace):
    """Builds the remainder of an index as Inductor's lowerings do."""

    builds_index = False

    def build(self, node: ast.expr) -> Any:
        if self.builds_index and isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mod):
            return functions.ModularIndexing(self.build(node.left), 1, self.build(node.right))
        return super().build(node)


class IndexPrinter(PythonPrinter):
    def _print_ModularIndexing(self, expr: Any) -> str:
        base, divisor, modulus = (f"({self._print(part)})" for part in expr.args)
        return f"({base}{'' if expr.args[1] == 1 else ' // ' + divisor} % {modulus})"


def answer(record: Record, clock: Stopwatch) -> Record:
    lowering = Lowering(Stopwatch())
    env, extents = lowering.env, {}
    for name, bounds in record["symbols"].items():
        least, most = bounds["min"], bounds.get("max")
        symbol = sympy.Symbol(name, integer=True, nonnegative=True, positive=least > 0 or None)
        lowering.symbols[name] = symbol
        env.var_to_range[symbol] = ValueRanges(least, int_oo if most is None else most)
        if name in record["loops"] and most is not None:
            extents[symbol] = sympy.Integer(most + 1)
    for text in record.get("assume", []):
        name, _, extent = text.partition(" < ")
        if name in record["loops"]:
            extents[lowering.symbols[name]] = lowering.read(extent)
        else:
            fact = lowering.read(text)
            env.guards.append(ShapeGuard(fact, env._get_sloc(), False))
            env.axioms.update(env.get_implications(fact))
    sizes, tree = SizeVarAllocator(env), parse(record["expr"])
    lowering.builds_index = True
    with clock:
        simple = sizes.simplify_with_ranges(lowering.build(tree), extents)
    return {"expr": IndexPrinter().doprint(simple)}


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    # The first call pays for lazy imports.
    answer({"symbols": {"i": {"min": 0, "max": 9}}, "loops": ["i"], "expr": "i % 4"}, Stopwatch())
    serve(sys.argv[1], answer)
