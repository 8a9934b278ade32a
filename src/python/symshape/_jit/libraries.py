"""Tells the user's code from that of libraries, and knows what in those reaches past the graph."""

import inspect
import os
import random
import sys
from typing import Any

import torch
from torch.nn.attention import sdpa_kernel

from symshape._adapter.kinds import draws_with_numpy

_OWN = frozenset({"torch", "numpy", "symshape"})
_UNREPEATABLE = ("time", "random", "secrets", "uuid", "numpy.random")
_STATEFUL = (
    *(torch.manual_seed, torch.seed, torch.initial_seed, torch.get_rng_state, torch.set_rng_state),
    *(torch.random.fork_rng, torch.use_deterministic_algorithms, sdpa_kernel),
    *(open, input, os.environ, os.getenv, os.urandom),
)


def _bare(value: Any) -> Any:
    """Importing `torch._dynamo` replaces some of PyTorch's functions by wrappers."""
    return inspect.unwrap(value) if inspect.isfunction(value) else value


_STATEFUL_IDS = frozenset(id(_bare(value)) for value in _STATEFUL)


def is_of_pytorch(namespace: dict[str, Any]) -> bool:
    """Whether these are the globals of a module of PyTorch, of NumPy or of this package."""
    return str(namespace.get("__name__")).partition(".")[0] in _OWN


def is_library(namespace: dict[str, Any]) -> bool:
    """Whether these are the globals of a module that came with Python or was installed."""
    if is_of_pytorch(namespace) or "-packages" in str(namespace.get("__file__")):
        return True
    standard = str(namespace.get("__name__")).partition(".")[0] in sys.stdlib_module_names
    file = str(namespace.get("__file__") or sys.base_prefix)
    return standard and file.startswith(sys.base_prefix)


def is_library_class(cls: type) -> bool:
    module = sys.modules.get(cls.__module__)
    return module is not None and is_library(vars(module))


def touches_the_world(value: Any) -> bool:
    """Whether a call reads or changes state that no graph holds, as the clock or a seed."""
    if id(_bare(value)) in _STATEFUL_IDS or draws_with_numpy(value):
        return True
    if isinstance(value, type) or not callable(value):
        return False
    module = f"{getattr(value, '__module__', None)}."
    drawing = isinstance(getattr(value, "__self__", None), random.Random)
    return drawing or any(module.startswith(f"{each}.") for each in _UNREPEATABLE)
