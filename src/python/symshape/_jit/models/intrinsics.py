"""What the models can ask of the tracer. Each is the native of its name in src/python/jit."""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn, TypeVar

from symshape._jit.models.table import native

_Function = TypeVar("_Function", bound=Callable[..., Any])

# What no value of the program's is.
MISSING: Any = object()


def _intrinsic(function: _Function) -> _Function:
    native(function.__name__, function)
    return function


@_intrinsic
def refuse(what: str) -> NoReturn:  # type: ignore[empty-body]
    """Breaks."""


@_intrinsic
def fold(function: Any, /, *args: Any, **named: Any) -> Any:
    """Calls it now. That fixes symbolic numbers, and breaks for what is no constant."""


@_intrinsic
def is_constant(value: Any) -> Any:
    """Whether `fold` could take it without fixing a symbol."""


@_intrinsic
def compute(operation: str, /, *numbers: Any) -> Any:
    """Arithmetic that stays symbolic."""


@_intrinsic
def contents(container: Any) -> Any:
    """The list or dict that it is, past what its class overrides."""


@_intrinsic
def hidden(value: Any, name: str) -> Any:
    """An attribute that only sources have. For a new object, its contents."""


@_intrinsic
def instance(cls: type, contents: Any = None) -> Any:
    """A new one without attributes."""


@_intrinsic
def same_or_equal(a: Any, b: Any) -> Any:
    """As a container compares its items."""


@_intrinsic
def is_virtual_subclass(base: type, cls: type) -> Any:
    """`issubclass` for an abstract base class, which a guard asks again."""


@_intrinsic
def call_cached(cached: Any, positional: tuple[Any, ...], named: tuple[Any, ...]) -> Any:
    """Calls a function under `functools.cache` now, and again as a guard."""


@_intrinsic
def call_later(function: Any, receiver: Any, /, *shown: Any, **named: Any) -> None:
    """Calls it after the graph."""


@_intrinsic
def with_items(places: Sequence[tuple[Any, Any, Any]], body: Callable[[], Any]) -> Any:
    """Calls `body` while each dict has another value at its key."""


@_intrinsic
def write_count() -> Any:
    """A number that grows with each change to anything."""


@_intrinsic
def draw_count() -> Any:
    """How many operators so far may draw random numbers."""


@_intrinsic
def is_contiguous_in(tensor: Any, memory_format: Any) -> Any:
    """With a guard."""


@_intrinsic
def call_for_tensor(
    function: Any, sizes: Any, dtype: Any, device: Any, /, *args: Any, **named: Any
) -> Any:
    """Adds a node that calls `function`, which gives a new dense tensor or array."""


@_intrinsic
def dtype_of_array(array: Any) -> Any:
    """As a dtype of PyTorch."""


@_intrinsic
def check(condition: Any) -> None:
    """Makes it a fact: a guard, or a run-time assertion."""


@_intrinsic
def set_inference_mode(is_on: bool) -> None:
    """Leaves grad mode as it is."""


@_intrinsic
def is_autocast_enabled(device: str) -> Any:
    """On the CPU or CUDA."""
