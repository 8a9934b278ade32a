"""PyTorch's tensors and exported programs as values of an environment."""

from collections.abc import Mapping, Sequence
from typing import Literal, TypeAlias

import torch

from symshape._core import Graph, ShapeEnv, Tensor
from symshape.errors import InvalidArgumentError
from symshape.results import Inference
from symshape.torch._export_form import export_form
from symshape.torch._fakes import define_missing

_Program: TypeAlias = torch.export.ExportedProgram | torch.fx.GraphModule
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


def graph_of(program: _Program, *, env: ShapeEnv | None = None) -> Graph:
    """The graph of an exported program, or of a `GraphModule` of ATen operators, without weights.

    `env` has the host's own operators. One that it lacks gets its rule there by `define_fake`.
    """
    if isinstance(program, torch.export.ExportedProgram):
        module = program.graph_module
    elif isinstance(program, torch.fx.GraphModule):
        module = program
    else:
        kind = type(program).__name__
        raise TypeError(f"expected an ExportedProgram or a GraphModule, not {kind}")
    env = env or ShapeEnv()
    define_missing(env, module)
    return Graph.load(export_form(program), env=env)


def infer(program: _Program, *, env: ShapeEnv | None = None, keep_going: bool = False) -> Inference:
    """Every shape of `graph_of(program)`, and its guards, in `env` or in a new environment."""
    env = env or ShapeEnv()
    return env.infer(graph_of(program, env=env), keep_going=keep_going)
