"""The state of one trace: its environment, its guards, and the graph so far."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch

from symshape._core import SymFloat, SymInt, SymNumber, Tensor, _Source, _Trace
from symshape._jit.graph import Argument, Graph, Node, inputs_of
from symshape._jit.modes import Modes
from symshape.errors import ContradictionError, GraphBreakError

_PLAIN_MODES = Modes(grad=True, inference=False, autocast=None)


def _assertion(text: str) -> tuple[Callable[..., None], list[str]]:
    """A function that checks one of the engine's conditions, and the symbols that it takes."""
    code = compile(text, "<symshape assertion>", "eval")
    functions = {"math", "floor", "ceil", "trunc", "sqrt", "inf", "nan"}
    functions |= {"min", "max", "abs", "int", "float", "bool", "round"}
    names = [name for name in code.co_names if name not in functions]

    def check(*values: Any) -> None:
        at = dict(zip(names, values, strict=True))
        if not eval(code, {"math": math, **at}):
            raise ContradictionError(f"the trace assumed {text}, which fails at {at}")

    return check, names


class Recorder:
    def __init__(self, core: _Trace) -> None:
        self.core = core
        self.env = core.env
        self.entry_modes = Modes.current()
        self.nodes: list[Node] = []
        self.sources: dict[Argument, _Source] = {}
        self.effects: list[tuple[Callable[..., Any], tuple[Any, ...]]] = []
        self.running = True
        # A handler in the traced code may swallow an error, but the trace is spoilt all the same.
        self.failure: BaseException | None = None
        self._symbols: dict[str, Argument | Node] = {}
        self._owners: dict[Argument, Argument] = {}
        self._droppable: set[Node] = set()

    def refuse(self, what: str) -> GraphBreakError:
        error = GraphBreakError(f"symshape.jit does not model {what}")
        self.failure = self.failure or error
        return error

    def require_running(self) -> None:
        if not self.running:
            raise GraphBreakError("a stand-in was used after its trace had ended")

    def ask(self, question: Callable[..., Any], *arguments: Any) -> Any:
        """Calls the engine, which may read real tensors."""
        self.require_running()
        try:
            with torch._C.DisableTorchFunction():
                return question(*arguments)
        except Exception as error:
            self.failure = self.failure or error
            raise

    def guard(self, source: _Source, check: str) -> None:
        self.ask(self.core.guard, source, check)

    def meta(self, source: _Source) -> Any:
        return self.ask(lambda: self.core.wrap(source).meta())

    def add_effect(self, function: Callable[..., Any], *arguments: Any) -> None:
        """Has `function` called after the graph, on what the arguments stand for."""
        self.require_running()
        self.effects.append((function, arguments))

    def decide(self, value: Any) -> Any:
        """The value of a meta number in this call, which a guard then demands."""
        if not isinstance(value, SymNumber):
            return value
        decided = self.ask(self.env.guard, value)
        if type(decided) is float and decided == 0:
            # That guard cannot tell the two zeros apart, but the bits of the inputs do.
            for argument, source in self.sources.items():
                if type(argument.value) is SymFloat:
                    self.guard(source, "equals")
        return decided

    @contextmanager
    def meta_modes(self) -> Iterator[None]:
        """Gives the engine PyTorch's present modes."""
        modes = Modes.current()
        if modes == _PLAIN_MODES:
            yield
            return
        autocast = str(modes.autocast).removeprefix("torch.") if modes.autocast else "off"
        with self.env.modes(grad=modes.grad, inference=modes.inference, autocast=autocast):
            yield

    def add_argument(self, source: _Source, value: Any) -> Argument:
        argument = Argument(str(source), value)
        if type(value) is Tensor:
            for numbers, step in ((value.sizes, source.size), (value.strides, source.stride)):
                for dim, number in enumerate(numbers):
                    if self._is_new_symbol(number):
                        self._owners[self.add_argument(step(dim), number)] = argument
        elif self._is_new_symbol(value):
            self._symbols[str(value)] = argument
        self.sources[argument] = source
        return argument

    def _is_new_symbol(self, number: Any) -> bool:
        return type(number) is SymInt and str(number).isidentifier() and not self.symbol(number)

    def symbol(self, number: Any) -> Argument | Node | None:
        return self._symbols.get(str(number))

    def add_node(
        self, target: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any], value: Any
    ) -> Node:
        modes = Modes.current()
        node = Node(target, args, kwargs, value, None if modes == self.entry_modes else modes)
        self.nodes.append(node)
        return node

    def add_query(self, target: Callable[..., Any], args: tuple[Any, ...], value: Any) -> Node:
        """Adds a node that is dropped if nothing uses it."""
        node = self.add_node(target, args, {}, value)
        self._droppable.add(node)
        return node

    def graph(self, outputs: list[Argument | Node]) -> Graph:
        self._add_assertions()
        used = set(outputs)
        nodes = []
        for node in reversed(self.nodes):
            if node in used or node not in self._droppable:
                nodes.append(node)
                used.update(inputs_of(node))
        arguments = [a for a in self.sources if a in used or self._owners.get(a) in used]
        return Graph(arguments, nodes[::-1], outputs)

    def _add_assertions(self) -> None:
        """What the rules assumed of sizes that depend on data is checked on each call."""
        for assumed in self.env.asserts():
            check, names = _assertion(assumed.text)
            self.add_node(check, tuple(map(self._reader_of, names)), {}, None)

    def _reader_of(self, symbol: str) -> Argument | Node:
        if symbol in self._symbols:
            return self._symbols[symbol]
        for node in self.nodes:
            if isinstance(node.value, SymNumber) and str(node.value) == symbol:
                return node
            for dim, size in enumerate(node.value.sizes if type(node.value) is Tensor else ()):
                if str(size) == symbol:
                    return self.add_query(torch.Tensor.size, (node, dim), size)
        raise self.refuse(f"a check of {symbol}, which is neither a result nor the size of one")
