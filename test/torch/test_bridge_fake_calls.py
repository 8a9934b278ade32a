"""Under `assist`, our rules answer calls on fake tensors as eager does, and add no guard."""

import pytest
import torch
import torch.nn.functional as F
from torch._dispatch.python import enable_python_dispatcher
from torch._subclasses import FakeTensorMode
from torch.fx.experimental.symbolic_shapes import DimDynamic, ShapeEnv, StatelessSymbolicContext

from symshape.torch import assist

ANSWERED = [
    lambda x: x.transpose(0, 1)[1:].unsqueeze(1),
    lambda x: x.view(-1, x.size(2)),
    lambda x: x.permute(2, 0, 1).exp() * 2,
    lambda x: x.unbind(2)[3],
    lambda x: torch.cat([x, x], 1).sum(0, keepdim=True),
    lambda x: x.transpose(1, 2).clone(memory_format=torch.contiguous_format),
    lambda x: x @ x.transpose(1, 2),
    lambda x: F.layer_norm(x, [4]),
    lambda x: x[:, :, :1].expand(-1, -1, 9) > 0,
]


def traced(function, real):
    """The last size is static."""
    mode = FakeTensorMode(shape_env=ShapeEnv(duck_shape=False))
    dims = [DimDynamic.DYNAMIC, DimDynamic.DYNAMIC, DimDynamic.STATIC]
    x = mode.from_tensor(real, symbolic_context=StatelessSymbolicContext(dims))
    with mode, enable_python_dispatcher(), assist() as block:
        return x, function(x), mode.shape_env, block


def same_storage(a, b):
    return a.untyped_storage()._cdata == b.untyped_storage()._cdata


@pytest.mark.parametrize("function", ANSWERED)
def test_a_result_has_eagers_layout_and_aliases_at_other_sizes(function):
    x, fake, _, block = traced(function, torch.zeros(5, 7, 4))
    assert block.answered > 0
    other = torch.zeros(6, 11, 4)
    at = {x.size(dim).node.expr: other.size(dim) for dim in (0, 1)}

    def there(numbers):
        return [n if type(n) is int else n.node.expr.xreplace(at) for n in numbers]

    real = function(other)
    assert (there(fake.shape), fake.dtype) == (list(real.shape), real.dtype)
    assert there([*fake.stride(), fake.storage_offset()]) == [*real.stride(), real.storage_offset()]
    assert there([fake.untyped_storage().nbytes()]) == [real.untyped_storage().nbytes()]
    assert same_storage(fake, x) == same_storage(real, other)


def test_a_call_that_needs_a_guard_is_left_to_pytorch_until_it_has_that_guard():
    def halves(x):
        return x.view(x.size(0), 2, -1, 4)

    _, _, shape_env, _ = traced(halves, torch.zeros(5, 6, 4))
    assert any("2" in str(guard.expr) for guard in shape_env.guards)
    once = traced(halves, torch.zeros(5, 6, 4))[3].answered
    assert traced(lambda x: [halves(x), halves(x)], torch.zeros(5, 6, 4))[3].answered == once + 1


def test_another_default_dtype_is_left_to_pytorch():
    counts = torch.zeros(5, 7, 4, dtype=torch.int64)
    torch.set_default_dtype(torch.float64)
    try:
        assert traced(lambda x: x / 2, counts)[1].dtype == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)


def test_sizes_that_depend_on_data_and_errors_stay_pytorchs():
    _, picked, shape_env, _ = traced(lambda x: x[x > 0], torch.zeros(5, 7, 4))
    assert shape_env.is_unbacked_symint(picked.size(0).node.expr)
    with pytest.raises(RuntimeError, match="size of tensor a|broadcast"):
        traced(lambda x: x + x[:, :, :3], torch.zeros(5, 7, 4))
