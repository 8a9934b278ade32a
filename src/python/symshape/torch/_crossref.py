"""Checks our rules against each real operator call."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from symshape._core import ShapeEnv, Tensor
from symshape.errors import (
    InvalidArgumentError,
    LimitError,
    MismatchError,
    NumberError,
    UnsupportedError,
)
from symshape.torch._reading import name_of, read

_NAMED = (torch.dtype, torch.device, torch.layout, torch.memory_format)


@dataclass
class CrossCheck:
    """For each operator, how many calls agreed with its rule, and how many went unchecked."""

    checked: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)


class _Mirror:
    """The values of one call as ours, with the same identities and the same shared storages."""

    def __init__(self) -> None:
        self.env = ShapeEnv(use_smt=False)
        # By id, and with the real object, so that the id stays taken.
        self._tensors: dict[int, tuple[object, Tensor]] = {}
        self._storages: dict[int, tuple[object, Tensor]] = {}

    def __call__(self, value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            return self._tensor(value)
        if isinstance(value, list | tuple):
            return [self(item) for item in value]
        if isinstance(value, _NAMED):
            return name_of(value)
        if value is None or isinstance(value, torch.Generator):
            return None
        if isinstance(value, int | float | complex | str):
            return value
        raise UnsupportedError(f"a {type(value).__name__} is not modelled")

    def _tensor(self, real: torch.Tensor) -> Tensor:
        if type(real) not in (torch.Tensor, torch.nn.Parameter) or real.layout != torch.strided:
            raise UnsupportedError("only plain strided tensors are checked")
        facts = read(real)
        if facts.storage is None:
            raise UnsupportedError("a transform's wrapper is not checked")
        _, same = self._tensors.get(id(real), (None, None))
        _, alias = self._storages.get(id(facts.storage), (None, None))
        made = self.env._mirror(facts, same, alias)
        self._tensors[id(real)] = real, made
        self._storages[id(facts.storage)] = facts.storage, made
        return made


class _RealCall:
    """Runs at most once, however far the check gets."""

    def __init__(self, run: Callable[[], Any]) -> None:
        self._run = run
        self.started = False
        self.finished = False
        self._result: Any = None

    def __call__(self) -> Any:
        if not self.started:
            self.started = True
            self._result = self._run()
            self.finished = True
        return self._result


class _Checker(TorchDispatchMode):
    def __init__(self, strides: bool, aliasing: bool, ignored: set[str]) -> None:
        super().__init__()
        self.counts = CrossCheck()
        self._strides, self._aliasing, self._ignored = strides, aliasing, ignored

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, kwargs = str(func), kwargs or {}
        real = _RealCall(lambda: func(*args, **kwargs))
        checked = False
        try:
            checked = self._wants(name) and self._check(name, args, kwargs, real)
        except (UnsupportedError, NumberError, LimitError, InvalidArgumentError) as error:
            if real.started and not real.finished:
                raise
            if isinstance(error, InvalidArgumentError):
                real()  # If the call is wrong, PyTorch says so in its own words.
                raise MismatchError(
                    f"{name} runs, but its schema here refuses it: {error}"
                ) from None
        result = real()
        (self.counts.checked if checked else self.counts.skipped)[name] += 1
        return result

    def _wants(self, name: str) -> bool:
        ignored = name in self._ignored or name.rpartition(".")[0] in self._ignored
        # The rules know no other default.
        return not ignored and torch.get_default_dtype() == torch.float32

    def _check(self, name: str, args: Any, kwargs: dict[str, Any], real: _RealCall) -> bool:
        mirror = _Mirror()
        positional = tuple(mirror(args))
        named = {key: mirror(value) for key, value in kwargs.items()}
        return mirror.env._cross_check(
            name, positional, named, lambda: mirror(real()), self._strides, self._aliasing
        )


@contextmanager
def crossref(
    *, check_strides: bool = True, check_aliasing: bool = True, ignore: Iterable[object] = ()
) -> Iterator[CrossCheck]:
    """Within this block, each operator call of this thread is compared with our rule for it.

    The first difference raises `MismatchError`. `ignore` has operators, overloads or their names,
    such as `"aten.add"` and `torch.ops.aten.add.Tensor`.
    """
    ignored = {ignore} if isinstance(ignore, str) else {str(op) for op in ignore}
    with _Checker(check_strides, check_aliasing, ignored) as checker:
        yield checker.counts
