#!/usr/bin/env python3
"""Times `symshape --version` beside a C++ program that only loads its standard library.

Each figure is the least CPU time of alternating runs.
"""

import os
import tempfile
from pathlib import Path

from common import arguments, command, report, run

RUNS = 200


def main() -> None:
    options = arguments(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        source, empty = Path(folder, "empty.cpp"), Path(folder, "empty")
        source.write_text("#include <iostream>\nint main() {}\n")
        run([os.environ.get("CXX", "c++"), "-O2", source, "-o", empty])
        times = [
            (run([command(options.build), "--version"]).cpu_seconds, run([empty]).cpu_seconds)
            for _ in range(RUNS)
        ]
    ours, theirs = map(min, zip(*times, strict=True))
    print(f"symshape --version {ours * 1e3:.2f} ms; an empty program {theirs * 1e3:.2f} ms")
    report({"seconds": ours, "empty_seconds": theirs})


if __name__ == "__main__":
    main()
