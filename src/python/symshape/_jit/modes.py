"""PyTorch's thread-wide switches that change what an operator does."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

from symshape._jit.versions import torch

_AUTOCAST_DEVICES = ("cpu", "cuda")


class Modes(NamedTuple):
    grad: bool
    inference: bool
    autocast: Any  # A dtype, or `None`.
    autocast_device: str = "cpu"

    @contextmanager
    def entered(self) -> Iterator[None]:
        with ExitStack() as stack:
            if self.inference != torch.is_inference_mode_enabled():
                stack.enter_context(torch.inference_mode(self.inference))
            stack.enter_context(torch.set_grad_enabled(self.grad))
            for device in _AUTOCAST_DEVICES:
                is_on = self.autocast is not None and device == self.autocast_device
                if is_on or torch.is_autocast_enabled(device):
                    stack.enter_context(torch.autocast(device, self.autocast, enabled=is_on))
            yield


def autocasts() -> list[tuple[Any, Any]]:
    """The devices on which autocast is on, each with its dtype."""
    casting = filter(torch.is_autocast_enabled, _AUTOCAST_DEVICES)
    return [(torch.device(each), torch.get_autocast_dtype(each)) for each in casting]


def transforms() -> list[str]:
    """The kinds of the transforms of `torch.func` that are running, outermost first."""
    return [each.key().name.lower() for each in torch._C._functorch.get_interpreter_stack()]
