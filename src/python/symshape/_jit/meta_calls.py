"""Runs a torch function, known by its name, on meta values."""

from collections.abc import Callable
from typing import Any

import torch

from symshape._core import ShapeEnv, SymBool, SymFloat, SymInt, Tensor
from symshape._jit.indexing import get_item, set_item
from symshape._jit.overloads import Overload, engine_value, resolve
from symshape.errors import GraphBreakError

_RENAMED = {
    **{f"__{name}__": name for name in "eq ne lt le gt ge abs neg matmul".split()},
    **{f"__{name}__": f"bitwise_{name}" for name in ("and", "or", "xor")},
    **{f"__r{name}__": f"bitwise_{name}" for name in ("and", "or", "xor")},
    **{f"__i{name}__": f"bitwise_{name}_" for name in ("and", "or", "xor")},
    "__invert__": "bitwise_not",
    "__lshift__": "bitwise_left_shift",
    "__rshift__": "bitwise_right_shift",
    "__idiv__": "div_",
    "__ifloordiv__": "floor_divide_",
    "T": "numpy_T",
    "H": "matrix_H",
    "data": "detach",
}
_CASTS = {
    **{
        name: getattr(torch, name)
        for name in "float double half bfloat16 long int short bool".split()
    },
    "byte": torch.uint8,
    "char": torch.int8,
}
_EXAMPLES = {SymInt: 1, SymFloat: 1.0, SymBool: True}


def run_overload(
    env: ShapeEnv, name: str, args: list[Any], kwargs: dict[str, Any]
) -> tuple[Any, Overload]:
    overload = resolve(name, args, kwargs)
    if overload is None:
        given = ", ".join([*map(repr, args), *(f"{key}={x!r}" for key, x in kwargs.items())])
        raise GraphBreakError(f"symshape.jit has no rule for {name}({given})")
    if overload.packed_from is not None:
        args = [*args[: overload.packed_from], args[overload.packed_from :]]
    named = dict(zip(overload.keywords, map(engine_value, kwargs.values()), strict=True))
    return env.call(overload.name, *map(engine_value, args), **named), overload


def _to(env: ShapeEnv, tensor: Tensor, *args: Any, **kwargs: Any) -> Any:
    rest = list(args)
    if rest and type(rest[0]) is Tensor:
        rest[:1] = [rest[0].device, getattr(torch, rest[0].dtype)]
    for key, types in (("device", (str, torch.device)), ("dtype", (torch.dtype,))):
        if rest and (rest[0] is None or type(rest[0]) in types):
            kwargs[key] = rest.pop(0)
    if rest and type(rest[0]) is not bool:
        raise GraphBreakError(f"symshape.jit does not model moving a tensor to {rest[0]!r}")
    kwargs.update(zip(("non_blocking", "copy"), rest, strict=False))
    return run_overload(env, "to", [tensor], kwargs)[0]


def _example(data: Any) -> Any:
    if type(data) in (list, tuple):
        return [_example(item) for item in data]
    if type(data) is Tensor:
        raise GraphBreakError("symshape.jit does not model torch.tensor of tensors")
    return _EXAMPLES.get(type(data), data)


def _tensor(env: ShapeEnv, data: Any, dtype: Any = None, device: Any = None, **rest: Any) -> Tensor:
    real = torch.tensor(_example(data), dtype=dtype, **rest)
    return env.tensor(
        real.shape,
        dtype=engine_value(real.dtype),
        device=str(device or "cpu"),
        requires_grad=real.requires_grad,
    )


def _as_tensor(env: ShapeEnv, data: Any, dtype: Any = None, device: Any = None) -> Any:
    return (_to if type(data) is Tensor else _tensor)(env, data, dtype=dtype, device=device)


def _nonzero(env: ShapeEnv, input: Tensor, as_tuple: bool = False) -> Any:
    found = env.call(f"aten.nonzero{'_numpy' * as_tuple}.default", input)
    return tuple(found) if as_tuple else found


def _cast(dtype: torch.dtype) -> Callable[..., Any]:
    return lambda env, tensor, **kwargs: _to(env, tensor, dtype, **kwargs)


_SPECIAL: dict[str, Callable[..., Any]] = {
    **{name: _cast(dtype) for name, dtype in _CASTS.items()},
    "__getitem__": get_item,
    "__setitem__": set_item,
    "to": _to,
    "type": lambda env, tensor, dtype: _to(env, tensor, dtype=dtype),
    "cpu": lambda env, tensor: _to(env, tensor, "cpu"),
    "positive": lambda env, tensor: tensor,
    "tensor": _tensor,
    "as_tensor": _as_tensor,
    "nonzero": _nonzero,
}


def run(env: ShapeEnv, function: Any, name: str, args: list[Any], kwargs: dict[str, Any]) -> Any:
    """The meta result. Several come in the kind of sequence that `function` returns."""
    if name in _SPECIAL:
        return _SPECIAL[name](env, *args, **kwargs)
    if function is torch.Tensor.where and len(args) > 1:
        args = [args[1], args[0], *args[2:]]
    elif function is torch.where and len(args) + len(kwargs) == 1:
        return _nonzero(env, *args, *kwargs.values(), as_tuple=True)  # type: ignore[misc]
    if kwargs:
        # Python's functions take these beyond their schemas, where they change nothing.
        neutral = {"out": None, "requires_grad": False, "generator": None}
        kwargs = {key: x for key, x in kwargs.items() if neutral.get(key, neutral) is not x}
    result, overload = run_overload(env, _RENAMED.get(name, name), args, kwargs)
    if type(result) is not list:
        return result
    if isinstance(function, torch._ops.OpOverload | torch._ops.OpOverloadPacket):
        return result if overload.returns_list else tuple(result)
    return getattr(torch.return_types, name, tuple)(result) if overload.fields else tuple(result)
