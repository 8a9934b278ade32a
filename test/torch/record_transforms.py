"""Prints what torch.func makes of the functions in test/transform/recorded_test.cpp.

    python test/torch/record_transforms.py > test/data/transforms/answers.txt

A line has a function's name, the sizes b, n and m, and each output's dtype and sizes, or `refused`.
The functions in `WITH_STRIDES` also have their strides and offsets.
"""

import torch
from torch.func import functionalize, grad, hessian, jacfwd, jacrev, jvp, vjp, vmap

SIZES = [(3, 4, 5), (2, 7, 2), (6, 2, 3)]
FUNCTIONS = []
WITH_STRIDES = {"views_of_a_batch", "write_through_views", "write_through_batched_views"}


def recorded(function):
    FUNCTIONS.append(function)
    return function


def ones(*sizes):
    return torch.ones(sizes)


class Scale(torch.autograd.Function):
    generate_vmap_rule = True

    @staticmethod
    def forward(x, w):
        return x * w

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.save_for_backward(*inputs)
        ctx.save_for_forward(*inputs)

    @staticmethod
    def backward(ctx, g):
        x, w = ctx.saved_tensors
        return g * w, g * x

    @staticmethod
    def jvp(ctx, dx, dw):
        x, w = ctx.saved_tensors
        return dx * w + x * dw


def with_backward(backward):
    return type("Faulty", (Scale,), {"backward": staticmethod(backward)})


def loss(w, bias, x):
    return torch.nn.functional.linear(x, w, bias).tanh().sum()


def scaled_sum(function):
    return lambda x, w: function.apply(x, w).sum()


@recorded
def per_example_gradients(b, n, m):
    return vmap(grad(loss, (0, 1)), (None, None, 1))(ones(m, n), ones(m), ones(n, b))


@recorded
def gradient_with_auxiliary(b, n, m):
    return grad(lambda x: (x.sin().sum(), x.argmax(0)), has_aux=True)(ones(n, m))


@recorded
def gradient_of_unused_input(b, n, m):
    return vmap(grad(lambda x, y: x.sum(), (0, 1)), (0, None))(ones(b, n), ones(m).double())


@recorded
def gradient_of_vector(b, n, m):
    return grad(torch.sin)(ones(n))


@recorded
def hessian_of_two_inputs(b, n, m):
    return hessian(loss, (0, 1))(ones(m, n), ones(m), ones(n))


@recorded
def batched_hessian(b, n, m):
    return vmap(hessian(lambda x: x.sin().sum()))(ones(b, n))


@recorded
def both_jacobians(b, n, m):
    def function(x, y):
        return torch.outer(x, y), y.sum()

    return [jacobian(function, (0, 1))(ones(n), ones(m)) for jacobian in (jacrev, jacfwd)]


@recorded
def pullback_under_vmap(b, n, m):
    output, pullback = vjp(lambda x: x.sum(1), ones(n, m))
    return output, vmap(pullback)(ones(b, n))


@recorded
def cotangent_of_other_sizes(b, n, m):
    return vjp(torch.sin, ones(n))[1](ones(n + 1))


@recorded
def tangent_of_gradient(b, n, m):
    return jvp(grad(lambda x: x.exp().sum()), (ones(n, m),), (ones(n, m),))


@recorded
def views_of_a_batch(b, n, m):
    return vmap(lambda x: (x.t()[1:].unsqueeze(0).select(2, 1), x.expand(2, n, m)), 1, 1)(
        ones(n, b, m)
    )


def write_through(x):
    sibling = x.t()
    x.view(-1)[1:].unsqueeze(0).add_(1)
    return sibling[1]


@recorded
def write_through_views(b, n, m):
    return functionalize(lambda x: write_through(x + 1))(ones(n, m))


@recorded
def write_through_batched_views(b, n, m):
    return vmap(write_through)(ones(b, n, m))


@recorded
def gradient_through_written_view(b, n, m):
    def function(x):
        buffer = torch.zeros(n, m)
        buffer[0].add_(x)
        return buffer.t().sin().sum()

    return grad(function)(ones(m))


