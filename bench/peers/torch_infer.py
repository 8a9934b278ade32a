"""The peer of `symshape infer`: PyTorch's fake tensors and ShapeEnv over stored programs.

    torch_infer.py MODEL.json...

`cpu_seconds` covers making the symbolic inputs, running every node, and `produce_guards`.
Importing, reading and decoding are left out, and so is a warm-up on a small model of this script's
own. The last line is JSON.
"""

import functools
import gc
import json
import logging
import math
import operator
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch._dispatch.python import enable_python_dispatcher
from torch._dynamo.source import LocalSource
from torch._export.serde import schema, serialize
from torch._subclasses.fake_tensor import FakeTensor, FakeTensorMode
from torch.fx.experimental.symbolic_shapes import DimDynamic, ShapeEnv

Json = dict[str, Any]
POSITIONAL = 1

# What SymPy's names mean in the sizes and strides of inputs.
SREPR = {
    "Integer": int,
    "Add": lambda *terms: functools.reduce(operator.add, terms),
    "Mul": lambda *factors: functools.reduce(operator.mul, factors),
    "Pow": operator.pow,
    "FloorDiv": operator.floordiv,
    "Max": max,
    "Min": min,
}
ENUMS = {
    "as_scalar_type": serialize._SERIALIZE_TO_TORCH_DTYPE,
    "as_memory_format": serialize._SERIALIZE_TO_TORCH_MEMORY_FORMAT,
    "as_layout": serialize._SERIALIZE_TO_TORCH_LAYOUT,
}


@functools.cache
def compiled(text: str) -> Any:
    return compile(text, "<srepr>", "eval")


def number(entry: Json, symbols: Json) -> Any:
    """A stored size, with `symbols` put in. The file is trusted, as by `torch.export.load`."""
    if "as_int" in entry:
        return entry["as_int"]
    names = {"Symbol": lambda name, **_: symbols[name]}
    return eval(compiled(entry["as_expr"]["expr_str"]), SREPR, names)


class Name(str):
    """An argument that refers to a value of the graph."""


def decode(argument: Json) -> Any:
    if "name" in argument:
        return Name(argument["name"])
    ((kind, value),) = argument.items()
    if kind in ENUMS:
        return ENUMS[kind][value]
    if kind.startswith(("as_tensor", "as_sym_", "as_optional_")):
        return [decode(item) for item in value] if isinstance(value, list) else decode(value)
    makers: dict[str, Callable[[Any], Any]] = {
        "as_none": lambda _: None,
        "as_name": Name,
        "as_float": float,
        "as_floats": lambda items: [float(item) for item in items],
        "as_device": lambda device: torch.device(device["type"], device["index"]),
        "as_graph": lambda inner: Graph(inner["graph"]),
    }
    return makers[kind](value) if kind in makers else value


def cond(predicate: Any, then: Any, otherwise: Any, operands: Any) -> Any:
    if isinstance(predicate, torch.SymBool | FakeTensor):
        return torch.ops.higher_order.cond(predicate, then, otherwise, tuple(operands))
    return (then if predicate else otherwise)(*operands)


def autocast(device: str, dtype: Any, enabled: bool, _: bool, body: Any, *operands: Any) -> Any:
    with torch.autocast(device, dtype, enabled):
        return body(*operands)


def resolve(target: str) -> Any:
    own = {
        "torch.ops.higher_order.cond": cond,
        "torch.ops.higher_order.wrap_with_autocast": autocast,
        "torch.ops.higher_order.wrap_with_set_grad_enabled": lambda _, body, *rest: body(*rest),
    }
    root, *path = target.split(".")
    modules = {"torch": torch, "_operator": operator, "math": math}
    return own.get(target) or functools.reduce(getattr, path, modules[root])


def fetch(argument: Any, values: Json) -> Any:
    if type(argument) is Name:
        return values[argument]
    return [fetch(item, values) for item in argument] if type(argument) is list else argument


def store(names: Any, result: Any, values: Json) -> None:
    if type(names) is list:
        for name, item in zip(names, result, strict=True):
            store(name, item, values)
    elif names is not None:
        values[names] = result[0] if isinstance(result, tuple | list) else result


