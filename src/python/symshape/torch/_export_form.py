"""An exported program in the JSON form that `torch.export.save` writes, without its weights.

PyTorch's own writer refuses programs that run, such as those with `sym_sum` or `round`.
"""

import json
import operator
from typing import Any

import sympy
import torch
from torch.fx import GraphModule, Node

_SYMBOLIC = (torch.SymBool, torch.SymInt, torch.SymFloat)
_POSITIONAL, _KEYWORD = 1, 2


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
    if kind := _kind(value):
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


class _Region:
    def __init__(self, module: GraphModule) -> None:
        self.module = module
        self.tables: dict[str, dict[str, Any]] = {}

    def written(self) -> dict[str, Any]:
        inputs, nodes, outputs = [], [], []
        for node in self.module.graph.nodes:
            if node.op == "placeholder":
                value = node.meta.get("val")

                inputs.append(self.defined(node.name, value))
            elif node.op == "output":
                results = node.args[0]
                outputs = [
                    *map(self.read, results if isinstance(results, (list, tuple)) else [results])
                ]
            elif node.op == "call_function" and node.target is not operator.getitem:
                nodes.append(self.call(node))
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

    def results(self, node: Node | None, name: str, value: Any) -> Any:
        """Items of a result take the names of the `getitem` nodes that read them."""
        if not isinstance(value, (list, tuple)):
            return self.defined(name, value)
        users = node.users if node else ()
        readers = {each.args[1]: each for each in users if each.target is operator.getitem}
        names = [
            readers[i].name if i in readers else f"{name}_unused_{i}" for i in range(len(value))
        ]
        return [self.results(readers.get(i), names[i], item) for i, item in enumerate(value)]

    def item(self, argument: Any) -> Any:
        if isinstance(argument, (list, tuple)):
            return [*map(self.item, argument)]
        return {"name": argument.name} if isinstance(argument, Node) else _constant(argument)

    def read(self, argument: Any) -> dict[str, Any]:
        if isinstance(argument, Node) and argument.op == "get_attr":
            inner = operator.attrgetter(str(argument.target))(self.module)
            if not isinstance(inner, GraphModule):
                return _constant(inner)
            return {"as_graph": {"graph": _Region(inner).written()}}
        if isinstance(argument, (Node, list, tuple)):
            return {"as_nested_tensors": self.item(argument)}
        return _constant(argument)

    def call(self, node: Node) -> dict[str, Any]:
        inputs = [{"kind": _POSITIONAL, "arg": self.read(each)} for each in node.args]
        inputs += [
            {"name": key, "kind": _KEYWORD, "arg": self.read(each)}
            for key, each in node.kwargs.items()
        ]
        value = node.meta.get("val")
        results = (
            []
            if value is None and not node.users
            else [_nested(self.results(node, node.name, value))]
        )
        modules = [path for path, _ in node.meta.get("nn_module_stack", {}).values()]
        metadata = {
            "stack_trace": node.meta.get("stack_trace"),
            "nn_module_stack": f",{modules[-1]}," if modules else None,
        }
        return {
            "name": node.name,
            "target": _target(node.target),
            "inputs": inputs,
            "outputs": results,
            "metadata": metadata,
        }


def _nested(results: Any) -> Any:
    return {"as_nested_tensors": results} if isinstance(results, list) else results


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


def export_form(program: torch.export.ExportedProgram) -> bytes:
    form: dict[str, Any] = {
        "schema_version": {"major": 8},
        "graph_module": {
            "graph": _Region(program.graph_module).written(),
            "signature": {
                "input_specs": [*map(_spec, program.graph_signature.input_specs)],
                "output_specs": [*map(_spec, program.graph_signature.output_specs)],
            },
            "module_call_graph": [{"signature": _call_signature(program)}],
        },
        "range_constraints": {
            str(size): {"min_val": _bound(bounds.lower), "max_val": _bound(bounds.upper)}
            for size, bounds in program.range_constraints.items()
        },
    }
    if hasattr(program, "_guards_code"):
        form["guards_code"] = program._guards_code
    return json.dumps(form).encode()
