"""Runs one call on fake tensors of any device, and the same call here."""

import contextlib

import pytest
import torch

symshape = pytest.importorskip("symshape")
CUDA = torch.device("cuda:0")


def our_argument(value):
    is_named = isinstance(value, (torch.dtype, torch.layout, torch.memory_format, torch.device))
    return str(value).removeprefix("torch.") if is_named else value


def our_tensor(env, tensor):
    dtype, device = our_argument(tensor.dtype), str(tensor.device)
    return env.tensor(tensor.shape, strides=tensor.stride(), dtype=dtype, device=device)


def addressing(sizes, strides):
    return [stride for size, stride in zip(sizes, strides, strict=True) if size > 1]


def difference(fake, ours):
    """The first thing that we promise and `fake` lacks, or None."""
    if ours.dtype != our_argument(fake.dtype):
        return f"dtype {ours.dtype}, not {fake.dtype}"
    if not all(isinstance(size, int) for size in (*ours.sizes, *fake.shape)):
        return None
    if ours.sizes != fake.shape:
        return f"sizes {ours.sizes}, not {fake.shape}"
    if not ours.strides_promised or fake.numel() == 0:
        return None
    if addressing(ours.sizes, ours.strides) != addressing(fake.shape, fake.stride()):
        return f"strides {ours.strides}, not {fake.stride()}"
    return None if ours.storage_offset == fake.storage_offset() else "another offset"


@contextlib.contextmanager
def autocast(env, device, dtype):
    """Off if `dtype` is None. `torch.autocast` would switch itself off without a GPU."""
    before = torch.get_autocast_dtype(device.type)
    torch.set_autocast_enabled(device.type, dtype is not None)
    torch.set_autocast_dtype(device.type, dtype or before)
    try:
        with env.modes(autocast=our_argument(dtype) or "off"):
            yield
    finally:
        torch.set_autocast_enabled(device.type, False)
        torch.set_autocast_dtype(device.type, before)
