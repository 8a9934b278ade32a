"""Devices, back ends, and the strides that are not promised."""

import pytest

import symshape


def test_strides_that_a_gpu_chooses_are_only_likely():
    env = symshape.ShapeEnv()
    heads = env.tensor([2, 4, 5, 8], device="cuda")
    result = env.call("aten.scaled_dot_product_attention", heads, heads, heads)
    assert (result.sizes, result.strides_promised) == ((2, 4, 5, 8), False)
    assert result.likely_strides == (160, 8, 32, 1)
    for question in (lambda: result.strides, lambda: result.storage_offset, result.is_contiguous):
        with pytest.raises(symshape.UnsupportedError, match="not promised"):
            question()
    assert env.call("aten.view", result, [-1]).may_fail
    assert env.call("aten.contiguous", result).strides == (160, 40, 8, 1)


def test_naming_the_back_end_promises_its_strides():
    env = symshape.ShapeEnv()
    columns = env.tensor([6, 3])
    assert not env.call("aten.fft_rfft", columns, None, 0).strides_promised
    env.cpu_backend = "arm"
    assert env.call("aten.fft_rfft", columns, None, 0).strides == (3, 1)
    with pytest.raises(symshape.Error, match="sparc"):
        env.cpu_backend = "sparc"
    assert env.cpu_backend == "arm"


def test_autocast_holds_on_the_device_that_it_names():
    env = symshape.ShapeEnv()
    on_gpu, on_cpu = env.tensor([2, 2], device="cuda"), env.tensor([2, 2])
    with env.modes(autocast="float16", autocast_device="cuda"):
        assert env.call("aten.mm", on_gpu, on_gpu).dtype == "float16"
        assert env.call("aten.mm", on_cpu, on_cpu).dtype == "float32"
