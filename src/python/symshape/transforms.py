"""Transforms of functions over meta tensors, with the meaning that `torch.func` gives them.

An argument is a tensor, a number or a list of them. A function returns one value or a tuple.
"""

from collections.abc import Callable, Sequence
from typing import Any

from symshape._core import ShapeEnv, Tensor, _Function
from symshape.errors import InvalidArgumentError
from symshape.results import Recording

Function = Callable[..., Any]
Dims = int | None | Sequence[int | None]
Argnums = int | Sequence[int]


def _find_env(value: object) -> ShapeEnv | None:
    if isinstance(value, list | tuple):
        return next(filter(None, map(_find_env, value)), None)
    return value.env if isinstance(value, Tensor) else None


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


class _Flat:
    """A function between flat lists, which remembers how the user's one packed its results."""

    def __init__(self, function: Function, args: Sequence[Any]) -> None:
        env = _find_env(args)
        if env is None:
            raise InvalidArgumentError("a transformed function needs a tensor among its arguments")
        self.user_function = function
        self.is_tuple = False
        self.env = env

    @property
    def core(self) -> _Function:
        return self.env._function(self._run)

    def _run(self, inputs: list[Any]) -> list[Any]:
        result = self.user_function(*inputs)
        self.is_tuple = isinstance(result, tuple)
        return list(result) if self.is_tuple else [result]

    def pack(self, outputs: Sequence[Any]) -> Any:
        return tuple(outputs) if self.is_tuple else outputs[0]


def _by_argnums(values: Sequence[Any], argnums: Argnums) -> Any:
    return values[0] if isinstance(argnums, int) else tuple(values)


def vmap(
    function: Function, in_dims: Dims = 0, out_dims: Dims = 0, randomness: str = "error"
) -> Function:
    """`function` for each example of a batch, with its outputs stacked."""

    def mapped(*args: Any) -> Any:
        flat = _Flat(function, args)
        batched = flat.core.vmap(_as_list(in_dims), _as_list(out_dims), randomness)
        return flat.pack(batched(list(args)))

    return mapped


def grad(function: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """The gradients of `function`. With `has_aux` it returns a pair, whose second is passed on."""

    def gradient(*args: Any) -> Any:
        outputs = _Flat(function, args).core.grad(_as_list(argnums), has_aux)(list(args))
        if has_aux:
            return _by_argnums(outputs[:-1], argnums), outputs[-1]
        return _by_argnums(outputs, argnums)

    return gradient


def _jacobian(
    mode: Callable[[_Function, list[int], int], _Function], function: Function, argnums: Argnums
) -> Function:
    def jacobian(*args: Any) -> Any:
        flat, chosen = _Flat(function, args), _as_list(argnums)
        blocks = mode(flat.core, chosen, 0)(list(args))
        rows = (blocks[at : at + len(chosen)] for at in range(0, len(blocks), len(chosen)))
        return flat.pack([_by_argnums(row, argnums) for row in rows])

    return jacobian


def jacrev(function: Function, argnums: Argnums = 0) -> Function:
    """The Jacobians of `function`, by reverse mode."""
    return _jacobian(_Function.jacrev, function, argnums)


def jacfwd(function: Function, argnums: Argnums = 0) -> Function:
    """The Jacobians of `function`, by forward mode."""
    return _jacobian(_Function.jacfwd, function, argnums)


def hessian(function: Function, argnums: Argnums = 0) -> Function:
    """`jacfwd` of `jacrev`."""
    return jacfwd(jacrev(function, argnums), argnums)


def vjp(function: Function, *primals: Any) -> tuple[Any, Function]:
    """The outputs, and a function from their cotangents to the gradients of all `primals`."""
    flat = _Flat(function, primals)
    outputs, pullback = flat.core.vjp(list(primals), list(range(len(primals))))

    def pull(cotangents: Any) -> tuple[Any, ...]:
        return tuple(pullback(list(cotangents) if flat.is_tuple else [cotangents]))

    return flat.pack(outputs), pull


def jvp(function: Function, primals: Sequence[Any], tangents: Sequence[Any]) -> tuple[Any, Any]:
    """The outputs and their tangents."""
    flat = _Flat(function, primals)
    outputs, pushed = flat.core.jvp(list(primals), list(tangents), list(range(len(primals))))
    return flat.pack(outputs), flat.pack(pushed)


def functionalize(function: Function, remove: str = "mutations") -> Function:
    """`function` without `mutations`, or without `mutations_and_views`."""

    def functional(*args: Any) -> Any:
        flat = _Flat(function, args)
        return flat.pack(flat.core.functionalize(remove)(list(args)))

    return functional


def record(function: Function, *args: Any) -> Recording:
    """The plain operators that `function` becomes on these arguments."""
    return _Flat(function, args).core.record(list(args))
