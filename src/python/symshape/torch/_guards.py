"""The shortest form of the guards of PyTorch's ShapeEnv."""

from collections.abc import Iterable
from typing import Any

import sympy
from torch.fx.experimental import symbolic_shapes

from symshape._core import ShapeEnv
from symshape.errors import LimitError, UnsupportedError
from symshape.torch._sympy import as_integer_text, by_name, from_sympy, text_to_sympy

# A symbol's name, and its inclusive bounds.
Range = tuple[str, int | None, int | None]


def _bound(number: Any) -> int | None:
    """One that our declarations cannot hold is left out, which only allows more values."""
    return int(number) if isinstance(number, sympy.Integer) and abs(number) < 2**63 else None


def ranges_of(shape_env: Any, symbols: Iterable[sympy.Symbol]) -> tuple[Range, ...]:
    """What PyTorch holds of each symbol now, in the order of their names."""
    ranges: list[Range] = []
    for name, symbol in sorted(by_name(symbols).items()):
        held = shape_env.var_to_range.get(symbol)
        ranges.append(
            (name, _bound(held.lower), _bound(held.upper)) if held else (name, None, None)
        )
    return tuple(ranges)


def environment(ranges: Iterable[Range]) -> ShapeEnv:
    """Symbols without hints, so that nothing can be decided by an example."""
    env = ShapeEnv()
    for name, low, high in ranges:
        env.symbol(name, min=low, max=high)
    return env


def is_convertible(expr: sympy.Basic) -> bool:
    try:
        as_integer_text(expr)
    except (UnsupportedError, RecursionError):
        return False
    return True


def minimize(shape_env: symbolic_shapes.ShapeEnv) -> list[sympy.Basic]:
    """A short list of conditions that accepts just what `shape_env.guards` accept.

    That holds within `shape_env.var_to_range`, which PyTorch checks beside its guards. A guard that
    has no exact form here comes last, as it is. `shape_env` is not changed.
    """
    if not isinstance(shape_env, symbolic_shapes.ShapeEnv):
        raise TypeError(f"expected PyTorch's ShapeEnv, not {type(shape_env).__name__}")
    guards = list(dict.fromkeys(guard.expr for guard in shape_env.guards))
    symbols = {s for guard in guards if is_convertible(guard) for s in guard.free_symbols}
    env = environment(ranges_of(shape_env, symbols))
    converted: list[Any] = []
    left_alone = []
    for guard in guards:
        try:
            converted.append(from_sympy(env, guard))
        except (UnsupportedError, LimitError, RecursionError):
            left_alone.append(guard)
    names = by_name(symbols)
    try:
        shortest = [text_to_sympy(env, guard.text, names) for guard in env.minimize(converted)]
    except (UnsupportedError, LimitError):
        return guards
    return shortest + left_alone
