"""State outside the arguments: what any code reads is guarded, or the call runs eagerly."""

import copy
import dataclasses
import enum
import functools
import inspect
import math
import random
import time
import types
from collections import deque
from collections.abc import Hashable

import numpy as np
import pytest
import torch
from torch import nn, randn
from torch.testing import assert_close
from torch.utils import _pytree

import symshape
from symshape import GraphBreakError

X = torch.arange(3.0)
SCALE = 2
TABLE = torch.ones(3)
QUEUE = deque([1])
DRAW = random.random
CONFIG = types.ModuleType("config")
CONFIG.scale = 2
Way = enum.Enum("Way", "UP DOWN")


def helper(x, shift=1, *, power=1):
    return (x * SCALE + TABLE + shift) ** power * helper.gain


helper.gain = 1


class Model(nn.Module):
    scale = 2

    def forward(self, x):
        return x * SCALE * Model.scale * self.half

    @property
    def half(self):
        return SCALE / 2

    @classmethod
    def scaled(cls, x):
        return x * cls.scale * SCALE


MODEL = Model()
NESTED = symshape.jit(helper)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: helper(x),
        lambda x: NESTED(x),
        lambda x: MODEL(x),
        lambda x: MODEL.scaled(x) + type(MODEL).scale,
        lambda x: x * CONFIG.scale * getattr(CONFIG, "extra", 1),
        lambda x: x * globals().get("SCALE") * abs(-2),
    ],
)
def test_what_the_users_code_reads_is_guarded(function, monkeypatch):
    jitted = symshape.jit(function, fullgraph=True)
    for change in (
        lambda: None,
        lambda: monkeypatch.setitem(globals(), "SCALE", 3),
        lambda: monkeypatch.setitem(globals(), "TABLE", randn(3)),
        lambda: monkeypatch.setitem(globals(), "abs", lambda n: 5),
        lambda: monkeypatch.setattr(helper, "__defaults__", (5,)),
        lambda: monkeypatch.setitem(helper.__kwdefaults__, "power", 2),
        lambda: monkeypatch.setattr(helper, "gain", 4),
        lambda: monkeypatch.setattr(Model, "scale", 7),
        lambda: monkeypatch.setattr(CONFIG, "scale", 9),
        lambda: monkeypatch.setattr(CONFIG, "extra", 2, raising=False),
    ):
        change()
        expected = helper(X) if "NESTED" in function.__code__.co_names else function(X)
        assert_close(jitted(X), expected)
        count = len(jitted.compilations)
        jitted(X)
        assert len(jitted.compilations) == count


def test_the_functions_own_defaults_may_change(monkeypatch):
    jitted = symshape.jit(helper)
    jitted(X)
    monkeypatch.setitem(helper.__kwdefaults__, "power", 2)
    monkeypatch.setattr(helper, "__defaults__", (5,))
    assert_close(jitted(X), helper(X))
    with pytest.raises(TypeError, match="helper.*missing"):
        jitted()


def made():
    return lambda: None


class Key:
    def __init__(self, scale):
        self.scale = scale


@dataclasses.dataclass
class Record:
    scale: int


@functools.cache
def cached(n):
    return n + 1


class Loud(nn.Module):
    def _call_impl(self, x):
        return x * 5

    def forward(self, x):
        return x


