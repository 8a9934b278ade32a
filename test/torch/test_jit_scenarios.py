"""How often `symshape.jit` compiles, with every result compared with eager's."""

import functools
import inspect
import logging
import math
import re
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from custom_gradient import Seven
from torch import nn, randn
from torch._dynamo import mark_dynamic, mark_static, maybe_mark_dynamic
from torch._dynamo.decorators import mark_unbacked

import symshape

jit = functools.partial(symshape.jit, fullgraph=True)


def double(x):
    return x * 2


def times(x, n):
    return x * n


def compiles(function, calls):
    """The running total of compilations. A call that is no tuple is one argument."""
    jitted = function if hasattr(function, "compilations") else jit(function)
    totals = []
    for call in calls:
        arguments = call if type(call) is tuple else (call,)
        torch.testing.assert_close(
            jitted(*arguments), jitted.__wrapped__(*arguments), rtol=0, atol=0, equal_nan=True
        )
        totals.append(len(jitted.compilations))
    return totals


def sources(jitted, which=-1):
    return [argument.source for argument in jitted.compilations[which].graph.arguments]


def names(jitted):
    return [node.name for node in jitted.compilations[-1].graph.nodes]


def marked(mark, tensor, dim=0, **bounds):
    mark(tensor, dim, **bounds)
    return tensor


def test_dtype_grad_and_strides_are_guarded():
    calls = [randn(4, 8), randn(4, 8), randn(4, 8).double(), randn(4, 8, requires_grad=True)]
    assert compiles(double, [*calls, randn(8, 4).t()]) == [1, 1, 2, 3, 4]


def test_a_size_that_changes_becomes_a_symbol():
    f = jit(double)
    sizes = [(4, 8), (5, 8), (6, 8), (1, 8), (6, 9), (7, 3)]
    assert compiles(f, map(randn, sizes)) == [1, 2, 2, 3, 4, 4]
    assert sources(f) == ["L['x'].size(0)", "L['x'].size(1)", "L['x']"]
    assert f.compilations[0].reasons == ()
    assert "L['x'].size(0)" in f.compilations[1].reasons[0]


def test_a_new_rank_or_stride_becomes_symbolic():
    assert compiles(double, [randn(4), randn(4, 5), randn(6, 7)]) == [1, 2, 2]
    f = jit(double)
    rows = [torch.empty_strided((4, 3), (stride, 1)).normal_() for stride in (8, 9, 11)]
    assert compiles(f, rows) == [1, 2, 2]
    x = f.compilations[-1].graph.arguments[-1].value
    assert x.sizes == (4, 3) and isinstance(x.strides[0], symshape.SymInt)


def test_a_size_marked_dynamic_must_stay_so():
    assert compiles(double, [marked(mark_dynamic, randn(4)), randn(5), randn(6)]) == [1, 1, 1]
    with pytest.raises(symshape.ConstraintViolationError, match=r"L\['x'\].size\(0\)"):
        jit(lambda x: x + torch.ones(4))(marked(mark_dynamic, randn(4)))
    assert compiles(lambda x: x + torch.ones(4), [marked(maybe_mark_dynamic, randn(4))]) == [1]


def test_a_marked_range_is_guarded():
    first = marked(mark_dynamic, randn(4), min=3, max=8)
    assert compiles(double, [first, randn(8), randn(9)]) == [1, 1, 2]


def test_static_marks_and_parameters_outrank_dynamic():
    calls = [marked(mark_static, randn(n, 3)) for n in (4, 5, 6)]
    assert compiles(jit(double, dynamic=True), calls) == [1, 2, 3]
    calls = [nn.Parameter(randn(n)) for n in (4, 5, 6)]
    assert compiles(jit(double, dynamic=True), calls) == [1, 2, 3]


def test_an_unbacked_size_may_be_0_or_1_and_decides_no_branch():
    assert compiles(double, [marked(mark_unbacked, randn(n)) for n in (5, 1, 0)]) == [1, 1, 1]
    with pytest.raises(symshape.DataDependentError):
        jit(lambda x: x if x.size(0) > 3 else -x)(marked(mark_unbacked, randn(5)))


def test_equal_sizes_share_a_symbol():
    f = jit(lambda x, y: (x * 2, y * 2), dynamic=True)
    assert compiles(f, [(randn(a), randn(b)) for a, b in ((4, 4), (5, 5), (5, 6))]) == [1, 1, 2]


def test_an_int_that_changes_becomes_any_int():
    assert compiles(times, [(randn(3), n) for n in (3, 4, 5, 0, 1, -2)]) == [1, 2, 2, 2, 2, 2]


FACTOR = 0


def test_globals_and_booleans_stay_constant():
    def calls():
        global FACTOR
        for FACTOR in (3, 4, 5):  # noqa: B007
            yield randn(3)

    assert compiles(lambda x: x * FACTOR, calls()) == [1, 2, 3]
    assert compiles(times, [(randn(3), n) for n in (True, False, 1)]) == [1, 2, 3]


