"""Answers the calls on PyTorch's fake tensors from our rules, where that adds no guard."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch._subclasses.fake_tensor import FakeTensor, in_kernel_invocation_manager

from symshape._core import SymInt, Tensor
from symshape.errors import Error, UnsupportedError
from symshape.torch._mirrored_env import MirroredEnv
from symshape.torch._reading import name_of

# Besides views, pointwise operators and reductions.
_ANSWERED = frozenset(
    """_log_softmax _safe_softmax _softmax _unsafe_view addmm baddbmm bmm cat constant_pad_nd cumsum
    embedding flip gather index index_select mm native_layer_norm repeat roll stack tril triu
    """.split()
)
# Fake tensors keep more than sizes for the first line, and lay the second out unlike eager.
_LEFT = frozenset(
    """_conj _neg_view alias as_strided detach lift_fresh
    atan2 floor_divide logical_and logical_xor polar aten.div.Tensor_mode aten.pow.Scalar
    """.split()
)
_UNSAFE_VIEW = torch.ops.aten._unsafe_view.default
_AS_STRIDED = torch.ops.aten.as_strided.default
_MIRRORS: WeakKeyDictionary[Any, MirroredEnv] = WeakKeyDictionary()


@cache
def _rule_for(func: Any) -> str | None:
    if not isinstance(func, torch._ops.OpOverload) or func.namespace != "aten":
        return None
    name, base, schema = str(func), func.overloadpacket.__name__, func._schema
    is_known = {torch.Tag.pointwise, torch.Tag.reduction} & set(func.tags) or func.is_view
    if not (is_known or base in _ANSWERED) or {name, base} & _LEFT or base.endswith("_backward"):
        return None
    # A composite may return its argument, and a tracer must see that it does.
    is_composite = func.has_kernel_for_dispatch_key(torch._C.DispatchKey.CompositeImplicitAutograd)
    return None if schema.is_mutable or is_composite else name


class _Call:
    """One call, carried to our side and back."""

    def __init__(self, mode: Any, mirror: MirroredEnv) -> None:
        self._mode, self._mirror, self._theirs = mode, mirror, mode.shape_env
        self._sizes: dict[str, torch.SymInt] = {}
        self._device: torch.device | None = None

    def run(self, func: Any, name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        given = [self._ours(argument) for argument in args]
        named = {key: self._ours(argument) for key, argument in kwargs.items()}
        if self._device is None:
            raise UnsupportedError("a call on numbers makes a constant")
        result = self._mirror.env.call(name, *given, **named)
        viewed = args[0] if func.is_view or func is _UNSAFE_VIEW else None
        if not isinstance(result, list):
            return self._fake(result, viewed)
        fakes = [self._fake(each, viewed) for each in result]
        return fakes if len(func._schema.returns) == 1 else tuple(fakes)

    def _ours(self, value: Any) -> Any:
        kind = type(value)
        if kind in (int, float, bool, str) or value is None:
            return value
        if kind is torch.SymInt and getattr(value.node, "shape_env", None) is self._theirs:
            size = self._mirror.ours(self._theirs, value)
            self._sizes.setdefault(str(size), value)
            return size
        if kind is FakeTensor and value.fake_mode is self._mode:
            return self._tensor(value)
        if isinstance(value, list | tuple):
            return [self._ours(item) for item in value]
        if kind in (torch.dtype, torch.memory_format):
            return name_of(value)
        raise UnsupportedError(f"{kind} is not carried over")

    def _tensor(self, fake: FakeTensor) -> Tensor:
        device = self._device = self._device or fake.fake_device
        is_plain = fake.layout == torch.strided and not (fake.is_conj() or fake.is_neg())
        if fake.constant is not None or fake.fake_device != device or not is_plain:
            raise UnsupportedError("it is no plain tensor on the device of the others")
        return self._mirror.env.tensor(
            self._ours(fake.shape),
            strides=self._ours(fake.stride()),
            storage_offset=self._ours(fake.storage_offset()),
            dtype=name_of(fake.dtype),
            device=device.type,
        )

    def _size(self, size: Any) -> Any:
        if not isinstance(size, SymInt):
            return size
        return self._mirror.theirs(self._theirs, size, self._sizes)

    def _fake(self, result: Any, viewed: FakeTensor | None) -> FakeTensor:
        if not isinstance(result, Tensor) or result.may_fail:
            raise UnsupportedError("the result is no tensor that is sure to be made")
        dtype = getattr(torch, result.dtype)
        if viewed is not None and viewed.dtype != dtype:
            raise UnsupportedError("`as_strided` cannot make this view")
        # Asking for strides that are not promised is an error too.
        sizes, strides = result.sizes, result.strides
        layout = [*map(self._size, sizes)], [*map(self._size, strides)]
        offset = self._size(result.storage_offset)
        with in_kernel_invocation_manager(self._mode), self._theirs.suppress_guards():
            if viewed is None:
                # PyTorch takes long to work out the size of a storage from symbolic strides.
                length: Any = 1
                for size in sizes:
                    length *= size
                memory = torch.empty((self._size(length),), dtype=dtype, device="meta")
            meta = _AS_STRIDED(memory if viewed is None else viewed, *layout, offset)
        return FakeTensor(self._mode, meta, self._device)


def answer_call(mode: Any, func: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """The result of the call under the fake `mode`, or None to leave it to PyTorch."""
    name, theirs = _rule_for(func), mode.shape_env
    if name is None or theirs is None or mode.propagate_real_tensors:
        return None
    # Our rules turn integers into float32, whatever the default is.
    if theirs._translation_validation_enabled or torch.get_default_dtype() != torch.float32:
        return None
    mirror = _MIRRORS.get(theirs)
    for is_renewed in (False, True):
        if mirror is None or is_renewed:
            mirror = _MIRRORS[theirs] = MirroredEnv(theirs)
        try:
            return _Call(mode, mirror).run(func, name, args, kwargs)
        except (Error, RecursionError):
            # PyTorch's newer guards may be what the call needs.
            if mirror.guard_count == len(theirs.guards):
                break
    return None
