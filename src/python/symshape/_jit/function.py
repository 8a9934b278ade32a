"""A traced function: its variants, and the tracing of a new one."""

import functools
import itertools
import threading
import types
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from symshape import _core
from symshape._jit import meanings  # noqa: F401  The first call should not pay for its tables.
from symshape._jit.binding import binder
from symshape._jit.epilogue import Epilogue, write_epilogue
from symshape._jit.graph import Graph
from symshape._jit.models.entry import call_anything
from symshape._jit.models.protocols import call_wrapped
from symshape._jit.models.table import model
from symshape._jit.traced import Traced, add_checks
from symshape._jit.versions import torch, unknown_python
from symshape.errors import (
    ConstraintViolationError,
    ContradictionError,
    Error,
    LimitError,
    UnsupportedError,
)

Backend = Callable[[Graph, list[Any]], Callable[..., Sequence[Any]]]

_MAX_VARIANTS = 64
# A variant gives way to a new one once this many calls in a row have not used it.
_IDLE_CALLS = 1024
_LINES_SHOWN = 8
_CALLING_A_MODULE = ("_wrapped_call_impl", "_call_impl")
_UNKEPT = -1
_RUN_EAGERLY = (_UNKEPT, (), ())


@dataclass(frozen=True, eq=False)
class Compilation:
    """A variant's graph, and why each variant before it rejected the call that made it.

    If that call cannot be traced there is no graph, and `fallback` says why, and at which line.
    """

    graph: Graph | None
    reasons: tuple[str, ...]
    fallback: str | None = None


@dataclass(frozen=True, slots=True)
class _Variant:
    compilation: Compilation | None = None
    run: Callable[..., Sequence[Any]] | None = None  # None if it runs eagerly.
    epilogue: Epilogue = lambda outputs, fetched: None
    # After these errors of the graph, only running the function itself gives eager's outcome.
    retried: tuple[type[Exception], ...] = ()


def _with_floats_as_tensors(inputs: Sequence[Any], floats: list[int]) -> list[Any]:
    values = list(inputs)
    for place in floats:
        values[place] = torch.scalar_tensor(values[place], dtype=torch.float64)
    return values


def _rewinding(
    run: Callable[..., Sequence[Any]], errors: tuple[type[Exception], ...]
) -> Callable[..., Sequence[Any]]:
    """After one of the `errors`, the random numbers that `run` has drawn will be drawn again."""

    def rewinding(*inputs: Any) -> Sequence[Any]:
        generators = (torch.default_generator, *torch.cuda.default_generators)
        states = [each.get_state() for each in generators]
        try:
            return run(*inputs)
        except errors:
            for generator, state in zip(generators, states, strict=True):
                generator.set_state(state)
            raise

    return rewinding


def _described(error: Error, lines: list[tuple[str, int, str]]) -> str:
    own = [each for each in lines if each[2] not in _CALLING_A_MODULE] or lines
    shown = [f'  File "{file}", line {line}, in {name}' for file, line, name in own]
    if len(shown) > _LINES_SHOWN:
        shown[1 : 2 - _LINES_SHOWN] = ["  ..."]
    return "\n".join([str(error), *shown])


