"""A program in the JSON form that `torch.export.save` writes, without its weights.

PyTorch's own writer refuses programs that run, such as those with `round` or `flex_attention`.
"""

import json
import operator
from collections.abc import Iterable, Iterator
from typing import Any

import sympy
import torch
from torch.fx import GraphModule, Node

from symshape.errors import InvalidArgumentError, UnsupportedError

_SYMBOLIC = (torch.SymBool, torch.SymInt, torch.SymFloat)
_POSITIONAL, _KEYWORD = 1, 2
# The function by which flex_attention's regions index a tensor with one element.
_MOD_INDEX = "torch._dynamo._trace_wrapped_higher_order_op.ModIndex"


def _kind(number: Any) -> str | None:
    kinds = (
        ("bool", bool, torch.SymBool),
        ("int", int, torch.SymInt),
        ("float", float, torch.SymFloat),
    )
    return next((name for name, *types in kinds if isinstance(number, tuple(types))), None)


def _constant(value: Any) -> dict[str, Any]:
    # This import takes long, and most users of the bridge do not need it.
    from torch._export.serde import serialize

    if value is None:
        return {"as_none": True}
    if (kind := _kind(value)) and not isinstance(value, _SYMBOLIC):
        return {f"as_{kind}": value}
    match value:
        case str():
            return {"as_string": value}
        case complex():
            return {"as_complex": {"real": value.real, "imag": value.imag}}
        case torch.dtype():
            return {"as_scalar_type": serialize._TORCH_TO_SERIALIZE_DTYPE.get(value, 0)}
        case torch.layout():
            return {"as_layout": serialize._TORCH_TO_SERIALIZE_LAYOUT.get(value, 0)}
        case torch.memory_format():
            return {"as_memory_format": serialize._TORCH_TO_SERIALIZE_MEMORY_FORMAT[value]}
        case torch.device():
            return {"as_device": {"type": value.type, "index": value.index}}
        case torch._ops.OperatorBase():
            return {"as_operator": _target(value)}
    return {type(value).__name__: None}


def _number(number: Any) -> dict[str, Any]:
    if not isinstance(number, _SYMBOLIC):
        return _constant(number)
    hint = number.node.hint
    if hint is not None:
        hint = _constant({"bool": bool, "int": int}.get(str(_kind(number)), float)(hint))
    return {"as_expr": {"expr_str": sympy.srepr(number.node.expr), "hint": hint}}


def _target(target: Any) -> str:
    if isinstance(target, torch._ops.HigherOrderOperator):
        return f"torch.ops.higher_order.{target.name()}"
    if isinstance(target, torch._ops.OpOverload):
        return f"torch.ops.{target}"
    return f"{target.__module__}.{target.__name__}"


def _attribute(argument: Any) -> Any:
    """What a `get_attr` node reads; None for any other argument."""
    if not (isinstance(argument, Node) and argument.op == "get_attr"):
        return None
    return operator.attrgetter(str(argument.target))(argument.graph.owning_module)


def _is_graph(argument: Any) -> bool:
    return isinstance(_attribute(argument), GraphModule)


def _with_graphs_lifted(arguments: Iterable[Any]) -> Iterator[Any]:
    """A graph in a tuple, such as that of flex_attention's mask, comes after the tuple."""
    for argument in arguments:
        if isinstance(argument, (list, tuple)):
            yield [item for item in argument if not _is_graph(item)]
            yield from filter(_is_graph, argument)
        else:
            yield argument


def _plain_call(node: Node) -> tuple[Any, Iterable[Any]]:
    if node.target is torch.ops.higher_order.flat_apply and node.args[2:3] == (_MOD_INDEX,):
        return torch.ops.aten.index.Tensor, (node.args[3], node.args[4:])
    return node.target, _with_graphs_lifted(node.args)


