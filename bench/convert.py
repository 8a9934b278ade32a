#!/usr/bin/env python3
"""Times turning a 4-d tensor with dynamic sizes into a symbolic one, beside
`FakeTensorMode.from_tensor`. The target is 200 times faster.

Both sides describe the tensor, make its four symbols and its strides, and pay their share of a
fresh environment, which takes 1 or 32 tensors. Each figure is CPU time, the best of five runs.
"""

import sys

from common import PEERS, arguments, report, run

TENSORS_PER_ENVIRONMENT = (1, 32)
TENSORS_PER_RUN = 32_000
RUNS = 5
TARGET = 200


def main() -> None:
    args = arguments(__doc__).parse_args()
    driver = args.build / "bench/bench_convert"
    if not driver.is_file():
        sys.exit(f"{driver} is missing: build with -Dbenchmarks=true, or give --build")
    counts = [str(count) for count in TENSORS_PER_ENVIRONMENT]
    peer = None
    if args.torch_python:
        peer = run([args.torch_python, PEERS / "torch_convert.py", str(RUNS), *counts]).last_json()

    figures: dict[str, dict[str, float]] = {}
    for count in counts:
        words = [driver, count, str(TENSORS_PER_RUN // int(count))]
        ours = min(float(run(words).stdout) for _ in range(RUNS))
        row = {"symshape_us": round(ours, 2)}
        line = f"{count:>2} to an environment: {ours:.2f} us"
        if peer:
            row |= {"torch_us": round(peer[count], 1), "speedup": round(peer[count] / ours, 1)}
            line += f", PyTorch {peer[count]:.0f} us, {row['speedup']:.0f}x (target {TARGET}x)"
        figures[count] = row
        print(line)
    report({"by_tensors_per_environment": figures})


if __name__ == "__main__":
    main()
