#!/usr/bin/env python3
"""Writes src/ops/listed/operators.inc from PyTorch's own list of operators.

It needs PyTorch, torchvision and transformers. Run generate_typed_calls.py after building.
"""

import argparse
import importlib
import json
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

TABLE = Path(__file__).resolve().parent.parent / "src/ops/listed/operators.inc"

# Other namespaces that exported programs hold, and the modules that register them.
LIBRARIES = {
    "prims": "torch._inductor.inductor_prims",
    "quantized_decomposed": "torch.ao.quantization.fx._decomposed",
    "_c10d_functional": "torch.distributed._functional_collectives",
    "_c10d_functional_autograd": "torch.distributed._functional_collectives",
    "torchvision": "torchvision",
    "transformers": "transformers.integrations.moe",
}

# No exported or training graph on strided tensors holds these.
LEFT_OUT = re.compile(
    "|".join(
        [
            # Sparse, nested, quantised and opaque tensors.
            r"sparse|nested|jagged|coalesce|compressed|_csr|_cslt|spdiags|sspaddmm|spsolve",
            r"^(smm|hspmm|_?to_dense|to_padded_tensor|_nnz|_dim[IV]|dense_dim)",
            r"^_?(c?row_|c?col_)?(indices|values)(_copy)?\b",
            r"^(_empty.*quantized|empty_quantized|quantize|dequantize|q_|qscheme|int_repr)",
            r"^_make_per_|fbgemm|^_wrapped_|^choose_qparams_optimized",
            r"to_mkldnn|^_mkldnn|^mkldnn_(?!convolution|rnn_layer)",
            # These prepare a module's weights, or read data through a pointer and cannot be traced.
            r"^(_cudnn_rnn_flatten_weight|_cudnn_init_dropout_state|_rowwise_prune)",
            r"^(_saturate_weight_to_fp16|_choose_qparams_per_tensor)",
            # Back ends without a target.
            r"(^|_)mps(_|\b)|miopen|overrideable|_xla_|nnpack|^_triton_",
            # The machinery of eager and of its autograd.
            r"^_test_|^_foobar|^_cufft_|^_debug_|^_nnpack|_batch_dim\b|_dual(_copy)?\b|^_fw_primal",
            r"^(_backward|_version|data|set_data|output_nr|is_leaf|retains?_grad|requires_grad_)\b",
            r"^(is_inference|is_pinned|is_set_to|is_distributed|is_vulkan_available|record_stream)",
            r"^(_has_same_storage_numel|_has_compatible_shallow_copy_type|_is_zerotensor)",
            r"^(_use_cudnn|cudnn_is_acceptable|_new_zeros_with_same_feature_meta|_copy_from)",
            r"^_resize_output",
        ]
    )
)
OPAQUE_TYPES = re.compile(r"\b(Storage|Stream|Dimname)\b|__torch__")


@dataclass
class Listed:
    """An overload. `key` is its name without `.default`."""

    key: str
    signature: str
    form: str = "plain"
    origin: str = ""
    composite: bool = False


def listed(space: str, schema: str) -> Listed:
    name, rest = schema.split("(", 1)
    return Listed(f"{space}.{name}", "(" + rest)


def native_functions() -> list[Any]:
    generator = importlib.import_module("torchgen.gen")
    folder = Path(str(generator.__file__)).parent / "packaged/ATen/native"
    parsed = generator.parse_native_yaml(
        str(folder / "native_functions.yaml"), str(folder / "tags.yaml")
    )
    runs = {
        name
        for key, kernels in parsed.backend_indices.items()
        if re.fullmatch(r"CPU|CUDA|Composite\w+Autograd(NonFunctional)?", key.name)
        for name in kernels.index
    }
    return [
        function
        for function in parsed.native_functions
        if function.func.name in runs or function.structured_delegate is not None
        if not LEFT_OUT.search(str(function.func.name))
    ]


def parameters(function: Any) -> list[tuple[str, str]]:
    return [(a.name, str(a.type)) for a in function.func.arguments.flat_non_out]


