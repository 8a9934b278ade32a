"""Control flow under grad, jvp, vmap and functionalize gives the values of plain Python loops."""

import json

import pytest
import torch
from torch import nn
from torch._higher_order_ops import map as map_rows
from torch._higher_order_ops import scan, while_loop

symshape = pytest.importorskip("symshape")
symshape_torch = pytest.importorskip("symshape.torch")


class Eager:
    """What the operators of control flow mean."""

    @staticmethod
    def cond(predicate, then, otherwise, operands):
        return (then if predicate else otherwise)(*operands)

    @staticmethod
    def scan(step, carried, rows):
        outputs = []
        for row in rows:
            carried, output = step(carried, row)
            outputs.append(output)
        return carried, torch.stack(outputs)

    @staticmethod
    def map(step, rows):
        return torch.stack([step(row) for row in rows])

    @staticmethod
    def while_loop(test, step, carried):
        while test(*carried):
            carried = step(*carried)
        return carried


class Traced:
    cond, scan, map, while_loop = map(staticmethod, (torch.cond, scan, map_rows, while_loop))


def branch_on_data(flow, x, w):
    return flow.cond(x.sum() > 0, lambda x: (x @ w).sin(), lambda x: x.exp() * w[0], (x,))


def branch_on_weights(flow, x, w):
    return flow.cond(w.sum() > 0, lambda x: (x @ w).tanh(), lambda x: x.cos(), (x * w[1],))


def branch_on_size(flow, x, w):
    return flow.cond(x.size(0) > 4, lambda x: (x @ w).sin(), lambda x: x * w[0] * x.size(0), (x,))


def recurrence(flow, x, w):
    def step(state, row):
        state = (state @ w + row).tanh()
        return state, state * row

    last, rows = flow.scan(step, torch.zeros(3, dtype=x.dtype), x * w[2])
    return rows + last


def each_row(flow, x, w):
    return flow.map(lambda row: (row @ w).sin().mul_(2), x * w[0])


def branch_in_loop(flow, x, w):
    def step(state, row):
        state = flow.cond(row.sum() > 0, lambda s: s @ w, lambda s: s * row, (state + row,))
        return state.tanh(), state.clone()

    return flow.scan(step, w[0].clone(), x)[1]


def counted_loop(flow, x, w):
    start = torch.zeros((), dtype=torch.int64), x
    return flow.while_loop(lambda n, x: n < 3, lambda n, x: (n + 1, (x @ w).sin()), start)[1]


def loop_on_data(flow, x, w):
    return flow.while_loop(
        lambda x: x.abs().sum() < 50, lambda x: (x * 2 + w[0].abs(),), (x.abs(),)
    )[0]


DIFFERENTIABLE = [
    branch_on_data,
    branch_on_weights,
    branch_on_size,
    recurrence,
    each_row,
    branch_in_loop,
]
LOOPS = [counted_loop, loop_on_data]


class Model(nn.Module):
    def __init__(self, function):
        super().__init__()
        torch.manual_seed(0)
        self.function, self.w = function, nn.Parameter(torch.randn(3, 3, dtype=torch.float64))

    def forward(self, x):
        return self.function(Traced, x, self.w)


def rows(*sizes):
    return torch.randn(*sizes, 3, dtype=torch.float64)


@pytest.fixture(scope="module", params=DIFFERENTIABLE + LOOPS)
def case(request):
    model = Model(request.param)
    sizes = ({0: torch.export.Dim("n", min=2)},)
    program = torch.export.export(model, (rows(6),), dynamic_shapes=sizes)
    return request.param, model.w, symshape_torch.graph_of(program)


def run(graph, *inputs):
    """Also through the stored form, which must infer."""
    stored = symshape.Graph.load(graph.to_json().encode())
    symshape.ShapeEnv().infer(stored)
    assert "symshape." not in graph.to_json()
    return symshape_torch.to_fx(stored)(*(x.detach() for x in inputs))


def with_gradient(function, x, w, cotangent):
    output = function(Eager, x, w)
    return output, torch.autograd.grad(output, w, cotangent)[0]


def test_functionalize_keeps_the_values(case):
    function, w, graph = case
    functional = graph.transformed(functionalize=True)
    assert "mul_" not in json.dumps(json.loads(functional.to_json())["calls"])
    for x in (rows(3), rows(6)):
        torch.testing.assert_close(run(functional, w, x)[0], function(Eager, x, w))


def test_vmap_is_a_loop(case):
    function, w, graph = case
    for x in (rows(5, 3), rows(4, 6)):
        expected = torch.stack([function(Eager, example, w) for example in x])
        torch.testing.assert_close(run(graph.transformed(vmap=True), w, x)[0], expected)


def test_grad_is_that_of_eager(case):
    function, w, graph = case
    if function in LOOPS:
        with pytest.raises(symshape.UnsupportedError, match="grad has no rule for while_loop"):
            graph.transformed(grad=True)
        return
    joint, per_example = graph.transformed(grad=True), graph.transformed(grad=True, vmap=True)
    for x, cotangents in ((rows(4, 3), rows(4, 3)), (rows(4, 6), rows(4, 6))):
        expected = [with_gradient(function, a, w, b) for a, b in zip(x, cotangents, strict=True)]
        found = [run(joint, w, a, b) for a, b in zip(x, cotangents, strict=True)]
        torch.testing.assert_close(found, expected)
        stacked = [torch.stack(column) for column in zip(*expected, strict=True)]
        torch.testing.assert_close(list(run(per_example, w, x, cotangents)), stacked)


def test_a_tangent_is_that_of_eager(case):
    function, w, graph = case
    env = symshape.ShapeEnv()
    n = env.symbol("n", min=2, hint=6)

    def pushed(weight, x, tangent):
        return symshape.jvp(lambda w: env.evaluate(graph, w, x)[0], [weight], [tangent])[1]

    metas = [env.tensor(sizes, dtype="float64") for sizes in ([3, 3], [n, 3], [3, 3])]
    module = symshape_torch.to_fx(symshape.record(pushed, *metas))
    for x in (rows(3), rows(6)):
        tangent = rows(3)
        expected = torch.autograd.functional.jvp(lambda w, x=x: function(Eager, x, w), w, tangent)[
            1
        ]
        torch.testing.assert_close(module(w.detach(), x, tangent)[0], expected)