class _Region:
    def __init__(self, module: GraphModule, constants: Iterable[Node] = ()) -> None:
        self.module = module
        # The `get_attr` nodes that become inputs.
        self.constants = list(constants)
        self.tables: dict[str, dict[str, Any]] = {}
        # How to refer to each result. A `getitem` node is among them once its call is written.
        self.items: dict[Node, Any] = {}

    def written(self) -> dict[str, Any]:
        inputs = [self.defined(node.name, _attribute(node)) for node in self.constants]
        nodes, outputs = [], []
        for node in self.module.graph.nodes:
            if node.op == "placeholder":
                inputs.append(self.defined(node.name, node.meta.get("val")))
            elif node.op == "output":
                results = node.args[0]
                outputs = [
                    *map(self.read, results if isinstance(results, (list, tuple)) else [results])
                ]
            elif node.op == "call_function" and node not in self.items:
                nodes.append(self.call(node))
            elif node.op in ("call_method", "call_module"):
                raise UnsupportedError(f"node {node.name} is a {node.op}, and no operator")
        return {"inputs": inputs, "nodes": nodes, "outputs": outputs, **self.tables}

    def defined(self, name: str, value: Any) -> dict[str, Any]:
        if kind := _kind(value):
            self.tables.setdefault(f"sym_{kind}_values", {})[name] = _number(value)
            return {f"as_sym_{kind}": {"as_name": name}}
        if not isinstance(value, torch.Tensor):
            return {"as_custom_obj": {"name": name}}
        is_strided = value.layout == torch.strided
        self.tables.setdefault("tensor_values", {})[name] = {
            "sizes": [*map(_number, value.shape)],
            "strides": [*map(_number, value.stride() if is_strided else [0] * value.dim())],
            "storage_offset": _number(value.storage_offset() if is_strided else 0),
            "dtype": _constant(value.dtype)["as_scalar_type"],
            "layout": _constant(value.layout)["as_layout"],
            "device": _constant(value.device)["as_device"],
            "requires_grad": value.requires_grad,
        }
        return {"as_tensor": {"name": name}}

    def results(self, nodes: list[Node], name: str, value: Any) -> Any:
        """Items of a result take the names of the `getitem` nodes that read them."""
        if not isinstance(value, (list, tuple)):
            self.items.update(dict.fromkeys(nodes, {"name": name}))
            return self.defined(name, value)
        readers: list[list[Node]] = [[] for _ in value]
        for user in (user for node in nodes for user in node.users):
            if user.target is operator.getitem and isinstance(user.args[1], int):
                readers[user.args[1]].append(user)
        items = [
            self.results(each, each[0].name if each else f"{name}_unused_{i}", value[i])
            for i, each in enumerate(readers)
        ]
        self.items.update(dict.fromkeys(nodes, [*map(_reference, items)]))
        return items

    def item(self, argument: Any) -> Any:
        if isinstance(argument, (list, tuple)):
            return [*map(self.item, argument)]
        if not isinstance(argument, Node):
            return _constant(argument)
        if argument.op == "get_attr" and argument not in self.constants:
            return _constant(_attribute(argument))
        return self.items.get(argument, {"name": argument.name})

    def read(self, argument: Any) -> dict[str, Any]:
        if _is_graph(argument):
            return {"as_graph": {"graph": _Region(_attribute(argument)).written()}}
        if isinstance(argument, dict):
            return {"as_string_to_argument": {str(k): self.read(v) for k, v in argument.items()}}
        if isinstance(argument, (Node, list, tuple)):
            return {"as_nested_tensors": self.item(argument)}
        return _constant(argument)

    def call(self, node: Node) -> dict[str, Any]:
        target, arguments = _plain_call(node)
        inputs = [{"kind": _POSITIONAL, "arg": self.read(each)} for each in arguments]
        inputs += [
            {"name": key, "kind": _KEYWORD, "arg": self.read(each)}
            for key, each in node.kwargs.items()
        ]
        value = node.meta.get("val")
        results = (
            []
            if value is None and not node.users
            else [_nested(self.results([node], node.name, value))]
        )
        modules = [path for path, _ in node.meta.get("nn_module_stack", {}).values()]
        metadata = {
            "stack_trace": node.meta.get("stack_trace"),
            "nn_module_stack": f",{modules[-1]}," if modules else None,
        }
        return {
            "name": node.name,
            "target": _target(target),
            "inputs": inputs,
            "outputs": results,
            "metadata": metadata,
        }


