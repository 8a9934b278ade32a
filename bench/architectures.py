#!/usr/bin/env python3
"""Exports 40 public architectures with dynamic sizes, and checks `symshape infer` on each.

    PYTHON bench/architectures.py CACHE [NAME]...
    PYTHON bench/architectures.py CACHE --full-size

PYTHON has PyTorch, transformers, timm and torchvision. Exporting takes minutes, so the programs
stay in the folder CACHE, each with what its graph did on real tensors. A program passes if every
value agrees with those runs, and if they side with us wherever `--verify` differs.

`--full-size` writes a 32-layer Llama with its backward pass, and Swin-B, to CACHE/full_size, for
bench/infer.py.
"""

import logging
import sys
import warnings
from pathlib import Path

import torch
from common import arguments, command, report
from exports import checking, models, recording


def backward_of(name: str) -> recording.Backward:
    if name in models.CORE_BACKWARD:
        return "core"
    return "plain" if name in models.PLAIN_BACKWARD else None


def export_tiny(name: str, program_path: Path, eager_path: Path) -> None:
    torch.manual_seed(0)
    model = models.TINY[name]()
    if backward_of(name):
        recording.freeze_unused(model)
    program = recording.export(model, backward_of(name))
    recording.write(eager_path, recording.eager_runs(program, model))
    recording.write(program_path, recording.program_json(program))


def export_full_size(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for name, make in (("llama32_backward", models.llama), ("swin_b", models.swin_b)):
        with torch.device("meta"):
            model = make()
        # Nothing touches this memory, and the program gets the CPU's kernels.
        model.module.to_empty(device="cpu")
        program = recording.export(model, "plain" if name.endswith("backward") else None)
        recording.write(folder / f"{name}.json.gz", recording.program_json(program))


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("cache", type=Path)
    parser.add_argument("names", nargs="*", default=list(models.TINY))
    parser.add_argument("--full-size", action="store_true")
    args = parser.parse_args()
    if unknown := set(args.names) - set(models.TINY):
        parser.error(
            f"no architecture is called {min(unknown)}; there are {', '.join(models.TINY)}"
        )
    warnings.simplefilter("ignore")
    logging.disable(logging.CRITICAL)
    torch.fx.config.do_not_emit_stack_traces = True
    args.cache.mkdir(parents=True, exist_ok=True)
    if args.full_size:
        return export_full_size(args.cache / "full_size")

    symshape = command(args.build)
    verdicts = {}
    print(f"{'':22} nodes  eager runs  stored otherwise")
    for name in args.names:
        program, eager = args.cache / f"{name}.json.gz", args.cache / f"{name}.eager.gz"
        if not program.exists():
            export_tiny(name, program, eager)
        verdict = verdicts[name] = checking.judge(symshape, program, eager)
        label = f"{name} + backward" if backward_of(name) else name
        print(f"{label:22}{verdict.nodes:6}{verdict.eager_runs:12}{len(verdict.excused):18}")
        for fault in sorted(verdict.faults)[:3]:
            print(f"  FAULT {fault}")
    failed = [name for name, verdict in verdicts.items() if verdict.faults]
    report(
        {
            "architectures": len(verdicts),
            "with_backward": sum(backward_of(name) is not None for name in verdicts),
            "nodes": sum(verdict.nodes for verdict in verdicts.values()),
            "stored_otherwise": [name for name, verdict in verdicts.items() if verdict.excused],
            "failed": failed,
        }
    )
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
