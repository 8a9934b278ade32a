"""Small programs whose exports hold higher-order operators and other special calls.

`python test/torch/special_calls.py [NAME...]` records some of them into test/data/graphs.
"""

import gzip
import sys
from pathlib import Path

import torch
from torch import Tensor
from torch._export.serde.serialize import serialize
from torch._higher_order_ops import scan
from torch._higher_order_ops.associative_scan import associative_scan_op
from torch._higher_order_ops.hints_wrap import hints_wrapper
from torch._higher_order_ops.out_dtype import out_dtype
from torch.nn.attention.flex_attention import flex_attention

import symshape.torch

BIAS = torch.randn(4)
MM = torch.ops.aten.mm.default


@torch.library.custom_op("demo::bump", mutates_args=("x", "others"))
def bump(x: Tensor, others: list[Tensor], by: int) -> Tensor:
    return x.add_(by).sum(0)


@torch.library.custom_op("demo::clear", mutates_args=("x",))
def clear(x: Tensor) -> None:
    x.zero_()


bump.register_fake(lambda x, others, by: x.new_empty(x.shape[1:]))


@torch.compiler.nested_compile_region
def block(x):
    return x.t().sin()


def flex(x):
    query = x[:, None, None, :].repeat(1, 4, 2, 1).permute(2, 1, 0, 3).contiguous()
    query = query.transpose(1, 2).contiguous().transpose(1, 2)
    shared = query[:, :2]
    return flex_attention(
        query, shared, shared[..., :2], lambda score, b, h, m, n: score + BIAS[h],
        enable_gqa=True, return_lse=True,
    )  # fmt: skip


def written(x):
    y, z = x.clone(), x.t().clone()
    total = bump(y[1:], [z, y[0]], 2)
    clear(z)
    return total, y, z


def effects(x):
    torch._higher_order_ops.print("{rows}", rows=x)
    return x + 1


PROGRAMS = {
    "associative_scan": lambda x: associative_scan_op(lambda a, b: [a + b], [x.t()], ())[0],
    "auto_functionalized": written,
    "flex_attention": flex,
    "hints_wrapper": lambda x: hints_wrapper(lambda y: y.t() + 1, (x,), {}, hints={"a": True}),
    "invoke_subgraph": lambda x: block(x) + block(x * 2),
    "jvp_inside": lambda x: torch.func.jvp(lambda y: y.sin().t(), (x,), (x * 2,)),
    "out_dtype": lambda x: out_dtype(MM, torch.int32, x.char(), x.t().char()),
    "transposed_carry": lambda x: scan(
        lambda carry, row: (row + carry, carry * row),
        torch.zeros(3, 3),
        (x[:, :, None] * x[:, None, :]).transpose(1, 2),
    ),
    "vmap_nested": lambda x: torch.vmap(torch.vmap(lambda a, b: a * b, (0, None)), 1)(x, x),
    "vmap_product": lambda x: torch.vmap(lambda row, all: all @ row, (0, None), 1)(x, x),
    "with_effects": effects,
}  # fmt: skip


class Model(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def export(function, strict=False):
    sizes = ({0: torch.export.Dim.DYNAMIC},)
    return torch.export.export(
        Model(function), (torch.randn(5, 3),), dynamic_shapes=sizes, strict=strict
    )


def export_named(name):
    # Only Dynamo keeps a region for compiling once.
    return export(PROGRAMS[name], strict=name == "invoke_subgraph")


def record(name, program):
    # These name the folders of the machine that recorded them.
    for module in program.graph_module.modules():
        for node in module.graph.nodes:
            node.meta.pop("stack_trace", None)
            node.meta.pop("from_node", None)
    if name == "flex_attention":  # PyTorch cannot write it.
        text = symshape.torch.infer(program).graph.to_json().encode()
    else:
        text = serialize(program).exported_program
    folder = Path(__file__).resolve().parents[1] / "data/graphs"
    (folder / f"{name}.json.gz").write_bytes(gzip.compress(text, mtime=0))


if __name__ == "__main__":
    for name in sys.argv[1:] or sorted(PROGRAMS.keys() - {"transposed_carry"}):
        program = export_named(name)
        is_decomposed = name in ("auto_functionalized", "with_effects")
        record(name, program.run_decompositions() if is_decomposed else program)
    with torch._export.config.patch(enable_auto_functionalized_v2_for_export=False):
        record("auto_functionalized_v1", export(written).run_decompositions())
