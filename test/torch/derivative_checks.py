r"""Compares the recorded derivatives and batches of operators with PyTorch's, by their values.

    python test/torch/derivative_checks.py 'mm\..*|addmm.*' [--checks vjp] [--show]

A check names transforms, outermost first: `vjp`, `jvp`, `vjp.vjp`, `jvp.vjp`, `vmap` or `vmap.vjp`.
Each recorded program runs in PyTorch. The reference is autograd, a finite difference where PyTorch
has no forward formula, and a loop for `vmap`. Sizes are symbols, and a transform may add no guard.
"""

import argparse
import random
import re
import warnings
from collections import Counter
from dataclasses import dataclass, field

import samples
import torch
from eager import accepts, overload, symshape
from operator_samples import EAGER_ERRORS, is_skipped, samples_of
from replay import replay, transform
from torch.autograd import forward_ad
from valid_calls import is_inexact

BATCH = 3
FORMULAS = {"jvp", "vjp", "transpose", "decomposition"}
# Their results can hold whatever was in memory.
UNINITIALISED = re.compile("empty|resize")
# What vmap refuses by its definition.
UNBATCHABLE = re.compile("depends on batched data|which the examples share")


def inexact(tensors):
    return [x for x in tensors if is_inexact(x)]


def pulled_back(function, argnums, count):
    """The outputs and the gradients, as a function of `count` inputs and then the cotangents."""

    def derived(*given):
        inputs = [
            x.detach().requires_grad_() if n in argnums and not x.requires_grad else x
            for n, x in enumerate(given[:count])
        ]
        duals = [forward_ad.unpack_dual(x).tangent for x in given[:count]]
        inputs = [
            forward_ad.make_dual(x, t) if t is not None and x is not old else x
            for x, t, old in zip(inputs, duals, given, strict=False)
        ]
        outputs = function(*inputs)
        pairs = [p for p in zip(inexact(outputs), given[count:], strict=True) if p[0].requires_grad]
        chosen = [inputs[n] for n in argnums]
        if not pairs:
            return outputs + [torch.zeros_like(x) for x in chosen]
        ends, seeds = zip(*pairs, strict=True)
        found = torch.autograd.grad(ends, chosen, seeds, create_graph=True, materialize_grads=True)
        return outputs + list(found)

    return derived


def pushed_forward(function, argnums, count):
    def derived(*given):
        tangents = dict(zip(argnums, given[count:], strict=True))
        with forward_ad.dual_level():
            inputs = [
                forward_ad.make_dual(x, tangents[n].clone()) if n in tangents else x
                for n, x in enumerate(given[:count])
            ]
            pairs = [forward_ad.unpack_dual(x) for x in function(*inputs)]
        found = [torch.zeros_like(x) if t is None else t for x, t in pairs if is_inexact(x)]
        return [x for x, _ in pairs] + found

    return derived


def differenced(function, argnums, count, step=1e-6):
    def derived(*given):
        tangents = dict(zip(argnums, given[count:], strict=True))

        def at(by):
            torch.manual_seed(0)
            moved = [x + by * tangents[n] if n in tangents else x for n, x in enumerate(given)]
            return function(*moved[:count])

        leaves = [x.detach().requires_grad_(n in argnums) for n, x in enumerate(given[:count])]
        outputs = function(*leaves)
        return outputs + [
            (after - before) / (2 * step) if x.requires_grad else torch.zeros_like(x)
            for x, after, before in zip(*map(inexact, (outputs, at(step), at(-step))), strict=True)
        ]

    return derived


def looped(function, in_dims):
    def batched(*given):
        rows = [
            function(*(x if dim is None else x[n] for x, dim in zip(given, in_dims, strict=True)))
            for n in range(BATCH)
        ]
        return [torch.stack(column) for column in zip(*rows, strict=True)]

    return batched


def attempt(function, inputs):
    """None if PyTorch refuses."""
    torch.manual_seed(0)
    try:
        return [x.detach() for x in function(*map(torch.clone, inputs))]
    except EAGER_ERRORS:
        return None