@pytest.mark.parametrize(
    "function, values",
    [
        (lambda x, v: x if v[0] is v[1] else -x, [(made(), made()), (made(),) * 2]),
        (lambda x, v: x if v[0] is v[1] else -x, [(made(),) * 2, (made(), made())]),
        (lambda x, v: x if v is helper else -x, [helper, made]),
        (lambda x, v: x if type(v) is nn.ReLU else -x, [nn.ReLU(), nn.Tanh()]),
        (
            lambda x, v: x if type(v) in (list, int, torch.Tensor) else -x,
            [[], (), 2, 3, 0.5, X + 1],
        ),
        (lambda x, v: x if isinstance(v, type) and type(v) is type else -x, [int, Way, 3]),
        (lambda x, v: x * v.get(Way.UP, 5), [{}, {Way.UP: 2}, {Way.DOWN: 2}, {Way.UP: 3}]),
        (lambda x, v: x * v[1, 2] + len(v), [{(1, 2): 3}, {(0, 0): 1, (1, 2): 4}]),
        (lambda x, v: x * sum(key.scale for key in v), [{Key(2): 0}, {Key(3): 0}]),
        (lambda x, v: v(x), [nn.Identity(), Loud()]),
        (lambda x, v: x if v.__class__ is torch.Tensor else -x, [X + 1, nn.Parameter(X + 1)]),
        (lambda x, v: x if isinstance(v, Hashable) else -x, [Key(1), Record(1), [], 2, 3]),
        (lambda x, v: x if dataclasses.is_dataclass(v) else -x, [Key(1), Record(1)]),
        (lambda x, v: x * dataclasses.asdict(v)["scale"], [Record(2), Record(3)]),
        (lambda x, v: _pytree.tree_map(lambda y: y * 2, v), [[X + 1, X + 2], {"a": [X + 1]}]),
        (lambda x, v: (copy.copy(v), v < [2, 2], v >= [2, 2]), [[1, 2], [2, 2], [3]]),
        (lambda x, v: (v | {"b": 1}, {"a": 0} | v), [{"a": 1}, {"b": 2}]),
        (lambda x, v: x * cached(v), [1, 2, 3]),
        (lambda x, v: x * math.copysign(1, v), [1.5, 2.5, -0.0, 0.0]),
        (lambda x, v: x if v / 3 * 3 == v else -x, [1, 2, 3, 2**60 + 1]),
        (lambda x, v: x * np.sqrt(v) * np.prod(x.shape), [1, 2, 3]),
        (lambda x, v: x * len(inspect.signature(v).parameters), [helper, made]),
    ],
)
def test_identities_types_and_keys_are_eagers(function, values):
    jitted = symshape.jit(function, fullgraph=True)
    for value in values * 2:
        assert_close(jitted(X, value), function(X, value))


def test_the_state_of_an_optimizer_is_read_by_parameter():
    def velocities(optimizer):
        (group,) = optimizer.param_groups
        return [optimizer.state[p]["momentum_buffer"] * group["lr"] for p in group["params"]]

    model, jitted = nn.Linear(3, 2), symshape.jit(velocities)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.5, momentum=0.9)
    for _ in range(3):
        model(randn(3)).sum().backward()
        optimizer.step()
        assert_close(jitted(optimizer), velocities(optimizer))
    assert len(jitted.compilations) == 1


def test_print_shows_the_real_values_on_each_call(capsys):
    @symshape.jit(dynamic=True)
    def f(x):
        y = x * 2
        print("rows", y.size(0), y, sep=":")
        return y + 1

    f(torch.ones(2))
    f(torch.zeros(3))
    assert capsys.readouterr().out == "rows:2:tensor([2., 2.])\nrows:3:tensor([0., 0., 0.])\n"
    assert len(f.compilations) == 1


class Appends(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, seen):
        seen.append(x * 2)
        return x + 1


@pytest.mark.parametrize(
    "function, words",
    [
        (lambda x, xs: x * QUEUE[0], "deque"),
        (lambda x, xs: x * DRAW(), "random"),
        (lambda x, xs: x * random.randint(1, 9), "Random"),
        (lambda x, xs: x * np.random.rand(), "rand"),
        (lambda x, xs: x * time.time(), "time"),
        (lambda x, xs: torch.manual_seed(0), "does not trace"),
        (lambda x, xs: open(__file__), "open"),
        (lambda x, xs: setattr(Key, "count", 1), "Key"),
        (lambda x, xs: cached(x), "cache"),
        (lambda x, xs: torch.autograd.grad(x.sum(), x), "grad"),
        (lambda x, xs: (print(y := x + 1), y.add_(1)), "print"),
    ],
)
def test_state_that_cannot_be_guarded_is_not_compiled(function, words):
    with pytest.raises(GraphBreakError, match=words):
        symshape.jit(function, fullgraph=True)(randn(3, requires_grad=True), [])
    assert not hasattr(Key, "count")


def test_the_effects_of_a_custom_forward_are_made_once_a_call():
    jitted, seen = symshape.jit(Appends.apply), []
    for _ in range(2):
        assert jitted(X.clone().requires_grad_(), seen).tolist() == [1, 2, 3]
    assert_close(seen, [X * 2] * 2)


def test_a_class_body_sees_globals_and_guards_them(monkeypatch):
    def scaled(x):
        class Local:
            factor = max(SCALE, 0)

        return x * Local.factor

    compiled = symshape.jit(scaled)
    assert_close(compiled(X), X * 2)
    monkeypatch.setitem(globals(), "SCALE", 5)
    assert_close(compiled(X), X * 5)
