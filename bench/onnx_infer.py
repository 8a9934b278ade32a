#!/usr/bin/env python3
"""Times `symshape infer` beside ONNX's own inference and the Python tools, on the same models.

    bench/onnx_infer.py [--onnx-python PYTHON] [MODEL.onnx[.gz] or FOLDER]...

`fresh` is the command's `seconds.infer`, from the decoded graph to the final guards, as the least
over new processes. `warm` is the same span in a process that has run before, which is how
peers/onnx_peers.py times the peers; it needs a build with -Dbenchmarks=true. A ratio is a geometric
mean over the models that the peer can infer. `large` is a generated model with 2 GB of weights.
"""

import gzip
import tempfile
from pathlib import Path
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

REPEATS = 9


def unpack_models(paths: list[Path], folder: Path) -> dict[str, Path]:
    files = [f for path in paths for f in (sorted(path.iterdir()) if path.is_dir() else [path])]
    models = {}
    for file in files:
        name = file.name.removesuffix(".gz")
        if name.endswith(".onnx"):
            stored = file.read_bytes()
            (folder / name).write_bytes(gzip.decompress(stored) if name != file.name else stored)
            models[name.removesuffix(".onnx")] = folder / name
    return models


def field_head(number: int, size: int) -> bytes:
    """The start of a protobuf field of `size` bytes."""
    head = [number << 3 | 2]
    while size >= 0x80:
        head.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes([*head, size])


def write_large_model(path: Path, count: int = 1000, size: int = 2_000_000) -> None:
    """The example's U-Net, with `count` more weights of `size` bytes that are holes in the file."""
    with path.open("wb") as file:
        file.write((ROOT / "examples/models/unet.onnx").read_bytes())
        for index in range(count):
            name = f"weight{index}".encode()
            dims = b"\x08" + field_head(1, size)[1:]
            tensor = dims + b"\x10\x02" + field_head(8, len(name)) + name + field_head(9, size)
            graph = field_head(5, len(tensor) + size) + tensor
            file.write(field_head(7, len(graph) + size) + graph)
            file.seek(size, 1)
        file.truncate()


def measure_large(symshape: Path, folder: Path) -> dict[str, Any]:
    path = folder / "large.onnx"
    write_large_model(path)
    words: list[str | Path] = [symshape, "infer", path, "--json"]
    return {
        "bytes": path.stat().st_size,
        "process_seconds": min(run(words).wall_seconds for _ in range(REPEATS)),
        "peak_megabytes": peak_megabytes(words),
    }


def measure_ours(build: Path, models: dict[str, Path]) -> dict[str, dict[str, float]]:
    ours: dict[str, dict[str, float]] = {"read": {}, "fresh": {}}
    for name, path in models.items():
        words: list[str | Path] = [command(build), "infer", path, "--json"]
        spans = [run(words).last_json()["seconds"] for _ in range(REPEATS)]
        ours["read"][name] = min(span["read"] for span in spans)
        ours["fresh"][name] = min(span["infer"] for span in spans)
    if warm := warm_seconds(build, list(models.values()), REPEATS):
        ours["warm"] = dict(zip(models, warm, strict=True))
    return ours


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("models", nargs="*", type=Path, default=[ROOT / "examples/models"])
    parser.add_argument("--onnx-python", type=Path, help="a Python with onnx and the other peers")
    parser.add_argument("--peer", action="append", default=[], help="time only this peer")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        models = unpack_models(args.models, Path(folder))
        ours = measure_ours(args.build, models)
        peers: dict[str, dict[str, float]] = {}
        if args.onnx_python:
            chosen = [f"--peer={peer}" for peer in args.peer]
            words = [args.onnx_python, PEERS / "onnx_peers.py", *chosen, *models.values()]
            peers = run(words).last_json()
        large = measure_large(command(args.build), Path(folder))

    columns = ours | peers
    print(f"{'microseconds':24}" + "".join(f"{column:>24}" for column in columns))
    for name in models:
        cells = (f"{1e6 * times[name]:.0f}" if name in times else "-" for times in columns.values())
        print(f"{name:24}" + "".join(f"{cell:>24}" for cell in cells))
    ratios = {
        peer: {"models": len(times)}
        | {
            span: geometric_mean(times[name] / ours[span][name] for name in times)
            for span in ("fresh", "warm")
            if span in ours and times
        }
        for peer, times in peers.items()
    }
    seconds = {span: geometric_mean(times.values()) for span, times in ours.items()}
    report({"models": len(models), "seconds": seconds, "ratios": ratios, "large": large})


if __name__ == "__main__":
    main()
