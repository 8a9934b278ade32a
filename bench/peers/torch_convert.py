"""PyTorch's side of bench/convert.py. Usage: torch_convert.py RUNS TENSORS_PER_ENVIRONMENT..."""

import json
import sys
import time
from typing import Any

import torch
from torch._dynamo.source import LocalSource
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.symbolic_shapes import DimDynamic, ShapeEnv, StatelessSymbolicContext

TENSORS_PER_RUN = 128


def microseconds_per_tensor(count: int) -> float:
    inputs = [(torch.empty(8, 3, 32, 64), LocalSource(f"x{at}")) for at in range(count)]
    dynamic: Any = StatelessSymbolicContext(dynamic_sizes=[DimDynamic.DYNAMIC] * 4)
    environments = max(1, TENSORS_PER_RUN // count)
    start = time.process_time()
    for _ in range(environments):
        mode = FakeTensorMode(shape_env=ShapeEnv())
        for tensor, source in inputs:
            fake = mode.from_tensor(tensor, source=source, symbolic_context=dynamic)
            assert isinstance(fake.size(3), torch.SymInt)
    return 1e6 * (time.process_time() - start) / (environments * count)


def main() -> None:
    runs, *counts = map(int, sys.argv[1:])
    best = {count: min(microseconds_per_tensor(count) for _ in range(runs)) for count in counts}
    print(json.dumps(best))


if __name__ == "__main__":
    main()
