#!/usr/bin/env python3
"""Tiles a matrix product and a convolution, and adds MLIR's run-time verification to the loops.

For MLIR's own passes, and for `--symshape-simplify` before them, it gives the checks left inside
loops and the time of one run of the compiled kernel. It needs a build with `-Dmlir=true`.
"""

import re
import shutil
import sys
import tempfile
from pathlib import Path

from common import ROOT, arguments, report, run

# The sizes of the three operands. No tile divides them.
KERNELS = {
    "matmul": [(250, 250), (250, 250), (250, 250)],
    "convolution": [(1003, 1003), (3, 3), (1001, 1001)],
}
TILE = "--transform-interpreter"
LOOPS = "--convert-linalg-to-loops"
VERIFY = "--generate-runtime-verification"
OWN_PASSES = [
    "--cse", "--canonicalize", "--int-range-optimizations", "--canonicalize", "--cse",
    "--canonicalize",
]  # fmt: skip
PIPELINES = {
    "unchecked": [TILE, LOOPS, *OWN_PASSES],
    "mlir": [TILE, LOOPS, VERIFY, *OWN_PASSES],
    "symshape": [TILE, LOOPS, VERIFY, "--symshape-simplify", *OWN_PASSES],
}
TO_LLVM = [
    "--test-transform-dialect-erase-schedule", "--convert-linalg-to-loops",
    "--expand-strided-metadata", "--lower-affine", "--arith-expand", "--convert-scf-to-cf",
    "--convert-to-llvm", "--reconcile-unrealized-casts",
]  # fmt: skip
RUNS = 40


def driver(sizes: list[tuple[int, int]]) -> str:
    """`@main`, which returns the least seconds of several runs. LLVM cannot see the sizes."""
    kind = "memref<?x?xf32>"
    operands = ""
    for n, (rows, columns) in enumerate(sizes):
        operands += f"""
          %fixed{n} = memref.alloc() : memref<{rows}x{columns}xf32>
          linalg.fill ins(%one : f32) outs(%fixed{n} : memref<{rows}x{columns}xf32>)
          %x{n} = memref.cast %fixed{n} : memref<{rows}x{columns}xf32> to {kind}"""
    return f"""
        func.func private @rtclock() -> f64
        func.func @main() -> f32 {{
          %one = arith.constant 1.0 : f32
          %never = arith.constant 1.0e9 : f64 {operands}
          %least = affine.for %i = 0 to {RUNS} iter_args(%best = %never) -> f64 {{
            %start = func.call @rtclock() : () -> f64
            func.call @kernel(%x0, %x1, %x2) : ({kind}, {kind}, {kind}) -> ()
            %end = func.call @rtclock() : () -> f64
            %took = arith.subf %end, %start : f64
            %better = arith.minimumf %best, %took : f64
            affine.yield %better : f64
          }}
          %seconds = arith.truncf %least : f64 to f32
          return %seconds : f32
        }}"""


def tool(name: str) -> str:
    return shutil.which(name) or sys.exit(f"{name} is missing: install mlir-19-tools")


def kernel_seconds(module: str, sizes: list[tuple[int, int]], folder: Path) -> float:
    source, lowered = folder / "kernel.mlir", folder / "lowered.mlir"
    source.write_text(module[: module.rindex("}")] + driver(sizes) + "}")
    text = run([tool("mlir-opt-19"), source, *TO_LLVM]).stdout
    text = re.sub(r"(llvm\.func @kernel\(.*\)) \{", r"\1 attributes {no_inline} {", text)
    lowered.write_text(text)
    runner = Path(tool("mlir-cpu-runner-19"))
    clock = runner.resolve().parent.parent / "lib/libmlir_c_runner_utils.so.19.1"
    return float(run([runner, lowered, "-O3", f"--shared-libs={clock}"]).stdout)


def checks_in_loops(module: str) -> int:
    """The printer indents a function's own operations by four spaces."""
    return len(re.findall(r"^ {6,}cf\.assert ", module, re.MULTILINE))


def main() -> None:
    optimiser = arguments(__doc__).parse_args().build / "src/mlir/symshape-opt"
    if not optimiser.is_file():
        sys.exit(f"{optimiser} is missing: build with -Dmlir=true, or give --build")
    figures: dict[str, float] = {}
    print(f"{'kernel':12} {'passes':10} {'checks in loops':>16} {'run (ms)':>9}")
    with tempfile.TemporaryDirectory() as folder:
        for kernel, sizes in KERNELS.items():
            source = ROOT / f"bench/data/mlir/{kernel}.mlir"
            for name, passes in PIPELINES.items():
                module = run([optimiser, "--mlir-disable-threading", source, *passes]).stdout
                checks = checks_in_loops(module)
                milliseconds = 1000 * kernel_seconds(module, sizes, Path(folder))
                print(f"{kernel:12} {name:10} {checks:16} {milliseconds:9.2f}")
                figures[f"{kernel}_{name}_checks"] = checks
                figures[f"{kernel}_{name}_ms"] = round(milliseconds, 2)
    report(figures)


if __name__ == "__main__":
    main()
