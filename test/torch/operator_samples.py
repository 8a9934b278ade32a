"""Calls of an operator on real tensors, and their form as a record of `symshape transform`."""

import importlib
import math
import pkgutil
import re

import samples
import torch
from eager import flatten, overload
from replay import resolve_call
from valid_calls import examples, is_inexact

MODULES = [
    importlib.import_module(f"samples.{module.name}")
    for module in pkgutil.iter_modules(samples.__path__)
]
EAGER_ERRORS = (RuntimeError, IndexError, ValueError, TypeError, AssertionError)
TAGS = {
    torch.dtype: "dtype",
    torch.memory_format: "memory_format",
    torch.layout: "layout",
    torch.device: "device",
}


def entries(table, name):
    short = name.removeprefix("aten.")
    return [
        entry
        for module in MODULES
        for pattern, entry in getattr(module, table).items()
        if re.fullmatch(pattern, short)
    ]


def encoded(value, tensors):
    """`value` as a record has it. Its tensors are added to `tensors`."""
    if isinstance(value, torch.Tensor):
        tensors.append(value)
        return {"ref": len(tensors) - 1}
    if isinstance(value, (list, tuple)):
        return [encoded(item, tensors) for item in value]
    if isinstance(value, complex):
        return {"complex": [value.real, value.imag]}
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    tag = TAGS.get(type(value))
    return {tag: str(value).removeprefix("torch.")} if tag else value


def refs_in(argument):
    return [item["ref"] for item in flatten(argument) if isinstance(item, dict) and "ref" in item]


class Sample:
    """One call. `draw()` gives its tensors, with other elements each time."""

    def __init__(self, name, step, draw, drawn):
        self.op, self.draw, self.drawn = overload(name), draw, drawn
        self.step = step | {"op": name}
        parameters = self.op._schema.arguments
        given = dict(zip((p.name for p in parameters), step["args"], strict=False)) | step["kwargs"]
        self.written = [
            ref
            for p in parameters
            if p.alias_info and p.alias_info.is_write
            for ref in refs_in(given.get(p.name))
        ]
        self.tensors = draw()
        self.result_count = len(self.results(list(map(torch.clone, self.tensors))))

    def results(self, tensors):
        args, kwargs = resolve_call(self.step, tensors, {})
        result = self.op(*args, **kwargs)
        return flatten(result) if self.op._schema.returns else []

    def __call__(self, *tensors):
        """The results that are tensors, then what is written, which is a copy of the input."""
        tensors = [x.clone() if n in self.written else x for n, x in enumerate(tensors)]
        results = [x for x in self.results(tensors) if isinstance(x, torch.Tensor)]
        return results + [tensors[n] for n in self.written]

    def function(self):
        """The `calls` and `outputs` of a record that does the same."""
        count = len(self.tensors)
        places = {n: count + k for k, n in enumerate(self.written)}

        def moved(part):
            if isinstance(part, list):
                return [moved(item) for item in part]
            if isinstance(part, dict) and "ref" in part:
                return {"ref": places.get(part["ref"], part["ref"])}
            return {k: moved(v) for k, v in part.items()} if isinstance(part, dict) else part

        results = self.results(list(map(torch.clone, self.tensors)))
        first = count + len(places)
        kept = [first + n for n, x in enumerate(results) if isinstance(x, torch.Tensor)]
        copies = [{"op": "aten.clone.default", "args": [{"ref": n}]} for n in self.written]
        return {
            "calls": [*copies, moved(self.step)],
            "outputs": [{"ref": n} for n in [*kept, *places.values()]],
        }

    def __str__(self):
        def brief(value):
            if isinstance(value, list):
                return "[" + ", ".join(map(brief, value)) + "]"
            if isinstance(value, torch.Tensor):
                return str(value.dtype).removeprefix("torch.") + str(list(value.shape))
            return repr(value)

        args, kwargs = resolve_call(self.step, self.tensors, {})
        return ", ".join([*map(brief, args), *(f"{k}={brief(v)}" for k, v in kwargs.items())])


def written_sample(name, maker):
    def call():
        args, tensors = list(maker()), []
        kwargs = args.pop() if args and isinstance(args[-1], dict) else {}
        step = {"args": encoded(args, tensors)}
        return step | {"kwargs": {k: encoded(v, tensors) for k, v in kwargs.items()}}, tensors

    return Sample(name, call()[0], lambda: call()[1], drawn=False)


def refilled(tensor, low):
    if tensor.is_complex():
        return samples.complex_(*tensor.shape)
    if tensor.is_floating_point():
        return samples.real(*tensor.shape, low=low, high=0.9)
    return samples.mask(*tensor.shape) if tensor.dtype == torch.bool else tensor


def drawn_sample(name, example):
    """`example` in double precision, on the widest range in which its results are finite."""
    found = None
    for low in (-0.9, 0.1):
        try:
            found = Sample(
                name,
                example.step,
                lambda low=low: [refilled(x, low) for x in example.tensors],
                drawn=True,
            )
            if all(x.isfinite().all() for x in found(*found.draw()) if is_inexact(x)):
                break
        except EAGER_ERRORS:
            continue
    return found


def samples_of(name, origin, count):
    """The samples that are written for `name` or else for `origin`, or else `count` drawn ones."""
    torch.manual_seed(0)
    if makers := [maker for entry in entries("SAMPLES", name) for maker in entry]:
        return [written_sample(name, maker) for maker in makers]
    found = []
    for maker in [maker for entry in entries("SAMPLES", origin) for maker in entry]:
        try:
            found.append(written_sample(name, maker))
        except EAGER_ERRORS:  # Its result does not fit in place.
            continue
    if not found and not is_skipped(name, "drawn"):
        drawn = examples(name, count, ("float64", "float64", "complex128"))
        found = [sample for example in drawn if (sample := drawn_sample(name, example))]
    return found


def is_skipped(name, check):
    return any(re.fullmatch(checks, check) for checks, _ in entries("SKIPPED", name))
