#!/usr/bin/env python3
"""Guard simplification: symshape beside Z3 alone, PyTorch and Halide.

Each FILE holds records of `symshape prove`, `simplify` or `replay`, perhaps gzipped; without any,
it runs those of bench/data. Our time is the whole process: start-up, reading, parsing and output.
A peer's is only the CPU time inside its prover. A peer that is not installed is left out.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import common

sys.path.insert(0, str(common.PEERS))
from guard_records import Record, kind_of, operators, read_records

Figures = dict[str, Any]


def score(kind: str, answers: list[Record]) -> Figures:
    """What a list of answers achieved. Peers answer in the command's own formats."""
    if kind == "prove":
        verdicts = [answer.get("verdict") for answer in answers]
        return {
            "proved": verdicts.count("true") + verdicts.count("false"),
            "contingent": verdicts.count("contingent"),
        }
    lists = [answer.get("guards", []) + answer.get("asserts", []) for answer in answers]
    return {"operators": sum(operators(guard) for guards in lists for guard in guards)}


def disagreements(ours: list[Record], theirs: list[Record]) -> int:
    pairs = [(a.get("verdict"), b.get("verdict")) for a, b in zip(ours, theirs, strict=True)]
    return sum(a != b and not {a, b} & {None, "unknown"} for a, b in pairs)


def halide_program(build: Path) -> Path | None:
    """Builds the peer against Debian's libhalide14-0-dev, if that is there."""
    headers = sorted(Path("/usr/include").glob("halide*/Halide.h"))
    if not headers:
        return None
    source = common.PEERS / "halide_prover.cpp"
    program = build / "halide_prover"
    if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
        folder = headers[-1].parent
        library = "-lHalide" + folder.name.removeprefix("halide")
        subprocess.run(
            ["c++", "-std=c++17", "-O1", f"-I{folder}", source, library, "-o", program], check=True
        )
    return program


def peers_for(kind: str, build: Path, torch_python: Path | None) -> dict[str, list[str | Path]]:
    peers: dict[str, list[str | Path]] = {}
    if kind != "replay":
        peers["z3"] = [sys.executable, common.PEERS / "z3_guards.py"]
    if kind == "prove" and (program := halide_program(build)):
        peers["halide"] = [sys.executable, common.PEERS / "halide_guards.py", program]
    if torch_python:
        peers["pytorch"] = [torch_python, common.PEERS / "torch_guards.py"]
    return peers


def measure(path: Path, build: Path, torch_python: Path | None, repeats: int) -> Figures:
    records = read_records(path)
    if not records:
        sys.exit(f"{path} has no records")
    kind = kind_of(records[0])
    count = sum(len(record["events"]) if kind == "replay" else 1 for record in records)
    engines: dict[str, Figures] = {}

    def note(name: str, answers: list[Record], seconds: float) -> None:
        engines[name] = {"microseconds": round(1e6 * seconds / count, 2), **score(kind, answers)}

    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as plain:
        plain.writelines(json.dumps(record) + "\n" for record in records)
        plain.flush()
        modes = {"symshape --no-smt": ["--no-smt"]} if kind == "prove" else {}
        for name, flags in {**modes, "symshape": []}.items():
            words: list[str | Path] = [common.command(build), kind, plain.name, "--json", *flags]
            runs = [common.run(words, statuses=(0, 1)) for _ in range(repeats)]
            ours = [json.loads(line) for line in runs[0].stdout.splitlines()]
            note(name, ours, min(run.cpu_seconds for run in runs))
        for name, words in peers_for(kind, build, torch_python).items():
            result = common.run([*words, plain.name]).last_json()
            note(name, result["answers"], result["cpu_seconds"])
            if kind == "prove":
                engines[name]["disagrees"] = disagreements(ours, result["answers"])

    unit = {"prove": "queries", "simplify": "lists", "replay": "events"}[kind]
    print(f"{path.name}: {count} {unit}")
    for name, figures in engines.items():
        rest = "".join(f"  {key} {value}" for key, value in list(figures.items())[1:])
        print(f"  {name:18}{figures['microseconds']:12.2f} us each{rest}", flush=True)
    return {"kind": kind, "count": count, "engines": engines}


def main() -> None:
    parser = common.arguments(__doc__)
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE")
    parser.add_argument("--repeats", type=int, default=5, help="our side counts its best run")
    args = parser.parse_args()
    files = args.files or sorted((common.ROOT / "bench/data").glob("*.jsonl*"))
    common.report(
        {str(path): measure(path, args.build, args.torch_python, args.repeats) for path in files}
    )


if __name__ == "__main__":
    main()
