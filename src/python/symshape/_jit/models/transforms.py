"""`torch.func` and `torch.cond`, on the frontend's higher-order operators."""

import inspect
import types
from collections.abc import Iterator
from typing import Any

import torch
from torch._functorch import eager_transforms, vmap
from torch.nn.utils import stateless
from torch.utils import _pytree

from symshape._jit.kinds import HigherOrder
from symshape._jit.models.intrinsics import draw_count, refuse, with_items, write_count
from symshape._jit.models.table import Meaning, Sort, declare, model

_grad: Any = HigherOrder("grad")
_vmap: Any = HigherOrder("vmap")
_jvp: Any = HigherOrder("jvp")
_cond: Any = HigherOrder("cond")


_saving_hooks = torch._C._autograd._top_saved_tensors_default_hooks
declare(Meaning(Sort.QUERY), _saving_hooks)


@model(inspect.unwrap(torch.autograd.graph.disable_saved_tensors_hooks))
def _without_saving_hooks(error_message: str) -> Iterator[None]:
    """No trace sets such hooks, so there is nothing to forbid."""
    if _saving_hooks(True) is not None:
        refuse("a transform under hooks for saved tensors")
    yield


@model(inspect.unwrap(vmap.vmap_impl))
def _vmap_impl(
    func: Any,
    in_dims: Any,
    out_dims: Any,
    randomness: str,
    chunk_size: Any,
    /,
    *args: Any,
    **kwargs: Any,
) -> Any:
    if chunk_size is not None:
        refuse("`vmap` in chunks")

    def run(*boxes: Any) -> Any:
        return func(*[box[0] for box in boxes], **kwargs)

    # In a box, no argument is taken for a second function.
    boxes = [(each,) for each in args]
    return _vmap(run, *boxes, in_dims=in_dims, out_dims=out_dims, randomness=randomness)


def _places(argnums: Any, count: int) -> list[int]:
    places = [range(count)[each] for each in (argnums if type(argnums) is tuple else (argnums,))]
    if not places or len(set(places)) != len(places):
        refuse("`argnums` that name no distinct arguments")
    return places


def _replaced(args: Any, places: list[int], values: Any) -> list[Any]:
    changed = list(args)
    for place, value in zip(places, values, strict=True):
        changed[place] = value
    return changed


@model(inspect.unwrap(eager_transforms.grad_and_value_impl))
def _grad_and_value(func: Any, argnums: Any, has_aux: bool, args: Any, kwargs: Any) -> Any:
    places = _places(argnums, len(args))

    def run(wanted: Any) -> Any:
        result = func(*_replaced(args, places, wanted), **kwargs)
        return result[0] if has_aux else result, result

    gradients, result = _grad(run, tuple([args[each] for each in places]), has_aux=True)
    return gradients if type(argnums) is tuple else gradients[0], result


@model(inspect.unwrap(eager_transforms._jvp_with_argnums))
def _push_forward(
    func: Any, primals: Any, tangents: Any, argnums: Any, *, strict: bool = False, has_aux: bool
) -> Any:
    if strict or type(primals) is not tuple:
        refuse("a strict `jvp`, or one whose primals are no tuple")
    places = _places(tuple(range(len(primals))) if argnums is None else argnums, len(primals))
    wanted = tuple([primals[each] for each in places])
    result, pushed = _jvp(lambda own: func(*_replaced(primals, places, own)), wanted, tangents)
    return (result[0], pushed[0], result[1]) if has_aux else (result, pushed)


@model(inspect.unwrap(eager_transforms._vjp_with_argnums))
def _with_pullback(func: Any, /, *primals: Any, argnums: Any = None, has_aux: bool = False) -> Any:
    """The pullback runs the function again, under `grad`. So nothing may have changed by then."""
    places = _places(tuple(range(len(primals))) if argnums is None else argnums, len(primals))
    draws = draw_count()
    result = func(*primals)
    if draw_count() != draws:
        refuse("`vjp` of a function that may draw random numbers")

    def pull_back(
        writes: int, cotangents: Any, retain_graph: Any = True, create_graph: Any = None
    ) -> Any:
        # Only `jacrev` gives `argnums`, and it changes nothing of the program's.
        if create_graph is not None or (argnums is None and write_count() != writes):
            refuse("a pullback with `create_graph`, or after a write")

        def weighted(wanted: Any) -> Any:
            again = func(*_replaced(primals, places, wanted))
            outputs, structure = _pytree.tree_flatten(again[0] if has_aux else again)
            total = 0
            for output, weight in zip(outputs, structure.flatten_up_to(cotangents), strict=True):
                if not output.is_floating_point() or output.shape != weight.shape:
                    refuse("a pullback of what is no real tensor, or of a cotangent of other sizes")
                total = total + (output * weight).sum()
            return total

        return _grad(weighted, tuple([primals[each] for each in places]))

    bound = types.MethodType(pull_back, write_count())
    return (result[0], bound, result[1]) if has_aux else (result, bound)


@model(eager_transforms._construct_standard_basis_for)
def _standard_basis(tensors: Any, tensor_numels: Any) -> Any:
    """The columns of one identity matrix, cut to the shapes of the tensors."""
    total, start, bases = sum(tensor_numels), 0, []
    for tensor, count in zip(tensors, tensor_numels, strict=True):
        whole = torch.eye(total, dtype=tensor.dtype, device=tensor.device)
        bases.append(whole.narrow(1, start, count).reshape(total, *tensor.shape))
        start = start + count
    return tuple(bases)


@model(stateless._functional_call)
def _functional_call(
    module: Any,
    parameters_and_buffers: Any,
    args: Any = None,
    kwargs: Any = None,
    *,
    tie_weights: bool = True,
    strict: bool = False,
) -> Any:
    places = {}
    stand_ins: dict[Any, Any] = {}
    for path, value in parameters_and_buffers.items():
        prefix, _, name = path.rpartition(".")
        owner = module.get_submodule(prefix)
        table = owner._parameters if name in owner._parameters else owner._buffers
        if strict or table.get(name) is None:
            refuse("a strict `functional_call`, or one with a name that has no tensor")
        if tie_weights and stand_ins.setdefault(table[name], value) is not value:
            refuse("`functional_call` with two values for one tied tensor")
        places[path] = (table, name, value)
    changes = list(places.values())
    for each in module.modules() if tie_weights else ():
        for table in (each._parameters, each._buffers):
            changes += [(table, k, stand_ins[x]) for k, x in table.items() if x in stand_ins]
    given = () if args is None else args if isinstance(args, tuple) else (args,)
    return with_items(changes, lambda: module(*given, **(kwargs or {})))


@model(inspect.unwrap(torch.cond))
def _branch(pred: Any, true_fn: Any, false_fn: Any, operands: Any = ()) -> Any:
    if not isinstance(pred, torch.Tensor):
        return true_fn(*operands) if pred else false_fn(*operands)
    return _cond(pred, lambda own: true_fn(*own), lambda own: false_fn(*own), tuple(operands))