class Graph:
    """A decoded graph that can be called."""

    def __init__(self, graph: Json) -> None:
        self.inputs = [decode(argument) for argument in graph["inputs"]]
        self.outputs = [decode(argument) for argument in graph["outputs"]]
        self.single = graph["is_single_tensor_return"]
        self.nodes = [
            (
                resolve(node["target"]),
                [decode(i["arg"]) for i in node["inputs"] if i["kind"] == POSITIONAL],
                {i["name"]: decode(i["arg"]) for i in node["inputs"] if i["kind"] != POSITIONAL},
                [decode(output) for output in node["outputs"]],
            )
            for node in graph["nodes"]
        ]

    def __call__(self, *inputs: Any) -> Any:
        values = dict(zip(self.inputs, inputs, strict=True))
        for target, args, kwargs, outputs in self.nodes:
            result = target(
                *fetch(args, values), **{k: fetch(v, values) for k, v in kwargs.items()}
            )
            if outputs:
                store(outputs if len(outputs) > 1 else outputs[0], result, values)
        results = fetch(self.outputs, values)
        return results[0] if self.single else tuple(results)


def find_hints(metas: list[Json], names: list[str]) -> dict[str, int]:
    """The hint of each input symbol. One that is never a size by itself is solved for."""
    sizes = [size for meta in metas for size in meta["sizes"] if "as_expr" in size]
    hints: dict[str, int] = {}
    for size in sorted(sizes, key=lambda size: len(size["as_expr"]["expr_str"])):
        text, hint = size["as_expr"]["expr_str"], size["as_expr"]["hint"]["as_int"]
        for name in [name for name in names if f"'{name}'" in text and name not in hints]:
            candidates = range(hint, -1, -1)
            hints[name] = next(v for v in candidates if number(size, hints | {name: v}) == hint)
    return hints


def propagate(graph: Any, metas: list[Json], hints: dict[str, int], ranges: Json) -> Json:
    gc.collect()
    start = time.process_time()
    env = ShapeEnv(duck_shape=False)
    symbols, sources = {}, [LocalSource(name) for name in hints]
    for (name, hint), source in zip(hints.items(), sources, strict=True):
        symbol = env.create_symbol(hint, source, DimDynamic.DYNAMIC)
        low, high = ranges[name]["min_val"], ranges[name]["max_val"]
        if low > 2 or high is not None:
            env._constrain_range_for_size(symbol, low, high)
        symbols[name] = env.create_symintnode(symbol, hint=hint, source=source)
    fake = FakeTensorMode(shape_env=env, allow_non_fake_inputs=True)
    with torch.no_grad(), fake, enable_python_dispatcher():
        inputs = [
            torch.empty_strided(
                [number(size, symbols) for size in meta["sizes"]],
                [number(stride, symbols) for stride in meta["strides"]],
                dtype=ENUMS["as_scalar_type"][meta["dtype"]],
            )
            for meta in metas
        ]
        graph(*inputs)
    guards = env.produce_guards(list(symbols.values()), sources)
    return {"cpu_seconds": time.process_time() - start, "guards": len(guards)}


def measure(path: Path) -> Json:
    model = json.loads(path.read_bytes())
    stored, ranges = model["graph_module"]["graph"], model["range_constraints"]
    graph = Graph(stored)
    metas = [stored["tensor_values"][name] for name in graph.inputs]
    return propagate(graph, metas, find_hints(metas, list(ranges)), ranges)


def warm_up() -> None:
    """Pays for PyTorch's lazy imports with a convolution, attention and views."""
    functional = torch.nn.functional

    def model(x: Any) -> Any:
        tokens = functional.gelu(functional.conv1d(x, torch.empty(8, 3, 3), stride=2)).mT
        tokens = functional.layer_norm(functional.linear(tokens, torch.empty(8, 8)), [8])
        heads = tokens.view(x.shape[0], -1, 2, 4).transpose(1, 2)
        mixed = functional.scaled_dot_product_attention(heads, heads, heads)
        return (mixed.transpose(1, 2).reshape(tokens.shape) + tokens)[:, 1:].mean(1)

    def symbolic(text: str) -> Json:
        return {"as_expr": {"expr_str": text}}

    meta = {
        "sizes": [symbolic("Symbol('b')"), {"as_int": 3}, symbolic("Symbol('n')")],
        "strides": [symbolic("Mul(3, Symbol('n'))"), symbolic("Symbol('n')"), {"as_int": 1}],
        "dtype": schema.ScalarType.FLOAT,
    }
    free = {"min_val": 2, "max_val": None}
    propagate(model, [meta], {"b": 5, "n": 21}, {"b": free, "n": free})


def main() -> None:
    warnings.filterwarnings("ignore")
    logging.disable(logging.CRITICAL)
    torch.set_num_threads(1)
    warm_up()
    graphs, errors = {}, {}
    for path in map(Path, sys.argv[1:]):
        try:
            graphs[path.stem] = measure(path)
        except Exception as error:  # noqa: BLE001 (whatever PyTorch raises is its result)
            errors[path.stem] = str(error)[:200]
    print(json.dumps({"graphs": graphs, "errors": errors}))


if __name__ == "__main__":
    main()