class Cache:
    """Runs a callable through its variants."""

    def __init__(
        self, target: Any, backend: Backend | None, dynamic: bool | None, fullgraph: bool
    ) -> None:
        self.compilations: list[Compilation] = []
        self.options = {"backend": backend, "dynamic": dynamic, "fullgraph": fullgraph}
        self._target = target
        self._backend = backend or (lambda graph, example_inputs: graph.replay())
        self._fullgraph = fullgraph
        self._function: Any = target if type(target) is types.FunctionType else call_anything
        self._variants = {_UNKEPT: _Variant()}
        self._numbers = itertools.count()
        self._lock = threading.RLock()
        self._is_compiling = False
        self._guards: Any = None
        self._find: Any = lambda function, values: None
        if unknown_python() is None:
            # Without PyTorch a float has no tensor to come as.
            self._guards = _core._Variants.make(dynamic, _MAX_VARIANTS, torch is not None)
            self._find = self._guards.find
        self._make_binder()

    def _make_binder(self) -> None:
        function, target = self._function, self._target
        self._code = function.__code__
        if function is target:
            self._bind = binder(function)
        else:
            self._bind = lambda *args, **kwargs: {"self": target, "args": args, "kwargs": kwargs}

    def call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        function, bind = self._function, self._bind
        if (
            function.__code__ is not self._code
            or function.__defaults__ is not bind.__defaults__
            or function.__kwdefaults__ is not bind.__kwdefaults__
        ):
            self._make_binder()
        values = self._bind(*args, **kwargs)
        with self._lock:
            number, inputs, fetched = self._find(function, values) or self._compile(values)
            variant = self._variants[number]
        if variant.run is not None:
            try:
                outputs = variant.run(*inputs)
            except variant.retried:
                pass
            else:
                return variant.epilogue(outputs, fetched)
        return self._target(*args, **kwargs)

    def _compile(self, values: dict[str, Any]) -> tuple[int, Sequence[Any], Sequence[Any]]:
        if self._is_compiling:
            return _RUN_EAGERLY  # The backend, or an import, has called it.
        if (why := unknown_python()) is not None:
            return self._give_up(UnsupportedError(why), values)
        if len(self._variants) > _MAX_VARIANTS and not self._evict():
            why = f"a function has at most {_MAX_VARIANTS} variants, and all are in use"
            return self._give_up(LimitError(why), values)
        self._is_compiling = True
        try:
            return self._trace(values)
        finally:
            self._is_compiling = False

    def _trace(self, values: dict[str, Any]) -> tuple[int, Sequence[Any], Sequence[Any]]:
        reasons = self._reasons(values)
        attempt = self._guards.attempt(self._function, values)
        try:
            traced, inputs, fetched = attempt.run()
            variant = self._variant_of(traced, inputs, reasons)
        except ConstraintViolationError:
            raise
        except Error as error:
            error.args = (_described(error, attempt.failed_at()),)
            if self._fullgraph or attempt.may_pass():
                return self._give_up(error, values)
            variant, inputs, fetched = _Variant(Compilation(None, reasons, str(error))), (), ()
        number = next(self._numbers)
        attempt.install(number)
        self._keep(number, variant)
        return number, inputs, fetched

    def _variant_of(
        self, traced: Traced, inputs: Sequence[Any], reasons: tuple[str, ...]
    ) -> _Variant:
        has_checks = add_checks(traced)
        epilogue = write_epilogue(traced.recipes, traced.effects, traced.result)
        floats = traced.floats
        graph = self._backend(traced.graph, _with_floats_as_tensors(inputs, floats))
        run = (lambda *values: graph(*_with_floats_as_tensors(values, floats))) if floats else graph
        retried: tuple[type[Exception], ...] = ()
        if traced.errors_matter and not traced.writes_to_inputs:
            retried = (Exception,)
        elif has_checks and not traced.writes_to_inputs and not self._fullgraph:
            retried = (ContradictionError,)
        if retried and traced.draws:
            run = _rewinding(run, retried)
        return _Variant(Compilation(traced.graph, reasons), run, epilogue, retried)

    def _reasons(self, values: dict[str, Any]) -> tuple[str, ...]:
        try:
            return tuple(self._guards.explain_miss(self._function, values)) if self._guards else ()
        except UnsupportedError as error:
            return (str(error),)  # A tensor has no description.

    def _give_up(self, error: Error, values: dict[str, Any]) -> tuple[int, tuple[()], tuple[()]]:
        """This call runs eagerly, under no variant. Only the latest such call has a record."""
        if self._fullgraph:
            raise error
        latest = self._variants[_UNKEPT].compilation
        if latest is None or latest.fallback != str(error):
            self._keep(_UNKEPT, _Variant(Compilation(None, self._reasons(values), str(error))))
        return _RUN_EAGERLY

    def _keep(self, number: int, variant: _Variant) -> None:
        self._drop(number)
        self._variants[number] = variant
        if variant.compilation is not None:
            self.compilations.append(variant.compilation)

    def _drop(self, number: int) -> None:
        record = self._variants.pop(number, _Variant()).compilation
        self.compilations[:] = [each for each in self.compilations if each is not record]

    def _evict(self) -> bool:
        idle = self._guards.evict(_IDLE_CALLS)
        for number in idle:
            self._drop(number)
        return bool(idle)


class JitFunction:
    """What `symshape.jit` returns. `compilations` has a record of each variant, oldest first."""

    __wrapped__: Callable[..., Any]

    def __init__(self, function: Any, cache: Cache) -> None:
        functools.update_wrapper(self, function, updated=())
        self.compilations = cache.compilations
        self._call = cache.call

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._call(args, kwargs)


model(JitFunction.__call__)(call_wrapped)
