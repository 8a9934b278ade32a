"""What the benchmarks share: their options, running and measuring a process, and the last line."""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PEERS = ROOT / "bench/peers"


def arguments(description: str | None) -> argparse.ArgumentParser:
    """A parser with the options that every benchmark takes."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="a release build")
    parser.add_argument(
        "--torch-python", type=Path, help="a Python with PyTorch; without it, our side runs alone"
    )
    return parser


def command(build: Path) -> Path:
    """The `symshape` command of a build."""
    path = build / "src/symshape"
    if not path.is_file():
        sys.exit(f"{path} is missing: run scripts/run first, or give --build")
    return path


@dataclass(frozen=True)
class Run:
    """One process, from its start to its exit."""

    stdout: str
    cpu_seconds: float
    wall_seconds: float

    def last_json(self) -> Any:
        return json.loads(self.stdout.splitlines()[-1])


def run(words: Sequence[str | Path], statuses: Sequence[int] = (0,)) -> Run:
    """Runs a process, and ends the benchmark if its exit status is not one of `statuses`."""
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start = time.perf_counter()
        process = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=out, stderr=err)
        _, status, usage = os.wait4(process.pid, 0)
        wall_seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if process.returncode not in statuses:
            detail = (err.read() or out.read())[-500:]
            sys.exit(f"{' '.join(map(str, words))} ended with {process.returncode}: {detail}")
        return Run(out.read(), usage.ru_utime + usage.ru_stime, wall_seconds)


def peak_megabytes(words: Sequence[str | Path]) -> float | None:
    """The peak resident memory of a process, or None without GNU time.

    A child inherits its parent's peak, so Python is too large to start the process itself.
    """
    timer = Path("/usr/bin/time")
    if not timer.exists() or sys.platform != "linux":
        return None
    with tempfile.NamedTemporaryFile("r") as kilobytes:
        run([timer, "--format=%M", f"--output={kilobytes.name}", *words])
        return int(kilobytes.read()) / 1024


def warm_seconds(build: Path, models: Sequence[Path], repeats: int) -> list[float]:
    """The least time to infer each model again in one process. Empty without -Dbenchmarks=true."""
    program = build / "bench/warm_infer"
    if not program.is_file():
        return []
    return [float(line) for line in run([program, str(repeats), *models]).stdout.split()]


def geometric_mean(values: Iterable[float]) -> float:
    logs = [math.log(value) for value in values]
    return math.exp(sum(logs) / len(logs))


def report(figures: dict[str, Any]) -> None:
    """Prints a benchmark's last line."""
    print(json.dumps(figures))
