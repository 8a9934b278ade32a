"""Whole modules and many kinds of call, through `symshape.jit` and eagerly."""

import copy
import random

import pytest
import torch
from torch import nn, randn
from torch.func import functional_call, grad, jacfwd, jacrev, jvp, vjp, vmap
from torch.nn import functional as F

import symshape


def cnn():
    return nn.Sequential(
        nn.Conv2d(3, 8, 3, padding=1),
        nn.BatchNorm2d(8),
        nn.ReLU(inplace=True),
        nn.MaxPool2d(2),
        nn.Conv2d(8, 16, 3, stride=2, padding=1),
        nn.ReLU(),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(16, 10),
    )


class Block(nn.Module):
    def __init__(self, width=32, heads=4):
        super().__init__()
        self.heads = heads
        self.norms = nn.ModuleList([nn.LayerNorm(width), nn.LayerNorm(width)])
        self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.mlp = nn.Sequential(nn.Linear(width, 64), nn.GELU(), nn.Linear(64, width))

    def forward(self, x):
        batch, length, width = x.shape
        q, k, v = (
            part.view(batch, length, self.heads, -1).transpose(1, 2)
            for part in self.qkv(self.norms[0](x)).chunk(3, dim=-1)
        )
        mask = torch.ones(length, length, dtype=torch.bool).triu(1)
        scores = (q @ k.transpose(-2, -1) / q.size(-1) ** 0.5).masked_fill(mask, -torch.inf)
        x = x + self.out((scores.softmax(-1) @ v).transpose(1, 2).reshape(batch, length, width))
        return x + self.mlp(self.norms[1](x))


def images(draw):
    return randn(draw(2, 6), 3, draw(8, 40), draw(8, 40))


def tokens(draw):
    return randn(draw(2, 6), draw(2, 40), 32)


def encoder_layer():
    return nn.TransformerEncoderLayer(32, 4, 64, dropout=0.0, batch_first=True)


@pytest.mark.parametrize("training", [False, True])
@pytest.mark.parametrize("make, draw", [(cnn, images), (Block, tokens), (encoder_layer, tokens)])
def test_a_model_on_50_sizes_compiles_at_most_3_times(make, draw, training):
    eager = make().train(training)
    model = copy.deepcopy(eager)
    jitted = symshape.jit(model, fullgraph=True)
    sizes = random.Random(0)
    for _ in range(50):
        x = draw(sizes.randint)
        torch.testing.assert_close(jitted(x), eager(x))
    assert len(jitted.compilations) <= 3, [each.reasons for each in jitted.compilations]
    jitted(x).square().sum().backward()
    eager(x).square().sum().backward()
    torch.testing.assert_close(model.state_dict(), eager.state_dict())
    gradients = [[each.grad for each in m.parameters()] for m in (model, eager)]
    torch.testing.assert_close(*gradients)


def written(x):
    y = x.clone()
    y[0] = 1
    y[1:, :2] = x[1:, :2] * 3
    y[y > 2] = 0
    y[[0, 1]] += 1
    y /= 2
    y **= 2
    y //= 0.5
    return y


def without_grad(x):
    with torch.no_grad():
        y = x * 2
    with torch.autocast("cpu", torch.bfloat16):
        return y, x @ x.T


def in_inference_mode(x):
    with torch.inference_mode():
        y = x * 2
    return y, x * torch.is_inference_mode_enabled() + x.nbytes


