"""The peer of `symshape graph --grad`: `make_fx` of an exported program and its backward pass.

    torch_joint_graphs.py FOLDER

It saves each program in FOLDER. The weights have static sizes, as they do for symshape. Exporting
and a first trace are not timed. The last line is JSON.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import torch
from torch._dispatch.python import enable_python_dispatcher
from torch._dynamo.source import LocalSource
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.proxy_tensor import make_fx
from torch.fx.experimental.symbolic_shapes import DimDynamic, ShapeEnv, StatelessSymbolicContext

sys.path.append(str(Path(__file__).parents[2] / "test/torch"))

from joint_models import MODELS, Block, exported

REPEATS = 3


def joint(program: Any) -> Callable[..., Any]:
    def function(weights: list[Any], x: Any) -> Any:
        output = program.graph_module(*weights, x)[0]
        parameters = [weight for weight in weights if weight.requires_grad]
        cotangent = torch.ones_like(output)
        return output, torch.autograd.grad(output, parameters, cotangent, allow_unused=True)

    return function


def per_example(program: Any) -> Callable[..., Any]:
    def loss(weights: list[Any], x: Any) -> Any:
        return program.graph_module(*weights, x)[0]

    return torch.func.vmap(torch.func.grad_and_value(loss), (None, 0))


def trace(program: Any, example: Any, vmap: bool) -> tuple[float, int]:
    """The CPU time from a new environment to the graph and its guards, and the graph's calls."""
    held = program.state_dict | program.constants
    specs = program.graph_signature.input_specs
    weights = [held[spec.target] for spec in specs if spec.target is not None]
    varying = (0, 1) if example.dim() < 4 else (0, 2, 3)
    policies = [
        DimDynamic.DYNAMIC if dim in varying else DimDynamic.STATIC for dim in range(example.dim())
    ]
    start = time.process_time()
    env = ShapeEnv()
    mode = FakeTensorMode(shape_env=env)
    source = LocalSource("x")
    x = mode.from_tensor(
        example, source=source, symbolic_context=StatelessSymbolicContext(policies)
    )
    fakes = [mode.from_tensor(w.detach() if vmap else w, static_shapes=True) for w in weights]
    with enable_python_dispatcher():
        function = per_example(program) if vmap else joint(program)
        graph = make_fx(function, tracing_mode="symbolic")(fakes, x).graph
    env.produce_guards([x], [source])
    seconds = time.process_time() - start
    return seconds, sum(isinstance(node.target, torch._ops.OpOverload) for node in graph.nodes)


def measure(file: Path, program: Any, example: Any, vmap: bool) -> dict[str, Any]:
    torch.export.save(program, file)
    traces = [trace(program, example, vmap) for _ in range(REPEATS + 1)][1:]
    return {"seconds": median(one[0] for one in traces), "nodes": traces[0][1], "vmap": vmap}


def main() -> None:
    folder, figures = Path(sys.argv[1]), {}
    for name, (make, inputs) in MODELS.items():
        program = exported(make(), inputs(0))
        figures[name] = measure(folder / f"{name}.pt2", program, inputs(0), vmap=False)
    program = exported(Block(), torch.randn(7, 16))
    figures["per-example"] = measure(
        folder / "per-example.pt2", program, torch.randn(5, 7, 16), vmap=True
    )
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