def test_a_float_that_changes_is_passed_as_a_tensor():
    examples = []

    def backend(graph, inputs):
        examples.append(inputs)
        return graph.replay()

    f = jit(times, backend=backend)
    factors = (0.5, 1.5, 2.5, math.nan, math.nan)
    assert compiles(f, [(randn(3), n) for n in factors]) == [1, 2, 2, 3, 3]
    assert examples[1][1].shape == () and examples[1][1].dtype == torch.float64


def test_an_unused_argument_has_no_guard():
    f = jit(lambda x, unused: x * 2)
    assert compiles(f, [(randn(3), randn(2)), (randn(3), "text")]) == [1, 1]
    assert sources(f) == ["L['x']"]


def test_aliasing_of_arguments_is_guarded():
    a, b = randn(3), randn(3)
    f = jit(lambda x, y: x + y)
    assert compiles(f, [(a, a), (a, b)]) == [1, 2]
    assert len(sources(f, 0)) == 1
    assert compiles(lambda x, y: x + y, [(a, b), (a, a)]) == [1, 2]
    assert compiles(lambda x, y: x + y, [(a, b), (a, a.view(3))]) == [1, 1]


def test_only_the_items_that_are_read_are_guarded():
    a, b, c = randn(3), randn(3), randn(3)
    calls = [[a, b], [a, "q"], [a, b, c], ((a, b),)]
    assert compiles(lambda xs: xs[0] * len(xs), calls) == [1, 1, 2, 3]


def test_the_keys_of_a_dict_are_guarded_once_it_is_iterated():
    a, b = randn(3), randn(3)
    assert compiles(lambda d: d["a"] * 2, [{"a": a}, {"a": a, "b": b}]) == [1, 1]
    assert compiles(lambda d: sum(d.values()), [{"a": a, "b": b}, {"b": b, "a": a}]) == [1, 2]


def test_an_object_is_guarded_by_its_type_and_what_is_read():
    class Config:
        def __init__(self, mode):
            self.mode = mode

    class Special(Config):
        pass

    configs = [Config("up"), Config("up"), Config("down"), Special("up")]
    calls = [(randn(3), each) for each in configs]
    assert compiles(lambda x, c: x + 1 if c.mode == "up" else x - 1, calls) == [1, 1, 2, 3]


def test_the_parameters_of_a_module_are_arguments():
    f = jit(lambda m, x: m(x))
    assert compiles(f, [(nn.Linear(3, n), randn(2, 3)) for n in (3, 3, 4, 5)]) == [1, 1, 2, 3]
    assert sum("weight" in each or "bias" in each for each in sources(f)) == 2


def test_writes_are_replayed_after_the_graph():
    @jit
    def f(x, xs, o):
        xs.append(x * 2)
        o.n = x + 1
        del o.mode
        return hasattr(o, "mode")

    for _ in range(2):
        x, xs, o = randn(3), [], SimpleNamespace(mode="up")
        assert f(x, xs, o) is False
        torch.testing.assert_close((xs, vars(o)), ([x * 2], {"n": x + 1}))
    assert len(f.compilations) == 1 and names(f) == ["mul", "add"]


def test_a_cell_holds_its_running_total():
    total, k = torch.zeros(3), "ab"

    @jit
    def add(x):
        nonlocal total
        total = total + x * len(k)

    totals = []
    for k in ("ab", "ab", "abc"):  # noqa: B007
        add(torch.ones(3))
        totals.append((len(add.compilations), total[0].item()))
    assert totals == [(1, 2), (1, 4), (2, 7)]


@pytest.mark.parametrize("dynamic", [False, True])
def test_several_results_have_a_node_each_and_a_size_has_none(dynamic):
    f = jit(lambda x: x.max(0).values + x.size(1), dynamic=dynamic)
    assert compiles(f, [randn(4, 5)]) == [1]
    assert names(f) == ["max", "getitem", "getitem", "add"]


class Scale(torch.autograd.Function):
    seen = []

    @staticmethod
    def forward(ctx, x, y):
        ctx.save_for_backward(y)
        ctx.save_for_backward(x)
        return x * y

    @staticmethod
    def backward(ctx, gradient):
        Scale.seen.append((ctx.saved_tensors, ctx.needs_input_grad))
        return gradient * 7, None


def test_apply_is_inlined_where_no_gradient_is_needed():
    f = jit(lambda x, y: Scale.apply(x, y))
    assert compiles(f, [(randn(3), randn(3))]) == [1] and names(f) == ["mul"]
    with torch.no_grad():
        assert compiles(f, [(randn(3, requires_grad=True), randn(3))]) == [2]
    assert names(f) == ["mul"]


