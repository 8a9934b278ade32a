#!/usr/bin/env python3
"""Checks the targets of an environment that lives long. The exit status is 1 if one is missed.

- Ten million queries in rolled-back scopes take at most 1.5 times the memory of 100,000.
- `cat` in a loop over 100,000 symbols takes at most 15 times the CPU time and memory of a tenth.
- An environment that is filled until it refuses stays within the stated limit of memory.
"""

import sys
from pathlib import Path

from common import arguments, report, run

FLAT, IN_PROPORTION, LIMIT_MEGABYTES = 1.5, 15, 1024
SYMBOLS = 100_000


def measure(driver: Path, workload: str, count: int) -> dict[str, float]:
    """Of one process, which says how many steps came out right, and its peak memory."""
    process = run([driver, workload, str(count)])
    done, kilobytes = map(int, process.stdout.split())
    if count and done != count:
        sys.exit(f"{workload}: only {done} of {count} steps came out right")
    row = {"steps": done, "seconds": process.cpu_seconds, "megabytes": kilobytes / 1024}
    print(f"{workload:15}{done:11,} steps {row['seconds']:8.2f} s {row['megabytes']:7.1f} MB")
    return row


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--queries", type=int, default=10_000_000)
    args = parser.parse_args()
    driver = args.build / "bench/long_lived"
    if not driver.is_file():
        sys.exit(f"{driver} is missing: build with -Dbenchmarks=true, or give --build")

    figures = {}
    missed = []
    for workload in ("queries", "questions"):
        few = measure(driver, workload, args.queries // 100)
        figures[workload] = many = measure(driver, workload, args.queries)
        if many["megabytes"] > FLAT * few["megabytes"]:
            missed.append(workload)
    for workload in ("cat-rows", "cat-columns"):
        few = measure(driver, workload, SYMBOLS // 10)
        figures[workload] = many = measure(driver, workload, SYMBOLS)
        if any(many[cost] > IN_PROPORTION * few[cost] for cost in ("seconds", "megabytes")):
            missed.append(workload)
    for workload in ("fill-symbols", "fill-guards", "fill-values", "fill-questions"):
        figures[workload] = measure(driver, workload, 0)
        if figures[workload]["megabytes"] > LIMIT_MEGABYTES:
            missed.append(workload)
    report({"workloads": figures, "missed": missed})
    sys.exit(1 if missed else 0)


if __name__ == "__main__":
    main()
