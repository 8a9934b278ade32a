"""The releases of PyTorch whose private methods we know."""

import torch

from symshape.errors import UnsupportedError

_KNOWN_RELEASES = ("2.13",)


def require_known_release(user: str) -> None:
    if ".".join(str(torch.__version__).split(".")[:2]) not in _KNOWN_RELEASES:
        known = ", ".join(_KNOWN_RELEASES)
        raise UnsupportedError(f"{user} knows PyTorch {known}, but this is {torch.__version__}")
