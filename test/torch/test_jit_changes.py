"""Between two calls one thing changes, and `symshape.jit` still does what eager does."""

import contextlib
import random
import types
from unittest import mock

import pytest
import torch
from torch import nn
from torch.nn import functional as F

import symshape

LIBRARY = """
import functools
import torch

GAIN = 2.0
OPTIONS = {"shift": 1}

def decorator(offset):
    def decorate(function):
        @functools.wraps(function)
        def wrapper(*args, **kwargs):
            return function(*args, **kwargs) + offset
        return wrapper
    return decorate

def activate(x, slope=0.5, *, power=1):
    return torch.nn.functional.leaky_relu(x, slope) ** power + OPTIONS["shift"]

class Base(torch.nn.Module):
    scale = 3

    def __init__(self):
        super().__init__()
        self.linear = torch.nn.Linear(3, 3)
        self.norm = torch.nn.BatchNorm1d(3)
        self.drop = torch.nn.Dropout(0.5)

    @decorator(1)
    def forward(self, x):
        return activate(self.drop(self.norm(self.linear(x)))) * GAIN * type(self).scale
"""

PROGRAM = """
import torch

BIAS = 1
CALLS = 0

class Frozen(torch.nn.Module):
    @torch.no_grad()
    def forward(self, x):
        return x + BIAS

class Model(library.Base):
    depth = 1

    def __init__(self):
        super().__init__()
        self.frozen = Frozen()

    def forward(self, x):
        for _ in range(self.depth):
            x = super().forward(x).tanh()
        return x + self.frozen(x)

def make_step(weight):
    def step(model, x, y, first, second, extra=0):
        global CALLS
        CALLS += 1
        first.append(len(second))
        x.mul_(0.5)
        return (model(y) * weight + extra + (x is y) + (first is second)).float()
    return step
"""


def module_of(name, text, **given):
    module = types.ModuleType(name)
    vars(module).update(given)
    exec(compile(text, f"<{name}>", "exec"), vars(module))
    return module


class World:
    """A library, a program that uses it, and all that they can read."""

    def __init__(self, wrap):
        torch.manual_seed(0)
        self.library = module_of("library", LIBRARY)
        self.program = module_of("program", PROGRAM, library=self.library)
        self.model, self.step = self.program.Model(), self.program.make_step(2)
        self.function = wrap(self.step)
        self.hooks = []
        self.mode = self.patch = contextlib.nullcontext
        self.alias, self.shares_list = torch.clone, False

    def call(self, seed):
        torch.manual_seed(seed)
        x, first = torch.randn(4, 3), []
        second = first if self.shares_list else []
        self.program.CALLS = 0
        with self.mode(), self.patch():
            result = self.function(self.model, x, self.alias(x), first, second)
        state = self.model.state_dict()
        return result, result.requires_grad, x, first, second, self.program.CALLS, state


def set_cell(function, name, value):
    function.__closure__[function.__code__.co_freevars.index(name)].cell_contents = value


def patching(owner, name, value):
    return lambda: mock.patch.object(owner, name, value)


CHANGES = {
    "global": lambda w, n: setattr(w.program, "BIAS", n),
    "library's global": lambda w, n: setattr(w.library, "GAIN", n / 2),
    "item of a global": lambda w, n: w.library.OPTIONS.update(shift=n),
    "shadowed builtin": lambda w, n: setattr(w.program, "len", lambda items: n),
    "class attribute": lambda w, n: setattr(w.program.Model, "depth", n),
    "library's class attribute": lambda w, n: setattr(w.library.Base, "scale", n),
    "shadowed class attribute": lambda w, n: setattr(w.program.Model, "scale", -n),
    "own attribute": lambda w, n: setattr(w.model, "depth", n),
    "closure": lambda w, n: set_cell(w.step, "weight", n),
    "decorator's closure": lambda w, n: set_cell(w.library.Base.forward, "offset", n),
    "default": lambda w, n: setattr(w.step, "__defaults__", (n,)),
    "library's default": lambda w, n: setattr(w.library.activate, "__defaults__", (n / 8,)),
    "keyword default": lambda w, n: w.library.activate.__kwdefaults__.update(power=n),
    "hook": lambda w, n: w.hooks.append(w.model.norm.register_forward_hook(lambda m, i, y: y * n)),
    "hook before": lambda w, n: w.hooks.append(
        w.model.register_forward_pre_hook(lambda m, i: i[0] + n)
    ),
    "no hook": lambda w, n: w.hooks and w.hooks.pop().remove(),
    "weight": lambda w, n: w.model.linear.weight.data.add_(n / 8),
    "new weight": lambda w, n: setattr(w.model.linear, "weight", nn.Parameter(torch.eye(3) * n)),
    "no bias": lambda w, n: setattr(w.model.linear, "bias", None),
    "frozen weights": lambda w, n: w.model.requires_grad_(n == 1),
    "submodule": lambda w, n: setattr(w.model, "drop", nn.Dropout(n / 4)),
    "training": lambda w, n: w.model.train(not w.model.training),
    "mode": lambda w, n: setattr(
        w, "mode", [torch.no_grad, torch.enable_grad, lambda: torch.autocast("cpu")][n - 1]
    ),
    "PyTorch's code": lambda w, n: setattr(
        w,
        "patch",
        [
            patching(F, "leaky_relu", lambda x, slope: x * slope),
            patching(nn.Dropout, "forward", lambda self, x: -x),
            patching(torch.Tensor, "tanh", lambda self: self.sin()),
        ][n - 1],
    ),
    "aliased tensors": lambda w, n: setattr(
        w, "alias", [torch.clone, lambda x: x, lambda x: x.view(4, 3)][n - 1]
    ),
    "aliased lists": lambda w, n: setattr(w, "shares_list", not w.shares_list),
}


def check(changes):
    eager = World(lambda step: step)
    jitted = World(lambda step: symshape.jit(step, fullgraph=True))
    for seed, (name, number) in enumerate([(None, 0), *changes]):
        for world in (eager, jitted) if name else ():
            CHANGES[name](world, number)
        # The second call is a hit.
        for _ in range(2):
            count = len(jitted.function.compilations)
            got, expected = jitted.call(seed), eager.call(seed)
            torch.testing.assert_close(
                got, expected, rtol=0, atol=0, msg=f"after {name}: {{}}".format
            )
        assert len(jitted.function.compilations) == count


@pytest.mark.parametrize("name", CHANGES)
def test_each_change_is_seen(name):
    check([(name, number) for number in (2, 3, 1)])


@pytest.mark.parametrize("seed", range(4))
def test_a_random_series_of_changes_is_seen(seed):
    draws = random.Random(seed)
    check([(draws.choice(list(CHANGES)), draws.randint(1, 3)) for _ in range(20)])
