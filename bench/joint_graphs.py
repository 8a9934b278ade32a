#!/usr/bin/env python3
"""Times the making of joint graphs, beside PyTorch's `make_fx` on symbolic sizes.

    bench/joint_graphs.py --torch-python PYTHON

The peer exports GPT-2, Llama, ResNet-18 and a transformer block. Both sides then turn each exported
program into one graph of its forward and backward pass, and the block into its per-example
gradients. Each figure is the median CPU time of one trace in a new environment, with its guards.
"""

import sys
import tempfile
from pathlib import Path

from common import PEERS, arguments, report, run


def main() -> None:
    options = arguments(__doc__).parse_args()
    driver = options.build / "bench/bench_joint_graphs"
    if not driver.is_file():
        sys.exit(f"{driver} is missing: build the benchmarks, or give --build")
    if not options.torch_python:
        sys.exit("give --torch-python, which exports the models")
    figures = {}
    with tempfile.TemporaryDirectory() as folder:
        peer = run([options.torch_python, PEERS / "torch_joint_graphs.py", folder]).last_json()
        for name, theirs in peer.items():
            flags = ["--vmap"] if theirs["vmap"] else []
            row = run([driver, Path(folder, f"{name}.pt2"), *flags]).last_json()
            row |= {"torch_seconds": theirs["seconds"], "torch_nodes": theirs["nodes"]}
            row["speedup"] = row["torch_seconds"] / row["seconds"]
            figures[name] = row
            print(
                f"{name:12}{row['seconds'] * 1e3:7.3f} ms, {row['nodes']} nodes; PyTorch "
                f"{row['torch_seconds'] * 1e3:.0f} ms, {row['torch_nodes']} nodes; "
                f"{row['speedup']:.0f} times faster"
            )
    report(figures)


if __name__ == "__main__":
    main()
