"""The adapter's rows for PyTorch's values, and its parts of the frontend's scenarios."""

import gc
import inspect
import logging
import re
import weakref

import pytest
import torch
from ast_tracer import Compiler, comptime
from custom_gradient import Seven
from torch import nn, randn
from torch.func import grad, vmap
from torch.fx.experimental.symbolic_shapes import ShapeEnv
from torch.testing import assert_close
from torch.testing._internal.two_tensor import TwoTensor

from symshape import GraphBreakError
from symshape._adapter.host import Adapter
from symshape._core import _Source, _Variants

LOGGER = logging.getLogger(__name__)


def double(x):
    return x * 2


def times(x, n):
    return x * n


def frame(value):
    return {"v": value}, {}, True, False, None, 0


def variant_of(value):
    variants = _Variants.make(Adapter())
    trace = variants.trace(frame(value))
    trace.wrap(_Source.local("v")).kind()
    trace.finish(None)
    trace.install(0, [])
    return variants


def kinds_of_tensor():
    with torch.inference_mode():
        inferred = randn(2, 3)
    return [
        *(randn(2, 3), randn(3, 2).t(), randn(2, 3).double(), randn(2, 3, requires_grad=True)),
        *(nn.Parameter(randn(2, 3)), inferred, torch._neg_view(randn(2, 3)), randn(0, 3)),
        *(randn(2, 3).cfloat(), randn(2, 3).cfloat().conj(), randn(2, 3, device="meta")),
        *(torch._to_functional_tensor(randn(2, 3)), randn(2, 3).to_sparse(), randn(())),
    ]


@pytest.mark.parametrize("index", range(14))
def test_a_tensor_guard_accepts_its_own_kind_and_no_other(index):
    variants = variant_of(kinds_of_tensor()[index])
    # The first tensor that DLPack refuses moves all later reading to Python.
    for _ in range(2):
        accepted = [variants.find(frame(each)) is not None for each in kinds_of_tensor()]
        assert accepted == [place == index for place in range(14)]


def test_a_float_is_a_tensor_argument_unless_it_is_specialised():
    calls = [(randn(3), n) for n in (0.5, 1.5, 2.5)]
    f = Compiler(times)
    assert f.totals(calls) == [1, 2, 2]
    assert_close(f.graph_arguments[-1], torch.tensor(2.5, dtype=torch.float64))
    assert Compiler(times, specialize_float=True).totals(calls) == [1, 2, 3]
    calls = [(randn(3), n) for n in (3, 4, 5)]
    assert Compiler(times, specialize_int=True).totals(calls) == [1, 2, 3]


def test_a_symbol_of_an_outer_trace_is_an_argument():
    def plus_one(n):
        return n + 1

    env, f = ShapeEnv(), Compiler(plus_one)
    for hint in (4, 7):
        source = torch._dynamo.source.ConstantSource(f"n{hint}")
        n = env.create_symintnode(env.create_symbol(hint, source), hint=hint)
        assert f(n).node.expr == n.node.expr + 1
    assert len(f.compiled) == 1 and f.sources() == ["L['n']"] and not env.guards


def test_a_branch_on_an_outer_symbol_is_a_guard_of_the_outer_trace():
    def large(n):
        if n > 5:
            return "yes"
        return "no"

    env = ShapeEnv()
    n = env.create_symintnode(env.create_symbol(7, torch._dynamo.source.LocalSource("n")), hint=7)
    assert Compiler(large)(n) == "yes"
    assert [bool(guard.expr.subs(n.node.expr, at)) for guard in env.guards for at in (5, 6)] == [
        False,
        True,
    ]


def test_a_wrapper_subclass_is_guarded_by_its_inner_tensors():
    def inner_sum(x):
        return x.a + x.b

    f = Compiler(inner_sum)
    for make, total in ((randn, 1), (randn, 1), (lambda n: randn(n).double(), 2)):
        x = TwoTensor(make(3), make(3))
        assert_close(f(x), x.a + x.b)
        assert len(f.compiled) == total
    assert f.sources() == ["L['x'].a", "L['x'].b"]


def test_a_subclass_that_overrides_functions_sees_the_operators():
    class Named(torch.Tensor):
        @classmethod
        def __torch_function__(cls, function, types, args=(), kwargs=None):
            return function

    assert Compiler(double)(randn(3).as_subclass(Named)) == "aten.mul.Tensor"


