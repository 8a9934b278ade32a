"""SymPy's expressions cross exactly, and minimised guards accept what PyTorch's do."""

import itertools
import random

import pytest
import sympy
import torch
from torch._dynamo.source import ConstantSource
from torch.fx.experimental.symbolic_shapes import DimDynamic, ShapeEnv
from torch.utils._sympy import functions as fn

import symshape
from symshape.torch import from_sympy, minimize, to_sympy

A, B = sympy.symbols("a b", integer=True)


def sizes(shape_env, *hints):
    for place, hint in enumerate(hints):
        symbol = shape_env.create_symbol(hint, ConstantSource(f"n{place}"), DimDynamic.DYNAMIC)
        yield shape_env.create_symintnode(symbol, hint=hint)


def our_env():
    env = symshape.ShapeEnv()
    env.symbol("a")
    env.symbol("b", min=1)
    return env


def draw(rng, depth):
    if depth == 0:
        return rng.choice([A, A, B, sympy.Integer(rng.randint(-4, 9))])
    x, y = draw(rng, depth - 1), draw(rng, depth - 1)
    divisor = rng.choice([B, *map(sympy.Integer, (2, 3, 7, -2))])
    divided = rng.choice([fn.FloorDiv, fn.PythonMod])(x, divisor)
    return rng.choice([x + y, x - y, x * y, fn.Max(x, y), fn.Min(x, y), divided, divided])


def test_values_survive_both_ways():
    rng, env = random.Random(1), our_env()
    for _ in range(80):
        expr = draw(rng, 2)
        if rng.random() < 0.5:
            expr = rng.choice([sympy.Eq, sympy.Ne, sympy.Lt, sympy.Ge])(expr, draw(rng, 1))
        ours = from_sympy(env, expr)
        back = to_sympy(ours, [A, B])
        for a, b in itertools.product((-7, 0, 5), (1, 4)):
            point = {A: sympy.Integer(a), B: sympy.Integer(b)}
            value = ours if isinstance(ours, int) else ours.evaluate(a=a, b=b)
            assert expr.xreplace(point) == value == back.xreplace(point), expr


@pytest.mark.parametrize(
    "expr",
    [A / 2, A / B, A * 1.5, fn.FloorDiv(B, A), fn.IntTrueDiv(A, B), fn.PowByNatural(B, A)]
    + [sympy.Symbol("a"), sympy.Symbol("a + b", integer=True)]
    + [A + sympy.Symbol("a", integer=True, positive=True)],
    ids=str,
)
def test_what_would_not_be_exact_is_refused(expr):
    with pytest.raises(symshape.UnsupportedError):
        from_sympy(our_env(), expr)


def test_unknown_symbols_and_false_assumptions_are_refused():
    env = our_env()
    with pytest.raises(symshape.InvalidArgumentError, match="no integer symbol c"):
        from_sympy(env, sympy.Symbol("c", integer=True))
    with pytest.raises(symshape.UnsupportedError):
        to_sympy(env.parse("a > 0"), [sympy.Symbol("a", integer=True, positive=True)])


def test_minimize_drops_what_follows():
    shape_env = ShapeEnv()
    h, w = sizes(shape_env, 48, 20)
    assert h % 2 == 0 and h % 3 == 0 and h % 16 == 0 and h > w and h + 5 > w
    assert sorted(map(str, minimize(shape_env))) == sorted(
        [f"Eq(PythonMod({h}, 48), 0)", f"{h} > {w}"]
    )
    assert len(shape_env.guards) == 5


def test_minimize_leaves_alone_what_it_cannot_convert():
    shape_env = ShapeEnv()
    h, w = sizes(shape_env, 48, 20)
    assert torch.sym_float(h) / 1.5 > w and 100 // (h - w) > 2
    assert minimize(shape_env) == [guard.expr for guard in shape_env.guards]


@pytest.mark.parametrize("seed", range(8))
def test_minimized_guards_accept_the_same_sizes(seed):
    rng, shape_env = random.Random(seed), ShapeEnv()
    h, w = sizes(shape_env, rng.randint(4, 14), rng.randint(4, 14))
    for _ in range(5):
        k = rng.randint(2, 4)
        bool(rng.choice([h % k == 0, (h + 1) // k > w // 2, (h + w) % k == 1, h * k >= w + 9]))
    short, symbols = minimize(shape_env), [h.node._expr, w.node._expr]
    for values in itertools.product(range(2, 16), repeat=2):
        point = dict(zip(symbols, map(sympy.Integer, values), strict=True))
        if all(value in shape_env.var_to_range[symbol] for symbol, value in point.items()):
            accepted = all(guard.expr.xreplace(point) for guard in shape_env.guards)
            assert all(guard.xreplace(point) for guard in short) == accepted
