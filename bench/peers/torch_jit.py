"""Times one side of bench/jit.py, in CPU time: torch_jit.py symshape|torch.

Tracing is the first call of a fresh wrapper, less an eager call, once the process is warm. A hit is
a whole call whose backend returns the outputs that it computed once, so the graph costs nothing.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import torch
from torch import nn
from torch.nn import functional


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.before, self.between = nn.LayerNorm(32), nn.LayerNorm(32)
        self.qkv, self.out = nn.Linear(32, 96), nn.Linear(32, 32)
        self.mlp = nn.Sequential(nn.Linear(32, 64), nn.GELU(), nn.Linear(64, 32))

    def forward(self, x: Any) -> Any:
        batch, length, _ = x.shape
        q, k, v = self.qkv(self.before(x)).view(batch, length, 3, 4, 8).permute(2, 0, 3, 1, 4)
        mixed = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.out(mixed.transpose(1, 2).reshape(x.shape))
        return x + self.mlp(self.between(x))


def cnn() -> Any:
    layers = []
    for inputs, outputs in ((3, 8), (8, 16), (16, 16)):
        layers += [nn.Conv2d(inputs, outputs, 3, padding=1), nn.BatchNorm2d(outputs), nn.ReLU()]
        layers.append(nn.MaxPool2d(2))
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(16, 10)).eval()


def seconds(function: Callable[..., Any], args: tuple[Any, ...], repeats: int = 1) -> float:
    start = time.process_time()
    for _ in range(repeats):
        function(*args)
    return (time.process_time() - start) / repeats


def wrap(side: str, function: Callable[..., Any], free_graph: bool) -> Any:
    def backend(graph: Any, inputs: Any) -> Any:
        run = graph.replay() if side == "symshape" else graph
        outputs: list[Any] = []

        def once(*args: Any) -> Any:
            if not outputs:
                outputs.append(run(*args))
            return outputs[0]

        return once

    if side == "symshape":
        import symshape

        return symshape.jit(function, backend=backend if free_graph else None, dynamic=True)
    torch.compiler.reset()
    return torch.compile(function, backend=backend if free_graph else "eager", dynamic=True)


def measure(side: str, function: Callable[..., Any], *args: Any) -> dict[str, float]:
    eager = min(seconds(function, args) for _ in range(5))
    first_calls = [seconds(wrap(side, function, False), args) for _ in range(6)][1:]
    cached = wrap(side, function, True)
    cached(*args)
    return {
        "trace_ms": (statistics.median(first_calls) - eager) * 1e3,
        "hit_us": statistics.median(seconds(cached, args, 200) for _ in range(5)) * 1e6,
    }


def main() -> None:
    side = sys.argv[1]
    torch.set_num_threads(1)
    cases = {
        "elementwise": (lambda x, y: (x * 2 + y).relu().sum(1), torch.randn(4, 8), torch.randn(8)),
        "cnn": (lambda m, x: m(x), cnn(), torch.randn(2, 3, 32, 40)),
        "transformer": (lambda m, x: m(x), Block(), torch.randn(2, 10, 32)),
    }
    print(json.dumps({name: measure(side, *case) for name, case in cases.items()}))


if __name__ == "__main__":
    main()