def test_apply_keeps_its_own_gradient():
    bound_early = Scale.apply
    f = jit(lambda x, y: bound_early(x, y))
    for _ in range(2):
        x = randn(3, requires_grad=True)
        f(x, randn(3)).sum().backward()
        assert x.grad.tolist() == [7, 7, 7]
        (saved,), needs = Scale.seen.pop()
        assert saved is x and needs == (True, False)
    assert len(f.compilations) == 1 and names(f) == ["apply"]


def test_a_custom_jvp_breaks_only_where_a_gradient_is_needed():
    class Pushed(Scale):
        @staticmethod
        def jvp(ctx, x, y):
            return x

    f = jit(lambda x: Pushed.apply(x, 2))
    assert compiles(f, [randn(3)]) == [1]
    with pytest.raises(symshape.GraphBreakError, match="jvp"):
        f(randn(3, requires_grad=True))


def test_grad_mode_is_guarded():
    f, x = jit(double), randn(3, requires_grad=True)
    assert f(x).requires_grad
    with torch.no_grad():
        assert not f(x).requires_grad
    assert len(f.compilations) == 2


def test_super_follows_the_order_of_ancestors():
    class A(nn.Module):
        def forward(self, x):
            return x + 1

    class L(A):
        def forward(self, x):
            return super().forward(x) * 2

    class R(A):
        def forward(self, x):
            return super().forward(x) - 3

    class Z(L, R):
        pass

    f = jit(Z())
    assert compiles(f, [randn(3)]) == [1] and names(f) == ["add", "sub", "mul"]


def test_a_caught_exception_leaves_only_the_handler():
    def f(x, g, pattern):
        try:
            if "n" in inspect.signature(g).parameters and pattern.match("abc"):
                raise KeyError("found")
            return x + 1
        except LookupError:
            return x - 1

    f = jit(f)
    assert compiles(f, [(randn(3), times, re.compile("a"))]) == [1] and names(f) == ["sub"]
    assert compiles(f, [(randn(3), double, re.compile("a"))]) == [2] and names(f) == ["add"]


def test_transforms_use_the_custom_gradient():
    f = jit(lambda x: Seven.apply(x).sum())
    assert torch.func.grad(f)(randn(3)).tolist() == [7] * 3
    assert torch.vmap(torch.func.grad(f))(randn(2, 3)).tolist() == [[7] * 3] * 2
    x = randn(2, 3, requires_grad=True)
    torch.vmap(f)(x).sum().backward()
    assert x.grad.tolist() == [[7] * 3] * 2


def test_the_stack_of_transforms_is_guarded():
    f = jit(double)
    totals = []
    for depth in (0, 1, 1, 2, 0):
        transformed, x = f, randn(*[2] * depth, 3)
        for _ in range(depth):
            transformed = torch.vmap(transformed)
        assert torch.equal(transformed(x), x * 2)
        totals.append(len(f.compilations))
    assert totals == [1, 2, 2, 3, 3]


def test_an_array_goes_in_and_an_array_comes_back():
    f = jit(lambda v: np.sin(v) + np.finfo(np.float32).eps)
    values = [np.arange(3.0), np.ones(3), np.ones(3, np.float32)]
    assert compiles(f, values) == [1, 1, 2]
    assert sources(f) == ["L['v']"] and names(f) == ["sin", "add"]
    assert type(f(values[0])) is np.ndarray


def test_the_limits_of_a_dtype_are_constants():
    assert compiles(lambda x: x * np.iinfo(np.int8).max * torch.finfo(x.dtype).eps, [randn(3)]) == [
        1
    ]


def test_text_is_formatted_after_the_graph():
    f = jit(lambda x: ("{} {}".format("n", 3), f"{x + 1}"))
    assert f(torch.ones(2)) == ("n 3", "tensor([2., 2.])")
    assert f(torch.zeros(2)) == ("n 3", "tensor([1., 1.])")
    assert len(f.compilations) == 1 and names(f) == ["add"]


def test_prints_and_logs_show_real_values_and_split_nothing(capsys, caplog):
    logger = logging.getLogger("scenario")

    @jit
    def f(x):
        y = x * 2
        print(y)
        logger.warning("sum %s", y.sum())
        return y + 1

    for x in (torch.ones(2), torch.zeros(2)):
        assert torch.equal(f(x), x * 2 + 1)
    assert capsys.readouterr().out == "tensor([2., 2.])\ntensor([0., 0.])\n"
    assert caplog.messages == ["sum tensor(4.)", "sum tensor(0.)"]
    assert len(f.compilations) == 1


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x + int(x.size(0) / 3),
        lambda x: x + round(x.size(0) / 3),
        lambda x: x * math.sqrt(x.size(0)),
        lambda x: x + int(math.log2(x.size(0))),
        lambda x: x.new_ones(math.ceil(x.size(0) / 3)),
    ],
)
def test_arithmetic_on_a_size_stays_symbolic(function):
    assert compiles(jit(function, dynamic=True), map(randn, range(7, 40)))[-1] == 1