@recorded
def write_to_saved_output(b, n, m):
    return grad(lambda x: x.exp().add_(1).sum())(ones(n))


@recorded
def write_to_saved_input_through_view(b, n, m):
    def function(x):
        y = x + 1
        z = y.sin()
        y[0].zero_()
        return z.sum()

    return grad(function)(ones(n))


@recorded
def write_to_saved_tensor_of_unused_branch(b, n, m):
    def function(x):
        x.exp().add_(1)
        return (x + 1).mul_(2).sum()

    return grad(function)(ones(n))


@recorded
def write_to_leaf(b, n, m):
    return grad(lambda x: x.add_(1).sum())(ones(n))


@recorded
def write_to_view_of_leaf(b, n, m):
    return grad(lambda x: x[0].add_(1).sum())(ones(n))


@recorded
def write_to_leaf_without_grad(b, n, m):
    def function(x):
        with torch.no_grad():
            x.add_(1)
        return x.sum()

    return grad(function)(ones(n))


@recorded
def write_to_one_of_many_views(b, n, m):
    return grad(lambda x: (x + 1).split(1)[0].add_(1).sum())(ones(2, n))


@recorded
def write_to_captured_tensor(b, n, m):
    captured = ones(n)
    return grad(lambda x: captured.add_(x).sum())(ones(n))


@recorded
def write_batch_to_shared_tensor(b, n, m):
    return vmap(lambda x: torch.zeros(n).add_(x))(ones(b, n))


@recorded
def escaped_batch(b, n, m):
    kept = []
    vmap(lambda x: kept.append(x) or x)(ones(b, n))
    return kept[0].sin()


@recorded
def escaped_batch_in_later_transform(b, n, m):
    kept = []
    vmap(lambda x: kept.append(x) or x)(ones(b, n))
    grad(lambda x: (x * kept[0]).sum())(ones(n))


@recorded
def escaped_gradient_tracker(b, n, m):
    kept = []
    grad(lambda x: kept.append(x.sin()) or x.sum())(ones(n))
    return kept[0].cos(), vmap(grad(lambda x: (x * kept[0]).sum()))(ones(b, n))


@recorded
def custom_under_vmap_of_grad(b, n, m):
    return vmap(grad(scaled_sum(Scale), (0, 1)), (0, None))(ones(b, n, m), ones(m))


@recorded
def custom_under_grad_of_vmap(b, n, m):
    def function(x, w):
        return vmap(Scale.apply, (1, None))(x, w).sum()

    return grad(function, (0, 1))(ones(n, b), ones(n))


@recorded
def custom_hessian(b, n, m):
    return hessian(scaled_sum(Scale))(ones(n), ones(n))


@recorded
def custom_with_too_few_gradients(b, n, m):
    return vmap(grad(scaled_sum(with_backward(lambda ctx, g: g))))(ones(b, n), ones(b, n))


@recorded
def custom_with_misshapen_gradient(b, n, m):
    faulty = with_backward(lambda ctx, g: (g.sum(), None))
    return vmap(grad(scaled_sum(faulty)))(ones(b, n), ones(b, n))


def describe(output, with_strides):
    if isinstance(output, (tuple, list)):
        return " ".join(describe(item, with_strides) for item in output)
    text = f"{str(output.dtype).removeprefix('torch.')}{list(output.shape)}"
    if with_strides:
        strides = [
            0 if size == 1 else s for size, s in zip(output.shape, output.stride(), strict=False)
        ]
        text += f" by {strides} at {output.storage_offset()}"
    return text


def answers():
    for function in FUNCTIONS:
        for sizes in SIZES:
            try:
                answer = describe(function(*sizes), function.__name__ in WITH_STRIDES)
            except RuntimeError:
                answer = "refused"
            yield f"{function.__name__} {' '.join(map(str, sizes))} {answer}"


if __name__ == "__main__":
    print("\n".join(answers()))
