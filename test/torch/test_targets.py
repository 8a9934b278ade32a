"""Wherever a rule agrees with a fake tensor on the CPU, it does so on CUDA and under autocast."""

import os
import re

import pytest
import torch
from eager import symshape as command
from fake_devices import CUDA, autocast, difference, our_argument, our_tensor, symshape
from operator_samples import is_skipped, samples_of
from replay import resolve_call
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.utils._pytree import tree_leaves, tree_map

CPU = torch.device("cpu")
SINGLE, LOWER, HALVES = torch.float32, torch.bfloat16, (torch.float16, torch.float16)
CHOSEN = re.compile(os.environ.get("SYMSHAPE_OPERATORS", ""))
# Without cuDNN in the build, a fake convolution on CUDA is always contiguous.
WITHOUT_LIBRARY = re.compile("conv")
# And this has no kernel there, so that autocast sees its parts.
WITHOUT_KERNEL = re.compile("mish_backward")


def laid_out(tensor, device, dtype, permuted):
    """A fake tensor like `tensor`, channels-last or transposed if `permuted`."""
    order = list(range(tensor.ndim))
    if permuted and tensor.ndim > 1:
        order.append(order.pop(1 if tensor.ndim > 2 else 0))
    strides = torch.empty_permuted(tensor.shape, order, device="meta").stride()
    if tensor.is_floating_point() or tensor.is_complex():
        dtype = dtype if tensor.is_floating_point() else torch.complex64
    else:
        dtype = tensor.dtype
    return torch.empty_strided(tensor.shape, strides, dtype=dtype, device=device)


def outcome(sample, device, dtypes, *, permuted=False, cast=None):
    """How we differ from the fake results, or "" if not at all. None if there is no answer.

    `dtypes` are those of the first tensor and of the others.
    """
    env = symshape.ShapeEnv(use_smt=False)
    tensors = [laid_out(x, device, dtypes[n > 0], permuted) for n, x in enumerate(sample.tensors)]
    call = resolve_call(sample.step, tensors, {})
    args, kwargs = tree_map(lambda x: device if isinstance(x, torch.device) else x, call)
    ours = tree_map(
        lambda x: our_tensor(env, x) if isinstance(x, torch.Tensor) else our_argument(x),
        (args, kwargs),
    )
    with autocast(env, device, cast):
        try:
            fakes = tree_leaves(sample.op(*args, **kwargs))
        except Exception:  # A fake call fails in many ways for want of CUDA.
            return None
        try:
            found = tree_leaves(env.call(str(sample.op), *ours[0], **ours[1]))
        except symshape.UnsupportedError:
            return None
        except symshape.Error as error:
            return str(error)
    pairs = [
        (fake, our)
        for fake, our in zip(fakes, found, strict=False)
        if isinstance(fake, torch.Tensor) and our is not None
    ]
    return next(filter(None, (difference(*pair) for pair in pairs)), "")


@pytest.fixture(scope="module")
def samples():
    names = [
        op["name"]
        for op in command("ops", "aten.*", "--json")
        if CHOSEN.search(op["name"]) and "!" not in op["schema"] and "_foreach" not in op["name"]
    ]
    # Eager cannot run a drawn call of what even `vmap` is not checked on.
    names = [name for name in names if not is_skipped(name, "vmap")]
    return [sample for name in names for sample in samples_of(name, name, 1)[:1]]


def test_layouts_on_cuda(samples):
    faults = []
    with FakeTensorMode(allow_non_fake_inputs=True):
        for sample in samples:
            permuted = not WITHOUT_LIBRARY.search(str(sample.op))
            found = outcome(sample, CUDA, HALVES, permuted=permuted)
            if found and outcome(sample, CPU, HALVES, permuted=permuted) == "":
                faults.append(f"{sample.op}({sample}): {found}")
    assert samples
    assert not faults, "\n".join(faults)


def agrees_without_autocast(sample, device, dtypes):
    """Or, where the fake call then fails, in single precision."""
    found = outcome(sample, device, dtypes)
    return (outcome(sample, device, (SINGLE, SINGLE)) if found is None else found) == ""


@pytest.mark.parametrize("device", [CPU, CUDA], ids=str)
def test_autocast(samples, device):
    faults = []
    with FakeTensorMode(allow_non_fake_inputs=True):
        for sample in samples:
            if WITHOUT_KERNEL.search(str(sample.op)):
                continue
            mixed = [(LOWER, SINGLE)] if len(sample.tensors) > 1 else []
            for dtypes in [(SINGLE, SINGLE), (LOWER, LOWER), *mixed]:
                found = outcome(sample, device, dtypes, cast=LOWER)
                if found and agrees_without_autocast(sample, device, dtypes):
                    faults.append(f"{sample.op}({sample}) in {dtypes}: {found}")
    assert not faults, "\n".join(faults)