class Scaled(nn.Module):
    def __init__(self, weight):
        super().__init__()
        self.weight = weight

    def forward(self, x):
        return x * self.weight


def forward(m, x):
    return m.forward(x)


def test_a_specialised_module_is_a_part_of_the_graph():
    first, second = (Scaled(nn.Parameter(randn(3))) for _ in range(2))
    x = randn(3)
    f = Compiler(forward, specialised_modules=[first, second])
    for m in (first, second, first):
        assert_close(f(m, x), m(x))
    assert len(f.compiled) == 2 and f.sources() == ["L['x']"]
    assert f.compiled[0].constants[0][1] is first.weight
    f = Compiler(forward)
    assert f.totals([(first, x), (second, x)]) == [1, 1] and "L['m'].weight" in f.sources()


def test_a_recurrent_module_breaks_unless_it_is_allowed():
    def width(m):
        return m.hidden_size

    with pytest.raises(GraphBreakError, match="recurrent"):
        Compiler(width)(nn.GRU(2, 3))
    assert Compiler(width, allow_recurrent=True)(nn.GRU(2, 3)) == 3


class Shift(nn.Module):
    def __init__(self, by):
        super().__init__()
        self.__dict__["by"] = by


def test_super_initialises_a_new_module_and_no_old_one():
    def make(x):
        m = Shift(x + 1)
        return m, m.training

    def again(m):
        return m.__init__(1)

    m, training = Compiler(make)(torch.zeros(2))
    assert type(m) is Shift and training and m.by.tolist() == [1, 1]
    assert vars(m).keys() == vars(Shift(1)).keys()
    with pytest.raises(GraphBreakError, match="not new"):
        Compiler(again)(m)


def test_the_state_of_an_optimizer_is_keyed_by_parameters():
    def velocity(optimizer, p):
        return optimizer.state[p]["momentum_buffer"] * optimizer.param_groups[0]["lr"]

    parameters = [nn.Parameter(randn(3)) for _ in range(2)]
    optimizer, f = torch.optim.SGD(parameters, lr=0.5, momentum=0.9), Compiler(velocity)
    for _ in range(2):
        for p in parameters:
            p.grad = randn(3)
        optimizer.step()
        for p in parameters:
            assert_close(f(optimizer, p), velocity(optimizer, p))
    assert len(f.compiled) == 2
    references = [weakref.ref(each) for each in (optimizer, *parameters)]
    del optimizer, parameters, p
    gc.collect()
    assert [each() for each in references] == [None] * 3


def test_the_descriptor_of_a_tensor_property_reads_it():
    def read(x):
        return torch.Tensor.shape.__get__(x), torch.Tensor.T.__get__(x)

    f, x = Compiler(read), randn(2, 3)
    for _ in range(2):
        assert_close(f(x), read(x))
    assert len(f.compiled) == 1 and f.targets() == ["numpy_T"]


def test_type_info_and_versions_fold():
    def limits(x):
        return torch.finfo(x.dtype).eps, torch.iinfo(torch.int8).max, torch.__version__.split(".")

    f = Compiler(limits)
    for x in (randn(2), randn(2).double()):
        assert f(x) == limits(x)
    assert f.targets() == []


class Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, y):
        ctx.save_for_backward(y)
        ctx.save_for_backward(x)
        ctx.twice = x * 2
        return x * y

    @staticmethod
    def backward(ctx, gradient):
        return gradient * ctx.saved_tensors[0] * ctx.twice, None


def test_apply_is_two_subgraphs_or_inlined():
    def product(x, y):
        return Product.apply(x, y)

    f, x = Compiler(product), randn(3, requires_grad=True)
    f(x, randn(3)).sum().backward()
    assert_close(x.grad, x * x * 2)
    assert f.targets() == ["apply", "getitem"]
    assert not f(x.detach(), randn(3)).requires_grad and f.targets() == ["mul", "mul"]


def seven(x):
    return Seven.apply(x)


def test_an_allow_listed_function_is_one_opaque_node():
    f, x = Compiler(seven, allow_listed=[Seven]), randn(3, requires_grad=True)
    f(x).sum().backward()
    assert f.targets() == ["apply"] and x.grad.tolist() == [7] * 3


