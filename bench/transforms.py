#!/usr/bin/env python3
"""Times a transformer under vmap and vmap(grad), beside PyTorch's symbolic fake tensors.

    bench/transforms.py [--torch-python PYTHON]

The function has four blocks, a symbolic batch size and a symbolic length. Each figure is the median
CPU time of one trace in a new environment. Both sides run every batch rule and backward formula,
and neither records a graph. PyTorch may specialise sizes: `torch_input_sizes` shows which it kept.
"""

import sys

from common import PEERS, arguments, report, run


def main() -> None:
    options = arguments(__doc__).parse_args()
    driver = options.build / "bench/bench_transforms"
    if not driver.is_file():
        sys.exit(f"{driver} is missing: build the benchmarks, or give --build")
    figures = run([driver]).last_json()
    peer = {}
    if options.torch_python:
        peer = run([options.torch_python, PEERS / "torch_transforms.py"]).last_json()
    for name, row in figures.items():
        line = f"{name:12}{row['seconds'] * 1e3:8.3f} ms, {row['guards']} guards"
        if name in peer:
            row |= {f"torch_{key}": value for key, value in peer[name].items()}
            row["speedup"] = row["torch_seconds"] / row["seconds"]
            line += f"; PyTorch {row['torch_seconds'] * 1e3:.1f} ms, {row['torch_guards']} guards"
            line += f"; {row['speedup']:.0f} times faster"
        print(line)
    report(figures)


if __name__ == "__main__":
    main()
