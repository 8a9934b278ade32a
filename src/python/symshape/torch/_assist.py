"""Puts our prover behind PyTorch's ShapeEnv, and our rules in front of its fake tensors."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache, wraps
from typing import Any

import sympy
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental import symbolic_shapes

from symshape.errors import Error
from symshape.torch._facts import FactFinder
from symshape.torch._fake_calls import answer_call
from symshape.torch._guards import Range, environment, ranges_of
from symshape.torch._releases import require_known_release
from symshape.torch._sympy import Text, as_text

_CONDITIONS = (sympy.core.relational.Relational, sympy.And, sympy.Or, sympy.Not)

_Method = Callable[..., Any]


@dataclass(eq=False)
class Assistance:
    """How many questions PyTorch has left to the prover, how many of them it has decided, and how
    many calls on fake tensors our rules have answered."""

    asked: int = 0
    decided: int = 0
    answered: int = 0


@lru_cache(maxsize=1024)
def _prove(question: Text, facts: tuple[Text, ...], ranges: tuple[Range, ...]) -> bool | None:
    env = environment(ranges)
    # A fact says nothing where it has no value.
    assume = [" or ".join([*(f"not {need}" for need in f.needs), f.text]) for f in facts]
    if any(env.prove(need, assume=assume).verdict != "true" for need in question.needs):
        return None
    verdict = env.prove(question.text, assume=assume).verdict
    if verdict == "false" and question.has_floats:  # It may have no value.
        return False if env.prove(f"not {question.text}", assume=assume).verdict == "true" else None
    return {"true": True, "false": False}.get(verdict)


class _Patch:
    """The changes to PyTorch's classes. They stay while any thread has an `assist` block open."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._blocks: list[Assistance] = []
        self._originals: dict[tuple[type, str], _Method] = {}
        self._paused = ContextVar("paused", default=False)

    def enter(self, block: Assistance) -> None:
        with self._lock:
            if not self._blocks:
                self._install()
            self._blocks.append(block)

    def leave(self, block: Assistance) -> None:
        with self._lock:
            self._blocks.remove(block)
            if not self._blocks:
                for (owner, name), original in self._originals.items():
                    setattr(owner, name, original)

    def _install(self) -> None:
        env = symbolic_shapes.ShapeEnv
        changes: dict[tuple[type, str], Callable[[_Method], _Method]] = {
            (env, "_maybe_evaluate_static"): self._helped,
            # Guards pass through this on their way out, where one would prove itself away.
            (env, "simplify"): lambda method: self._unhelped(method, lambda *_, **__: True),
            # A check on data is always recorded: it narrows ranges that PyTorch reads directly.
            (env, "guard_or_defer_runtime_assert"): lambda m: self._unhelped(m, _is_on_data),
            (FakeTensorMode, "dispatch"): self._answered,
        }
        self._originals = {(owner, name): vars(owner)[name] for owner, name in changes}
        for (owner, name), original in self._originals.items():
            changed = wraps(original)(changes[owner, name](original))
            for attribute in ("cache_clear", "cache_info"):
                if hasattr(original, attribute):
                    setattr(changed, attribute, getattr(original, attribute))
            setattr(owner, name, changed)

    def _answered(self, method: _Method) -> _Method:
        def call(mode: Any, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
            result = answer_call(mode, func, args, kwargs or {})
            if result is None:
                return method(mode, func, types, args, kwargs)
            for block in tuple(self._blocks):
                block.answered += 1
            return result

        return call

    def _unhelped(self, method: _Method, applies: Callable[..., bool]) -> _Method:
        def call(*args: Any, **kwargs: Any) -> Any:
            token = self._paused.set(self._paused.get() or applies(*args, **kwargs))
            try:
                return method(*args, **kwargs)
            finally:
                self._paused.reset(token)

        return call

    def _helped(self, method: _Method) -> _Method:
        finder = FactFinder()

        # Our answers stay outside PyTorch's cache, so none is left there afterwards.
        def call(shape_env: Any, expr: sympy.Basic, **options: Any) -> Any:
            known = method(shape_env, expr, **options)
            if known is not None or self._paused.get() or not _may_help(expr, options):
                return known
            # PyTorch passes `axioms=()` to ask whether a guard is needed, so none is a fact then.
            return self._ask(finder if options.get("axioms") is None else None, shape_env, expr)

        return call

    def _ask(
        self, finder: FactFinder | None, shape_env: Any, expr: sympy.Basic
    ) -> sympy.Basic | None:
        answer = None
        # Where we or SymPy's functions refuse, PyTorch goes on as it would have without us.
        with suppress(Error, RecursionError, ZeroDivisionError, AssertionError):
            question = shape_env.replace(expr)
            text = as_text(question)
            facts = finder.facts(shape_env, question) if finder else ()
            symbols = question.free_symbols.union(*(fact.free_symbols for fact in facts))
            answer = _prove(text, tuple(map(as_text, facts)), ranges_of(shape_env, symbols))
        for block in tuple(self._blocks):
            block.asked += 1
            block.decided += answer is not None
        return None if answer is None else sympy.sympify(answer)


def _is_on_data(shape_env: Any, orig_expr: sympy.Basic, *_: Any, **__: Any) -> bool:
    return not orig_expr.free_symbols <= shape_env.backed_var_to_val.keys()


def _may_help(expr: sympy.Basic, options: dict[str, Any]) -> bool:
    own_facts = options.get("axioms") or options.get("var_to_range") is not None
    is_plain = not (own_facts or options.get("compute_hint") or options.get("unbacked_only"))
    return is_plain and isinstance(expr, _CONDITIONS)


_PATCH = _Patch()


@contextmanager
def assist() -> Iterator[Assistance]:
    """Within this block, our rules answer most calls on fake tensors, and our prover decides what
    PyTorch's ShapeEnv cannot, where it can.

    The prover uses PyTorch's ranges, replacements, guards and run-time assertions, never a hint.
    Blocks nest, and act on all threads. Raises `UnsupportedError` for an unknown PyTorch.
    """
    # Which calls may be helped depends on how a release uses its private methods.
    require_known_release("assist()")
    block = Assistance()
    _PATCH.enter(block)
    try:
        yield block
    finally:
        _PATCH.leave(block)