def _nested(results: Any) -> Any:
    return {"as_nested_tensors": results} if isinstance(results, list) else results


def _reference(result: Any) -> Any:
    if isinstance(result, list):
        return [*map(_reference, result)]
    (defined,) = result.values()
    return defined


def _bound(bound: Any) -> int | None:
    return int(bound) if isinstance(bound, (int, sympy.Integer)) else None


def _spec(spec: Any) -> dict[str, Any]:
    return {spec.kind.name.lower(): {"owner_name": spec.target}}


def _call_signature(program: torch.export.ExportedProgram) -> dict[str, Any] | None:
    signature = program.module_call_graph[0].signature if program.module_call_graph else None
    if signature is None:
        return None
    try:
        in_spec = torch.utils._pytree.treespec_dumps(signature.in_spec)
    except (NotImplementedError, TypeError):  # The inputs' own names then stand for their paths.
        return None
    return {"in_spec": in_spec, "forward_arg_names": signature.forward_arg_names}


def _range(bounds: Any) -> dict[str, Any]:
    return {"min_val": _bound(bounds.lower), "max_val": _bound(bounds.upper)}


def _input_ranges(module: GraphModule) -> dict[str, Any]:
    """What the tracer holds of each symbol in the inputs, and its traced value."""
    ranges = {}
    for node in module.graph.find_nodes(op="placeholder"):
        if "val" not in node.meta:
            raise InvalidArgumentError(
                f"the input {node.name} has no meta['val'], which AOTAutograd and make_fx give"
            )
        value = node.meta["val"]
        is_strided = isinstance(value, torch.Tensor) and value.layout == torch.strided
        for number in (
            (*value.shape, *value.stride(), value.storage_offset()) if is_strided else [value]
        ):
            if not isinstance(number, torch.SymInt):
                continue
            env = number.node.shape_env
            for symbol in number.node.expr.free_symbols:
                hint = _bound(env.backed_var_to_val.get(symbol))
                ranges[str(symbol)] = _range(env.var_to_range[symbol]) | {"hint": hint}
    return ranges


def _module_form(module: GraphModule) -> dict[str, Any]:
    attributes = module.graph.find_nodes(op="get_attr")
    constants = [node for node in attributes if isinstance(_attribute(node), torch.Tensor)]
    specs: list[Any] = [{"tensor_constant": {"owner_name": node.target}} for node in constants]
    specs += [{"user_input": {}} for _ in module.graph.find_nodes(op="placeholder")]
    return {
        "range_constraints": _input_ranges(module),
        "graph_module": {
            "graph": _Region(module, constants).written(),
            "signature": {"input_specs": specs},
        },
    }


def _program_form(program: torch.export.ExportedProgram) -> dict[str, Any]:
    form: dict[str, Any] = {
        "graph_module": {
            "graph": _Region(program.graph_module).written(),
            "signature": {
                "input_specs": [*map(_spec, program.graph_signature.input_specs)],
                "output_specs": [*map(_spec, program.graph_signature.output_specs)],
            },
            "module_call_graph": [{"signature": _call_signature(program)}],
        },
        "range_constraints": {
            str(size): _range(bounds) for size, bounds in program.range_constraints.items()
        },
    }
    if hasattr(program, "_guards_code"):
        form["guards_code"] = program._guards_code
    return form


def export_form(program: torch.export.ExportedProgram | GraphModule) -> bytes:
    form = _module_form(program) if isinstance(program, GraphModule) else _program_form(program)
    return json.dumps({"schema_version": {"major": 8}, **form}).encode()
