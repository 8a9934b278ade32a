"""Runs the frontend's graph in PyTorch."""

import builtins
import math
import operator
import sys
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from symshape._adapter.compiled import Block, Compiled, Node, Reference
from symshape._adapter.kinds import Kind, kind
from symshape._adapter.tensors import as_tensor
from symshape.errors import MisuseError, UnsupportedError

_Values = dict[int, Any]
_LOGIC: dict[str, Callable[..., Any]] = {
    "and": lambda a, b: bool(a and b),
    "or": lambda a, b: bool(a or b),
    "select": lambda condition, a, b: a if condition else b,
    "round_digits": round,
}
_LOOKUPS: dict[str, Callable[..., Any]] = {
    "_operator.getitem": operator.getitem,
    "builtins.getattr": getattr,
}


def graph_arguments(compiled: Compiled, fetched: Sequence[Any]) -> list[Any]:
    """What the graph takes: an array, a NumPy scalar and a symbolic float are tensors."""
    arguments = []
    for argument, value in zip(compiled.arguments, fetched, strict=False):
        if argument.as_tensor:
            import torch

            value = torch.scalar_tensor(value, dtype=torch.float64)
        arguments.append(as_tensor(value) if argument.from_array else value)
    return arguments


def evaluate(compiled: Compiled, arguments: Sequence[Any]) -> list[Any]:
    values = {id: as_tensor(tensor) for id, tensor in compiled.constants}
    values.update(
        (each.id, value) for each, value in zip(compiled.arguments, arguments, strict=True)
    )
    return _run(compiled.graph, (), values)


def _read(operand: Any, values: _Values) -> Any:
    cls = type(operand)
    if cls is Reference:
        return values[operand.id]
    if cls is list or cls is tuple:
        return cls(_read(each, values) for each in operand)
    if cls is slice:
        return slice(*_read((operand.start, operand.stop, operand.step), values))
    return operand


def _run(block: Block, inputs: Sequence[Any], values: _Values) -> list[Any]:
    values.update(zip(block.parameters, inputs, strict=False))
    torch = sys.modules.get("torch")
    for node in block.nodes:
        arguments = _read(node.arguments, values)
        if node.grad or torch is None:
            values[node.id] = _call(node, arguments, values)
        else:
            with torch.no_grad():
                values[node.id] = _call(node, arguments, values)
    return _read(block.outputs, values)


def _call(node: Node, arguments: list[Any], values: _Values) -> Any:
    named = {key: _read(operand, values) for key, operand in node.named.items()}
    if node.is_arithmetic:
        libraries = (_LOGIC, vars(operator), vars(math), vars(builtins))
        return next(each[node.target] for each in libraries if node.target in each)(*arguments)
    if node.target == "symshape.apply.default":
        return _apply(node, arguments[0], arguments[1], values)
    if node.blocks:
        return _transform(node, arguments, values)
    callee = node.callee if node.callee is not None else _LOOKUPS.get(node.target)
    if callee is None:
        callee = reduce(getattr, node.target.split("."), sys.modules["torch"].ops)
    return callee(*arguments, **named)


def _apply(node: Node, name: str, arguments: list[Any], values: _Values) -> Any:
    """Transforms see only a function's inputs and outputs, so what the blocks read joins those."""
    forward, backward = node.blocks[:2]
    made = {each.id for each in forward.nodes}
    read = dict.fromkeys(id for block in node.blocks for id in block.captures)
    outer = [id for id in read if id not in made and id not in forward.parameters]
    given = forward.parameters + outer
    results = [each.id for each in forward.outputs]
    computed = results + [id for id in read if id in made and id not in results]
    saved = [id for id in backward.captures if id in given or id in computed]

    def run_forward(*inputs: Any) -> tuple[Any, ...]:
        local = dict(zip(given, inputs, strict=True))
        _run(forward, (), local)
        return tuple(local[id] for id in computed)

    def set_up(context: Any, inputs: tuple[Any, ...], outputs: tuple[Any, ...]) -> None:
        local = dict(zip(computed + given, outputs + inputs, strict=True))
        context.tensors = [id for id in saved if kind(local[id]) == Kind.tensor]
        context.others = {id: local[id] for id in saved if id not in context.tensors}
        context.save_for_backward(*(local[id] for id in context.tensors))
        context.mark_dirty(*(inputs[place] for place in node.named["dirty"]))
        constant = [*node.named["non_differentiable"], *range(len(results), len(computed))]
        context.mark_non_differentiable(
            *(outputs[place] for place in constant if kind(outputs[place]) == Kind.tensor)
        )

    def run_backward(context: Any, *gradients: Any) -> tuple[Any, ...]:
        local = dict(zip(context.tensors, context.saved_tensors, strict=True)) | context.others
        return (*_run(backward, gradients, local), *[None] * len(outer))

    def run_rule(info: Any, in_dims: Any, *inputs: Any) -> Any:
        outputs = _run(node.blocks[2], inputs, dict(zip(given, inputs, strict=True)))
        return tuple(outputs), tuple(node.named["out_dims"])

    methods: dict[str, Any] = {"forward": run_forward, "setup_context": set_up}
    methods["backward"] = run_backward
    if len(node.blocks) > 2 and computed == results:
        methods["vmap"] = run_rule
    members = {name: staticmethod(method) for name, method in methods.items()}
    function: Any = type(name, (sys.modules["torch"].autograd.Function,), members)
    function.generate_vmap_rule = "vmap" not in methods
    return function.apply(*arguments, *(values[id] for id in outer))[: len(results)]


def _transform(node: Node, arguments: list[Any], values: _Values) -> Any:
    torch = sys.modules["torch"]
    if node.target not in ("higher_order.grad", "higher_order.vmap"):
        raise UnsupportedError(f"only a backend can run the operator {node.target}")

    def body(*inputs: Any) -> tuple[Any, ...]:
        return tuple(_run(node.blocks[0], inputs, dict(values)))

    def loss_and_rest(*inputs: Any) -> Any:
        loss, *rest = body(*inputs)
        return loss, rest

    options = {key: tuple(each) if type(each) is list else each for key, each in node.named.items()}
    if node.target == "higher_order.vmap":
        results = torch.vmap(body, **options)(*arguments)
    else:
        gradients, rest = torch.func.grad(loss_and_rest, options["argnums"], True)(*arguments)
        results = (*gradients, *rest)
    return results if node.gives_list else results[0]


def guard_outer_trace(shape_guards: Sequence[str], frame: dict[str, Any], namespace: Any) -> None:
    """Asks a variant's `source_guards` of a call that holds symbols of an outer trace.

    The cache compares only their hints. Asking the symbols makes that trace depend on the answers.
    """
    for guard in shape_guards:
        # Sources print with their names and keys quoted, so none of the user's text is code.
        if not eval(guard, {"math": math, "L": frame, "G": namespace}):
            raise MisuseError(f"the call is not one that the variant accepts: {guard}")
