"""Inputs of any size for scaling.py: exported programs, and records for the batch commands."""

import json
import random
from collections.abc import Callable, Iterable, Sequence
from typing import Any

Json = dict[str, Any]
Order = Callable[[list[str]], list[str]]

ORDERS: dict[str, Order] = {
    "forward": list,
    "reversed": lambda items: items[::-1],
    "shuffled": lambda items: random.Random(1).sample(items, len(items)),
}


class Program:
    """The model.json of an exported program, without the metadata of its nodes."""

    def __init__(self) -> None:
        self.inputs: list[Json] = []
        self.tensors: Json = {}
        self.ranges: Json = {}
        self.nodes: list[Json] = []

    def input(self, hint: int = 24) -> Json:
        """A new float32[s, 4], with a symbol of its own for `s`."""
        name, symbol = f"x{len(self.inputs)}", f"s{len(self.inputs)}"
        size = {"expr_str": f"Symbol('{symbol}', integer=True)", "hint": {"as_int": hint}}
        self.ranges[symbol] = {"min_val": 2, "max_val": None}
        self.tensors[name] = {
            "dtype": 7,
            "layout": 7,
            "requires_grad": False,
            "device": {"type": "cpu"},
            "sizes": [{"as_expr": size}, {"as_int": 4}],
            "strides": [{"as_int": 4}, {"as_int": 1}],
            "storage_offset": {"as_int": 0},
        }
        self.inputs.append({"as_tensor": {"name": name}})
        return self.inputs[-1]

    def call(self, operator: str, *arguments: Json | int | Sequence[Json]) -> Json:
        def encoded(argument: Json | int | Sequence[Json]) -> Json:
            if isinstance(argument, Sequence):
                return {"as_tensors": [item["as_tensor"] for item in argument]}
            return {"as_int": argument} if isinstance(argument, int) else argument

        result = {"as_tensor": {"name": f"v{len(self.nodes)}"}}
        inputs = [{"name": "", "kind": 1, "arg": encoded(a)} for a in arguments]
        self.nodes.append(
            {"target": f"torch.ops.aten.{operator}", "inputs": inputs, "outputs": [result]}
        )
        return result

    def text(self, outputs: Sequence[Json]) -> str:
        graph = {
            "inputs": self.inputs,
            "outputs": outputs,
            "nodes": self.nodes,
            "tensor_values": self.tensors,
        }
        signature: Json = {"input_specs": [{"user_input": {}} for _ in self.inputs]}
        return json.dumps(
            {
                "schema_version": {"major": 8, "minor": 0},
                "range_constraints": self.ranges,
                "graph_module": {"signature": signature, "graph": graph},
            }
        )


def deep_graph(nodes: int) -> str:
    """Each node adds the input to the last result."""
    program = Program()
    x = y = program.input()
    for _ in range(nodes):
        y = program.call("add.Tensor", y, x)
    return program.text([y])


def wide_graph(nodes: int) -> str:
    """Each node reads the input, and one `cat` reads them all."""
    program = Program()
    x = program.input()
    parts = [program.call("relu.default", x) for _ in range(nodes)]
    return program.text([program.call("cat.default", parts)])


def view_graph(nodes: int) -> str:
    """Each node is a view of the last."""
    program = Program()
    y = program.input()
    for _ in range(nodes):
        y = program.call("t.default", y)
    return program.text([y])


def growing_graph(nodes: int) -> str:
    """Each node has a size that no earlier one has."""
    program = Program()
    x = y = program.input()
    for _ in range(nodes):
        y = program.call("cat.default", [y, x])
    return program.text([y])


def guarding_graph(nodes: int) -> str:
    """Each node adds a guard that is tighter than the last."""
    program = Program()
    x = program.input(hint=nodes + 2)
    return program.text([program.call("select.int", x, 0, row) for row in range(nodes)][-1:])


def row_writing_graph(rows: int) -> str:
    """Each row of a copy of the input is written to in place."""
    program = Program()
    y = program.call("clone.default", program.input(hint=rows + 2))
    for row in range(rows):
        program.call("add_.Tensor", program.call("select.int", y, 0, row), 1)
    return program.text([y])


def independent_inputs(symbols: int) -> str:
    """Each input gets a guard of its own."""
    program = Program()
    return program.text([program.call("select.int", program.input(), 0, 5) for _ in range(symbols)])


def linked_inputs(symbols: int, newest_first: bool = False) -> str:
    """Each input is added to the next, so that all the sizes are equal."""
    program = Program()
    inputs = [program.input() for _ in range(symbols)][:: -1 if newest_first else 1]
    sums = [program.call("add.Tensor", a, b) for a, b in zip(inputs, inputs[1:], strict=False)]
    return program.text(sums)


def joined_inputs(symbols: int) -> str:
    """One `cat` sums all the sizes, and a few nodes use the sum."""
    program = Program()
    joined = program.call("cat.default", [program.input() for _ in range(symbols)])
    return program.text([program.call("relu.default", program.call("t.default", joined))])


def filtered_graph(symbols: int) -> str:
    """Each node's size depends on data, and is at most that of the last."""
    program = Program()
    y = program.input()
    for _ in range(symbols):
        y = program.call("nonzero.default", program.call("select.int", y, 1, 0))
    return program.text([y])


def symbols(count: int, hint: Callable[[int], int] | None = None) -> Json:
    return {f"s{i}": {"min": 0} | ({"hint": hint(i)} if hint else {}) for i in range(count)}


def chain(length: int, link: str, order: str = "forward") -> list[str]:
    """`link` for each pair of neighbours `{a}` and `{b}` among `length + 1` symbols."""
    return ORDERS[order]([link.format(a=f"s{i}", b=f"s{i + 1}") for i in range(length)])


def trace(declared: Json, **events: Iterable[str]) -> Json:
    """A record for `replay`: the symbols, then the expressions of each `op`."""
    head = [{"op": "symbol", "name": name} | spec for name, spec in declared.items()]
    tail = [{"op": op, "expr": text} for op, texts in events.items() for text in texts]
    return {"events": head + tail}


def lines(record: Json, copies: int = 1) -> str:
    return (json.dumps({"id": "a"} | record) + "\n") * copies
