#!/usr/bin/env python3
"""Tracing, and the overhead of a cache hit, of `symshape.jit` beside `torch.compile`.

Both use `dynamic=True`, `fullgraph=True` and a backend that replays the graph, on small models of
transformers and timm. The build needs `-Dpython=true`.
"""

import os
import sys

from common import PEERS, arguments, geometric_mean, report, run


def main() -> None:
    options = arguments(__doc__).parse_args()
    os.environ["PYTHONPATH"] = str(options.build / "src/python")
    python = options.torch_python or sys.executable
    sides = ["symshape", "torch"] if options.torch_python else ["symshape"]
    figures = {side: run([python, PEERS / "torch_jit.py", side]).last_json() for side in sides}
    for side, models in figures.items():
        for model, each in models.items():
            print(
                f"{side:9}{model:12} trace {each['trace_ms']:8.2f} ms  hit {each['hit_us']:7.1f} us"
            )
    if options.torch_python:
        for name, key in (("tracing_speedup", "trace_ms"), ("hit_speedup", "hit_us")):
            ratios = {
                model: figures["torch"][model][key] / ours[key]
                for model, ours in figures["symshape"].items()
            }
            figures[name] = {**ratios, "geometric_mean": geometric_mean(ratios.values())}
    report(figures)


if __name__ == "__main__":
    main()
