#!/usr/bin/env python3
"""Writes include/symshape/aten.hpp from the schemas that the built command lists."""

import argparse
import json
import re
import subprocess
import sys
from pathlib import Path

HEADER = Path(__file__).resolve().parent.parent / "include/symshape/aten.hpp"
START = """\
#pragma once

// Typed calls of the built-in operators, through the dispatcher: `aten::tanh(context, x)`.
// scripts/generate_typed_calls.py writes this file from the schemas. Do not edit it.
//
// `aten.sum.dim_IntList` is `sum_dim_IntList`, and `aten.add_.Scalar` is `add_Scalar_`. The
// overload `default` has the bare name, and so has `Tensor` where there is no `default`. The `out`,
// `__and__` and `_foreach_` kinds are called by name. typed_call.hpp says what a parameter takes.

#include <symshape/typed_call.hpp>

namespace symshape::aten {

// NOLINTBEGIN
// clang-format off
"""
END = """\
// clang-format on
// NOLINTEND

}  // namespace symshape::aten
"""
TYPES = {
    "Tensor": "Operand",
    "int": "Int",
    "SymInt": "Int",
    "float": "Float",
    "bool": "Bool",
    "SymBool": "Bool",
    "Scalar": "Scalar",
    "str": "String",
    "ScalarType": "Type",
    "Device": "Place",
    "Layout": "Kind",
    "MemoryFormat": "Format",
}
PARAMETER = re.compile(r"(\w+)(\([^)]*\))?\??(\[\d*\])?\?? (\w+)(=.*)?")


def split_items(text: str) -> list[str]:
    return [item for item in re.split(r", (?![^\[]*\])", text) if item not in ("", "*")]


def function_name(name: str, names: set[str]) -> str:
    _, base, overload = name.split(".")
    if overload == "default" or (overload == "Tensor" and f"aten.{base}.default" not in names):
        return base
    return f"{base[:-1]}_{overload}_" if base.endswith("_") else f"{base}_{overload}"


def typed_call(function: str, name: str, schema: str) -> str:
    parameters, results = schema[schema.index("(") + 1 :].rsplit(") -> ", 1)
    declared: list[str] = []
    passed: list[str] = []
    trailing = True
    for item in reversed(split_items(parameters)):
        match = PARAMETER.fullmatch(item)
        if match is None:
            sys.exit(f"cannot read `{item}` in {schema}")
        kind, _, brackets, parameter, default = match.groups()
        trailing = trailing and default is not None
        cpp_type = TYPES.get(kind, "Other") + ("List" if brackets else "")
        declared.insert(0, f"const typed::{cpp_type}& {parameter}" + (" = {}" if trailing else ""))
        passed.insert(0, f"&{parameter}")
    if not results.lstrip("(").startswith("Tensor"):
        returned, call = "Value", "call"
    elif results.startswith("(") or results.endswith("[]"):
        returned, call = "Tensors", "call_for_tensors"
    else:
        returned, call = "Tensor", "call_for_tensor"
    return (
        f"inline {returned} {function}({', '.join(['Context& c', *declared])}) "
        f'{{ return typed::{call}(c, "{name}", {{{", ".join(passed)}}}); }}\n'
    )


def header(command: str) -> str:
    listing = b"".join(
        subprocess.run([command, "ops", "--json", *flags], capture_output=True, check=True).stdout
        for flags in ([], ["--missing"])
    )
    entries = sorted(map(json.loads, listing.splitlines()), key=lambda entry: str(entry["name"]))
    schemas = {entry["name"]: entry["schema"] for entry in entries}
    names = set(schemas)
    calls: dict[str, str] = {}
    for name, schema in schemas.items():
        if not re.match(r"aten\.(?!__|_foreach_)", name) or re.search(r"\*, .*!.* ->", schema):
            continue
        function = function_name(name, names)
        if function in calls:
            sys.exit(f"two overloads would be called {function}")
        calls[function] = typed_call(function, name, schema)
    return START + "".join(calls.values()) + END


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", help="the built symshape command")
    parser.add_argument("--check", action="store_true", help="fail if the header is out of date")
    options = parser.parse_args()
    text = header(options.command)
    if not options.check:
        HEADER.write_text(text)
    elif HEADER.read_text() != text:
        sys.exit(f"{HEADER} is out of date: run scripts/generate_typed_calls.py {options.command}")


if __name__ == "__main__":
    main()
