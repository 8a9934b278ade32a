"""What follows the frontend's graph: its recipes, then its effects."""

import operator
import sys
import types
from collections.abc import Callable, Sequence
from typing import Any

from symshape._adapter.compiled import Compiled, Effect, EffectKind, Recipe, RecipeKind
from symshape._adapter.kinds import Kind, kind_of_class


def tuple_like(cls: Any, items: Sequence[Any]) -> Any:
    """It goes past the `__new__` of a named tuple, which has run already."""
    return tuple.__new__(cls, items) if hasattr(cls, "_make") else cls(items)


def _array(tensor: Any) -> Any:
    array = tensor.numpy()
    return array if array.ndim else array[()]


def _bare_instance(cls: type) -> Any:
    made: Any = object.__new__(cls)
    if kind_of_class(cls) == Kind.module:
        sys.modules["torch"].nn.Module.__init__(made)
    return made


def _call(keywords: Sequence[str], function: Any, *values: Any) -> Any:
    count = len(values) - len(keywords)
    return function(*values[:count], **dict(zip(keywords, values[count:], strict=True)))


_FROM_PARTS: dict[int, Callable[..., Any]] = {
    RecipeKind.array: _array,
    RecipeKind.list: lambda *items: list(items),
    RecipeKind.dict: lambda *items: dict(zip(items[::2], items[1::2], strict=True)),
    RecipeKind.slice: slice,
    RecipeKind.range: range,
    RecipeKind.iterator: iter,
    RecipeKind.object: _bare_instance,
    RecipeKind.cell: types.CellType,
    RecipeKind.method: types.MethodType,
    RecipeKind.super: super,
}


def _make(recipe: Recipe, parts: list[Any], namespace: dict[str, Any]) -> Any:
    match recipe.kind:
        case RecipeKind.constant | RecipeKind.host:
            return recipe.subject
        case RecipeKind.tuple:
            return tuple_like(recipe.subject or tuple, parts)
        case RecipeKind.closure:
            return types.FunctionType(recipe.subject, namespace, closure=tuple(parts))
        case RecipeKind.attribute:
            return getattr(parts[0], recipe.names[0])
        case RecipeKind.call:
            return _call(recipe.names, *parts)
    return _FROM_PARTS[recipe.kind](*parts)


def _perform(effect: Effect, operands: list[Any], is_new: bool, namespace: dict[str, Any]) -> None:
    target, *rest = operands
    # The trace has run the hooks of all objects but the modules from outside.
    hooked = kind_of_class(type(target)) in (Kind.module, Kind.autograd_context) and not is_new
    owner: Any = type(target) if hooked else object
    match effect.kind:
        case EffectKind.set_attribute:
            owner.__setattr__(target, effect.name, *rest)
        case EffectKind.delete_attribute:
            owner.__delattr__(target, effect.name)
        case EffectKind.set_item:
            operator.setitem(*operands)
        case EffectKind.delete_item:
            operator.delitem(*operands)
        case EffectKind.set_global:
            namespace[effect.name] = target
        case EffectKind.call_method:
            getattr(target, effect.name)(*rest)
        case EffectKind.call:
            _call(effect.keywords, *operands)


def conclude(
    compiled: Compiled, inputs: Sequence[Any], outputs: Sequence[Any], namespace: dict[str, Any]
) -> Any:
    """The function's result, given the values of `Compiled.inputs` and its globals."""
    fetched = iter(inputs[len(compiled.arguments) :])
    made: list[Any] = []
    for recipe in compiled.recipes:
        if recipe.kind == RecipeKind.output:
            made.append(outputs[recipe.subject])
        elif recipe.kind == RecipeKind.source:
            made.append(next(fetched))
        else:
            made.append(_make(recipe, [made[part] for part in recipe.parts], namespace))
    for effect in compiled.effects:
        is_new = compiled.recipes[effect.operands[0]].kind == RecipeKind.object
        _perform(effect, [made[place] for place in effect.operands], is_new, namespace)
    return made[compiled.result]
