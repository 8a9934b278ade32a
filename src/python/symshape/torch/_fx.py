"""A graph as a `torch.fx.GraphModule`."""

import builtins
import functools
import json
import math
import operator
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import torch

from symshape._core import Graph
from symshape.errors import InvalidArgumentError, UnsupportedError
from symshape.results import Recording
from symshape.torch._fx_formulas import Formulas, symbols_in

_Json = Any
_Key = tuple[str, int]

aten = torch.ops.aten
_NUMBER_MODULES = {"_operator": operator, "math": math, "torch": torch, "builtins": builtins}
_NUMBER_TARGETS = re.compile(
    r"_operator\.(add|sub|mul|truediv|floordiv|mod|pow|neg|pos|abs|[lr]shift|and_|or_|xor"
    r"|eq|ne|[lg][te]|getitem)|math\.[a-z0-9]+|torch\._?sym_[a-z0-9]+|builtins\.round"
)
_LOGIC = {"symshape.and": operator.and_, "symshape.or": operator.or_}
# For each kind of control flow, how many of its arguments come before the operands.
_CONTROL = {"cond": 1, "while_loop": 1, "map_impl": 1, "scan": 2}
_TAGS: dict[str, type] = {
    "dtype": torch.dtype,
    "memory_format": torch.memory_format,
    "layout": torch.layout,
}


def _key(operand: _Json) -> _Key | None:
    if isinstance(operand, dict) and operand.keys() & {"ref", "value"}:
        return next(iter(operand.items()))
    return None


def _leaves(operand: _Json) -> Iterator[_Json]:
    """The items of lists, and all that the calls of regions mention."""
    if isinstance(operand, list):
        for item in operand:
            yield from _leaves(item)
    elif isinstance(operand, dict) and operand.keys() & {"calls", "op"}:
        for name in ("args", "programs", "calls", "outputs"):
            yield from _leaves(operand.get(name, []))
        yield from _leaves(list(operand.get("kwargs", {}).values()))
    elif isinstance(operand, dict) and "tuple" in operand:
        yield from _leaves(operand["tuple"])
    else:
        yield operand


def _identifier(name: str) -> str:
    return re.sub(r"\W|^(?=\d)|^$", "_", name, flags=re.ASCII)


def _function(target: str) -> Callable[..., Any]:
    space, _, rest = target.partition(".")
    found = _LOGIC.get(target)
    if _NUMBER_TARGETS.fullmatch(target):
        found = getattr(_NUMBER_MODULES[space], rest, None)
    elif re.fullmatch(r"\w+\.\w+\.\w+", target):
        packet, overload = rest.split(".")
        found = getattr(getattr(getattr(torch.ops, space), packet, None), overload, None)
        found = found if isinstance(found, torch._ops.OpOverload) else None
    if found is None:
        raise UnsupportedError(f"PyTorch has no operator {target}")
    return found


