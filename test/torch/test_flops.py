"""Our counts of work beside those of PyTorch's FlopCounterMode."""

import pytest
import torch
from torch import nn
from torch.export.experimental import _export_forward_backward
from torch.nn import functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

import symshape.torch

aten = torch.ops.aten


def convolution_backward(transposed, groups, mask):
    def call(gradient, x, weight):
        geometry = [1], [0], [1], transposed, [0], groups
        return aten.convolution_backward(gradient, x, weight, None, *geometry, mask)[
            mask.index(True)
        ]

    return call


def einsum(equation):
    return lambda *operands: torch.einsum(equation, *operands)


CALLS = {
    "mm": (torch.mm, (2, 3), (3, 5)),
    "addmm": (torch.addmm, (5,), (2, 3), (3, 5)),
    "baddbmm": (torch.baddbmm, (5,), (7, 2, 3), (7, 3, 5)),
    "mv": (torch.mv, (2, 3), (3,)),
    "addbmm": (torch.addbmm, (5,), (7, 2, 3), (7, 3, 5)),
    "matmul broadcast": (torch.matmul, (4, 1, 2, 3), (7, 3, 5)),
    "matmul of a matrix and a batch": (torch.matmul, (2, 3), (7, 3, 5)),
    "matmul of a vector and a matrix": (torch.matmul, (3,), (3, 5)),
    "matmul of a vector and a batch": (torch.matmul, (3,), (7, 3, 5)),
    "matmul of a batch and a vector": (torch.matmul, (7, 2, 3), (3,)),
    "matmul of a turned batch and a vector": (lambda a, b: a.mT @ b, (7, 3, 2), (3,)),
    "matmul of vectors": (torch.matmul, (3,), (3,)),
    "linear": (F.linear, (7, 2, 3), (5, 3), (5,)),
    "bilinear": (F.bilinear, (2, 3), (2, 4), (5, 3, 4)),
    "multi_dot": (lambda *a: torch.linalg.multi_dot(a), (9, 2), (2, 8), (8, 3), (3, 7)),
    "multi_dot with vectors": (lambda *a: torch.linalg.multi_dot(a), (9,), (9, 8), (8,)),
    "chain_matmul": (torch.chain_matmul, (9, 2), (2, 8), (8, 3)),
    "matrix_power": (lambda a: torch.linalg.matrix_power(a, 5), (2, 3, 3)),
    "cdist": (torch.cdist, (30, 3), (40, 3)),
    "outer": (torch.outer, (2,), (3,)),
    "einsum": (einsum("bhid,bhjd->bhij"), (2, 3, 4, 5), (2, 3, 6, 5)),
    "einsum of three": (einsum("ab,bc,cd->ad"), (2, 3), (3, 4), (4, 5)),
    "einsum with an own label": (einsum("abx,bc->ac"), (2, 3, 7), (3, 4)),
    "einsum that broadcasts": (einsum("ab,bc->ac"), (2, 1), (3, 4)),
    "einsum without a sum": (einsum("a,b->ab"), (2,), (3,)),
    "tensordot": (torch.tensordot, (2, 3, 4), (3, 4, 5)),
    "tensordot to a number": (torch.tensordot, (3, 4), (3, 4)),
    "inner": (torch.inner, (2, 3), (5, 3)),
    "conv2d": (lambda x, w: F.conv2d(x, w, stride=2, groups=2), (2, 4, 9, 8), (6, 2, 3, 2)),
    "conv1d of one sample": (lambda x, w: F.conv1d(x, w, padding="same"), (4, 9), (6, 4, 3)),
    "conv_transpose2d": (
        lambda x, w: F.conv_transpose2d(x, w, stride=2),
        (2, 4, 5, 3),
        (4, 6, 3, 2),
    ),
    "input gradient": (
        convolution_backward(False, 2, [True, False, False]),
        (2, 6, 7),
        (2, 4, 9),
        (6, 2, 3),
    ),
    "weight gradient": (
        convolution_backward(False, 2, [False, True, False]),
        (2, 6, 7),
        (2, 4, 9),
        (6, 2, 3),
    ),
    "transposed gradients": (
        convolution_backward(True, 2, [True, True, False]),
        (2, 6, 9),
        (2, 4, 7),
        (4, 3, 3),
    ),
    "attention": (F.scaled_dot_product_attention, (2, 3, 4, 5), (2, 3, 6, 5), (2, 3, 6, 7)),
    "grouped attention": (
        lambda *a: F.scaled_dot_product_attention(*a, enable_gqa=True),
        *[(2, 6, 4, 5), (2, 3, 7, 5), (2, 3, 7, 5)],
    ),
    "gru": (nn.GRU(3, 4, 2, bidirectional=True), (5, 2, 3)),
    "lstm with a projection": (nn.LSTM(3, 6, proj_size=2, batch_first=True), (5, 2, 3)),
    "lstm cell": (nn.LSTMCell(3, 4), (5, 3)),
}


class Calling(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *operands):
        return self.function(*operands)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", CALLS)
def test_flops_are_those_that_pytorch_counts(name):
    function, *shapes = CALLS[name]
    operands = tuple(torch.ones(shape) for shape in shapes)
    # The counter does not see into the CPU's fused attention.
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        function(*operands)
    costs = symshape.torch.infer(torch.export.export(Calling(function), operands)).costs()
    assert costs.flops == counter.get_total_flops()


class Loss(nn.Sequential):
    def forward(self, x):
        return super().forward(x).square().sum()


@pytest.mark.filterwarnings("ignore")
def test_a_joint_graph_counts_its_backward_pass_at_another_size():
    model = Loss(nn.Conv2d(4, 8, 3, groups=2), nn.ConvTranspose2d(8, 4, 2), nn.Linear(8, 5))
    with FlopCounterMode(display=False) as counter:
        model(torch.ones(7, 4, 9, 9)).backward()
    batch = ({0: torch.export.Dim.AUTO},)
    program = torch.export.export(model, (torch.ones(3, 4, 9, 9),), dynamic_shapes=batch)
    flops = symshape.torch.infer(_export_forward_backward(program)).costs().flops
    assert flops.evaluate(**dict.fromkeys(flops.free_symbols(), 7)) == counter.get_total_flops()
