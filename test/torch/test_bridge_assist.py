"""PyTorch decides more under `assist`, and loses no guard or assertion that it needs."""

import itertools
import random

import pytest
import torch
import torch.nn.functional as F
from test_bridge_guards import sizes
from torch._dispatch.python import enable_python_dispatcher
from torch._dynamo.source import LocalSource
from torch._subclasses import FakeTensorMode
from torch.fx.experimental.symbolic_shapes import (
    DimDynamic,
    GuardOnDataDependentSymNode,
    ShapeEnv,
    StatelessSymbolicContext,
    statically_known_true,
)

import symshape
from symshape.torch import assist


def ordered_cuts(x, numbers):
    start, middle, end = numbers.tolist()
    torch._check(start >= 0)
    torch._check(start <= middle)
    torch._check(middle <= end)
    return x.new_ones(end - start) if start <= end else x


def whole_blocks(x, numbers):
    n = numbers[0].item()
    torch._check(n > 0)
    torch._check(n % 16 == 0)
    return x.new_ones(n // 4, 4) if n % 4 == 0 else x


def shared_budget(x, numbers):
    prompt, answer, budget = numbers.tolist()
    torch._check(prompt >= 0)
    torch._check(answer >= 0)
    torch._check(prompt + answer <= budget)
    return x.new_ones(budget - prompt) if prompt <= budget else x


def padded_to_windows(x, numbers):
    n = numbers[0].item()
    torch._check(n > 0)
    padded = F.pad(x.new_ones(n), (0, (n + 6) // 7 * 7 - n))
    return padded.cumsum(0) if padded.size(0) >= n else x


def flat_index(x, numbers):
    row, rows, width = numbers.tolist()
    torch._check(row >= 0)
    torch._check(row < rows)
    torch._check(width > 0)
    return x + row * width if row * width < rows * width else x


class Module(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x, numbers):
        return self.function(x, numbers)


@pytest.mark.parametrize(
    ("function", "valid", "invalid"),
    [
        (ordered_cuts, [[1, 3, 6], [2, 2, 2]], [[1, 7, 6], [4, 3, 6]]),
        (whole_blocks, [[32], [16]], [[20]]),
        (shared_budget, [[3, 4, 8], [8, 0, 8], [0, 0, 0]], [[5, 4, 8], [9, -1, 8]]),
        (padded_to_windows, [[10], [7], [1]], [[0]]),
        (flat_index, [[2, 5, 3], [0, 1, 1]], [[5, 5, 3], [2, 5, 0]]),
    ],
)
def test_a_refused_program_exports_and_keeps_its_checks(function, valid, invalid):
    x = torch.arange(8.0)
    example = (x, torch.tensor(valid[0]))
    with pytest.raises(GuardOnDataDependentSymNode):
        torch.export.export(Module(function), example)
    with assist() as assistance:
        exported = torch.export.export(Module(function), example).module()
    assert assistance.decided > 0
    for numbers in map(torch.tensor, valid):
        assert torch.equal(exported(x, numbers), function(x, numbers))
    for numbers in map(torch.tensor, invalid):
        with pytest.raises(RuntimeError, match="Runtime assertion failed"):
            exported(x, numbers)


def test_what_does_not_follow_is_still_refused():
    def halves(x, numbers):
        n = numbers[0].item()
        torch._check(n % 6 == 0)
        return x if n % 4 == 0 else -x

    with assist(), pytest.raises(GuardOnDataDependentSymNode):
        torch.export.export(Module(halves), (torch.zeros(2), torch.tensor([12])))


def test_a_check_in_a_branch_says_nothing_outside_it():
    def branching(x, numbers):
        n = numbers[0].item()

        def checked(x):
            m = numbers[1].item()
            torch._check(m % 4 == 0)
            torch._check((n + m) % 4 == 0)
            return x + m

        y = torch.cond(x.sum() > 0, checked, lambda x: x - 1, (x,))
        return y if n % 2 == 0 else -y

    with assist(), pytest.raises(Exception, match="data-dependent expression Eq"):
        torch.export.export(Module(branching), (torch.ones(2), torch.tensor([8, 4])), strict=True)


def test_a_check_on_data_is_recorded_even_if_it_follows():
    shape_env = ShapeEnv()
    a, b, c = (shape_env.create_unbacked_symint() for _ in range(3))
    with assist():
        for condition in (a <= b, b <= c, a <= c):
            torch._check(condition)
    assert shape_env.num_deferred_runtime_asserts == 3


def test_no_guard_is_traded_for_an_assertion_or_for_guards_on_other_sizes():
    shape_env = ShapeEnv()
    a, b, c, d = sizes(shape_env, 9, 20, 30, 40)
    u = shape_env.create_unbacked_symint()
    with assist():
        torch._check(a < u)
        torch._check(u < b)
        assert b < c and c < d
        assert not statically_known_true(a < b) and not statically_known_true(b < d)


def emitted_guards(shape_env, symbols):
    """What PyTorch would check. Its own joined expression puts no brackets around an `or`."""
    names = [f"t{place}" for place in range(len(symbols))]
    guards = shape_env.produce_guards(symbols, [LocalSource(name) for name in names])
    code = compile(" and ".join(f"({guard})" for guard in guards), "guards", "eval")
    return lambda *point: shape_env.evaluate_guards_expression(code, point)


def test_a_guard_does_not_prove_itself_away():
    shape_env = ShapeEnv()
    a, b = sizes(shape_env, 9, 4)
    with assist():
        assert torch.sym_max(1, a - b) == a - b
        shape_env.simplify.cache_clear()
        accepts = emitted_guards(shape_env, [a, b])
    assert accepts(7, 3) and not accepts(3, 7)


@pytest.mark.parametrize("seed", range(8))
def test_the_guards_accept_the_sizes_that_take_the_same_branches(seed):
    def branches(h, w):
        rng = random.Random(seed)
        for _ in range(8):
            k = rng.randint(2, 4)
            excess = torch.sym_max(0, h - w)
            choices = [h % k == 0, h % (2 * k) == 0, h // k > w // 2, h + k > w, excess < k]
            yield bool(rng.choice(choices))

    shape_env, hints = ShapeEnv(), (8 + seed, 17 - seed)
    symbols = list(sizes(shape_env, *hints))
    with assist():
        taken = list(branches(*symbols))
        accepts = emitted_guards(shape_env, symbols)
    for point in itertools.product(range(2, 26), repeat=2):
        assert accepts(*point) == (list(branches(*point)) == taken)


def padded_windows(x, window=7):
    for _ in range(2):
        batch, height, width, channels = x.shape
        x = F.pad(x, (0, 0, 0, -width % window, 0, -height % window))
        rows, columns = x.size(1) // window, x.size(2) // window
        tiles = x.view(batch, rows, window, columns, window, channels).transpose(2, 3)
        tiles = tiles.reshape(-1, window * window, channels).softmax(1)
        x = tiles.view(batch, rows, columns, window, window, channels).transpose(2, 3)
        x = x.reshape(batch, rows * window, columns * window, channels)[:, :height, :width]
        x = x[:, ::2, ::2].contiguous()
    return x


def trace_padded_windows():
    mode = FakeTensorMode(shape_env=ShapeEnv())
    dims = [DimDynamic.STATIC, DimDynamic.DYNAMIC, DimDynamic.DYNAMIC, DimDynamic.STATIC]
    x = mode.from_tensor(torch.zeros(2, 30, 45, 4), symbolic_context=StatelessSymbolicContext(dims))
    with mode, enable_python_dispatcher():
        result = padded_windows(x)
    return mode.shape_env, list(x.shape[1:3]), result


def test_padded_windows_get_fewer_guards_that_accept_no_less_and_nothing_wrong():
    alone, alone_sizes, _ = trace_padded_windows()
    with assist():
        helped, helped_sizes, result = trace_padded_windows()
    assert len(helped.guards) < len(alone.guards)
    before, after = emitted_guards(alone, alone_sizes), emitted_guards(helped, helped_sizes)
    for point in itertools.product(range(2, 50, 3), range(2, 50, 2)):
        assert after(*point) or not before(*point)
        if after(*point):
            at = {size.node.expr: n for size, n in zip(helped_sizes, point, strict=True)}
            traced = [n if type(n) is int else n.node.expr.xreplace(at) for n in result.shape]
            assert traced == list(padded_windows(torch.zeros(2, *point, 4)).shape)


def test_everything_is_restored():
    before, shape_env = dict(vars(ShapeEnv)), ShapeEnv()
    dispatch = FakeTensorMode.dispatch
    n = shape_env.create_unbacked_symint()
    torch._check(n % 16 == 0)
    assert not statically_known_true(n % 4 == 0)
    with pytest.raises(KeyError), assist():
        with assist():
            shape_env._maybe_evaluate_static.cache_clear()
        assert statically_known_true(n % 4 == 0)
        raise KeyError
    assert dict(vars(ShapeEnv)) == before
    assert FakeTensorMode.dispatch is dispatch
    assert not statically_known_true(n % 4 == 0)


def test_an_unknown_release_is_refused(monkeypatch):
    monkeypatch.setattr(torch, "__version__", "2.130.0")
    with pytest.raises(symshape.UnsupportedError, match="this is 2.130.0"), assist():
        pass


def test_the_root_of_a_square_number_of_tokens_needs_no_guard():
    class Regrid(torch.nn.Module):
        def forward(self, x):
            tokens = x.flatten(0, 1)
            side = torch.sym_int(tokens.size(0) ** 0.5)
            return tokens.view(side, side, 5)

    side = torch.export.Dim("side", min=2, max=80)
    with assist():
        program = torch.export.export(
            Regrid(), (torch.ones(6, 6, 5),), dynamic_shapes=({0: side, 1: side},)
        )
    assert program.module()(torch.ones(11, 11, 5)).shape == (11, 11, 5)
