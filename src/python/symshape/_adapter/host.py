"""What the frontend's core asks of Python."""

import enum
import inspect
import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from symshape._adapter import arrays, built_ins, kinds, readings, tensors
from symshape._adapter.kinds import Kind
from symshape._adapter.own_values import TraceTensor
from symshape._core import _Variable
from symshape.errors import GraphBreakError

_Named = dict[str, _Variable]
_PURE = (abs, bool, divmod, float, int, len, max, min, pow, round, str, sum)


class _Trait(enum.IntEnum):
    """In the order of `HostTrait`."""

    KEEP_CONSTANT, SKIPPED, PURE, SPECIALISED, RECURRENT, OVERRIDES, ALLOW_LISTED = range(7)
    EXCEPTION, RANDOM, STAND_IN = range(7, 10)


def _among(value: Any, values: Collection[Any]) -> bool:
    return any(value is each for each in values)


@dataclass(frozen=True)
class Adapter:
    """The host of one function's `_Variants`. A tracer overrides `inline` and `tensor_method`."""

    # As in the frontend's `Options`. Without `array_functions`, NumPy is switched off.
    dynamic: bool | None = None
    specialize_int: bool = False
    specialize_float: bool = False
    allow_recurrent: bool = False
    exporting: bool = False
    cache_limit: int = 64
    array_functions: Sequence[tuple[str, str]] = field(default_factory=lambda: arrays.UFUNCS)

    constant_numbers: Collection[float] = ()
    specialised_modules: Collection[Any] = ()
    allow_listed: Collection[type] = ()
    skipped: Collection[Any] = ()
    debugging: Collection[Any] = ()  # Functions whose calls may wait until after the graph.

    kind_of_class = staticmethod(kinds.kind_of_class)
    name = staticmethod(kinds.name)
    type_of = staticmethod(kinds.type_of)
    derived = staticmethod(readings.derived)
    is_placeholder = staticmethod(readings.is_placeholder)
    equal = staticmethod(readings.equal)
    remaining = staticmethod(readings.remaining)
    scalar = staticmethod(readings.scalar)
    torch_constant = staticmethod(readings.torch_constant)
    described = staticmethod(tensors.described)
    marks = staticmethod(tensors.marks)
    tensor_facts = staticmethod(tensors.tensor_facts)

    def kind(self, value: Any) -> Any:
        if _among(value, self.debugging):
            return Kind.debugging
        found = kinds.kind(value)
        return Kind.builtin if found == Kind.debugging else found

    def has(self, value: Any, trait: int) -> bool:
        torch = sys.modules.get("torch")
        match trait:
            case _Trait.KEEP_CONSTANT:
                return any(readings.equal(value, each) for each in self.constant_numbers)
            case _Trait.SKIPPED:
                return _among(value, self.skipped) or getattr(value, "_torchdynamo_disable", False)
            case _Trait.PURE:
                of_torch = torch is not None and _among(value, (torch.finfo, torch.iinfo))
                of_math = getattr(value, "__module__", "") == "math"
                return of_torch or of_math or _among(value, _PURE)
            case _Trait.SPECIALISED:
                return _among(value, self.specialised_modules)
            case _Trait.RECURRENT:
                return torch is not None and isinstance(value, torch.nn.RNNBase)
            case _Trait.OVERRIDES:
                return tensors.overrides_functions(value)
            case _Trait.ALLOW_LISTED:
                return _among(value, self.allow_listed)
            case _Trait.EXCEPTION:
                return isinstance(value, type) and issubclass(value, BaseException)
            case _Trait.STAND_IN:
                return issubclass(type(value), TraceTensor)
        return trait == _Trait.RANDOM and kinds.draws_with_numpy(value)

    def trace_call(
        self, callee: _Variable, positional: list[_Variable], named: _Named
    ) -> _Variable:
        function, torch = callee.example(), sys.modules.get("torch")
        alone = len(positional) == 1 and not named
        if function is inspect.signature and alone:
            return built_ins.signature(positional[0])
        if torch is not None and function is torch.nn.Module.__init__ and alone:
            return built_ins.initialise_module(positional[0])
        if callee.kind() == Kind.function:
            return self.inline(callee, positional, named)
        if arrays.is_function(function):
            self._require_arrays()
            return arrays.call_function(callee, positional, named)
        return built_ins.call_built_in(callee, positional, named)

    def trace_method(
        self, receiver: _Variable, name: str, positional: list[_Variable], named: _Named
    ) -> _Variable:
        if receiver.kind() != Kind.array:
            return self.tensor_method(receiver, name, positional, named)
        self._require_arrays()
        return arrays.call_method(receiver, name, positional, named)

    def inline(self, function: _Variable, positional: list[_Variable], named: _Named) -> _Variable:
        """Traces the code of a Python function."""
        raise GraphBreakError("this tracer inlines no function")

    def tensor_method(
        self, tensor: _Variable, name: str, positional: list[_Variable], named: _Named
    ) -> _Variable:
        raise GraphBreakError(f"this tracer does not know the method `{name}` of a tensor")

    def _require_arrays(self) -> None:
        if not self.array_functions:
            raise GraphBreakError("tracing NumPy is switched off")