def test_a_custom_jvp_breaks_where_a_gradient_is_needed():
    class Pushed(Seven):
        @staticmethod
        def jvp(ctx, x):
            return x

    def pushed(x):
        return Pushed.apply(x)

    assert Compiler(pushed)(torch.ones(1)).item() == 2
    with pytest.raises(GraphBreakError, match="jvp"):
        Compiler(pushed)(randn(3, requires_grad=True))


def test_a_context_from_outside_gets_its_writes_after_the_graph():
    def body(ctx, x):
        ctx.save_for_backward(x + 1)
        ctx.factor = 3
        return x * 2

    f = Compiler(body)

    class Outer(torch.autograd.Function):
        forward = staticmethod(f)

        @staticmethod
        def backward(ctx, gradient):
            return ctx.saved_tensors[0] * ctx.factor

    for _ in range(2):
        x = randn(3, requires_grad=True)
        Outer.apply(x).sum().backward()
        assert_close(x.grad, (x + 1) * 3)
    assert len(f.compiled) == 1


def test_traced_transforms_use_the_custom_gradient():
    def loss(x):
        return seven(x).sum()

    def gradient(x):
        return grad(loss, x)

    def gradients(x):
        return vmap(gradient, x)

    def batched(x):
        return vmap(seven, x)

    assert Compiler(gradient)(randn(3)).tolist() == [7] * 3
    assert Compiler(gradients)(randn(2, 3)).tolist() == [[7] * 3] * 2
    x = randn(2, 3, requires_grad=True)
    Compiler(batched)(x).sum().backward()
    assert x.grad.tolist() == [[7] * 3] * 2


def test_the_options_of_a_transform_are_kept():
    def weighted(x, w):
        return (x * w).sum(), x + 1

    def transformed(x, w):
        gradient = grad(weighted, x, w, argnums=(1,), has_aux=True)
        return gradient, vmap(times, x, w, in_dims=(1, None), out_dims=1)

    x, w = randn(2, 2), randn(2)
    expected = grad(weighted, (1,), True)(x, w), vmap(times, (1, None), 1)(x, w)
    assert_close(Compiler(transformed)(x, w), expected)


def test_a_format_folds_or_waits_for_the_real_values():
    def texts(x):
        return "{} {}".format("n", 3), "{}".format(x + 1)  # noqa: UP032

    f = Compiler(texts)
    for x in (randn(2), randn(2)):
        assert f(x) == texts(x)
    assert len(f.compiled) == 1 and f.targets() == ["add"]


def test_print_breaks_unless_it_is_registered_and_a_logger_always(capsys):
    def printing(x):
        y = x * 2
        print(y)
        return y + 1

    def logged(x):
        LOGGER.warning(x * 2)

    with pytest.raises(GraphBreakError, match="print"):
        Compiler(printing)(randn(2))
    f = Compiler(printing, debugging=[print])
    assert f.totals([(torch.ones(2),), (torch.zeros(2),)]) == [1, 1]
    assert capsys.readouterr().out == "tensor([2., 2.])\ntensor([0., 0.])\n"
    with pytest.raises(GraphBreakError, match="warning"):
        Compiler(logged, debugging=[print])(randn(2))


def test_a_callback_at_compile_time_runs_once_and_adds_no_node():
    seen = []

    def note(positional, named):
        seen.append(positional[0].meta().sizes)
        assert any("L['x']" in guard for guard in positional[0].trace.guards())

    def noting(x):
        return comptime(note, x)

    f = Compiler(noting)
    assert [f(randn(2, 3)), f(randn(2, 3))] == [None, None]
    assert seen == [(2, 3)] and f.targets() == []


def test_a_caught_exception_leaves_only_the_handler():
    def guarded(x, function, pattern):
        try:
            if "n" in inspect.signature(function).parameters:
                if pattern.match("abc"):
                    raise KeyError("found")
            return x + 1
        except LookupError:
            return x - 1

    f, x = Compiler(guarded), randn(3)
    for function, target in ((times, "sub"), (double, "add")):
        assert_close(f(x, function, re.compile("a")), guarded(x, function, re.compile("a")))
        assert f.targets() == [target]
