"""What a backend is given, and the default backend."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from symshape import _core
from symshape._jit.modes import Modes


@dataclass(eq=False, slots=True)
class Argument:
    """An input: a tensor, an array, a size or an int. A float comes as a 0-d float64 tensor."""

    source: str
    value: Any  # A meta tensor or a symbolic number.


@dataclass(eq=False, slots=True)
class Node:
    """The call `target(*args, **kwargs)`. Operands nest in tuples, lists and slices."""

    name: str
    target: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    value: Any  # The meta result.
    modes: Modes | None = None  # Set where they are not those of the caller.


def _gather(operands: Iterable[Any], found: list[Argument | Node]) -> list[Argument | Node]:
    for operand in operands:
        kind = type(operand)
        if kind is Node or kind is Argument:
            found.append(operand)
        elif kind is tuple or kind is list:
            _gather(operand, found)
        elif kind is slice:
            _gather((operand.start, operand.stop, operand.step), found)
    return found


def values_in(operands: Iterable[Any]) -> list[Argument | Node]:
    return _gather(operands, [])


def inputs_of(node: Node) -> list[Argument | Node]:
    return _gather(node.kwargs.values(), values_in(node.args))


@dataclass(eq=False)
class Graph:
    """Calls of PyTorch in the order in which they must run."""

    arguments: list[Argument]
    nodes: list[Node]
    outputs: list[Argument | Node]
    program: _core.Graph | None = None  # The graph that these show. None for a part of it.

    def __str__(self) -> str:
        return _Writer(self, _readable).text()

    def replay(self) -> Callable[..., Sequence[Any]]:
        """A function that makes these calls in PyTorch, which is what the default backend gives."""
        constants: dict[str, Any] = {}

        def held(value: Any) -> str:
            # Values reach the code by name, so that no text of the user's is ever parsed.
            name = f"c{len(constants)}"
            constants[name] = value
            return name

        exec(compile(_Writer(self, held).text(), "<symshape graph>", "exec"), constants)
        return constants.pop("graph")


def _readable(value: Any) -> str:
    if isinstance(getattr(value, "__self__", None), Modes):
        return f"{value.__self__}.entered"
    return getattr(value, "__name__", None) or repr(value)


@dataclass
class _Writer:
    """Writes a graph as a Python function."""

    graph: Graph
    constant: Callable[[Any], str]
    names: dict[Argument | Node, str] = field(default_factory=dict)

    def text(self) -> str:
        graph = self.graph
        self.names.update((argument, f"a{i}") for i, argument in enumerate(graph.arguments))
        lines = [f"def graph({', '.join(self.names.values())}):"]
        self.names.update((node, f"v{i}") for i, node in enumerate(graph.nodes))
        dying = self._last_uses()
        for modes, nodes in groupby(graph.nodes, lambda node: node.modes):
            indent = "    "
            if modes is not None:
                lines.append(f"    with {self.constant(modes.entered)}():")
                indent *= 2
            for node in nodes:
                release = f"; del {', '.join(dying[node])}" if node in dying else ""
                lines.append(f"{indent}{self.names[node]} = {self._call(node)}{release}")
        lines.append(f"    return {self._operand(tuple(graph.outputs))}")
        return "\n".join(lines)

    def _last_uses(self) -> dict[Node, list[str]]:
        """For each node, the results whose memory can go once it has run."""
        seen = set(values_in(self.graph.outputs))
        dying: dict[Node, list[str]] = {}
        for node in reversed(self.graph.nodes):
            for operand in inputs_of(node):
                if operand not in seen and type(operand) is Node:
                    seen.add(operand)
                    dying.setdefault(node, []).append(self.names[operand])
        return dying

    def _call(self, node: Node) -> str:
        parts = [self._operand(argument) for argument in node.args]
        # Every keyword is a parameter of a schema, or one that a model has written.
        parts += [f"{key}={self._operand(value)}" for key, value in node.kwargs.items()]
        return f"{self.constant(node.target)}({', '.join(parts)})"

    def _operand(self, value: Any) -> str:
        kind = type(value)
        if kind is Node or kind is Argument:
            return self.names[value]
        if kind is tuple or kind is list:
            items = ", ".join(self._operand(item) for item in value)
            return f"[{items}]" if kind is list else f"({items}{',' * (len(value) == 1)})"
        if kind is slice:
            return f"slice{self._operand((value.start, value.stop, value.step))}"
        return repr(value) if value is None or kind is bool or kind is int else self.constant(value)
