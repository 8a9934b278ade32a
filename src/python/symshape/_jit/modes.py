"""PyTorch's thread-wide switches that change what an operator does."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import torch
from torch.autograd import forward_ad
from torch.nn.modules import module


class Modes(NamedTuple):
    grad: bool
    inference: bool
    autocast: torch.dtype | None  # On the CPU.

    @staticmethod
    def current() -> "Modes":
        autocast = torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else None
        return Modes(torch.is_grad_enabled(), torch.is_inference_mode_enabled(), autocast)

    @contextmanager
    def entered(self) -> Iterator[None]:
        with (
            torch.inference_mode(self.inference),
            torch.set_grad_enabled(self.grad),
            torch.autocast("cpu", self.autocast, enabled=self.autocast is not None),
        ):
            yield


def transforms() -> int:
    """The kinds of the transforms of `torch.func` that are running, as the digits of a number."""
    if not torch._C._are_functorch_transforms_active():
        return 0
    digits = 0
    for interpreter in torch._C._functorch.get_interpreter_stack():
        digits = digits * 10 + int(interpreter.key())
    return digits


def unmodelled_switch() -> str | None:
    """A switch that is on, and that the rules of the operators know nothing of."""
    if torch.get_default_dtype() is not torch.float32:
        return "a default dtype other than float32"
    if torch.is_autocast_enabled("cuda"):
        return "autocast on a device other than the CPU"
    if torch._C._len_torch_function_stack():
        return "a torch function mode, such as a default device"
    if forward_ad._current_level >= 0:
        return "forward-mode differentiation"
    if (
        module._global_forward_hooks
        or module._global_forward_pre_hooks
        or module._global_backward_hooks
        or module._global_backward_pre_hooks
    ):
        return "a hook on all modules"
    return None