@dataclass
class Stage:
    """A sample under some transforms: its inputs, with their symbolic sizes, and its reference."""

    sample: object
    function: object
    inputs: list
    sizes: list
    output_sizes: list = field(default_factory=list)
    transforms: list = field(default_factory=list)
    # Whether PyTorch has these derivatives too.
    required: bool = True

    def __post_init__(self):
        self.expected = attempt(self.function, self.inputs)

    @property
    def check(self):
        return ".".join(step["kind"] for step in self.transforms)

    def record(self):
        hints = {f"s{n}": n for x in self.sample.tensors for n in x.shape if n > 1}
        return self.sample.function() | {
            "symbols": {k: {"min": 2, "hint": n} for k, n in (hints | {"b": BATCH}).items()},
            "inputs": list(map(described, self.inputs, self.sizes)),
            "transforms": self.transforms,
        }

    def derived(self, kind, argnums, reference, required=True):
        own = [self.sizes[n] for n in argnums]
        ends = [p for p in zip(self.expected, self.output_sizes, strict=True) if is_inexact(p[0])]
        likes = ends if kind == "vjp" else [(self.inputs[n], self.sizes[n]) for n in argnums]
        seeds = [torch.randn_like(x, memory_format=torch.contiguous_format) for x, _ in likes]
        return Stage(
            self.sample,
            reference(self.function, argnums, len(self.inputs)),
            self.inputs + seeds,
            self.sizes + [sizes for _, sizes in likes],
            self.output_sizes + (own if kind == "vjp" else [sizes for _, sizes in ends]),
            [{"kind": kind, "argnums": argnums, "seeds": len(seeds)}, *self.transforms],
            required,
        )

    def forward(self, argnums):
        exact = self.derived("jvp", argnums, pushed_forward)
        return exact if exact.expected else self.derived("jvp", argnums, differenced, False)

    def batched(self, mapped, randomness="error"):
        rows = [self.sample.draw() if randomness == "error" else [] for _ in range(BATCH)]
        in_dims = [0 if n in mapped else None for n in range(len(self.inputs))]

        def whole(n, x):
            return torch.stack([row[n] if n < len(row) else x for row in rows]).contiguous()

        return Stage(
            self.sample,
            looped(self.function, in_dims),
            [whole(n, x) if n in mapped else x for n, x in enumerate(self.inputs)],
            [["b", *sizes] if n in mapped else sizes for n, sizes in enumerate(self.sizes)],
            transforms=[
                {"kind": "vmap", "in_dims": in_dims, "randomness": randomness},
                *self.transforms,
            ],
        )


def described(tensor, sizes):
    strides, stride = [0] * tensor.dim(), "1"
    order = range(tensor.dim()) if tensor.is_contiguous() else tensor.dim_order()
    for dim in reversed(order):
        strides[dim], stride = stride, f"{stride} * max({sizes[dim]}, 1)"
    dtype = str(tensor.dtype).removeprefix("torch.")
    return {"tensor": {"sizes": sizes, "strides": strides, "storage_offset": 0, "dtype": dtype}}


def plain_stage(sample):
    inputs = [x.resolve_conj().clone() for x in sample.tensors]
    sizes = [[f"s{n}" if n > 1 else n for n in x.shape] for x in inputs]
    return Stage(sample, sample, inputs, sizes)


def subsets(numbers):
    """All of them, and each of the first few alone."""
    return [numbers] + ([[n] for n in numbers[:4]] if len(numbers) > 1 else []) if numbers else []


