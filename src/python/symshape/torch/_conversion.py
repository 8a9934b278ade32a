"""PyTorch's tensors and exported programs as values of an environment."""

from collections.abc import Mapping, Sequence
from typing import Literal

import torch

from symshape._core import ShapeEnv, Tensor
from symshape.errors import InvalidArgumentError
from symshape.results import Inference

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


def infer(
    program: torch.export.ExportedProgram,
    *,
    env: ShapeEnv | None = None,
    keep_going: bool = False,
) -> Inference:
    """Every shape of an exported program, and its guards, in `env` or in a new environment.

    Only the graph is serialised; the weights are not read.
    """
    # This import takes long, and most users of the bridge do not need it.
    from torch._export.serde import serialize

    if not isinstance(program, torch.export.ExportedProgram):
        raise TypeError(f"expected an ExportedProgram, not {type(program).__name__}")
    with serialize._enable_graph_inputs_of_type_nn_module(program.example_inputs):
        graph = serialize.ExportedProgramSerializer().serialize(
            program,
            serialize_state_dict=False,
            serialize_constants=False,
            serialize_example_inputs=False,
        )
    content = serialize._to_json_bytes(graph.exported_program)
    return (env or ShapeEnv()).infer(content, keep_going=keep_going)
