"""What a call of each built-in means to the tracer. One that has no meaning is not traced."""

import functools
import importlib
import os
import re
import types
from typing import Any

from symshape._jit import models
from symshape._jit.models.protocols import do_nothing
from symshape._jit.models.table import UNKNOWN, Meaning, Operator, Sort, listed
from symshape._jit.versions import numpy, torch

_MODULES = "built_ins containers copies intrinsics iterators numbers objects standard".split()
_MODULES += ["indexing", "switches", "tensors", "transforms"] if torch else []
_MODULES += ["arrays"] if torch and numpy else []
for _name in _MODULES:
    importlib.import_module(f"{models.__name__}.{_name}")

_MODELS_FOLDER = os.path.dirname(models.__file__) + os.sep
_DESCRIPTORS = (types.MethodDescriptorType, types.WrapperDescriptorType)
# Their instances are immutable, and their methods compute from nothing else.
_PURE_CLASSES = {str, bytes, int, bool, float, complex, range, slice, re.Pattern, re.Match}
_PURE_CLASSES |= {types.NoneType, types.EllipsisType, types.NotImplementedType}
if torch:
    _PURE_CLASSES |= {torch.dtype, torch.device, torch.finfo, torch.iinfo}
    _PURE_CLASSES |= {torch.layout, torch.memory_format}
if numpy:
    _PURE_CLASSES |= {numpy.dtype, numpy.generic, *numpy.sctypeDict.values()}
_BINARY = "add sub mul truediv floordiv mod divmod pow lshift rshift and or xor matmul".split()
_OPERATOR_SLOTS = {f"__{side}{name}__" for name in _BINARY for side in ("", "r")}
_OPERATOR_SLOTS |= {f"__{name}__" for name in "eq ne lt le gt ge".split()}
_WITH_EFFECTS = {"__enter__", "__exit__", "tofile", "dump", "setflags", "__setattr__"}
# Once `torch.compile` has run, each new module is entered there. It is not imported just for this.
_DYNAMOS_TRACKER = os.path.join("torch", "_dynamo", "mutation_guard.py")
_TORCH_MODULES = ("_nn", "_linalg", "_fft", "_special")


@functools.cache
def _overloads(space: str, name: str) -> tuple[str, ...]:
    schemas = torch._C._jit_get_schemas_for_operator(f"{space}::{name}")
    return tuple(f"{space}.{name}.{each.overload_name or 'default'}" for each in schemas)


def _operator(name: str, function: Any, space: str = "aten") -> Meaning:
    overloads = _overloads(space, name)
    return Meaning(Sort.ATEN, name, function, overloads=overloads) if overloads else UNKNOWN


def _of_descriptor(method: Any) -> Meaning:
    owner, name = method.__objclass__, method.__name__
    if torch and owner is torch._C.TensorBase:
        return _operator(name, method)
    if owner not in _PURE_CLASSES or name in _WITH_EFFECTS:
        return UNKNOWN
    is_slot = name in _OPERATOR_SLOTS and not (name == "__mod__" and owner in (str, bytes))
    return Meaning(Sort.SLOT if is_slot else Sort.PURE)


def _of_torch(function: Any) -> Meaning:
    if type(function) is Operator:
        return _operator(function.name, function.run)
    if isinstance(function, torch._ops.OpOverload):
        return Meaning(Sort.ATEN, function._opname, function, overloads=(str(function),))
    if isinstance(function, torch._ops.OpOverloadPacket):
        space, _, name = function._qualified_op_name.partition("::")
        return _operator(name, function, space)
    if not isinstance(function, types.BuiltinFunctionType):
        return UNKNOWN
    name = function.__name__
    owners = (torch._C._VariableFunctions, *(getattr(torch._C, each) for each in _TORCH_MODULES))
    if any(getattr(owner, name, None) is function for owner in owners):
        return _operator(name, function)
    reads_a_setting = name.startswith("_get_") and getattr(torch._C, name, None) is function
    return Meaning(Sort.QUERY) if reads_a_setting else UNKNOWN


def meaning_of(subject: Any) -> Meaning:
    """Of a callable that is written in C, or of the code of one that is not."""
    if (known := listed(subject)) is not None:
        return known
    if type(subject) is types.CodeType:
        if subject.co_name == "tag" and subject.co_filename.endswith(_DYNAMOS_TRACKER):
            return Meaning(Sort.MODEL, subject=do_nothing)
        return Meaning(name="model") if subject.co_filename.startswith(_MODELS_FOLDER) else UNKNOWN
    if type(subject) in _DESCRIPTORS:
        return _of_descriptor(subject)
    if type(subject) is types.ClassMethodDescriptorType and subject.__name__ == "__class_getitem__":
        return (
            Meaning(Sort.PURE, "classes")
            if subject.__objclass__.__module__ != "typing"
            else UNKNOWN
        )
    return _of_torch(subject) if torch else UNKNOWN


def name_of(subject: Any) -> str:
    """For messages."""
    if type(subject) is types.CodeType:
        return subject.co_name
    name = getattr(subject, "__qualname__", None) or getattr(subject, "__name__", None)
    module = getattr(subject, "__module__", None)
    shown = str(name or type(subject).__name__).replace("TensorBase.", "Tensor.")
    if module in (None, "builtins"):
        return shown
    return f"{module}.{shown.rpartition('.')[2]}"