def stages_of(plain, op, wanted):
    """The checks of one sample. `wanted` says whether to make one."""
    count, written = len(plain.inputs), plain.sample.written
    for mapped in subsets(list(range(count))) if wanted("vmap") else []:
        for randomness in ("different", "same") if op["random"] else ("error",):
            yield plain.batched({*mapped, *written}, randomness)
    if not inexact(plain.expected):
        return
    free = [n for n in range(count) if is_inexact(plain.inputs[n])]
    free = [n for n in free if plain.derived("vjp", [n], pulled_back).expected]
    for argnums in subsets(free):
        if wanted("vjp"):
            yield plain.derived("vjp", argnums, pulled_back)
        if wanted("jvp"):
            yield plain.forward(argnums)
    first = plain.derived("vjp", free, pulled_back)
    if not free or not first.expected:
        return
    again = free + list(range(count, len(first.inputs)))
    if wanted("vjp.vjp"):
        yield first.derived("vjp", again, pulled_back)
    if wanted("jvp.vjp"):
        yield first.forward(again)
    if wanted("vmap.vjp") and not op["random"]:
        yield first.batched({*again, *written})


def at_kinks(stage):
    """Inputs with ties and zeros."""
    count = len(stage.sample.tensors)
    return [
        samples.indices(4, *x.shape).to(x.dtype) / 2 - 0.5 if n < count and is_inexact(x) else x
        for n, x in enumerate(stage.inputs)
    ]


def compare(stage, program, inputs, expected, op):
    at = {name: symbol["hint"] for name, symbol in stage.record()["symbols"].items()}
    torch.manual_seed(0)
    found = replay(program, list(map(torch.clone, inputs)), at)
    assert len(found) == len(expected), f"{len(found)} outputs, not {len(expected)}"
    randomness = stage.transforms[0].get("randomness", "error")
    single = any(is_inexact(x) and x.real.dtype != torch.float64 for x in expected + inputs)
    tolerance = 2e-2 if single else 1e-6 if stage.required else 1e-4
    for n, (ours, theirs) in enumerate(zip(found, expected, strict=True)):
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype), f"output {n} is misshapen"
        if randomness == "different" or UNINITIALISED.search(op["name"]):
            continue
        if randomness == "same":
            theirs = ours[:1].expand_as(ours)
        # Where PyTorch's derivative is not finite, a formula may have left out a zero.
        ours = ours.where(theirs.isfinite(), theirs) if is_inexact(theirs) else ours
        torch.testing.assert_close(
            ours,
            theirs,
            rtol=tolerance,
            atol=tolerance,
            equal_nan=True,
            msg=lambda text, n=n: f"output {n} of {len(found)}: {text}",
        )


def needless_guard(stage, guards, plain_guards):
    """A guard that refuses sizes at which the plain call is accepted."""
    hints = {name: symbol["hint"] for name, symbol in stage.record()["symbols"].items()}
    draw = random.Random(0)
    for _ in range(12 if guards else 0):
        at = {name: draw.choice([n, n, n + 1, 2 * n]) for name, n in hints.items()}
        if accepts(plain_guards, at) and not accepts(guards, at):
            return next(guard for guard in guards if not accepts([guard], at))
    return None


def judge(stage, answer, plain_guards, op):
    """A verdict and its reason."""
    if error := answer.get("error"):
        if "vmap" in stage.check and UNBATCHABLE.search(error["message"]):
            return "right", ""
        if error["kind"] != "unsupported":
            return "wrong", error["message"]
        return ("missing", error["message"]) if stage.required else ("right", "")
    opaque = [c for c in answer["program"]["calls"] if c["op"].startswith("symshape.")]
    if opaque:
        names = ", ".join(sorted({call["kwargs"]["op"] for call in opaque}))
        return "missing", f"{names} has no batch rule"
    try:
        compare(stage, answer["program"], stage.inputs, stage.expected, op)
        if stage.check in ("vjp", "jvp") and stage.required and stage.sample.drawn:
            inputs = at_kinks(stage)
            smooth = op["name"].startswith("aten.linalg") or op["name"].startswith("aten._linalg")
            if not smooth and (expected := attempt(stage.function, inputs)):
                try:
                    compare(stage, answer["program"], inputs, expected, op)
                except AssertionError as error:
                    raise AssertionError(f"at ties and zeros, {error}") from error
    except EAGER_ERRORS as error:
        return "wrong", " ".join(str(error).split())[:260]
    if is_skipped(op["name"], "guards"):
        return "right", ""
    guard = needless_guard(stage, answer["guards"], plain_guards)
    return ("guarded", f"it guards {guard}") if guard else ("right", "")


