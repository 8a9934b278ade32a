#!/usr/bin/env python3
"""Times `symshape infer` beside PyTorch's fake tensors and ShapeEnv, on the same exported programs.

    bench/infer.py [--torch-python PYTHON] [PROGRAM or FOLDER]...

Each program is a model.json, perhaps gzipped, or a .pt2 archive. Our figures are medians over
fresh processes: `infer` runs from the decoded graph to the final guards, and `process` is the CPU
time of the whole command on the unpacked file. PyTorch is timed over the same span as `infer`, once
warm, by peers/torch_infer.py. With -Dbenchmarks=true, `warm` is the least time of our
inferring the program again in one process.
"""

import gzip
import math
import tempfile
import zipfile
from pathlib import Path
from statistics import median
from typing import Any

from common import (
    PEERS,
    ROOT,
    arguments,
    command,
    geometric_mean,
    peak_megabytes,
    report,
    run,
    warm_seconds,
)

SUFFIXES = (".json.gz", ".json", ".pt2")


def find_programs(paths: list[Path]) -> list[Path]:
    files = [f for path in paths for f in (sorted(path.iterdir()) if path.is_dir() else [path])]
    return [f for f in files if f.name.endswith(SUFFIXES) and ".expect." not in f.name]


def unpack(program: Path, folder: Path) -> Path:
    if program.suffix == ".pt2":
        with zipfile.ZipFile(program) as archive:
            text = archive.read(next(n for n in archive.namelist() if n.endswith("/model.json")))
    else:
        text = program.read_bytes()
        text = gzip.decompress(text) if program.suffix == ".gz" else text
    path = folder / (Path(program.name.removesuffix(".gz")).stem + ".json")
    path.write_bytes(text)
    return path


def measure(symshape: Path, program: Path, repeats: int) -> dict[str, Any]:
    words: list[str | Path] = [symshape, "infer", program, "--json"]
    runs = [run(words) for _ in range(repeats)]
    answers = [one.last_json() for one in runs]
    return {
        "nodes": answers[0]["nodes"],
        "guards": len(answers[0]["guards"]),
        "read_seconds": median(answer["seconds"]["read"] for answer in answers),
        "infer_seconds": median(answer["seconds"]["infer"] for answer in answers),
        "process_seconds": median(one.cpu_seconds for one in runs),
        "peak_megabytes": peak_megabytes(words),
    }


def print_row(name: str, row: dict[str, Any]) -> None:
    line = (
        f"{name:24}{row['nodes']:6}{row['infer_seconds'] * 1e3:10.3f}"
        f"{row['infer_seconds'] * 1e6 / max(row['nodes'], 1):9.1f}"
        f"{row.get('warm_seconds', math.nan) * 1e3:9.3f}"
        f"{row['process_seconds'] * 1e3:12.1f}{row['peak_megabytes'] or 0:7.1f}"
    )
    if "torch_seconds" in row:
        line += f"{row['torch_seconds'] * 1e3:12.0f}{row['speedup']:8.0f}"
    print(line)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("programs", nargs="*", type=Path, default=[ROOT / "examples/models"])
    parser.add_argument("--repeats", type=int, default=15)
    args = parser.parse_args()
    symshape = command(args.build)

    with tempfile.TemporaryDirectory() as folder:
        programs = [unpack(program, Path(folder)) for program in find_programs(args.programs)]
        if not programs:
            parser.error("no program found")
        rows = {program.stem: measure(symshape, program, args.repeats) for program in programs}
        if warm := warm_seconds(args.build, programs, args.repeats):
            for row, seconds in zip(rows.values(), warm, strict=True):
                row["warm_seconds"] = seconds
        peer = {}
        if args.torch_python:
            peer = run([args.torch_python, PEERS / "torch_infer.py", *programs]).last_json()

    compared = [rows[name] for name in peer.get("graphs", {})]
    for name, theirs in peer.get("graphs", {}).items():
        row = rows[name]
        row["torch_seconds"], row["torch_guards"] = theirs["cpu_seconds"], theirs["guards"]
        row["speedup"] = theirs["cpu_seconds"] / row["infer_seconds"]
        row["process_speedup"] = theirs["cpu_seconds"] / row["process_seconds"]

    print(f"{'':24} nodes  infer ms  us/node  warm ms  process ms     MB  PyTorch ms   ratio")
    for name, row in rows.items():
        print_row(name, row)
    figures: dict[str, Any] = {
        "graphs": rows,
        "nodes": sum(row["nodes"] for row in rows.values()),
        "infer_seconds": sum(row["infer_seconds"] for row in rows.values()),
    }
    if peer:
        figures["torch_errors"] = peer["errors"]
    if compared:
        figures["torch_seconds"] = sum(row["torch_seconds"] for row in compared)
        ours = sum(row["infer_seconds"] for row in compared)
        figures["speedup_of_sum"] = figures["torch_seconds"] / ours
        figures["speedup_geometric_mean"] = geometric_mean(row["speedup"] for row in compared)
        figures["process_speedup_geometric_mean"] = geometric_mean(
            row["process_speedup"] for row in compared
        )
    if compared and warm:
        figures["warm_speedup_geometric_mean"] = geometric_mean(
            row["torch_seconds"] / row["warm_seconds"] for row in compared
        )
    report(figures)


if __name__ == "__main__":
    main()
