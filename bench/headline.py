#!/usr/bin/env python3
"""Runs the benchmarks that have a peer, holds each ratio against its target, and draws the chart.

    bench/headline.py --torch-python PYTHON [--programs FOLDER] [--traces FILE] [--goals FILE]
                      [--chart FILE.svg]

Each ratio compares equal work. Where a name says "whole process", our time also holds start-up,
reading and printing, and the peer's does not.

It needs a release build with -Dbenchmarks=true, and -Dpython=true for that Python. The chart needs
Matplotlib. The exit status is 1 if a target is missed.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from chart import Ratio, draw
from common import ROOT, arguments, geometric_mean, report, run
from guard_latency import MOST_TIMES_EMITTED_C

MOST_MEGABYTES = 20
SCRIPTS = "start_up infer guards guard_latency convert transforms joint_graphs jit".split()


def program_ratios(figures: Any) -> Iterator[Ratio]:
    yield Ratio("infer, once the graph is read", "PyTorch", figures["speedup_geometric_mean"], 3000)
    yield Ratio("infer, whole process", "PyTorch", figures["process_speedup_geometric_mean"], 200)


def prover_ratios(traces: Any, goals: Any) -> Iterator[Ratio]:
    for name, engines, ours, peer, target in (
        ("replay, whole process", traces["engines"], "symshape", "PyTorch", 800),
        ("prove --no-smt, whole process", goals["engines"], "symshape --no-smt", "Halide", 10),
    ):
        if theirs := engines.get(peer.lower()):
            yield Ratio(name, peer, theirs["microseconds"] / engines[ours]["microseconds"], target)
        else:
            print(f"{name}: left out, as {peer} is not installed")


def other_ratios(figures: dict[str, Any]) -> Iterator[Ratio]:
    conversion = figures["convert"]["by_tensors_per_environment"]["1"]["speedup"]
    yield Ratio("convert a tensor", "PyTorch", conversion, 200)
    batched = figures["transforms"]["vmap"]["speedup"]
    yield Ratio("vmap of a transformer", "PyTorch", batched, 200)
    joint = geometric_mean(row["speedup"] for row in figures["joint_graphs"].values())
    yield Ratio("make a joint graph", "PyTorch", joint, 500)
    tracing = figures["jit"]["tracing_speedup"]["geometric_mean"]
    yield Ratio("trace with symshape.jit", "PyTorch", tracing, 30)
    hit = figures["jit"]["hit_speedup"]["geometric_mean"]
    yield Ratio("check guards on a call from Python", "PyTorch", hit, 2)
    yield Ratio("torch.export under assist", "PyTorch", figures["assist"]["speedup"], 1.5)


def ceilings(figures: dict[str, Any]) -> Iterator[tuple[str, float, float]]:
    """The figures that must stay low, each with the most that it may be."""
    start = figures["start_up"]
    yield (
        "ms of start-up, over an empty program",
        1e3 * (start["seconds"] - start["empty_seconds"]),
        0,
    )
    ratios = figures["guard_latency"]["ratios"]
    slowest = max(ratio for name, ratio in ratios.items() if name.endswith("emitted C"))
    yield "guard programs, times their emitted C", slowest, MOST_TIMES_EMITTED_C
    graphs = figures["infer"]["graphs"]
    whole = "gpt2" if "gpt2" in graphs else max(graphs, key=lambda name: graphs[name]["nodes"])
    if megabytes := graphs[whole]["peak_megabytes"]:
        yield f"MB for infer {whole}", megabytes, MOST_MEGABYTES


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--programs", type=Path, default=ROOT / "examples/models")
    parser.add_argument("--traces", type=Path, default=ROOT / "bench/data/replay.jsonl.gz")
    parser.add_argument("--goals", type=Path, default=ROOT / "bench/data/prove.jsonl")
    parser.add_argument("--chart", type=Path, help="where to draw the ratios")
    args = parser.parse_args()
    if not args.torch_python:
        parser.error("--torch-python is needed")

    inputs = {"infer": [args.programs], "guards": [args.traces, args.goals]}
    figures = {}
    for name in (*SCRIPTS, "assist"):
        python = args.torch_python if name == "assist" else sys.executable
        options = ["--build", args.build, "--torch-python", args.torch_python]
        result = run([python, ROOT / f"bench/{name}.py", *options, *inputs.get(name, [])])
        print(f"== {name}", *result.stdout.splitlines()[:-1], sep="\n", flush=True)
        figures[name] = result.last_json()

    ratios = [
        *program_ratios(figures["infer"]),
        *prover_ratios(figures["guards"][str(args.traces)], figures["guards"][str(args.goals)]),
        *other_ratios(figures),
    ]
    rows = [
        (f"{r.work:36}{r.value:8.1f} times {r.peer:8} at least {r.target}", r.value >= r.target)
        for r in ratios
    ]
    for name, value, most in ceilings(figures):
        rows.append((f"{name:38}{value:6.2f} {'':15}at most {most}", value <= most))
    print("== targets")
    for text, is_met in rows:
        print(f"{text:76}{'ok' if is_met else 'MISSED'}")
    if args.chart:
        draw(ratios, args.chart)
    report({**figures, "ratios": {ratio.work: ratio.value for ratio in ratios}})
    sys.exit(0 if all(is_met for _, is_met in rows) else 1)


if __name__ == "__main__":
    main()