class _Builder:
    """Makes the module of one region."""

    def __init__(self, form: _Json) -> None:
        self.form = form
        self.root = torch.nn.Module()
        self.graph = torch.fx.Graph()
        self.formulas = Formulas(self.graph)
        self.values: dict[_Key, Any] = {}
        self.names: set[str] = set()
        self.grad = True

    def entry(self, key: _Key) -> _Json:
        return self.form["tensors" if key[0] == "ref" else "values"][key[1]]

    def unique(self, wanted: str) -> str:
        name = _identifier(wanted)
        while name in self.names or hasattr(self.root, name) or hasattr(builtins, name):
            name += "_"
        self.names.add(name)
        return name

    def placeholder(self, name: str = "arg") -> torch.fx.Node:
        node = self.graph.placeholder(self.unique(name))
        node.target = node.name
        return node

    def stated(self, key: _Key) -> Iterator[tuple[str, Callable[[], Any]]]:
        """Each formula in the type of a value, and how to read that number from it."""
        entry, node = self.entry(key), self.values[key]
        if isinstance(entry.get("value"), str):
            yield entry["value"], lambda: node
        for part, reader in (("sizes", aten.sym_size.int), ("strides", aten.sym_stride.int)):
            for dim, text in enumerate(entry.get(part, [])):
                if isinstance(text, str) and (part == "sizes" or text.isidentifier()):
                    yield text, functools.partial(self.formulas.call, reader, node, dim)

    def define(self, pattern: _Json, node: Any) -> None:
        if key := _key(pattern):
            self.values[key] = node
            for text, read in self.stated(key):
                self.formulas.learn(text, read)
        elif isinstance(pattern, list) or (isinstance(pattern, dict) and "tuple" in pattern):
            for n, item in enumerate(pattern if isinstance(pattern, list) else pattern["tuple"]):
                if any(map(_key, _leaves(item))):
                    is_node = isinstance(node, torch.fx.Node)
                    taken = self.formulas.call(operator.getitem, node, n) if is_node else node[n]
                    self.define(item, taken)

    def operand(self, operand: _Json) -> Any:
        if isinstance(operand, list):
            return [self.operand(item) for item in operand]
        if not isinstance(operand, dict):
            return operand
        if key := _key(operand):
            node = self.values[key]
            is_cut = key[0] == "ref" and not self.grad
            return self.graph.call_function(aten.detach.default, (node,)) if is_cut else node
        ((tag, body),) = operand.items()
        match tag:
            case "sym":
                return self.formulas.number(body)
            case "float":
                return float(body)
            case "complex":
                return complex(*self.operand(body))
            case "device":
                return torch.device(body)
            case "tuple":
                return tuple(self.operand(body))
        if tag in _TAGS and isinstance(found := getattr(torch, body, None), _TAGS[tag]):
            return found
        raise UnsupportedError(f"PyTorch has no value for {json.dumps(operand)}")

    def add_calls(self, region: _Json) -> list[Any]:
        for call in region["calls"]:
            if call.get("autocast") or call.get("callee"):
                what = "runs under autocast" if call.get("autocast") else "is the host's own"
                raise UnsupportedError(f"{call['op']} {what}; transform the graph first")
            around, self.grad = self.grad, call.get("grad", self.grad)
            node = self.with_regions(call) if "programs" in call else self.plain_call(call)
            self.grad = around
            self.define(call["result"], node)
        outputs: list[Any] = self.operand(region["outputs"])
        return outputs

    def plain_call(self, call: _Json) -> torch.fx.Node:
        function = _function(call["op"])
        if not all(name.isidentifier() for name in call["kwargs"]):
            raise InvalidArgumentError(f"{call['op']} has an argument whose name is none")
        named = {name: self.operand(value) for name, value in call["kwargs"].items()}
        return self.graph.call_function(function, tuple(self.operand(call["args"])), named)

    def with_regions(self, call: _Json) -> Any:
        kind = call["op"].removeprefix("higher_order.")
        regions = call["programs"]
        if kind == "wrap_with_set_grad_enabled":
            self.define(regions[0]["inputs"], self.operand(list(_leaves(call["args"][1:]))))
            self.grad = call["args"][0]
            return self.add_calls(regions[0])
        if kind not in _CONTROL or any(value != 0 for value in call["kwargs"].values()):
            raise UnsupportedError(f"{call['op']} cannot be part of a torch.fx module")
        mentioned = list(_leaves(regions))
        captured = list(dict.fromkeys(k for item in mentioned if (k := _key(item)) in self.values))
        texts = [item["sym"] for item in mentioned if isinstance(item, dict) and "sym" in item]
        named = {name for text in texts for name in symbols_in(text)}
        symbols = [name for name in self.formulas.symbols if name in named]

        def flat(arguments: _Json) -> list[Any]:
            return [self.operand(item) for item in _leaves(arguments)]

        leading = [flat(argument) for argument in call["args"][: _CONTROL[kind]]]
        operands = flat(call["args"][_CONTROL[kind] :])
        operands += [self.values[key] for key in captured if key]
        operands += [self.formulas.number(name) for name in symbols]
        bodies = [
            self.nested(region, captured, symbols, kind, n) for n, region in enumerate(regions)
        ]
        if kind == "cond":
            arguments = (leading[0][0], *bodies, tuple(operands))
        elif kind == "while_loop":
            arguments = (*bodies, tuple(leading[0]), tuple(operands))
        else:
            arguments = (*bodies, *leading, tuple(operands) if kind == "scan" else operands)
        return self.graph.call_function(getattr(torch.ops.higher_order, kind), arguments)

    def nested(
        self, region: _Json, captured: list[Any], symbols: list[str], kind: str, place: int
    ) -> torch.fx.Node:
        inner = _Builder(self.form)
        given = [inner.placeholder() for _ in range(len(region["inputs"]) + len(captured))]
        for name in symbols:
            inner.formulas.bind(name, inner.placeholder(name))
        inner.define([*region["inputs"], *({tag: n} for tag, n in captured)], given)
        outputs = inner.add_calls(region)
        inner.graph.output(outputs[0] if (kind, place) == ("while_loop", 0) else tuple(outputs))
        name = self.unique(f"{kind}_{place}")
        self.root.add_module(name, torch.fx.GraphModule(inner.root, inner.graph))
        return self.graph.get_attr(name)

    def add_inputs(self, weights: Mapping[str, torch.Tensor] | None) -> None:
        inputs = self.form["inputs"] + self.form.get("constants", [])
        ports = self.form.get("input_ports", [])
        held = {n: port.get("owner") for n, port in enumerate(ports) if port["role"] == "weight"}
        held = {} if weights is None else held
        names = [self.entry(k).get("name", "arg") if (k := _key(x)) else "arg" for x in inputs]
        nodes = {n: self.placeholder(name) for n, name in enumerate(names) if n not in held}
        for n, owner in held.items():
            if weights is None or owner not in weights:
                raise InvalidArgumentError(f"`weights` lacks {owner!r}")
            self.root.register_buffer(name := self.unique(names[n]), weights[owner].detach())
            nodes[n] = self.graph.get_attr(name)
        for n, operand in enumerate(inputs):
            self.define(operand, nodes[n])

    def add_checks(self) -> None:
        """What the graph relies on of its symbolic sizes."""
        conditions = [guard["condition"] for guard in self.form.get("traced_guards", [])]
        for name, symbol in self.form["symbols"].items():
            conditions += [f"{name} >= {symbol['min']}"] if symbol["min"] is not None else []
            conditions += [f"{name} <= {symbol['max']}"] if symbol["max"] is not None else []
        for text in dict.fromkeys(conditions):
            if text and self.formulas.knows(text):
                self.check(self.formulas.number(text), f"the graph needs {text}")
        for key in list(self.values):
            for text, read in self.stated(key):
                if self.formulas.knows(text):
                    equal = self.formulas.call(operator.eq, read(), self.formulas.number(text))
                    self.check(equal, f"a size of {self.entry(key).get('name')} must be {text}")

    def check(self, condition: Any, message: str) -> None:
        if condition is not True:
            self.graph.call_function(aten._assert_scalar.default, (condition, message))


def to_fx(
    graph: Graph | Recording,
    *,
    weights: Mapping[str, torch.Tensor] | None = None,
    check_sizes: bool = True,
) -> torch.fx.GraphModule:
    """A module that runs the graph, and returns a tuple of all its outputs.

    It takes the graph's inputs, then its constants. With `weights`, such as a `state_dict()`, it
    holds the weights instead of taking them. With `check_sizes` it first asserts the bounds of the
    symbols and the traced guards.
    """
    form = json.loads(graph.json if isinstance(graph, Recording) else graph.to_json())
    builder = _Builder(form)
    builder.add_inputs(weights)
    if check_sizes:
        builder.add_checks()
    builder.graph.output(tuple(builder.add_calls(form)))
    return torch.fx.GraphModule(builder.root, builder.graph)