CALLS = [
    in_inference_mode,
    written,
    without_grad,
    lambda x: (2 - x, 2 / x, x // 2, x % 2, x**2, 2**x, -x, abs(x), +x, 3 % x, 7 // x),
    lambda x: (~(x > 0), (x > 0) & (x < 1), (x == 0) | (x != 1), (x >= 0) ^ True, x.int() << 1),
    lambda x: (
        x[0],
        x[-1, 1:],
        x[..., None],
        x[::2],
        x[:, [0, 2]],
        x[x > 0],
        x[...],
        x[: len(x) - 1],
    ),
    lambda x: (x[torch.arange(x.size(0)), x.argmax(1)], x[torch.tensor(1)], x[None, :, -2:]),
    lambda x: (x.T, x.mT, x.data, x.t().contiguous(), x.view(-1), x.reshape(x.shape[::-1])),
    lambda x: (x.double(), x.to(torch.int32), x.to("cpu", torch.half), x.to(x.long()), x.cpu()),
    lambda x: (x.type(torch.int8), x.type_as(x.bool()), x.to(dtype=torch.half, copy=True)),
    lambda x: (x.sum(), x.sum(1), x.mean((0, 1), keepdim=True), x.std(0), x.norm(), x.amax(axis=0)),
    lambda x: (*x.split(2, 1), *x.unbind(0), *x.sort(), *x.topk(2), *torch.var_mean(x, 0), *x),
    lambda x: (torch.cat([x, x], 1), torch.stack((x, x)), x.repeat(2, 1), x.expand(2, -1, -1)),
    lambda x: (torch.zeros(x.shape), torch.ones(x.size(0), 2), torch.full((x.size(1),), 2.5)),
    lambda x: (x.new_zeros(x.size(0) * 2), torch.tensor([x.size(0), 2]), torch.as_tensor(x)),
    lambda x: (x.where(x > 0, 0.0), torch.where(x > 0, x, 1), *torch.where(x > 0), x.nonzero()),
    lambda x: (F.pad(x, (1, 1)), F.softmax(x, dim=-1), F.normalize(x), F.dropout(x, 0.5, False)),
    lambda x: (F.interpolate(x[None, None], scale_factor=2), F.avg_pool2d(x[None], 2)),
    lambda x: (F.cross_entropy(x, x.argmax(1)), F.mse_loss(x, x * 2), F.silu(x), F.gelu(x)),
    lambda x: (torch.einsum("ij,kj->ik", x, x), x.flatten().unflatten(0, x.shape), x.permute(1, 0)),
    lambda x: (
        torch.ops.aten.add.Tensor(x, x),
        torch.ops.aten.relu(x),
        torch.add(input=x, other=2),
    ),
    lambda x: (x * x.numel(), x / x.size(0) ** 2, x * (x.size(0) / 2), x + x.stride(0)),
    lambda x: (
        torch.cond(x.sum() > 0, torch.sin, torch.cos, (x,)),
        grad(lambda y: y.sin().sum())(x),
    ),
    lambda x: (vmap(torch.dot)(x, x), vmap(grad(torch.sum))(x), *jvp(torch.sin, (x,), (x * 2,))),
    lambda x: (jacrev(torch.sin)(x[0]), jacfwd(torch.sin)(x[0]), *vjp(torch.exp, x)[1](x * 3)),
    lambda x: (x.clamp(min=0), torch.max(x, -x), x.cumsum(0), x * x.argmax().item(), x.flip(0, 1)),
]


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("index", range(len(CALLS)))
def test_a_call_gives_eagers_values_and_the_trace_sees_eagers_metadata(index, dynamic):
    def with_metadata(x):
        results = CALLS[index](x)
        results = results if type(results) is tuple else (results,)
        return results, [(tuple(y.shape), y.dtype, y.requires_grad) for y in results]

    jitted = symshape.jit(with_metadata, dynamic=dynamic, fullgraph=True)
    for sizes in ((3, 4), (5, 6), (5, 6)):
        x = randn(sizes)
        (got, seen), (expected, real) = jitted(x), with_metadata(x)
        torch.testing.assert_close(got, expected, rtol=0, atol=0)
        assert seen == real


@pytest.mark.parametrize("kind", [nn.RNN, nn.GRU, nn.LSTM])
def test_a_recurrent_module_traces_whole(kind):
    model = kind(4, 6, num_layers=2, batch_first=True, bidirectional=True)
    jitted = symshape.jit(model, fullgraph=True, dynamic=True)
    for sizes in ((2, 5, 4), (3, 7, 4), (5, 9, 4)):
        x = randn(sizes)
        torch.testing.assert_close(jitted(x), model(x))
    assert jitted.compilations[-1].graph is not None


def test_gradients_for_each_sample():
    model = nn.Sequential(nn.Linear(3, 4), nn.Tanh(), nn.Linear(4, 1))

    def gradients(x):
        def loss(weights, row):
            return functional_call(model, weights, (row,)).square().sum()

        return vmap(grad(loss), in_dims=(None, 0))(dict(model.named_parameters()), x)

    jitted = symshape.jit(gradients, fullgraph=True, dynamic=True)
    for x in (randn(5, 3), randn(7, 3)):
        torch.testing.assert_close(jitted(x), gradients(x))
    assert len(jitted.compilations) == 1


def test_inductor_compiles_once_for_all_sizes():
    def function(x, w):
        return (x * w).relu().sum(1) + x.size(0)

    jitted = symshape.jit(function, backend="inductor", dynamic=True, fullgraph=True)
    w = nn.Parameter(randn(3), requires_grad=False)
    for x in (randn(4, 3), randn(9, 3)):
        torch.testing.assert_close(jitted(x, w), function(x, w))
    assert len(jitted.compilations) == 1
