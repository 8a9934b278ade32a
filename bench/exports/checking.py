"""Judges what `symshape infer` says of a program, by its stored metadata and by eager runs."""

import gzip
import json
import platform
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from common import run

Json = dict[str, Any]
# That of the PyTorch which made the eager runs.
BACK_END = "arm" if platform.machine() in ("aarch64", "arm64") else "x86"


@dataclass
class Verdict:
    nodes: int = 0
    eager_runs: int = 0
    # The values that the file stores otherwise, and on which an eager run sides with us.
    excused: set[str] = field(default_factory=set)
    faults: list[str] = field(default_factory=list)


def infer(symshape: Path, program: Path, *options: str) -> Json:
    return run(
        [symshape, "infer", program, "--json", "--cpu", BACK_END, *options], statuses=(0, 1)
    ).last_json()


def parts(value: Json) -> Iterator[tuple[str, Any]]:
    """What is promised of a value in numbers, under the names that `--verify` uses."""
    if "value" in value:
        yield "value", value["value"]
        return
    yield "dtype", value["dtype"]
    yield "rank", len(value["sizes"])
    for dim, (size, stride) in enumerate(zip(value["sizes"], value["strides"], strict=True)):
        yield f"size {dim}", size
        if size != 1 and 0 not in value["sizes"]:
            yield f"stride {dim}", stride
    if 0 not in value["sizes"]:
        yield "storage_offset", value["storage_offset"]


def compare(ours: Json, eager: Json, verdict: Verdict) -> set[tuple[str, str]]:
    """Gives the parts that agree. Those that depend on data have no number, and are passed over."""
    agreeing = set()
    for name in ours.keys() & eager.keys():
        inferred = dict(parts(ours[name]))
        for part, real in parts(eager[name]):
            if inferred.get(part) == real:
                agreeing.add((name, part))
            elif part == "dtype" or not isinstance(inferred.get(part), str):
                verdict.faults.append(f"{name}: {part} is {inferred.get(part)}, in eager {real}")
    return agreeing


def judge(symshape: Path, program: Path, eager_runs: Path) -> Verdict:
    answer = infer(symshape, program, "--verify")
    if "error" in answer:
        return Verdict(faults=[answer["error"]["message"]])
    verdict = Verdict(answer["nodes"])
    agreeing = set()
    for eager in json.loads(gzip.decompress(eager_runs.read_bytes())):
        sizes = ",".join(f"{name}={size}" for name, size in eager["at"].items())
        at = infer(symshape, program, "--at", sizes, "--no-exporter-guards")["at"]
        if "values" not in at:
            verdict.faults.append(f"eager runs at {sizes}, which we reject: {at['rejected_by']}")
            continue
        agreeing |= compare(at["values"], eager["values"], verdict)
        verdict.eager_runs += 1
    for found in answer["verify"]["differences"] + answer["verify"]["undecided"]:
        if (found["value"], found["part"]) in agreeing:
            verdict.excused.add(found["value"])
        else:
            verdict.faults.append("{value}: {part} is {inferred}, stored {stored}".format(**found))
    return verdict
