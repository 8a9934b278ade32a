"""Turns a node that has regions into a call of Python, which PyTorch's own transforms run."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from symshape._jit.graph import Argument, Graph, Node, inputs_of, values_in
from symshape._jit.versions import torch
from symshape.errors import GraphBreakError

_Value = Argument | Node
_Run = Callable[..., Sequence[Any]]


class _Region(NamedTuple):
    inputs: list[Argument]
    nodes: list[Node]
    outputs: list[Any]

    def captures(self) -> list[_Value]:
        own = {*self.inputs, *self.nodes}
        read = [value for node in self.nodes for value in inputs_of(node)]
        return [each for each in dict.fromkeys(read + values_in(self.outputs)) if each not in own]

    def replay(self, captures: list[Any]) -> _Run:
        """A function of the inputs and then the `captures`."""
        return Graph([*self.inputs, *captures], self.nodes, self.outputs).replay()


def _grad(bodies: list[_Run], operands: Sequence[Any], argnums: Any) -> Sequence[Any]:
    def loss_and_rest(*inputs: Any) -> Any:
        loss, *rest = bodies[0](*inputs)
        return loss, rest

    gradients, rest = torch.func.grad(loss_and_rest, argnums, has_aux=True)(*operands)
    return (*gradients, *rest)


def _vmap(bodies: list[_Run], operands: Sequence[Any], **options: Any) -> Sequence[Any]:
    return torch.vmap(bodies[0], **options)(*operands)


def _jvp(bodies: list[_Run], operands: Sequence[Any]) -> Sequence[Any]:
    half = len(operands) // 2
    results, tangents = torch.func.jvp(bodies[0], operands[:half], operands[half:])
    return (*results, *tangents)


def _cond(bodies: list[_Run], operands: Sequence[Any]) -> Sequence[Any]:
    return bodies[0 if operands[0] else 1](*operands[1:])


_RUNNERS: dict[str, Callable[..., Sequence[Any]]] = {
    "higher_order.grad": _grad,
    "higher_order.vmap": _vmap,
    "higher_order.jvp": _jvp,
    "higher_order.cond": _cond,
}


def _with_captured(body: _Run, captured: Sequence[Any]) -> _Run:
    return lambda *inputs: body(*inputs, *captured)


def _apply(
    name: str, operands: list[Any], named: dict[str, Any], regions: list[_Region]
) -> tuple[_Run, tuple[Any, ...]]:
    """Transforms see only a function's inputs and outputs, so what the regions read joins those."""
    forward, backward, *rule = regions
    own = {*forward.inputs, *forward.nodes}
    read = dict.fromkeys(each for region in regions for each in region.captures())
    outer = [each for each in read if each not in own]
    needed = backward.captures()
    inner = [each for each in needed if each in forward.nodes and each not in forward.outputs]
    given, made = [*forward.inputs, *outer], [*forward.outputs, *inner]
    places = [(made + given).index(each) for each in needed]
    run_forward = forward._replace(outputs=made).replay(outer)
    run_backward = backward.replay(needed)
    count = len(forward.outputs)

    def setup_context(context: Any, inputs: tuple[Any, ...], outputs: tuple[Any, ...]) -> None:
        kept = [(*outputs, *inputs)[place] for place in places]
        context.numbers = [None if torch.is_tensor(each) else each for each in kept]
        context.save_for_backward(*(each if torch.is_tensor(each) else None for each in kept))
        context.mark_dirty(*(inputs[place] for place in named["dirty"]))
        constant = [*(outputs[place] for place in named["non_differentiable"]), *outputs[count:]]
        context.mark_non_differentiable(*filter(torch.is_tensor, constant))

    def pull_back(context: Any, *gradients: Any) -> tuple[Any, ...]:
        pairs = zip(context.saved_tensors, context.numbers, strict=True)
        kept = [number if tensor is None else tensor for tensor, number in pairs]
        return (*run_backward(*gradients[:count], *kept), *[None] * len(outer))

    methods: dict[str, Any] = {"forward": run_forward, "backward": pull_back}
    methods["setup_context"] = setup_context
    if rule:
        if inner:
            raise GraphBreakError(f"{name} has a rule for vmap, and saves what it does not return")
        run_rule = rule[0].replay(outer)
        methods["vmap"] = lambda info, dims, *inputs: (run_rule(*inputs), tuple(named["out_dims"]))
    members: dict[str, Any] = {key: staticmethod(method) for key, method in methods.items()}
    function: Any = type(name, (torch.autograd.Function,), members)
    function.generate_vmap_rule = not rule

    def apply(*inputs: Any) -> Sequence[Any]:
        return function.apply(*inputs)[:count]

    return apply, (*operands, *outer)


def as_call(
    target: str, args: tuple[Any, ...], named: dict[str, Any], parts: list[Any], gives_list: bool
) -> tuple[Callable[..., Any], tuple[Any, ...]]:
    """A function, and its arguments: the node's own, and then what its regions read."""
    regions = [_Region(*each) for each in parts]
    if target == "symshape.apply.default":
        return _apply(args[0], args[1], named, regions)
    captures = list(dict.fromkeys(each for region in regions for each in region.captures()))
    bodies = [region.replay(captures) for region in regions]
    runner, count = _RUNNERS[target], len(args)

    def run(*values: Any) -> Any:
        closed = [_with_captured(body, values[count:]) for body in bodies]
        results = runner(closed, values[:count], **named)
        return results if gives_list else results[0]

    run.__name__ = target.partition(".")[2]
    return run, (*args, *captures)
