"""The fake implementation that a user has registered with PyTorch, as a rule."""

from contextlib import suppress
from functools import partial
from typing import Any

import torch
from torch._dispatch.python import enable_python_dispatcher
from torch._subclasses import fake_tensor
from torch.fx.experimental.symbolic_shapes import GuardOnDataDependentSymNode
from torch.utils._python_dispatch import _disable_current_modes

from symshape._core import ShapeEnv, SymInt, SymNumber, Tensor
from symshape.errors import InvalidArgumentError, ParseError, UnsupportedError
from symshape.torch._fake_symbols import FakeSymbols
from symshape.torch._reading import name_of

# PyTorch's own fake implementations accept many calls that its kernels refuse.
_OWN_NAMESPACES = ("aten", "prims")
_NOT_MODELLED = (
    GuardOnDataDependentSymNode,
    NotImplementedError,
    fake_tensor.DataDependentOutputException,
    fake_tensor.DynamicOutputShapeException,
    fake_tensor.UnsupportedOperatorException,
)


class _FakeCall:
    """One call, whose arguments cross to fake tensors and whose results come back."""

    def __init__(self, env: ShapeEnv) -> None:
        self.env = env
        self.symbols = FakeSymbols(env)
        self.mode = fake_tensor.FakeTensorMode(
            shape_env=self.symbols.theirs, allow_fallback_kernels=False
        )
        self.tensors: dict[Tensor, torch.Tensor] = {}

    def run(self, op: torch._ops.OpOverload, arguments: list[Any]) -> Any:
        parameters = op._schema.arguments
        with _disable_current_modes(), torch.no_grad(), self.mode, enable_python_dispatcher():
            # A number that is also a size then gets the size's symbol.
            for leaf in torch.utils._pytree.tree_leaves(arguments):
                if isinstance(leaf, Tensor) and leaf not in self.tensors:
                    self.tensors[leaf] = self.fake_of(leaf)
            given = [
                (each, self.given(value, str(each.real_type)))
                for each, value in zip(parameters, arguments, strict=True)
            ]
            before = self.layouts()
            results = _refusing(
                op,
                [value for each, value in given if not each.kwarg_only],
                {each.name: value for each, value in given if each.kwarg_only},
            )
            if str(self.layouts()) != str(before):  # Comparing the numbers would guard.
                raise UnsupportedError("its fake implementation changes an argument's layout")
            self.symbols.take_over_guards()
            ours = self.taken(results)
            self.symbols.take_over_assertions()
            return ours

    def layouts(self) -> list[Any]:
        return [(x.shape, x.stride(), x.storage_offset()) for x in self.tensors.values()]

    def fake_of(self, tensor: Tensor) -> torch.Tensor:
        sizes = [self.symbols.size(size) for size in tensor.sizes]
        strides = self.symbols.strides(tensor.sizes, tensor.likely_strides)
        options = {"dtype": getattr(torch, tensor.dtype), "device": tensor.device}
        offset = self.symbols.size(tensor.storage_offset if tensor.strides_promised else 0)
        if isinstance(offset, int) and offset == 0:
            return torch.empty_strided(sizes, strides, **options)
        extent = offset + 1 + sum(n * step for n, step in zip(sizes, strides, strict=True))
        return torch.empty(extent, **options).as_strided(sizes, strides, offset)

    def given(self, value: Any, type_name: str) -> Any:
        if isinstance(value, list):
            return [self.given(item, type_name) for item in value]
        if isinstance(value, Tensor):
            return self.tensors[value]
        if isinstance(value, SymInt):
            return self.symbols.number(value)
        if isinstance(value, SymNumber):
            return self.env.guard(value)
        if not isinstance(value, str) or "str" in type_name:
            return value
        return torch.device(value) if "Device" in type_name else getattr(torch, value)

    def taken(self, result: Any) -> Any:
        if isinstance(result, list | tuple):
            return [self.taken(item) for item in result]
        if not isinstance(result, torch.Tensor):
            return self.symbols.ours(result)
        if result.layout != torch.strided:
            raise UnsupportedError(f"its fake implementation gives a {result.layout} tensor")
        sizes, strides = self.taken(result.shape), self.taken(result.stride())
        offset = self.taken(result.storage_offset())
        for ours, fake in self.tensors.items():
            if fake is result:
                return ours
            if fake.untyped_storage() is result.untyped_storage():
                if fake.dtype != result.dtype:
                    raise UnsupportedError("a view of another dtype is not modelled")
                return self.env.call("aten.as_strided", ours, sizes, strides, offset)
        return self.env.tensor(
            sizes,
            strides=strides,
            storage_offset=offset,
            dtype=name_of(result.dtype),
            device=str(result.device),
        )


def _refusing(op: torch._ops.OpOverload, positional: list[Any], named: dict[str, Any]) -> Any:
    """Calls `op`, and turns what it raises into our errors."""
    try:
        return op(*positional, **named)
    except Exception as error:
        said = str(error).partition("\n")[0] or type(error).__name__
        is_unknown = isinstance(error, _NOT_MODELLED) or "no fake impl" in said
        kind = UnsupportedError if is_unknown else InvalidArgumentError
        raise kind(f"its fake implementation says: {said}") from error


def _rule(op: torch._ops.OpOverload, env: ShapeEnv, arguments: list[Any]) -> Any:
    return _FakeCall(env).run(op, arguments)


def define_fake(env: ShapeEnv, op: torch._ops.OpOverload) -> None:
    """Gives `op` a rule in `env` that runs its fake implementation, as in `torch.ops.a.b.default`.

    Each guard and assertion that PyTorch records meanwhile becomes one of `env`.
    """
    if not isinstance(op, torch._ops.OpOverload):
        raise TypeError(f"expected an overload such as torch.ops.a.b.default, not {op!r}")
    env._define_by_bridge(op.namespace, str(op._schema).partition("::")[2], partial(_rule, op))


def define_missing(env: ShapeEnv, module: torch.fx.GraphModule) -> None:
    """`define_fake` for each of the user's operators that `module` calls and `env` lacks."""
    graphs = (each.graph for each in module.modules() if isinstance(each, torch.fx.GraphModule))
    named = (x for graph in graphs for node in graph.nodes for x in (node.target, *node.args))
    for op in dict.fromkeys(x for x in named if isinstance(x, torch._ops.OpOverload)):
        if op.namespace not in _OWN_NAMESPACES and not env._has_rule(str(op)):
            # One that takes an object of a C++ class stays without a rule.
            with suppress(ParseError):
                define_fake(env, op)
