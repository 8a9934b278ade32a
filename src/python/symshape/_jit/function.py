"""A traced function: its variants, and the tracing of a new one."""

import functools
import threading
import types
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from symshape._adapter.host import Adapter
from symshape._core import SymFloat, _Source, _Variants
from symshape._jit.binding import bare_signature, binder, unread_parameters
from symshape._jit.builder import Builder
from symshape._jit.functions import function_copy
from symshape._jit.graph import Graph
from symshape._jit.interception import active_tracer, tracing
from symshape._jit.modes import Modes, transforms, unmodelled_switch
from symshape._jit.recipes import Epilogue, Planner
from symshape._jit.recorder import Recorder
from symshape._jit.stand_in import Transparent, Unknown
from symshape._jit.tracer import Tracer
from symshape.errors import GraphBreakError, LimitError, UnsupportedError

Backend = Callable[[Graph, list[Any]], Callable[..., Sequence[Any]]]

_MAX_VARIANTS = 64
_FUNCTION = "<function>"


@dataclass(frozen=True)
class Compilation:
    """A variant's graph, and why each variant before it rejected the call that made it."""

    graph: Graph
    reasons: tuple[str, ...]


@dataclass(frozen=True)
class _Variant:
    run: Callable[..., Sequence[Any]]
    arity: int
    floats: list[int]
    epilogue: Epilogue


def _graph_inputs(values: list[Any], arity: int, floats: list[int]) -> list[Any]:
    inputs = values[:arity]
    for place in floats:
        inputs[place] = torch.scalar_tensor(inputs[place], dtype=torch.float64)
    return inputs


def _call_anything(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    return function(*args, **kwargs)


class JitFunction(Transparent):
    """What `symshape.jit` returns. `compilations` has a record of each variant, oldest first."""

    def __init__(self, function: Any, backend: Backend | None, dynamic: bool | None) -> None:
        functools.update_wrapper(self, function, updated=())
        self.compilations: list[Compilation] = []
        self._callable = function
        is_plain = type(function) is types.FunctionType
        self._function: Any = function if is_plain else _call_anything
        self._leading = () if is_plain else (function,)
        self._backend = backend or (lambda graph, example_inputs: graph.replay())
        self._dynamic = dynamic
        self._lock = threading.RLock()
        self._start_afresh()

    def _start_afresh(self) -> None:
        function = self._function
        self._code = function.__code__
        self._cache = _Variants.make(Adapter(dynamic=self._dynamic, cache_limit=_MAX_VARIANTS))
        self._variants: list[_Variant] = []
        self._bind = binder(function)

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if active_tracer() is not None:
            return self._callable(*args, **kwargs)
        switch = unmodelled_switch()
        if switch is not None:
            raise GraphBreakError(f"symshape.jit does not model {switch}")
        with self._lock:
            call = self._frame(self._leading + args, kwargs)
            number, values = self._cache.find(call) or self._compile(call)
            variant = self._variants[number]
        outputs = variant.run(*_graph_inputs(values, variant.arity, variant.floats))
        return variant.epilogue(outputs, values[variant.arity :])

    def _frame(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        function = self._function
        if function.__code__ is not self._code:
            self._start_afresh()
        bind = self._bind
        if bind.__defaults__ is not function.__defaults__:
            bind.__defaults__ = function.__defaults__
        if bind.__kwdefaults__ is not function.__kwdefaults__:
            bind.__kwdefaults__ = function.__kwdefaults__
        values = bind(*args, **kwargs)
        values[_FUNCTION] = function
        grad, inference, autocast = Modes.current()
        dtype = str(autocast).removeprefix("torch.") if autocast else None
        return values, function.__globals__, grad, inference, dtype, transforms()

    def _compile(self, call: tuple[Any, ...]) -> tuple[int, list[Any]]:
        try:
            reasons = tuple(self._cache.explain_miss(call))
        except UnsupportedError as error:  # The tensor at fault has no description.
            reasons = (str(error),) * len(self._variants)
        if len(self._variants) == _MAX_VARIANTS:
            raise LimitError(
                f"a function has at most {_MAX_VARIANTS} variants; the last: {reasons[-1]}"
            )
        core = self._cache.trace(call)
        recorder = Recorder(core)
        builder = Builder(recorder, self._function.__globals__)
        planner = Planner(builder)
        try:
            epilogue = planner.epilogue(self._trace(builder, call[0]))
            graph = recorder.graph(planner.outputs)
            core.finish(None)
        finally:
            recorder.running = False
        sources = [recorder.sources[argument] for argument in graph.arguments] + planner.fetched
        values = core.fetch(sources)
        arity = len(graph.arguments)
        floats = [i for i, each in enumerate(graph.arguments) if type(each.value) is SymFloat]
        run = self._backend(graph, _graph_inputs(values, arity, floats))
        number = len(self._variants)
        core.install(number, sources)
        self._variants.append(_Variant(run, arity, floats, epilogue))
        self.compilations.append(Compilation(graph, reasons))
        return number, values

    def _trace(self, builder: Builder, values: dict[str, Any]) -> Any:
        recorder = builder.recorder
        source = _Source.local(_FUNCTION)
        function = function_copy(builder, source, self._function, shared=False)
        signature, unread = bare_signature(self._function), unread_parameters(self._code)
        bound = signature.bind_partial()
        for name, parameter in signature.parameters.items():
            variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
            if name in unread and not variadic:
                bound.arguments[name] = Unknown(recorder, f"reading {name} by way of the frame")
            else:
                bound.arguments[name] = builder.wrap(_Source.local(name), values[name])
        try:
            with recorder.entry_modes.entered(), tracing(Tracer(recorder)):
                result = function(*bound.args, **bound.kwargs)
                if Modes.current() != recorder.entry_modes:
                    raise recorder.refuse("leaving grad mode or autocast changed")
                for step in builder.at_end:
                    step()
        except Exception as error:
            if recorder.failure is None or recorder.failure is error:
                raise
            raise recorder.failure from error
        if recorder.failure is not None:
            raise recorder.failure
        return result
