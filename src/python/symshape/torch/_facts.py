"""Chooses the facts of PyTorch's ShapeEnv on which the answer to a question may rest."""

from collections.abc import Iterator
from typing import Any

import sympy

from symshape.torch._guards import is_convertible


class FactFinder:
    """Reads the ShapeEnv anew for each question, so no fact outlives PyTorch's own record of it."""

    def __init__(self) -> None:
        # By id, and with the assertion, so that the id stays taken.
        self._is_conditional: dict[int, tuple[object, bool]] = {}

    def facts(self, shape_env: Any, question: sympy.Basic) -> list[sympy.Basic]:
        """`question` and the facts are in terms of the symbols that PyTorch has not replaced."""
        symbols = set(question.free_symbols)
        facts = self._assertions_around(shape_env, symbols)
        # PyTorch's caches keep only the guards whose symbols are all inputs of a graph. So an
        # answer may not rest on a guard that could be dropped while the question stays.
        guards = (shape_env.replace(g.expr) for g in shape_env.guards if not g.size_oblivious)
        return facts + [g for g in guards if g.free_symbols <= symbols and is_convertible(g)]

    def _assertions_around(self, shape_env: Any, symbols: set[sympy.Symbol]) -> list[sympy.Basic]:
        """Those that unbacked symbols link to `symbols`, to which theirs are added.

        A question about inputs alone thus rests on no assertion about data.
        """
        waiting = list(self._assertions(shape_env))
        backed = shape_env.backed_var_to_val.keys()
        found: list[sympy.Basic] = []
        while linked := {
            fact: None
            for fact in waiting
            if fact.free_symbols <= symbols or (fact.free_symbols - backed) & symbols
        }:
            found += linked
            symbols.update(*(fact.free_symbols for fact in linked))
            waiting = [fact for fact in waiting if fact not in linked]
        return found

    def _assertions(self, shape_env: Any) -> Iterator[sympy.Basic]:
        for assertions in list(shape_env.deferred_runtime_asserts.values()):
            for assertion in assertions:
                fact = shape_env.replace(assertion.expr)
                if is_convertible(fact) and not self._may_not_run(assertion):
                    yield fact

    def _may_not_run(self, assertion: Any) -> bool:
        """PyTorch lists the assertions of a `cond` branch or a loop body among all the others."""
        if id(assertion) not in self._is_conditional:
            frames = assertion.stack.summary()
            inside = not frames or any("higher_order_ops" in frame.filename for frame in frames)
            self._is_conditional[id(assertion)] = (assertion, inside)
        return self._is_conditional[id(assertion)][1]
