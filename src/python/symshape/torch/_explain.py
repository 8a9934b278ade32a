"""Says why an export has fixed or narrowed a size, and whether its graph needs that."""

import bisect
import sys
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import torch

from symshape._core import ShapeEnv, SymBool, SymInt
from symshape.errors import UnsupportedError
from symshape.torch._findings import Cause, Explanation, Finding, Kind
from symshape.torch._freed_graph import FreedGraph, input_names
from symshape.torch._releases import require_known_release
from symshape.torch._sympy import as_text
from symshape.torch._watching import Question, Size, Watch, is_users, watching


def _name_of(size: Size) -> str:
    return f"fixed_{size.place}_{size.dim}" if size.symbol is None else size.symbol.name


def _is_bound(condition: SymBool) -> bool:
    def is_plain(side: Any) -> bool:
        return not isinstance(side, SymInt) or side.kind() == "symbol"

    is_order = condition.kind() in ("le", "lt") and len(condition.free_symbols()) == 1
    return is_order and all(map(is_plain, condition.operands()))


class _Explainer:
    def __init__(self, watch: Watch, program: torch.export.ExportedProgram) -> None:
        self.program = program
        self.sizes: dict[str, Size] = {}
        for size in watch.sizes:
            self.sizes.setdefault(_name_of(size), size)
        self.env = ShapeEnv()
        names = input_names(program)
        for name, size in self.sizes.items():
            source = names[size.place] + ("" if size.dim is None else f".size({size.dim})")
            self.env.symbol(name, min=size.bounds[0], max=size.bounds[1], source=source)
        self.declared = [*self._declared_equalities()]
        self.asked: list[tuple[str, Question]] = []
        self.unread: list[Question] = []
        for question in watch.questions:
            symbols = question.condition.free_symbols
            if symbols <= watch.shape_env.backed_var_to_val.keys():  # Others depend on data.
                self._read(question)
        pinned = (
            f"{name} == {size.example}"
            for name, size in self.sizes.items()
            if size.symbol is not None
        )
        self.fixed = [text for text in pinned if self.follows(text, len(self.asked))]
        rest = self.env.minimize(
            [text for text, _ in self.asked], assume=self.declared + self.fixed
        )
        self.limits = [guard.text for guard in rest if isinstance(guard.condition, SymBool)]

    def _declared_equalities(self) -> Iterator[str]:
        first: dict[str, str] = {}
        for name, size in self.sizes.items():
            if size.shared_name and first.setdefault(size.shared_name, name) != name:
                yield f"{first[size.shared_name]} == {name}"

    def _read(self, question: Question) -> None:
        try:
            if all(symbol.name in self.sizes for symbol in question.condition.free_symbols):
                self.asked.append((as_text(question.condition).text, question))
                return
        except UnsupportedError:
            pass
        self.unread.append(question)

    @cached_property
    def marked_graph(self) -> FreedGraph:
        marked = {name: size for name, size in self.sizes.items() if size.is_marked}
        return FreedGraph(self.program, marked)

    @cached_property
    def whole_graph(self) -> FreedGraph:
        return FreedGraph(self.program, self.sizes)

    def follows(self, condition: str, count: int) -> bool:
        """From the first `count` guards."""
        known = self.declared + [text for text, _ in self.asked[:count]]
        return self.env.prove(condition, assume=known).verdict == "true"

    def decider_of(self, condition: str, symbols: list[str]) -> Question | None:
        """The guard with which `condition` comes to hold, or else the first on its sizes."""
        counts = range(1, len(self.asked) + 1)
        place = bisect.bisect_left(counts, True, key=lambda count: self.follows(condition, count))
        if place < len(self.asked):
            return self.asked[place][1]
        questions = (question for _, question in self.asked)
        return next(
            (q for q in questions if any(s.name in symbols for s in q.condition.free_symbols)), None
        )

    def finding(self, kind: Kind, text: str, cause: Cause | None = None) -> Finding:
        condition = self.env.parse(text)
        symbols = condition.free_symbols()
        question = None if cause else self.decider_of(text, symbols)
        graph = self.whole_graph if cause == "not marked" else self.marked_graph
        # The graph has the fixed sizes built in, so another limit is judged at those. Sizes that
        # are tied to each other are fixed together, so none of them is judged by the others.
        if kind == "fixed":
            verdict = graph.needs(text, self.declared + self.limits), graph.guards_on(symbols, [])
        else:
            verdict = graph.needs(text, self.fixed), graph.guards_on(symbols, self.fixed)
        return _finding(kind, condition.by_source(), question, cause, *verdict)

    def findings(self) -> Iterator[Finding]:
        for name, size in self.sizes.items():
            text = f"{name} == {size.example}"
            if text in self.fixed:
                yield self.finding("fixed", text)
            elif size.symbol is None and size.is_marked and size.example < 2:
                yield self.finding("fixed", text, "example")
        for text in self.limits:
            yield self.finding("range" if _is_bound(self.env.parse(text)) else "guard", text)
        for question in self.unread:
            yield _finding("guard", str(question.condition), question, None, None, [])
        for name, size in self.sizes.items():
            if size.symbol is None and not (size.is_marked and size.example < 2):
                yield self.finding("fixed", f"{name} == {size.example}", "not marked")


def _finding(
    kind: Kind,
    condition: str,
    question: Question | None,
    cause: Cause | None,
    needed: bool | None,
    graph_guards: list[Any],
) -> Finding:
    if question is None or not question.stack:
        return Finding(kind, condition, cause or "exporter", None, needed, graph_guards, [])
    stack = question.stack
    line = next((frame for frame in reversed(stack) if is_users(frame.filename)), stack[-1])
    cause = "operator" if question.in_operator else "model"
    return Finding(kind, condition, cause, line, needed, graph_guards, stack)


def _relaxed(dynamic_shapes: Any) -> Any:
    """With `Dim.AUTO` for each dynamic size, which PyTorch may then fix or narrow as it likes."""
    dim = torch.export.Dim

    def relax(size: Any) -> Any:
        is_hint = isinstance(size, type(dim.AUTO)) and size.type != dim.STATIC.type
        return dim.AUTO if is_hint or isinstance(size, dim) else size

    def is_leaf(size: Any) -> bool:
        return isinstance(size, (dim, type(dim.AUTO)))

    return torch.utils._pytree.tree_map(relax, dynamic_shapes, is_leaf=is_leaf)


def explain(
    model: torch.nn.Module,
    args: tuple[Any, ...],
    dynamic_shapes: Any = None,
    *,
    kwargs: Mapping[str, Any] | None = None,
) -> Explanation:
    """Exports `model`, and finds the line behind each fixed size, narrowed range and other guard.

    The arguments are those of `torch.export.export`. If that refuses `dynamic_shapes` because the
    model needs more, this says what; any other error of the export is raised.
    """
    require_known_release("explain()")
    if hasattr(dynamic_shapes, "dynamic_shapes"):
        dynamic_shapes = dynamic_shapes.dynamic_shapes(model, args, kwargs)

    def export(shapes: Any) -> torch.export.ExportedProgram:
        return torch.export.export(model, args, kwargs, dynamic_shapes=shapes, strict=False)

    refusal = None
    try:
        with watching(sys._getframe()) as watch:
            program = export(dynamic_shapes)
    except (torch._dynamo.exc.UserError, ValueError) as error:
        if not watch.questions and not any(s.is_marked and s.symbol is None for s in watch.sizes):
            raise
        refusal = str(error)
    if refusal is not None:
        program = export(_relaxed(dynamic_shapes))
    return Explanation([*_Explainer(watch, program).findings()], program, refusal)
