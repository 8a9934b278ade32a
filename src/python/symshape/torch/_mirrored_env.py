"""Our side of a ShapeEnv of PyTorch's: its symbols and guards, and sizes carried both ways."""

from contextlib import suppress
from typing import Any

import sympy
import torch

from symshape._core import ShapeEnv, SymInt
from symshape.errors import Error, UnsupportedError
from symshape.torch._guards import ranges_of
from symshape.torch._sympy import as_integer_text, text_to_sympy


class MirroredEnv:
    """It is frozen, so a call that would need a guard which PyTorch lacks is an error."""

    def __init__(self, theirs: Any) -> None:
        self.env = ShapeEnv(use_smt=False)
        self.guard_count = len(theirs.guards)
        self._symbols: dict[str, sympy.Symbol] = {}
        self._ours: dict[sympy.Basic, Any] = {}
        self._theirs: dict[str, tuple[sympy.Basic, int]] = {}
        for guard in theirs.guards:
            with suppress(Error):
                self.env.check(self._read(theirs, guard.expr))
        self.env.freeze()

    def _read(self, theirs: Any, expr: sympy.Basic) -> Any:
        for symbol in expr.free_symbols:
            if self._symbols.get(symbol.name) == symbol:
                continue
            hint = theirs.backed_var_to_val.get(symbol)
            if not isinstance(hint, sympy.Integer):
                raise UnsupportedError(f"{symbol} is no size with a hint")
            ((name, low, high),) = ranges_of(theirs, [symbol])
            self.env.symbol(name, min=low, max=high, hint=int(hint))
            self._symbols[name] = symbol
        written = as_integer_text(expr)
        if not all(map(self.env.known, written.needs)):
            raise UnsupportedError(f"{expr} may have no value")
        return self.env.parse(written.text)

    def ours(self, theirs: Any, size: torch.SymInt) -> Any:
        expr = size.node.expr
        if expr not in self._ours:
            self._ours[expr] = self._read(theirs, expr)
        return self._ours[expr]

    def theirs(self, theirs: Any, size: SymInt, given: dict[str, torch.SymInt]) -> Any:
        """`given` has the sizes of the call by our text. A tracer knows those objects."""
        text = str(size)
        if text not in given:
            if text not in self._theirs:
                expr = text_to_sympy(self.env, text, self._symbols)
                if expr.has(sympy.Piecewise):
                    raise UnsupportedError("PyTorch reasons poorly about a choice")
                if not expr.free_symbols.issubset(self._symbols.values()):
                    raise UnsupportedError("only PyTorch makes sizes that depend on data")
                self._theirs[text] = expr, int(expr.xreplace(theirs.backed_var_to_val))
            expr, hint = self._theirs[text]
            given[text] = theirs.create_symintnode(expr, hint=hint)
        return given[text]
