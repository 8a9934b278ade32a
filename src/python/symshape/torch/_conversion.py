"""PyTorch's tensors and exported programs as values of an environment."""

from collections.abc import Mapping, Sequence
from typing import Literal

import torch

from symshape._core import Graph, ShapeEnv, Tensor
from symshape.errors import InvalidArgumentError
from symshape.results import Inference
from symshape.torch._export_form import export_form

_Policy = Literal["static", "dynamic", "duck", "unbacked"]
_Sizes = _Policy | Sequence[_Policy | tuple[int | None, int | None]]


def _checked(name: str, sizes: _Sizes) -> _Sizes:
    def is_bound(bound: object) -> bool:
        return bound is None or (isinstance(bound, int) and abs(bound) < 2**63)

    for size in () if isinstance(sizes, str) else sizes:
        is_pair = isinstance(size, tuple) and len(size) == 2 and all(map(is_bound, size))
        if not (is_pair or isinstance(size, str)):
            raise TypeError(f"{size!r} in the sizes of {name!r} is no policy and no pair of bounds")
    return sizes


def convert(
    env: ShapeEnv,
    tensors: Mapping[str, torch.Tensor],
    sizes: _Policy | Mapping[str, _Sizes] = "static",
) -> dict[str, Tensor]:
    """A meta tensor for each live tensor, whose source is `L['name']`.

    `sizes` is one policy for all, or has for some names a policy or a list with one for each
    dimension. There a pair of bounds means dynamic within them. Other sizes are static, unless
    `torch._dynamo.mark_dynamic` has marked them. Tensors of one call keep their aliasing.
    """
    by_name = dict.fromkeys(tensors, sizes) if isinstance(sizes, str) else sizes
    for name in by_name:
        if name not in tensors:
            raise InvalidArgumentError(f"sizes names {name!r}, which is none of the tensors")
    inputs = [(name, t, _checked(name, by_name.get(name, "static"))) for name, t in tensors.items()]
    return dict(zip(tensors, env._convert(inputs), strict=True))


def graph_of(program: torch.export.ExportedProgram, *, env: ShapeEnv | None = None) -> Graph:
    """The graph of an exported program, without its weights. `env` has the host's own operators."""
    if not isinstance(program, torch.export.ExportedProgram):
        raise TypeError(f"expected an ExportedProgram, not {type(program).__name__}")
    return Graph.load(export_form(program), env=env)


def infer(
    program: torch.export.ExportedProgram,
    *,
    env: ShapeEnv | None = None,
    keep_going: bool = False,
) -> Inference:
    """Every shape of an exported program, and its guards, in `env` or in a new environment.

    The weights are not read.
    """
    if not isinstance(program, torch.export.ExportedProgram):
        raise TypeError(f"expected an ExportedProgram, not {type(program).__name__}")
    return (env or ShapeEnv()).infer(export_form(program), keep_going=keep_going)
