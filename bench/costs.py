#!/usr/bin/env python3
"""Times what `symshape infer --costs` adds to `infer`, and measures the memory plan.

    bench/costs.py [PROGRAM or FOLDER]...

*Fresh* is the command's own `seconds`, as medians over new processes. *Warm* is the least of as
many runs in one process. The targets are costs that take no longer than inference, and a plan
within 10% of the peak at the traced sizes and at 8 and 128 times those.
"""

from pathlib import Path
from statistics import median
from typing import Any

from common import ROOT, arguments, command, geometric_mean, report, run

SUFFIXES = (".json", ".json.gz", ".pt2", ".onnx", ".onnx.gz")


def measure(build: Path, program: Path, repeats: int) -> dict[str, Any]:
    words: list[str | Path] = [command(build), "infer", program, "--costs", "--json"]
    fresh = [run(words).last_json()["seconds"] for _ in range(repeats)]
    warm = run([build / "bench/bench_costs", str(repeats), program]).stdout.split()
    infer_seconds, costs_seconds, *plan = map(float, warm)
    return {
        "infer_seconds": median(seconds["infer"] for seconds in fresh),
        "costs_seconds": median(seconds["costs"] for seconds in fresh),
        "warm_ratio": costs_seconds / infer_seconds,
        "plan_seconds": plan[0] if plan else 0,
        "plan_over_peak": plan[1:],
    }


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("programs", nargs="*", type=Path, default=[ROOT / "examples/models"])
    parser.add_argument("--repeats", type=int, default=15)
    args = parser.parse_args()
    files = [f for p in args.programs for f in (sorted(p.iterdir()) if p.is_dir() else [p])]
    programs = [f for f in files if f.name.endswith(SUFFIXES) and ".expect." not in f.name]
    if not programs:
        parser.error("no program found")

    print(f"{'':30}infer ms  costs ms  fresh   warm  plan ms  plan / peak")
    rows = {}
    for program in programs:
        row = rows[program.name] = measure(args.build, program, args.repeats)
        row["ratio"] = row["costs_seconds"] / row["infer_seconds"]
        print(
            f"{program.name:30}{row['infer_seconds'] * 1e3:8.2f}{row['costs_seconds'] * 1e3:10.2f}"
            f"{row['ratio']:7.2f}{row['warm_ratio']:7.2f}{row['plan_seconds'] * 1e3:9.1f} ",
            *(f"{ratio:.3f}" for ratio in row["plan_over_peak"]),
        )
    report(
        {
            "ratio_geometric_mean": geometric_mean(row["ratio"] for row in rows.values()),
            "ratio_greatest": max(row["ratio"] for row in rows.values()),
            "warm_ratio_geometric_mean": geometric_mean(row["warm_ratio"] for row in rows.values()),
            "plan_over_peak_greatest": max(max([1, *r["plan_over_peak"]]) for r in rows.values()),
        }
    )


if __name__ == "__main__":
    main()
