"""PyTorch's modes and settings, and its functions for code that is being traced."""

from typing import Any

import torch

from symshape._jit.models import intrinsics
from symshape._jit.models.intrinsics import check, compute, set_inference_mode
from symshape._jit.models.table import Meaning, Sort, declare, model, native, pure

for _each in (torch.is_grad_enabled, torch.is_inference_mode_enabled, torch.get_autocast_dtype):
    native(_each.__name__, _each)
for _each in (torch.set_autocast_enabled, torch.set_autocast_dtype):
    native(_each.__name__, _each)
native("set_grad_enabled", torch._C._set_grad_enabled)
native("has_torch_function", torch._C._has_torch_function, subject="sequence")
native("has_torch_function", torch._C._has_torch_function_unary, subject="")
native("has_torch_function", torch._C._has_torch_function_variadic, subject="")
native("apply", torch.autograd.Function.apply.__func__)
pure(torch.device, torch.finfo, torch.iinfo, torch.promote_types, torch.can_cast)
_SETTINGS = "_is_tracing _is_autocast_available _cuda_getDeviceCount _cuda_isCurrentStreamCapturing"
for _name in _SETTINGS.split():
    if callable(_ask := getattr(torch._C, _name, None)) and not isinstance(_ask, type):
        declare(Meaning(Sort.QUERY), _ask)
declare(Meaning(Sort.QUERY), torch.is_autocast_cache_enabled, torch.is_anomaly_enabled)


@model(torch.compiler.is_compiling)
def _yes() -> bool:
    return True


@model(torch._C._is_torch_function_mode_enabled)
def _no() -> bool:
    """A call under such a mode is not traced."""
    return False


@model(torch.get_default_dtype)
def _default_dtype() -> torch.dtype:
    """A call under another is not traced."""
    return torch.float32


@model(torch._C._log_api_usage_once, torch.set_autocast_cache_enabled, torch.clear_autocast_cache)
def _without_effect(*arguments: Any) -> None:
    """The nodes that run under autocast see to its cache themselves."""


@model(torch.autocast_increment_nesting, torch.autocast_decrement_nesting)
def _nesting() -> int:
    return 1


@model(torch.is_autocast_enabled)
def _is_autocast_enabled(device_type: str = "cuda") -> bool:
    return intrinsics.is_autocast_enabled(device_type)


class _InferenceMode:
    def __init__(self, is_on: bool) -> None:
        self.is_on = is_on

    def __enter__(self) -> None:
        self.before = torch.is_inference_mode_enabled(), torch.is_grad_enabled()
        set_inference_mode(self.is_on)
        torch._C._set_grad_enabled(not self.is_on)

    def __exit__(self, *error: Any) -> None:
        set_inference_mode(self.before[0])
        torch._C._set_grad_enabled(self.before[1])


@model(torch.inference_mode.__enter__)
def _enter_inference_mode(self: Any) -> None:
    self._inference_mode_context = _InferenceMode(self.mode)
    self._inference_mode_context.__enter__()


@model(torch._check_with)
def _check_with(error_type: Any, cond: Any, message: Any) -> None:
    check(cond)


@model(torch._check_is_size)
def _check_is_size(i: Any, message: Any = None, *, max: Any = None) -> None:
    check(i >= 0)
    if max is not None:
        check(i <= max)


def _extreme(name: str, a: Any, b: Any) -> Any:
    if type(a) is float or type(b) is float:
        return compute(name, float(a), float(b))
    return compute(name, a, b)


model(torch.sym_max)(lambda a, b: _extreme("max", a, b))
model(torch.sym_min)(lambda a, b: _extreme("min", a, b))
model(torch.sym_sum)(lambda *terms: sum(terms[0] if isinstance(terms[0], list | tuple) else terms))
