"""The versions of Python and PyTorch that `jit` works with."""

import importlib
import importlib.util
import re
import sys
from typing import Any

from symshape.errors import UnsupportedError

_PYTHONS = ((3, 11), (3, 12))
_OLDEST_TORCH = (2, 13)


def unknown_python() -> str | None:
    """Why this Python's bytecode cannot be traced, if it cannot."""
    if sys.version_info[:2] in _PYTHONS:
        return None
    known = " and ".join(f"{major}.{minor}" for major, minor in _PYTHONS)
    running = ".".join(map(str, sys.version_info[:2]))
    return f"symshape.jit traces CPython {known}, and this is {running}"


def require_torch_version(version: str) -> None:
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST_TORCH:
        oldest = ".".join(map(str, _OLDEST_TORCH))
        raise UnsupportedError(f"symshape.jit needs PyTorch {oldest} or later, not {version}")


def _if_installed(name: str) -> Any:
    return importlib.import_module(name) if importlib.util.find_spec(name) else None


# Each is `None` if it is not installed.
torch = _if_installed("torch")
numpy = _if_installed("numpy")
if torch is not None:
    require_torch_version(str(torch.__version__))
