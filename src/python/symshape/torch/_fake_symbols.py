"""Our sizes as symbols of a new PyTorch ShapeEnv, and what that learns of them as our guards."""

import re
from collections.abc import Sequence
from typing import Any

import sympy
import torch
from torch._guards import Source
from torch.fx.experimental import symbolic_shapes

from symshape._core import ShapeEnv, SymInt
from symshape.errors import ContradictionError, InvalidArgumentError
from symshape.torch._sympy import as_text

_Int = SymInt | int


class FakeSymbols:
    """Each of our expressions is one symbol there, so PyTorch knows no relation between them and
    records each that it needs."""

    def __init__(self, env: ShapeEnv) -> None:
        self.env = env
        self.theirs = symbolic_shapes.ShapeEnv(duck_shape=False)
        self._by_text: dict[str, Any] = {}
        self._meanings: dict[sympy.Symbol, _Int] = {}

    def size(self, value: _Int) -> Any:
        return self._stand_in(value, is_size=True)

    def number(self, value: _Int) -> Any:
        return self._stand_in(value, is_size=False)

    def strides(self, sizes: Sequence[_Int], strides: Sequence[_Int]) -> list[Any]:
        """A stride that spans another dimension stays that product, so that a dense tensor is
        dense there too."""
        found = {dim: stride for dim, stride in enumerate(strides) if isinstance(stride, int)}
        spanned = list(found)
        while len(found) < len(strides):
            missing = [dim for dim in range(len(strides)) if dim not in found]
            if not spanned:
                spanned.append(missing[0])
                found[missing[0]] = self.size(strides[missing[0]])
                continue
            inner = spanned.pop()
            for dim in missing:
                if self.env.known(strides[dim] == strides[inner] * sizes[inner], effort="built_in"):
                    found[dim] = found[inner] * self.size(sizes[inner])
                    spanned.append(dim)
        return [found[dim] for dim in range(len(strides))]

    def _stand_in(self, value: _Int, is_size: bool) -> Any:
        if isinstance(value, int):
            return value
        if str(value) not in self._by_text:
            made = self._by_text[str(value)] = self._new(value, is_size)
            if isinstance(made, torch.SymInt):
                self._meanings[made.node.expr] = value
        return self._by_text[str(value)]

    def _new(self, value: SymInt, is_size: bool) -> Any:
        hint = value.hint
        if hint is None:
            made = self.theirs.create_unbacked_symint()
            low, high = self.env.bounds(value)
            low = max(low or 0, 0) if is_size else low
            symbolic_shapes.constrain_range(made, min=low, max=high)
            return made
        # PyTorch takes a size that has a symbol to be at least 2.
        if is_size and hint < 2:
            return self.env.guard(value)
        source = self._new_source()
        dynamic = symbolic_shapes.DimDynamic.DYNAMIC
        create = self.theirs.create_symbol if is_size else self.theirs.create_unspecified_symbol
        return self.theirs.create_symintnode(create(hint, source, dynamic), hint=hint)

    def _new_source(self) -> Source:
        # This import takes long, and most users of the bridge do not need it.
        from torch._dynamo.source import ConstantSource

        return ConstantSource(f"size{len(self._meanings)}")

    def ours(self, result: Any) -> Any:
        """A number of the result. A symbol that the call has made depends on data."""
        if not isinstance(result, torch.SymInt | torch.SymBool | torch.SymFloat):
            return result
        expr = result.node.expr
        for symbol in sorted(expr.free_symbols - self._meanings.keys(), key=str):
            as_text(symbol)  # It refuses a float.
            bounds = self.theirs.var_to_range[symbol]
            low, high = (int(b) if b.is_Integer else None for b in (bounds.lower, bounds.upper))
            self._meanings[symbol] = self.env.symbol(min=low, max=high)
        return self._translated(expr)

    def _translated(self, expr: sympy.Basic) -> Any:
        texts = {symbol.name: f"({self._meanings[symbol]})" for symbol in expr.free_symbols}
        text = re.sub(r"\w+", lambda word: texts.get(word[0], word[0]), as_text(expr).text)
        return self.env.parse(text)

    def _require(self, condition: sympy.Basic) -> None:
        # What is left speaks of data that no result shows.
        if condition.free_symbols <= self._meanings.keys():
            try:
                self.env.check(self._translated(condition))
            except ContradictionError as error:
                raise InvalidArgumentError(f"its fake implementation cannot run: {error}") from None

    def take_over_guards(self) -> None:
        """All that PyTorch has assumed of the arguments, also what it keeps in no guard."""
        for guard in self.theirs.guards:
            self._require(guard.expr)
        for symbol in self._meanings:
            bounds = self.theirs.var_to_range[symbol]
            for relation, bound in ((sympy.Ge, bounds.lower), (sympy.Le, bounds.upper)):
                if bound.is_Integer:
                    self._require(relation(symbol, bound, evaluate=False))

    def take_over_assertions(self) -> None:
        """These may also speak of the symbols of the results."""
        for symbol, replacement in self.theirs.replacements.items():
            self._require(sympy.Eq(symbol, replacement, evaluate=False))
        for assertions in self.theirs.deferred_runtime_asserts.values():
            for assertion in assertions:
                self._require(assertion.expr)
                self._require(self.theirs.replace(assertion.expr))
