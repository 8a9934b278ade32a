"""Formulas that test_derivatives.py cannot reach: at singular matrices, behind a choice of phase,
and of the kernels that run only on a GPU."""

import pytest
import torch
from derivative_checks import described
from eager import flatten, overload
from operator_samples import encoded
from replay import replay, transform
from samples import complex_, real
from samples.recurrent import BATCH, FEATURES, HIDDEN, STEPS, gates, state, weights


class Result:
    """Stands for result `index` of the calls so far."""

    def __init__(self, index):
        self.index = index


def run(transforms, inputs, calls, outputs):
    """Replays `calls`, each a name and its arguments, under `transforms`."""

    def argument(value):
        if isinstance(value, list):
            return [*map(argument, value)]
        if isinstance(value, Result):
            return {"ref": len(inputs) + value.index}
        if isinstance(value, torch.Tensor):
            return {"ref": next(n for n, x in enumerate(inputs) if x is value)}
        return encoded(value, [])

    record = {
        "inputs": [described(x, list(x.shape)) for x in inputs],
        "calls": [{"op": f"aten.{name}", "args": argument(args)} for name, *args in calls],
        "outputs": [argument(Result(n)) for n in outputs],
        "transforms": transforms,
    }
    (answer,) = transform([record])
    assert "error" not in answer, answer["error"]
    return replay(answer["program"], inputs, {})


def gradient(x, *calls, last):
    return run([{"kind": "grad", "argnums": [0]}], [x], calls, [last])[0]


def test_the_gradient_of_a_singular_determinant_is_the_adjugate():
    x = torch.tensor([[1.0, 2.0], [2.0, 4.0]], dtype=torch.float64)
    found = gradient(x, ("linalg_det", x), last=0)
    torch.testing.assert_close(found, torch.tensor([[4.0, -2.0], [-2.0, 1.0]]).double())


@pytest.mark.parametrize(
    ("name", "sizes", "part"),
    [
        ("linalg_svd", (4, 2), 0),
        ("linalg_svd", (2, 4), 2),
        ("linalg_eigh", (3, 3), 1),
        ("linalg_eig", (3, 3), 1),
    ],
)
def test_complex_vectors_have_the_gradient_of_pytorch(name, sizes, part):
    x = complex_(*sizes)
    args = [False] * (name == "linalg_svd")
    results = overload(f"aten.{name}.default")(x.requires_grad_(), *args)
    (wanted,) = torch.autograd.grad(results[part].abs().sum(), x)
    x = x.detach()
    found = gradient(x, (name, x, *args), ("abs", Result(part)), last=len(results))
    torch.testing.assert_close(found, wanted)


def decomposed(name, *args, results):
    """The first `results` of the call, from the decomposition that `jvp` runs."""
    inputs = [x for x in flatten(list(args)) if isinstance(x, torch.Tensor)]
    found = run([{"kind": "jvp", "argnums": [0]}], inputs, [(name, *args)], range(results))
    return found[:results]


def test_the_layers_of_the_libraries_compute_what_lstm_does():
    x, params = real(STEPS, BATCH, FEATURES).float(), [w.float() for w in weights(4)]
    hx, cx = real(1, BATCH, HIDDEN).float(), real(1, BATCH, HIDDEN).float()
    wanted = list(torch.lstm(x, [hx, cx], params, True, 1, 0.0, False, False, False))
    onednn = x, *params, hx, cx, False, [], 2, HIDDEN, 1, True, False, False, False
    torch.testing.assert_close(decomposed("mkldnn_rnn_layer", *onednn, results=3), wanted)
    cudnn = x, params, 4, None, hx, cx, 2, HIDDEN, 0, 1, False, 0.0, False, False, [], None
    torch.testing.assert_close(decomposed("_cudnn_rnn", *cudnn, results=3), wanted)


def test_the_fused_lstm_cell_and_its_backward_agree_with_those_of_the_cpu():
    (by_input, by_hidden), cx, grad_hy, grad_cy = gates(4), state(), state(), state()
    hy, cy, kept = decomposed("_thnn_fused_lstm_cell", by_input, by_hidden, cx, results=3)
    eye, nothing = torch.eye(4 * HIDDEN).double(), torch.zeros(4 * HIDDEN, HIDDEN).double()
    wanted = torch.lstm_cell(by_input + by_hidden, [cx, cx], eye, nothing)
    torch.testing.assert_close((hy, cy), wanted)

    found = decomposed(
        "_thnn_fused_lstm_cell_backward", grad_hy, grad_cy, cx, cy, kept, False, results=3
    )
    wanted = torch.ops.aten._thnn_differentiable_lstm_cell_backward(
        grad_hy, grad_cy, by_input, by_hidden, None, None, cx, cy
    )
    torch.testing.assert_close(found, list(wanted[:3]))


def test_the_fused_gru_cell_and_its_backward_agree_with_those_of_the_cpu():
    by_input, hx, w_hh, grad_hy = real(BATCH, 3 * HIDDEN), state(), weights(3)[1], state()
    by_hidden = hx @ w_hh.T
    hy, kept = decomposed("_thnn_fused_gru_cell", by_input, by_hidden, hx, results=2)
    eye = torch.eye(3 * HIDDEN).double()
    torch.testing.assert_close(hy, torch.gru_cell(by_input, hx, eye, w_hh))

    found = decomposed("_thnn_fused_gru_cell_backward", grad_hy, kept, False, results=3)
    wanted = torch.ops.aten._thnn_differentiable_gru_cell_backward(
        grad_hy, by_input, by_hidden, hx, None, None
    )
    torch.testing.assert_close(found, list(wanted[:3]))


def test_the_tangent_of_a_grouped_product_takes_rows_that_are_not_aligned():
    x, experts = real(5, 8).float(), real(2, 3, 8).float().mT
    offs = torch.tensor([2, 5], dtype=torch.int32)
    calls = [("_grouped_mm", x, experts, offs)]
    ones = torch.ones_like(experts.mT).mT
    _, tangent = run([{"kind": "jvp", "argnums": [1]}], [x, experts, offs], calls, [0])
    torch.testing.assert_close(tangent, torch._grouped_mm(x, ones, offs))
    found = run([{"kind": "grad", "argnums": [0]}], [x, experts, offs], calls, [0])
    torch.testing.assert_close(found[0], experts.sum(-1)[[0, 0, 1, 1, 1]])
