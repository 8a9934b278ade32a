"""Formulas of layers for which PyTorch's own derivatives or kernels are no reference here.

Autograd holds the saved statistics of a normalisation constant past some order, and some kernels
run only on a GPU. So the reference is the layer written out in elementary calls.
"""

import math

import pytest
import torch
from derivative_checks import pulled_back
from replay import replay, transform
from samples import positive, real

EPS = 0.01


def ref(n):
    return {"ref": n}


def run(op, args, inputs, transforms, results):
    """The outputs of the program that is recorded for one call, which gives `results`."""
    described = [
        {"tensor": {"sizes": list(x.shape), "dtype": str(x.dtype).removeprefix("torch.")}}
        for x in inputs
    ]
    record = {
        "inputs": described,
        "calls": [{"op": f"aten.{op}", "args": args}],
        "outputs": [ref(n) for n in results],
        "transforms": transforms,
    }
    (answer,) = transform([record])
    assert "program" in answer, answer
    return replay(answer["program"], inputs, {})


def standardised(x, dims):
    variance, mean = torch.var_mean(x, dims, correction=0, keepdim=True)
    return (x - mean) * torch.rsqrt(variance + EPS)


NORMS = {
    "native_layer_norm": (
        [ref(0), [4], ref(1), None, EPS],
        [(2, 3, 4), (4,)],
        lambda x, w: standardised(x, [2]) * w,
    ),
    "native_batch_norm": (
        [ref(0), ref(1), None, None, None, True, 0.1, EPS],
        [(2, 3, 4), (3,)],
        lambda x, w: standardised(x, [0, 2]) * w[:, None],
    ),
    "_weight_norm_interface": (
        [ref(0), ref(1), 0],
        [(3, 4), (3, 1)],
        lambda v, g: v * g / v.square().sum(1, keepdim=True).sqrt(),
    ),
}


@pytest.mark.parametrize("order", [2, 3])
@pytest.mark.parametrize("op", NORMS)
def test_higher_derivatives_of_normalisations(op, order):
    args, sizes, elementary = NORMS[op]
    torch.manual_seed(0)
    inputs = [real(*each) for each in sizes]
    record = {
        "inputs": [{"tensor": {"sizes": each, "dtype": "float64"}} for each in sizes],
        "calls": [
            {"op": f"aten.{op}", "args": args},
            {"op": "aten.sin", "args": [ref(2)]},
        ],
        "transforms": [{"kind": "grad", "argnums": [0]}] * order,
    }
    results = 2 if "weight" in op else 3
    record["outputs"] = [ref(2 + results)]

    def reference(x, parameter):
        return elementary(x, parameter).sin()

    for _ in range(order):
        reference = torch.func.grad(lambda x, w, inner=reference: inner(x, w).sum())
    (answer,) = transform([record])
    torch.testing.assert_close(replay(answer["program"], inputs, {})[0], reference(*inputs))


def one_example(op, inputs, args, count):
    """The results of a call that has no kernel here, by its formula under `vmap`."""
    batched = [x[None].clone() for x in inputs]
    mapped = [{"kind": "vmap", "in_dims": [0] * len(inputs), "out_dims": 0}]
    found = run(op, args, batched, mapped, range(len(inputs), len(inputs) + count))
    return [x[0] for x in found]


def test_the_steps_of_sync_batch_norm_make_up_a_batch_norm():
    torch.manual_seed(0)
    x, gradient, weight, bias = real(5, 3, 4), real(5, 3, 4), real(3), real(3)
    refs = [ref(n) for n in range(8)]
    parts = [one_example("batch_norm_stats", [p], [ref(0), EPS], 2) for p in x.split([2, 3])]
    counts = torch.tensor([8.0, 12.0], dtype=torch.float64)
    gathered = [x, *map(torch.stack, zip(*parts, strict=True)), counts]
    args = [*refs[:3], None, None, 0.1, EPS, ref(3)]
    saved = one_example("batch_norm_gather_stats_with_counts", gathered, args, 2)
    (output,) = one_example("batch_norm_elemt", [x, weight, bias, *saved], [*refs[:5], EPS], 1)
    given = [gradient, x, *saved, weight]
    sums = one_example("batch_norm_backward_reduce", given, [*refs[:5], True, True, True], 4)
    (of_x,) = one_example("batch_norm_backward_elemt", [*given, *sums[:2], counts.int()], refs, 1)

    def reference(x, weight, bias):
        return [standardised(x, [0, 2]) * weight[:, None] + bias[:, None]]

    expected = pulled_back(reference, [0, 1, 2], 3)(x, weight, bias, gradient)
    torch.testing.assert_close([output, of_x, *sums[2:]], expected)


def test_the_gradient_kernel_of_rms_norm():
    torch.manual_seed(0)
    x, gradient, weight = real(5, 4), real(5, 4), positive(4)
    root = torch.rsqrt(x.square().mean(1, keepdim=True) + EPS)
    args = [ref(0), ref(1), [4], ref(2), ref(3), [True, True]]
    found = one_example("_fused_rms_norm_backward", [gradient, x, root, weight], args, 2)
    reference = pulled_back(lambda x, w: [torch.rms_norm(x, [4], w, EPS)], [0, 1], 2)
    torch.testing.assert_close(found, reference(x, weight, gradient)[1:])


def test_the_second_derivative_of_a_scattered_product_where_two_factors_are_zero():
    own = torch.tensor([2.0, 0.0, 3.0], dtype=torch.float64)
    sent = torch.tensor([0.0, 0.0, 5.0, 0.0, 7.0, 0.0], dtype=torch.float64)
    index = torch.tensor([0, 0, 0, 1, 1, 2])
    args = [ref(0), 0, ref(1), ref(2), "prod"]
    twice = [{"kind": "grad", "argnums": [2]}, {"kind": "grad", "argnums": [0]}]
    # The sum of the gradient by `own` is s0 s1 s2 + s3 s4 + s5.
    (found,) = run("scatter_reduce.two", args, [own, index, sent], twice, [3])
    assert found.tolist() == [0, 0, 0, 7, 0, 1]
    twice[1] = twice[0]
    (found,) = run("scatter_reduce.two", args, [own, index, sent], twice, [3])
    assert found.tolist() == [10, 10, 0, 0, 0, 0]


@pytest.mark.parametrize("argnums", [[2, 2, 2], [2, 0, 2], [0, 2, 2], [2, 2, 2, 2]])
def test_higher_derivatives_of_a_scattered_product_where_many_factors_are_zero(argnums):
    own = torch.tensor([2.0, 0.0, 3.0], dtype=torch.float64)
    sent = torch.tensor([0.0, 0, 0, 5, 0, 0, 7, 0, 0, 0, 0], dtype=torch.float64)
    index = torch.tensor([0, 0, 0, 0, 1, 1, 1, 2, 2, 2, 2])
    args = [ref(0), 0, ref(1), ref(2), "prod"]
    grads = [{"kind": "grad", "argnums": [n]} for n in argnums]
    (found,) = run("scatter_reduce.two", args, [own, index, sent], grads, [3])

    leaves = {0: own.clone().requires_grad_(), 2: sent.clone().requires_grad_()}
    expected = sum(math.prod(leaves[2][index == n], start=leaves[0][n]) for n in range(3))
    for n in reversed(argnums):  # The outermost transform comes first.
        (expected,) = torch.autograd.grad(expected.sum(), leaves[n], create_graph=True)
    assert expected.any()
    torch.testing.assert_close(found, expected.detach())
