"""The meta results of `x[index]` and `x[index] = value`."""

from typing import Any

from symshape._core import ShapeEnv, SymInt, Tensor
from symshape.errors import GraphBreakError

_MASKS = ("bool", "uint8")


def _is_int_list(item: Any) -> bool:
    return type(item) is list and all(type(each) in (int, SymInt) for each in item)


def _dimensions_taken(item: Any) -> int:
    if item is None or item is Ellipsis:
        return 0
    return len(item.sizes) if type(item) is Tensor and item.dtype in _MASKS else 1


def _apply_views(env: ShapeEnv, tensor: Tensor, index: Any) -> tuple[Tensor, list[Tensor | None]]:
    """Applies the ints, slices and new axes. Gives that view, and the tensors to index it."""
    items = index if type(index) is tuple else (index,)
    spare = len(tensor.sizes) - sum(map(_dimensions_taken, items))
    if spare < 0:
        raise IndexError(f"too many indices for a tensor of {len(tensor.sizes)} dimensions")
    if sum(item is Ellipsis for item in items) > 1:
        raise GraphBreakError("an index with two ellipses is not modelled")
    pickers: list[Tensor | None] = []
    dim = 0
    for item in items:
        kind = type(item)
        if kind is int or kind is SymInt:
            tensor = env.call("aten.select.int", tensor, dim, item)
        elif kind is Tensor and not item.sizes and item.dtype in ("int64", "int32"):
            # Which row it picks decides only the offset, which no stand-in shows.
            tensor = env.call("aten.select.int", tensor, dim, 0)
        elif (kind is Tensor and item.sizes) or _is_int_list(item):
            pickers.append(item if kind is Tensor else env.tensor([len(item)], dtype="int64"))
            dim += _dimensions_taken(item)
        elif item is Ellipsis:
            pickers += [None] * spare
            dim += spare
        elif item is None or kind is slice:
            if item is None:
                tensor = env.call("aten.unsqueeze.default", tensor, dim)
            elif not (item.start is None and item.stop is None and item.step is None):
                step = 1 if item.step is None else item.step
                tensor = env.call("aten.slice.Tensor", tensor, dim, item.start, item.stop, step)
            pickers.append(None)
            dim += 1
        else:
            raise GraphBreakError(f"indexing with {item!r} is not modelled")
    while pickers and pickers[-1] is None:
        pickers.pop()
    return tensor, pickers


def get_item(env: ShapeEnv, tensor: Tensor, index: Any) -> Tensor:
    view, pickers = _apply_views(env, tensor, index)
    if pickers:
        return env.call("aten.index.Tensor", view, pickers)
    return env.call("aten.alias.default", view) if view == tensor else view


def set_item(env: ShapeEnv, tensor: Tensor, index: Any, value: Any) -> None:
    view, pickers = _apply_views(env, tensor, index)
    if type(value) is not Tensor:
        value = env.tensor([], dtype=view.dtype, device=view.device)
    if pickers:
        env.call("aten.index_put_.default", view, pickers, value)
        return
    while len(value.sizes) > len(view.sizes) and env.guard(value.sizes[0] == 1):
        value = env.call("aten.select.int", value, 0, 0)
    env.call("aten.copy_.default", view, value)
