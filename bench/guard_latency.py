#!/usr/bin/env python3
"""Times guard programs beside their emitted C at -O2 and beside PyTorch's guards, in CPU time.

The workloads are sums of 2 and 20 dynamic matrices, and look-ups among 1, 8 and 64 variants.
PyTorch's figure is the better of its Python and C++ shape guards. It includes reading Python
objects and a call from Python, where ours starts from plain records.
"""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any

from common import PEERS, arguments, report, run

MOST_TIMES_EMITTED_C = 1.5
CHECKS = ("tensors_2", "tensors_20", "arithmetic")


def measure_ours(build: Path) -> Any:
    driver = build / "bench/guard_latency"
    if not driver.is_file():
        sys.exit(f"{driver} is missing: configure the build with -Dbenchmarks=true")
    with tempfile.TemporaryDirectory() as folder:
        source, library = Path(folder, "guards.c"), Path(folder, "guards.so")
        source.write_text(run([driver]).stdout)
        run([os.environ.get("CC", "cc"), "-O2", "-fPIC", "-shared", source, "-o", library, "-lm"])
        return run([driver, library]).last_json()


def ratios(ours: Any, torch: Any) -> list[tuple[str, float, float]]:
    """Each ratio with its name and the most that it may be."""
    rows = [
        (f"{name} / emitted C", ours[f"{name}_ns"] / ours[f"{name}_c_ns"], MOST_TIMES_EMITTED_C)
        for name in CHECKS
    ]
    for name in ("cache", "static_cache"):
        rows.append((f"{name}_64 / {name}_1", ours[f"{name}_64_ns"] / ours[f"{name}_1_ns"], 3.0))
    if torch is None:
        return rows
    for name in ("tensors_2", "tensors_20", "cache_8"):
        best = min(mode["check_ns"] for mode in torch[name].values() if mode)
        rows.append((f"{name} / PyTorch", ours[f"{name}_ns"] / best, 1 / 20))
    if cpp := torch["tensors_20"]["cpp"]:
        share = ours["compile_20_us"] / (1e6 * cpp["extra_compile_s"])
        rows.append(("compiling / PyTorch's C++ compile", share, 1 / 5000))
    return rows


def main() -> None:
    args = arguments(__doc__).parse_args()
    ours = measure_ours(args.build)
    torch = None
    if args.torch_python:
        torch = run([args.torch_python, PEERS / "torch_guard_latency.py"]).last_json()
    rows = ratios(ours, torch)
    for name, ratio, most in rows:
        print(f"{name:36}{ratio:10.3g}   at most {most:<8.3g}{'ok' if ratio <= most else 'MISSED'}")
    report({"symshape": ours, "torch": torch, "ratios": {name: value for name, value, _ in rows}})


if __name__ == "__main__":
    main()
