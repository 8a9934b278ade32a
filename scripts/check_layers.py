#!/usr/bin/env python3
"""Checks that each layer includes only those before it, and that public headers stay public."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INCLUDE = re.compile(r'^\s*#\s*include\s*([<"])([^>"]+)[>"]', re.MULTILINE)
# The doors are built on the public API. `io` knows files and nothing of the engine.
DOORS: dict[str, list[str]] = {"cli": ["io"], "capi": [], "python": [], "mlir": []}
# The command reads and writes tensors and constants as the library does.
CODECS = {("cli", "tensor/tensor_json.hpp"), ("cli", "ops/value_json.hpp")}
THIRD_PARTY = ("boost/", "z3", "fmt/", "simdjson", "protozero/", "CLI/", "pybind11/", "Python.h")


def layer_order() -> list[str]:
    build = (ROOT / "src/meson.build").read_text()
    names = build.split("layer_names = [")[1].split("]")[0]
    return re.findall(r"'(\w+)'", names)


def includes(file: Path) -> list[tuple[str, str]]:
    return INCLUDE.findall(file.read_text())


def layer_faults() -> Iterator[str]:
    order = layer_order()
    for file in sorted((ROOT / "src").rglob("*.[ch]pp")):
        layer = file.relative_to(ROOT / "src").parts[0]
        if layer not in DOORS and layer not in order:
            yield f"{file}: `{layer}` is no layer of src/meson.build"
            continue
        allowed = {layer, *(DOORS[layer] if layer in DOORS else order[: order.index(layer)])}
        for bracket, path in includes(file):
            if bracket == '"' and path.split("/")[0] not in allowed and (layer, path) not in CODECS:
                yield f"{file}: `{layer}` may not include {path}"


def header_faults() -> Iterator[str]:
    for file in sorted((ROOT / "include").rglob("*.h*")):
        for bracket, path in includes(file):
            if bracket == '"' or path.startswith(THIRD_PARTY):
                yield f"{file}: a public header may not include {path}"


def main() -> None:
    faults = [*layer_faults(), *header_faults()]
    for fault in faults:
        print(fault)
    sys.exit(1 if faults else 0)


if __name__ == "__main__":
    main()
