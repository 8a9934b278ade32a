"""Times the function of ../transforms.cpp on PyTorch's symbolic fake tensors, once warm."""

import json
import time
from collections.abc import Callable
from statistics import median
from typing import Any

import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.symbolic_shapes import DimDynamic, ShapeEnv, StatelessSymbolicContext
from torch.nn.functional import gelu, linear

LAYERS, HEADS, WIDTH = 4, 4, 32
REPEATS = 5


def layer(x: Any, weights: list[Any]) -> Any:
    length = x.size(0)
    query, key, value = (
        linear(x, weights[0]).view(length, 3, HEADS, -1).permute(1, 2, 0, 3).unbind()
    )
    mixed = torch.bmm((torch.bmm(query, key.transpose(1, 2)) * 0.5).softmax(-1), value)
    total = x + mixed.transpose(0, 1).reshape(length, WIDTH)
    return total + linear(gelu(linear(total, weights[1])), weights[2])


def loss(layers: list[list[Any]], x: Any) -> Any:
    for weights in layers:
        x = layer(x, weights)
    return x.tanh().sum()


def trace(function: Callable[..., Any]) -> tuple[float, int, str]:
    """The CPU time from a new environment to the outputs, the guards, and the input's sizes.

    Those sizes show which of them PyTorch's batching rules have specialised.
    """
    example = torch.empty(5, 7, WIDTH)
    start = time.process_time()
    env = ShapeEnv()
    mode = FakeTensorMode(shape_env=env)
    policies = [DimDynamic.DYNAMIC, DimDynamic.DYNAMIC, DimDynamic.STATIC]
    batch = mode.from_tensor(example, symbolic_context=StatelessSymbolicContext(policies))
    shapes = [(3 * WIDTH, WIDTH), (4 * WIDTH, WIDTH), (WIDTH, 4 * WIDTH)]
    with mode:
        function([[torch.empty(shape) for shape in shapes] for _ in range(LAYERS)], batch)
    seconds = time.process_time() - start
    return seconds, len(env.guards), str(list(batch.shape))


def measure(function: Callable[..., Any]) -> dict[str, Any]:
    mapped = torch.func.vmap(function, (None, 0))
    traces = [trace(mapped) for _ in range(REPEATS + 1)][1:]
    _, guards, sizes = traces[0]
    return {"seconds": median(one[0] for one in traces), "guards": guards, "input_sizes": sizes}


if __name__ == "__main__":
    print(json.dumps({"vmap": measure(loss), "vmap(grad)": measure(torch.func.grad(loss))}))