def learn_output_sizes(plain, answer):
    """Sizes that depend on data stay numbers."""
    program = answer["program"]
    plain.output_sizes = [
        [
            n if isinstance(size, str) and re.search(r"\bu\d", size) else size
            for size, n in zip(program["tensors"][out["ref"]]["sizes"], x.shape, strict=True)
        ]
        for out, x in zip(program["outputs"], plain.expected, strict=True)
    ]


def operators(pattern):
    """Those that match, each with its `origin` and whether it has a `derivative`."""
    every = {op["name"]: op for op in symshape("ops", "--json")}
    views = {op.get("functional_twin"): name for name, op in every.items() if "_." not in name}
    for name, op in every.items():
        if not re.fullmatch(pattern, name.removeprefix("aten.")):
            continue
        try:
            real = overload(name)
        except AttributeError:  # Its library is not loaded.
            continue
        if any(p.is_out for p in real._schema.arguments) or torch.Tag.inplace_view in real.tags:
            continue
        twin = op.get("functional_twin", name) if real._schema.is_mutable else name
        origin = views.get(name, twin)
        parts = {*op["parts"], *every[origin]["parts"]}
        derivative = op["differentiable"] and bool(parts & FORMULAS)
        yield op | {"origin": origin, "derivative": derivative}


def takes_tensors(name):
    return any("Tensor" in str(p.type) for p in overload(name)._schema.arguments)


def verdicts(pattern, checks=".*", count=3):
    """A (verdict, operator, text, stage) for each check. A verdict is `right`, `wrong`, `guarded`,
    `missing` (a formula or a batch rule) or `unsampled`."""
    warnings.simplefilter("ignore")
    plains = []
    for op in operators(pattern):
        found = [plain_stage(s) for s in samples_of(op["name"], op["origin"], count)]
        found = [plain for plain in found if plain.expected]
        plains += [(op, plain) for plain in found]
        expected = op["derivative"] and takes_tensors(op["name"])
        if expected and not found and not is_skipped(op["name"], "vjp"):
            yield "unsampled", op["name"], "it has a derivative, and no sample", None

    stages = []
    for (op, plain), answer in zip(plains, transform([p.record() for _, p in plains]), strict=True):
        if "error" in answer:  # The tests of the rules judge that.
            continue
        try:
            learn_output_sizes(plain, answer)
        except (TypeError, ValueError):
            yield "wrong", op["name"], f"({plain.sample}): its results are not eager's", plain
            continue

        def wanted(check, name=op["name"]):
            return re.fullmatch(checks, check) and not is_skipped(name, check)

        stages += [(op, s, answer["guards"]) for s in stages_of(plain, op, wanted) if s.expected]
    answers = transform([stage.record() for _, stage, _ in stages])
    for (op, stage, guards), answer in zip(stages, answers, strict=True):
        verdict, reason = judge(stage, answer, guards, op)
        by = stage.transforms[0].get("argnums", stage.transforms[0].get("in_dims"))
        yield verdict, op["name"], f"{stage.check} by {by} of ({stage.sample}): {reason}", stage


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", help="a regular expression for whole names without `aten.`")
    parser.add_argument("--checks", default=".*", help="a regular expression for the checks")
    parser.add_argument("--count", type=int, default=3, help="how many calls to draw")
    parser.add_argument("--show", action="store_true", help="print the programs that are at fault")
    arguments = parser.parse_args()
    totals, shown = Counter(), set()
    for verdict, name, text, stage in verdicts(
        arguments.pattern, arguments.checks, arguments.count
    ):
        totals[verdict] += 1
        if verdict == "right" or (verdict, name) in shown:
            continue
        shown.add((verdict, name))
        print(verdict, name, text)
        if arguments.show and stage:
            for call in transform([stage.record()])[0].get("program", {}).get("calls", []):
                print("   ", call["result"], "=", call["op"], call["args"], call["kwargs"])
    print(dict(totals))


if __name__ == "__main__":
    main()
