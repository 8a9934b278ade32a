"""Records the exported programs of this folder and of examples/models from PyTorch.

python test/data/graphs/export.py [NAME...]
"""

import gzip
import io
import math
import sys
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import torchvision
from torch import Tensor, randn
from torch._higher_order_ops import map as map_rows
from torch._higher_order_ops import scan, while_loop
from torch.export import Dim, ExportedProgram

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parents[2] / "examples/models"
ANY = Dim.DYNAMIC


@torch.library.custom_op("demo::halve", mutates_args=())
def halve(x: Tensor) -> Tensor:
    return x[: x.shape[0] // 2].clone()


@torch.library.custom_op("demo::pick", mutates_args=())
def pick(x: Tensor) -> Tensor:
    return x[x.sum(1) > 0]


halve.register_fake(lambda x: x.new_empty(x.shape[0] // 2, x.shape[1]))
pick.register_fake(lambda x: x.new_empty(torch.library.get_ctx().new_dynamic_size(), x.shape[1]))


def export(function: Callable[..., Any], inputs: Any, sizes: Any, **named: Any) -> ExportedProgram:
    model = torch.nn.Module()
    model.forward = function
    return torch.export.export(model, inputs, named, dynamic_shapes=sizes)


def scalars(x: Tensor, k: int) -> Any:
    n = x.shape[0]
    sizes = [math.trunc(n / 3), torch.sym_max(n, k) % 5 + 1, (-n) ** 2 - (k << 1)]
    sizes += [
        torch.sym_int(torch.sym_sqrt(torch.sym_float(n))),
        torch.sym_ite((n > 4) | (k < 2), n, k),
    ]
    return x.new_zeros(sizes), n * 0.5


def branches(x: Tensor) -> Any:
    by_size = torch.cond(x.shape[0] > 6, lambda x: x[:6].clone(), lambda x: x * 2, (x,))
    by_data = torch.cond(x.sum() > 0, lambda x: x[1:].clone(), lambda x: torch.cat([x, x]), (x,))
    return by_size, by_data


def loops(x: Tensor) -> Any:
    count, grown = while_loop(
        lambda i, y: y.sum() < 99, lambda i, y: (i + 1, y * 2), (torch.tensor(0), x)
    )
    mapped = map_rows(lambda row: torch.cat([row, row]), x)
    total, partial = scan(lambda total, row: (total + row, total.sum()), torch.zeros_like(x[0]), x)
    return count, grown, mapped, total, partial


def modes(x: Tensor) -> Any:
    with torch.autocast("cpu", torch.bfloat16):
        low = x @ x.T
    with torch.no_grad():
        first, second = low + 1, x @ x.T
    return first, second


def mutation(x: Tensor) -> Any:
    y = x.clone()
    y.transpose_(0, 1)
    y.add_(1)
    x.mul_(2)
    return y.unsqueeze(0)


def nested(batch: dict[str, list[Tensor]], *rest: Tensor, scale: int, Mask: Tensor) -> Any:
    x = batch["in put"][1]
    if x.shape[0] % 4 == 0 and rest[0].shape[0] % 3 == 0 and Mask.shape[0] % 5 == 0:
        x = x * scale
    return x, rest[0] + 1, Mask + 1


def patches(image: Tensor) -> Any:
    batch, channels, height, width = image.shape
    grid = image.view(batch, channels, height // 8, 8, width // 8, 8)
    tokens = grid.permute(0, 2, 4, 1, 3, 5).reshape(batch, -1, channels * 64)
    return tokens[tokens.mean(2) > 0]


def resnet18() -> ExportedProgram:
    sizes = {0: ANY, 2: ANY, 3: ANY}
    model = torchvision.models.resnet18().eval()
    return torch.export.export(model, (randn(2, 3, 224, 256),), dynamic_shapes=(sizes,))


def derived() -> ExportedProgram:
    half = Dim("half", min=2, max=50)
    inputs = randn(9), randn(12)
    return export(
        lambda x, y: x[1:].view(-1, 2) + y.view(-1, 3)[:, :2],
        inputs,
        ({0: 2 * half + 1}, {0: 3 * half}),
    )


PROGRAMS: dict[Path, Callable[[], ExportedProgram]] = {
    HERE / "scalars.json.gz": lambda: export(scalars, (randn(10), 3), ({0: ANY}, ANY)),
    HERE / "branches.json.gz": lambda: export(branches, (randn(10, 3),), ({0: ANY},)),
    HERE / "loops.json.gz": lambda: export(loops, (randn(5, 3),), ({0: ANY, 1: ANY},)),
    HERE / "modes.json.gz": lambda: export(modes, (randn(5, 3),), ({0: ANY},)),
    HERE / "mutation.json.gz": lambda: export(mutation, (randn(5, 3),), ({0: ANY},)),
    HERE / "derived.json.gz": derived,
    HERE / "nested.json.gz": lambda: export(
        nested,
        ({"in put": [randn(2), randn(8)]}, randn(9)),
        {
            "batch": {"in put": [None, {0: ANY}]},
            "rest": ({0: ANY},),
            "scale": None,
            "Mask": {0: ANY},
        },
        scale=3,
        Mask=randn(10),
    ),
    HERE / "custom.json.gz": lambda: export(
        lambda x: pick(halve(x).t()).relu(), (randn(10, 3),), ({0: ANY},)
    ),
    EXAMPLES / "patches.pt2": lambda: export(
        patches, (randn(2, 1, 16, 24),), ({0: ANY, 2: ANY, 3: ANY},)
    ),
    EXAMPLES / "resnet18.json.gz": resnet18,
}


def save(program: ExportedProgram, path: Path) -> None:
    # Stack traces name the folders of the machine that recorded them.
    for module in program.graph_module.modules():
        for node in module.graph.nodes:
            node.meta.pop("stack_trace", None)
            node.meta.pop("from_node", None)
    if path.suffix == ".pt2":
        torch.export.save(program, path)
        return
    archive = io.BytesIO()
    torch.export.save(program, archive)
    with zipfile.ZipFile(archive) as entries:
        entry = next(name for name in entries.namelist() if name.endswith("models/model.json"))
        path.write_bytes(gzip.compress(entries.read(entry), mtime=0))


if __name__ == "__main__":
    for path, make in PROGRAMS.items():
        if len(sys.argv) == 1 or path.name.split(".")[0] in sys.argv:
            save(make(), path)