def form_of(function: Any, origin: Any) -> str:
    """How the rule of `function` follows from that of `origin`, which has its signature."""
    kind = function.func.kind().name
    is_view = origin.is_view_op
    if parameters(function) != parameters(origin) or function is origin:
        return "plain"
    if kind == "inplace" and is_view == ("inplace_view" in function.tags):
        return "in_place" if len(origin.func.returns) == 1 else "plain"
    if kind == "out" and all(str(result.type) == "Tensor" for result in origin.func.returns):
        outs = function.func.arguments.out
        return "out" if len(outs) == len(origin.func.returns) and not is_view else "plain"
    return "plain"


def aten_operators() -> list[Listed]:
    functions = native_functions()
    plain = {f.func.signature(): f for f in functions if f.func.kind().name == "functional"}
    views = {f.func.view_signature(): f for f in plain.values() if f.is_view_op}
    operators = []
    for function in functions:
        entry = listed("aten", str(function.func))
        entry.composite = function.has_composite_implicit_autograd_kernel
        origin = plain.get(function.func.signature(), function)
        entry.form = form_of(function, origin)
        if "view_copy" in function.tags and function is origin:
            origin = views.get(function.func.view_signature(), function)
            entry.form = "plain" if origin is function else "copy"
        if entry.form != "plain":
            entry.origin = f"aten.{origin.func.name}"
        # An `out` overload that PyTorch generates is in no function of its Python API.
        if not ("generated" in function.tags and function.func.is_out_fn()):
            operators.append(entry)
    return operators


def library_operators() -> list[Listed]:
    for module in LIBRARIES.values():
        importlib.import_module(module)
    schemas = importlib.import_module("torch")._C._jit_get_all_schemas()
    # One list is marked as written behind its brackets.
    texts = (str(schema).replace("Tensor[](a!)", "Tensor(a!)[]") for schema in schemas)
    named = (text.split("::", 1) for text in texts)
    # torchvision also registers a question about itself, which takes no tensor.
    return [listed(space, rest) for space, rest in named if space in LIBRARIES and "Tensor" in rest]


def hash_of(key: str) -> int:
    """FNV-1a, as in list.cpp."""
    value = 2166136261
    for byte in key.encode():
        value = (value ^ byte) * 16777619 % 2**32
    return value


def hash_slots(keys: list[str]) -> list[int]:
    """For each slot, one more than the number of its key, or 0."""
    slots = [0] * (1 << (2 * len(keys)).bit_length())
    for number, key in enumerate(keys, 1):
        slot = hash_of(key) % len(slots)
        while slots[slot]:
            slot = (slot + 1) % len(slots)
        slots[slot] = number
    return slots


def table() -> str:
    operators = [*aten_operators(), *library_operators()]
    operators = sorted(
        (op for op in operators if not OPAQUE_TYPES.search(op.signature)), key=lambda op: op.key
    )
    numbers = {op.key: number for number, op in enumerate(operators)}
    rows = []
    key_start = signature_start = 0
    for number, op in enumerate([*operators, Listed("", "")]):
        origin = numbers[op.origin] if op.origin else number
        composite = ", true" if op.composite else ""
        rows.append(f"{{{key_start}, {signature_start}, {origin}, Form::{op.form}{composite}}},")
        key_start += len(op.key)
        signature_start += len(op.signature)
    slots = hash_slots(list(numbers))
    version = importlib.import_module("torch").__version__.split("+")[0]
    lines = [
        f"// The schemas of PyTorch {version}. scripts/generate_schemas.py writes this file.",
        "constexpr char kKeys[] =",
        *(json.dumps(op.key) for op in operators),
        ";\nconstexpr char kSignatures[] =",
        *(f"/* {op.key} */ {json.dumps(op.signature)}" for op in operators),
        ";\nconstexpr Row kRows[] = {",
        *(" ".join(rows[n : n + 4]) for n in range(0, len(rows), 4)),
        "};\nconstexpr std::uint16_t kSlots[] = {",
        *(",".join(map(str, slots[n : n + 32])) + "," for n in range(0, len(slots), 32)),
        "};\n",
    ]
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if the file is out of date")
    options = parser.parse_args()
    text = table()
    if not options.check:
        TABLE.write_text(text)
    elif TABLE.read_text() != text:
        sys.exit(f"{TABLE} is out of date: run scripts/generate_schemas.py")


if __name__ == "__main__":
    main()
