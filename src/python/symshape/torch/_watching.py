"""Watches `torch.export`: the symbols that it makes, and who asks for each of its guards."""

import sys
import sysconfig
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import FrameType
from typing import Any
from unittest.mock import patch

import sympy
import torch
from torch.fx.experimental import symbolic_shapes

from symshape.torch._guards import ranges_of

_TORCH = Path(torch.__file__).parent
_PYTHON = Path(sysconfig.get_path("stdlib"))
_PATCHING = threading.RLock()


@dataclass(frozen=True)
class Size:
    """A size of an input, or an input that is an integer, before the model has run."""

    place: int  # Among the flattened inputs.
    dim: int | None
    example: int
    is_marked: bool
    symbol: sympy.Symbol | None = None
    bounds: tuple[int | None, int | None] = (None, None)
    shared_name: str | None = None


@dataclass(frozen=True)
class Question:
    """A guard, with the frames of the model that led to it, outermost first."""

    condition: sympy.Basic
    stack: list[traceback.FrameSummary]
    in_operator: bool


@dataclass
class Watch:
    sizes: list[Size] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    inputs: int = 0
    shape_env: Any = None

    def note_input(self, mode: Any, given: Any, fake: Any, constraints: Any) -> None:
        self.shape_env = mode.shape_env
        if isinstance(fake, torch.Tensor):
            marked = constraints.get(id(given), {})
            for dim, size in enumerate(fake.shape):
                self._note_size(dim, size, dim in marked, getattr(marked.get(dim), "name", None))
        elif isinstance(fake, torch.SymInt):
            self._note_size(None, fake, True, None)
        self.inputs += 1

    def _note_size(self, dim: int | None, size: Any, is_marked: bool, name: str | None) -> None:
        if not isinstance(size, torch.SymInt):
            self.sizes.append(Size(self.inputs, dim, size, is_marked))
            return
        symbol = size.node.expr
        ((_, low, high),) = ranges_of(self.shape_env, [symbol])
        self.sizes.append(
            Size(self.inputs, dim, int(size.node.hint), True, symbol, (low, high), name)
        )

    def note_guard(self, condition: sympy.Basic, frame: FrameType, caller: FrameType) -> None:
        stack: list[traceback.FrameSummary] = []
        in_operator = False
        for each, line in traceback.walk_stack(frame):
            if each is caller:
                break
            code = each.f_code
            if is_users(code.co_filename) or _is_layer(code.co_filename):
                stack.append(traceback.FrameSummary(code.co_filename, line, code.co_name))
            elif not stack and code.co_name in ("__torch_function__", "__torch_dispatch__"):
                in_operator = True
        self.questions.append(Question(condition, stack[::-1], in_operator))


def is_users(filename: str) -> bool:
    path = Path(filename)
    is_pythons = path.is_relative_to(_PYTHON) and "site-packages" not in path.parts
    is_ours = path.parent == Path(__file__).parent
    return not (
        path.is_relative_to(_TORCH) or is_pythons or is_ours or filename.startswith("<frozen")
    )


def _is_layer(filename: str) -> bool:
    path = Path(filename)
    return path.parent == _TORCH / "nn/modules" and path.name != "module.py"


@contextmanager
def watching(caller: FrameType) -> Iterator[Watch]:
    """Notes the export that `caller` starts in this block. Other threads' go on unseen."""
    # This import takes long, and most users of the bridge do not need it.
    from torch._export import non_strict_utils

    watch, thread = Watch(), threading.get_ident()

    def fakify(mode: Any, path: Any, given: Any, constraints: Any, *rest: Any, **named: Any) -> Any:
        fake = make_fake(mode, path, given, constraints, *rest, **named)
        if threading.get_ident() == thread and watch.shape_env in (None, mode.shape_env):
            watch.note_input(mode, given, fake, constraints)
        return fake

    def log_guard(shape_env: Any, prefix: str, g: sympy.Basic, forcing_spec: bool) -> None:
        if shape_env is watch.shape_env and "suppressed" not in prefix:
            watch.note_guard(g, sys._getframe(1), caller)
        log(shape_env, prefix, g, forcing_spec)

    with _PATCHING:
        make_fake, log = non_strict_utils.fakify, symbolic_shapes.ShapeEnv._log_guard
        with (
            patch.object(non_strict_utils, "fakify", fakify),
            patch.object(symbolic_shapes.ShapeEnv, "_log_guard", log_guard),
        ):
            yield watch
