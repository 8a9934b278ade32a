"""What a trace leaves, and the nodes that check what it assumed of the data."""

import builtins
import functools
import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from symshape._core import ShapeEnv, SymNumber, Tensor
from symshape._jit.epilogue import Effect, Recipe
from symshape._jit.graph import Argument, Graph, Node
from symshape._jit.versions import torch
from symshape.errors import ContradictionError, GraphBreakError

_FUNCTIONS_OF_CONDITIONS = frozenset(
    {"math", "floor", "ceil", "trunc", "sqrt", "inf", "nan", "min", "max", "abs", "int", "float"}
    | {"bool", "round"}
)


class Traced(NamedTuple):
    graph: Graph
    env: ShapeEnv
    floats: list[int]  # The arguments that are floats, which the graph takes as tensors.
    recipes: list[Recipe]
    effects: list[Effect]
    result: int
    draws: bool  # Whether the graph may draw random numbers.
    writes_to_inputs: bool
    errors_matter: bool  # Whether an error of the graph would meet a handler, or follow an effect.


@functools.cache
def overload_named(name: str) -> Any:
    return functools.reduce(getattr, name.split("."), torch.ops)


def function_named(name: str) -> Any:
    """What computes a node of arithmetic, or `getitem`."""
    name = name.removesuffix("_digits")
    return next(getattr(each, name) for each in (operator, math, builtins) if hasattr(each, name))


def _assertion(text: str) -> tuple[Callable[..., None], list[str]]:
    """A function that checks one of the engine's conditions, and the symbols that it takes."""
    code = compile(text, "<symshape assertion>", "eval")
    names = [name for name in code.co_names if name not in _FUNCTIONS_OF_CONDITIONS]

    def check(*values: Any) -> None:
        at = dict(zip(names, values, strict=True))
        if not eval(code, {"math": math, **at}):
            raise ContradictionError(f"the trace assumed {text}, which fails at {at}")

    return check, names


def _reader_of(graph: Graph, symbol: str) -> Argument | Node:
    candidates: list[Argument | Node] = [*graph.arguments, *graph.nodes]
    for each in candidates:
        if isinstance(each.value, SymNumber) and str(each.value) == symbol:
            return each
        for dim, size in enumerate(each.value.sizes if type(each.value) is Tensor else ()):
            if str(size) == symbol:
                graph.nodes.append(Node("size", torch.Tensor.size, (each, dim), {}, size))
                return graph.nodes[-1]
    raise GraphBreakError(f"a check needs {symbol}, which is neither a result nor the size of one")


def add_checks(traced: Traced) -> bool:
    """Gives the graph a node for each run-time assertion, and says whether there are any."""
    assertions = traced.env.asserts()
    for assumed in assertions:
        check, names = _assertion(assumed.text)
        readers = tuple(_reader_of(traced.graph, name) for name in names)
        traced.graph.nodes.append(Node("check", check, readers, {}, None))
    return bool(assertions)
