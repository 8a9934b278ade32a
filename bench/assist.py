#!/usr/bin/env python3
"""Times `torch.export` with dynamic sizes, alone and under `symshape.torch.assist()`.

    PYTHON bench/assist.py [--build BUILD] [NAME]...

`PYTHON` has PyTorch, timm and transformers, and the build needs `-Dpython=true` for it. A name is
one of architectures.py; the default is a small Llama, ViT and Swin. Each time is the least CPU time
of alternating exports. The exit status is 1 if an assisted program has new nodes or more guards,
or gives other results than eager at other sizes.
"""

import gc
import importlib
import sys
import time
from collections import Counter
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import torch
from common import arguments, geometric_mean, report
from exports import models, recording


def at_fixed_resolution(name: str, side: int, **options: Any) -> models.Model:
    return replace(
        models.from_timm(name, img_size=side, **options),
        inputs=lambda step: {"x": torch.randn(3 + step, 3, side, side)},
        dynamic={4: (0,)},
    )


TIMED = {
    "llama": lambda: models.text("llama", num_hidden_layers=4, **models.GATED),
    "vit": lambda: at_fixed_resolution("vit_tiny_patch16_224", 64, depth=4),
    "swin": lambda: at_fixed_resolution(
        "swin_tiny_patch4_window7_224", 56, depths=(2, 2), num_heads=(3, 6)
    ),
}


def guard_count(program: Any) -> int:
    values = [node.meta.get("val") for node in program.graph.nodes]
    return len(torch._guards.detect_fake_mode(values).shape_env.guards)


def gives_eagers_results(program: Any, model: models.Model) -> bool:
    inputs = model.inputs(1)
    pairs = zip(program.module()(inputs), model.module(inputs), strict=True)
    return all(torch.allclose(ours, eager, atol=1e-5) for ours, eager in pairs)


def compare(model: models.Model, repeats: int) -> dict[str, Any]:
    assist = importlib.import_module("symshape.torch").assist
    seconds = {"alone": float("inf"), "assisted": float("inf")}
    programs = {}
    for _ in range(repeats):
        for side in seconds:
            gc.collect()
            start = time.process_time()
            with assist() if side == "assisted" else nullcontext():
                programs[side] = recording.export(model, None)
            seconds[side] = min(seconds[side], time.process_time() - start)
    alone, assisted = ([node.target for node in each.graph.nodes] for each in programs.values())
    guards = {side: guard_count(program) for side, program in programs.items()}
    return {
        "seconds": seconds,
        "speedup": seconds["alone"] / seconds["assisted"],
        "guards": guards,
        "same_nodes": alone == assisted,
        "new_nodes": (Counter(assisted) - Counter(alone)).total(),
        "as_eager": gives_eagers_results(programs["assisted"], model),
    }


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("names", nargs="*", default=list(TIMED))
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    sys.path.append(str(options.build / "src/python"))
    rows = {}
    for name in options.names:
        row = rows[name] = compare((models.TINY | TIMED)[name](), options.repeats)
        (alone, assisted), (before, after) = row["seconds"].values(), row["guards"].values()
        row["is_right"] = not row["new_nodes"] and row["as_eager"] and after <= before
        print(
            f"{name:20}{alone:7.2f} s alone{assisted:7.2f} s assisted{row['speedup']:6.2f} times"
            f"{before:5} guards, then {after}{'' if row['is_right'] else '  DIFFERS'}",
            flush=True,
        )
    report({"models": rows, "speedup": geometric_mean(row["speedup"] for row in rows.values())})
    sys.exit(0 if all(row["is_right"] for row in rows.values()) else 1)


if __name__ == "__main__":
    main()
