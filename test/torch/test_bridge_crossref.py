"""Our rules agree with the real calls of whole training steps, and a difference is reported."""

import pytest
import torch
from torch import nn

import symshape
from symshape.torch import crossref


class Transformer(nn.Module):
    def __init__(self, dropout):
        super().__init__()
        self.embedding = nn.Embedding(10, 16)
        self.body = nn.Transformer(16, 2, 1, 1, 32, dropout, "gelu", batch_first=True)
        self.head = nn.Linear(16, 10)

    def forward(self, tokens):
        x = self.embedding(tokens)
        mask = self.body.generate_square_subsequent_mask(tokens.size(1))
        return self.head(self.body(x, x, tgt_mask=mask)).mean(1)


def cnn():
    return nn.Sequential(
        *(nn.Conv2d(3, 8, 3, padding=1), nn.BatchNorm2d(8), nn.ReLU(True), nn.MaxPool2d(2)),
        *(nn.Conv2d(8, 8, 3, stride=2, groups=4), nn.GroupNorm(2, 8), nn.SiLU(), nn.Dropout2d()),
        *(nn.AvgPool2d(2, 1), nn.AdaptiveAvgPool2d(2), nn.Flatten(), nn.Linear(32, 10)),
    )


def images(memory_format):
    return torch.randn(4, 3, 20, 18).contiguous(memory_format=memory_format)


@pytest.mark.parametrize(
    ("make", "batch", "optimizer"),
    [
        (lambda: Transformer(0.1), torch.randint(10, (4, 6)), torch.optim.AdamW),
        (lambda: Transformer(0.0), torch.randint(10, (4, 6)), torch.optim.Adam),
        (cnn, images(torch.contiguous_format), lambda p: torch.optim.SGD(p, momentum=0.9)),
        (cnn, images(torch.channels_last), torch.optim.RMSprop),
    ],
)
def test_a_training_step_is_clean(make, batch, optimizer):
    model = make()
    step = optimizer(model.parameters())
    with crossref() as calls:
        nn.functional.cross_entropy(model(batch), torch.tensor([1, 0, 9, 3])).backward()
        step.step()
    assert any("backward" in name for name in calls.checked)
    by_design = ("profiler.", "aten.lift_fresh.", "aten._local_scalar_dense.")
    assert [name for name in calls.skipped if not name.startswith(by_design)] == []


@pytest.fixture
def replace_kernel():
    with torch.library._scoped_library("aten", "IMPL") as library:
        yield lambda kernel: library.impl("sinh", kernel, "CPU")


@pytest.mark.filterwarnings("ignore:Warning only once")
@pytest.mark.parametrize(
    ("kernel", "message", "switch"),
    [
        (lambda x: x.t().contiguous().t(), r"stride\(0\)", {"check_strides": False}),
        (lambda x: x.detach(), "aliases an input", {"check_aliasing": False}),
        (lambda x: x.double(), "dtype", {"ignore": [torch.ops.aten.sinh]}),
    ],
)
def test_a_difference_is_reported(replace_kernel, kernel, message, switch):
    x = torch.zeros(3, 4)
    replace_kernel(kernel)
    with pytest.raises(symshape.MismatchError, match=message), crossref():
        x.sinh()
    with crossref(**switch):
        x.sinh()


def test_each_call_runs_once_and_gives_its_own_result():
    x, out = torch.ones(3), torch.empty(0)
    with crossref() as calls:
        assert x.add_(1) is x and torch.mul(x, x, out=out) is out
        sparse = x.to_sparse() * 2
    assert out.tolist() == sparse.to_dense().tolist() == [4, 4, 4]
    assert calls.checked == {"aten.add_.Tensor": 1, "aten.mul.out": 1}
    assert calls.skipped.total() == 2


def test_a_wrong_call_fails_in_the_words_of_pytorch():
    with crossref(), pytest.raises(RuntimeError, match="cannot be multiplied"):
        torch.zeros(2, 3) @ torch.zeros(4, 5)


def test_a_number_past_our_limits_is_skipped():
    x = torch.ones(1)
    with crossref() as calls:
        y = x * 2**63
    assert y.item() == 2**63 and calls.skipped == {"aten.mul.Tensor": 1}
