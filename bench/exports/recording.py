"""Exports a model, and records what its graph does on real tensors."""

import gzip
import json
from pathlib import Path
from typing import Any, Literal

import torch
from torch._export.serde.serialize import serialize
from torch.export import Dim, ExportedProgram
from torch.export.experimental import _export_forward_backward
from torch.export.exported_program import _decompose_exported_program

from exports.models import Inputs, Model

Backward = Literal["core", "plain"] | None


class Loss(torch.nn.Module):
    def __init__(self, module: torch.nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, inputs: Inputs) -> torch.Tensor:
        return torch.stack([output.square().mean() for output in self.module(inputs)]).sum()


def freeze_unused(model: Model) -> None:
    """The exporter refuses a parameter that gets no gradient."""
    Loss(model.module).train()(model.inputs(0)).backward()
    for parameter in model.module.parameters():
        parameter.requires_grad_(parameter.grad is not None)
    model.module.zero_grad()


def export(model: Model, backward: Backward) -> ExportedProgram:
    inputs = model.inputs(0)
    sizes = {name: dict.fromkeys(model.dynamic[x.ndim], Dim.AUTO) for name, x in inputs.items()}
    module = Loss(model.module).train() if backward else model.module.eval()
    program = torch.export.export(module, (inputs,), dynamic_shapes=(sizes,))
    if backward == "core":
        return _export_forward_backward(program)
    if backward == "plain":
        return _decompose_exported_program(
            program,
            cia_to_decomp={},
            python_decomp_table={},
            joint_loss_index=0,
            decompose_custom_triton_ops=False,
        )
    return program


def program_json(program: ExportedProgram) -> bytes:
    """The `model.json` that `torch.export.save` would write."""
    return serialize(
        program,
        serialize_state_dict=False,
        serialize_constants=False,
        serialize_example_inputs=False,
    ).exported_program


class Watcher(torch.fx.Interpreter):
    def __init__(self, module: torch.fx.GraphModule) -> None:
        super().__init__(module)
        self.values: dict[str, Any] = {}

    def run_node(self, node: torch.fx.Node) -> Any:
        value = super().run_node(node)
        if isinstance(value, torch.Tensor):
            self.values[node.name] = {
                "sizes": list(value.shape),
                "strides": list(value.stride()),
                "storage_offset": value.storage_offset(),
                "dtype": str(value.dtype).removeprefix("torch."),
            }
        elif isinstance(value, int):
            self.values[node.name] = {"value": value}
        return value


def eager_run(program: ExportedProgram, inputs: Inputs) -> dict[str, Any]:
    """The layout of each value when the graph runs on `inputs`, and the sizes of those."""
    watcher = Watcher(program.graph_module)
    with torch.no_grad():
        watcher.run(*program._graph_module_flat_inputs((inputs,), {}), enable_io_processing=False)
    at = {
        str(size): watcher.values[node.name]["sizes"][dim]
        for node in program.graph.find_nodes(op="placeholder")
        if isinstance(node.meta["val"], torch.Tensor)
        for dim, size in enumerate(node.meta["val"].shape)
        if isinstance(size, torch.SymInt) and size.node.expr.is_Symbol
    }
    return {"at": at, "values": watcher.values}


def eager_runs(program: ExportedProgram, model: Model) -> list[dict[str, Any]]:
    """One at the traced sizes, and one at other sizes unless the export has fixed those."""
    runs = [eager_run(program, model.inputs(0))]
    try:
        runs.append(eager_run(program, model.inputs(1)))
    except (RuntimeError, ValueError, IndexError):
        pass
    return runs


def write(path: Path, content: Any) -> None:
    text = content if isinstance(content, bytes) else json.dumps(content).encode()
    path.write_bytes(gzip.compress(text, compresslevel=3))
