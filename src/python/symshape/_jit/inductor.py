"""`backend="inductor"`."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch._dynamo.source import LocalSource
from torch._subclasses import FakeTensorMode
from torch.fx.experimental import symbolic_shapes
from torch.fx.experimental.symbolic_shapes import DimDynamic

from symshape._core import Tensor
from symshape._jit.graph import Argument, Graph
from symshape.errors import UnsupportedError
from symshape.torch._fx import to_fx

_Run = Callable[..., Sequence[Any]]


def _require_expressible(graph: Graph) -> None:
    inference = torch.is_inference_mode_enabled()
    for node in graph.nodes:
        if node.name == "check":
            raise UnsupportedError("Inductor is given no graph that assumes something of the data")
        if node.modes is not None and node.modes[:3] != (False, inference, None):
            raise UnsupportedError(f"Inductor cannot run `{node.name}` in {node.modes}")


def _writes_to_shared_memory(module: torch.fx.GraphModule, inputs: Sequence[Any]) -> bool:
    """Inductor would assume how the inputs overlap, and our guards say only that they may."""
    storages = [each.untyped_storage()._cdata for each in inputs if torch.is_tensor(each)]
    schemas = [getattr(node.target, "_schema", None) for node in module.graph.nodes]
    return len(set(storages)) < len(storages) and any(s and s.is_mutable for s in schemas)


def _fake(mode: Any, place: int, argument: Argument, value: Any) -> Any:
    """It has a symbol of PyTorch's wherever the argument has one of ours."""
    source, env = LocalSource(f"t{place}"), mode.shape_env
    if not torch.is_tensor(value):
        symbol = env.create_unspecified_symbol(value, source, DimDynamic.DUCK)
        return env.create_symintnode(symbol, hint=value, source=source)
    sizes = argument.value.sizes if type(argument.value) is Tensor else ()
    policy = [DimDynamic.STATIC if type(size) is int else DimDynamic.DUCK for size in sizes]
    context: Any = symbolic_shapes.StatelessSymbolicContext(dynamic_sizes=policy)
    return mode.from_tensor(value, source=source, symbolic_context=context)


def _compile(graph: Graph, inputs: Sequence[Any]) -> tuple[Callable[[Sequence[Any]], bool], _Run]:
    """Inductor's code, and the test of what Inductor has assumed of the sizes."""
    from torch._inductor import compile as inductor  # It takes seconds to import.

    assert graph.program is not None
    module = to_fx(graph.program, check_sizes=False)
    if _writes_to_shared_memory(module, inputs):
        raise UnsupportedError("Inductor is given no graph that writes while inputs share memory")
    env = symbolic_shapes.ShapeEnv()
    mode = FakeTensorMode(shape_env=env)
    pairs = enumerate(zip(graph.arguments, inputs, strict=True))
    fakes = [_fake(mode, place, argument, value) for place, (argument, value) in pairs]
    with torch._guards.tracing(torch._guards.TracingContext(mode)):
        run: Any = inductor(module, fakes)
    text = env.produce_guards_expression(fakes) or "True"
    code: Any = compile(text, "<Inductor's guards>", "eval")
    return lambda values: bool(env.evaluate_guards_expression(code, values)), run


def compile_with_inductor(graph: Graph, example_inputs: list[Any]) -> _Run:
    _require_expressible(graph)
    compiled = [_compile(graph, example_inputs)]

    def run(*inputs: Any) -> Sequence[Any]:
        for fits, code in compiled:
            if fits(inputs):
                return code(*inputs)
        compiled.append(_compile(graph, inputs))
        return compiled[-1][1](*inputs)

    return run
