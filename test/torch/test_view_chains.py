"""Random chains of views, copies and writes agree with eager wherever their guards accept.

Each chain is recorded on symbolic sizes, with hints and without. Plainly recorded, its tensors must
have eager's layouts. Functionalized, it must compute eager's values, which shows that it knows what
aliases what.
"""

import itertools
import os
import random
from collections import Counter

import pytest
import torch
from eager import accepts, value_at
from replay import as_function, random_inputs, replay, transform

CHAINS = int(os.environ.get("SYMSHAPE_CHAINS", "400"))
EAGER_ERRORS = (RuntimeError, IndexError)
CHANNELS_LAST = {"memory_format": {"memory_format": "channels_last"}}


def draw_step(rng, rank, values_matter):
    """An operator, its arguments after the tensor, and perhaps its keyword arguments."""
    dim, other = (rng.randrange(max(rank, 1)) for _ in range(2))
    steps = [
        ("transpose.int", [dim, other]),
        ("slice.Tensor", [dim, rng.randint(-2, 3), rng.choice([None, -1, 2]), rng.randint(1, 2)]),
        ("select.int", [dim, rng.randint(-1, 1)]),
        ("unsqueeze.default", [dim]),
        ("squeeze.dim", [dim]),
        ("expand.default", [[rng.randint(1, 2)] + [-1] * rank]),
        ("expand.default", [[-1] * dim + [2] + [-1] * (rank - dim - 1)]),
        ("flatten.using_ints", sorted([dim, other])),
        ("unflatten.int", [dim, rng.choice([[-1, 2], [1, -1]])]),
        ("reshape.default", [rng.choice([[-1], [-1, 2], [2, -1, 1]])]),
        ("view.default", [rng.choice([[-1], [2, -1]])]),
        ("view.dtype", [{"dtype": rng.choice(["int16", "int32", "int64"])}]),
        ("as_strided.default", [[rng.randint(1, 3)], [rng.randint(1, 2)]]),
        ("contiguous.default", []),
        ("clone.default", []),
        ("neg.default", []),
        ("amax.default", [[dim], True]),
        ("fill_.Scalar", [rng.randint(5, 9)]),
        ("neg_.default", []),
    ]
    if rank >= 2:
        steps += [("diagonal.default", [rng.randint(-1, 3), 0, -1]), ("tril_.default", [])]
    if rank == 4:
        steps += [("contiguous.default", [], CHANNELS_LAST)] * 2
    if not values_matter:
        # These leave some values to chance.
        steps.append(("unfold.default", [dim, rng.randint(0, 2), rng.randint(1, 2)]))
        if rank == 3:
            steps += [("pad.default", [[rng.randint(-5, 3), rng.randint(-5, 3)], "circular"])] * 3
    return rng.choice(steps)


def hints_of(record):
    return {name: symbol["hint"] for name, symbol in record["symbols"].items()}


def run_eager(record, at):
    """The outputs and then the input, or None if eager refuses."""
    inputs = random_inputs(record, at)
    try:
        return [*as_function(record, at)(*inputs), *inputs]
    except EAGER_ERRORS:
        return None


def draw_chain(seed, values_matter):
    """It ends early, now and then, in a call that eager refuses."""
    rng = random.Random(seed)
    sizes = [rng.choice(["a", "a", "b", 1, 2, 3, 4]) for _ in range(rng.randint(1, 4))]
    strides = [
        " * ".join(["1", *(f"max({n}, 1)" for n in sizes[dim + 1 :])]) for dim in range(len(sizes))
    ]
    layout = {"sizes": sizes, "strides": strides, "storage_offset": 0, "dtype": "int32"}
    record = {
        "symbols": {name: {"min": 0, "hint": rng.choice([0, 1, 2, 3, 4, 4])} for name in "ab"},
        "inputs": [{"tensor": layout}],
        "calls": [],
        "outputs": [{"ref": 0}],
    }
    tensors = run_eager(record, hints_of(record))
    while len(record["calls"]) < 6:
        last = len(record["calls"])
        operand = last if rng.random() < 0.85 else rng.randint(0, last)
        name, args, *kwargs = draw_step(rng, tensors[operand].dim(), values_matter)
        call = {"op": f"aten.{name}", "args": [{"ref": operand}, *args], "kwargs": dict(*kwargs)}
        longer = record | {
            "calls": [*record["calls"], call],
            "outputs": [*record["outputs"], {"ref": last + 1}],
        }
        if results := run_eager(longer, hints_of(record)):
            record, tensors = longer, results
        elif rng.random() < 0.15:
            return longer
    return record


def layout_fault(record, program, at, expected):
    for n, (output, real) in enumerate(zip(program["outputs"], expected, strict=False)):
        described = program["tensors"][output["ref"]]
        sizes, strides = ([value_at(x, at) for x in described[key]] for key in ("sizes", "strides"))
        if sizes != list(real.shape):
            return f"tensor {n} has sizes {sizes}, not {list(real.shape)}"
        ours = [value_at(described["storage_offset"], at)]
        ours += [stride for size, stride in zip(sizes, strides, strict=True) if size > 1]
        theirs = [real.storage_offset(), *(real.stride(d) for d, x in enumerate(sizes) if x > 1)]
        if real.numel() > 0 and ours != theirs:
            return f"tensor {n} has the offset and strides {ours}, not {theirs}"
    return None


def value_fault(record, program, at, expected):
    inputs = random_inputs(record, at)
    try:
        found = [*replay(program, inputs, at), *inputs]
    except EAGER_ERRORS as error:
        return f"the recorded program fails: {error}"
    for n, (ours, theirs) in enumerate(zip(found, expected, strict=True)):
        if not torch.equal(ours, theirs):
            return f"tensor {n} is {ours.tolist()}, not {theirs.tolist()}"
    return None


def fault_of(record, answer, hinted, compare):
    hints = hints_of(record)
    if "error" in answer:
        kind = answer["error"]["kind"]
        if kind == "unsupported" or (kind == "data_dependent" and not hinted):
            return None
        tensors = run_eager(record, hints)
        # Without hints, a tensor whose strides are read is asserted not to be empty.
        if kind == "invalid_argument" and (
            tensors is None or not (hinted or all(x.numel() for x in tensors))
        ):
            return None
        return f"refuses what eager runs: {answer['error']}"
    conditions = answer["guards"] + answer["asserts"]
    if hinted and not accepts(conditions, hints):
        return f"the guards {conditions} reject the hints"
    for a, b in itertools.product(range(5), range(5)):
        at = {"a": a, "b": b}
        if not accepts(conditions, at):
            continue
        expected = run_eager(record, at)
        fault = compare(record, answer["program"], at, expected) if expected else "eager refuses"
        if fault:
            return f"{fault} at {at}, which {conditions} accept"
    return None


def describe(record):
    calls = (f"{call['op']}{call['args']}{call['kwargs'] or ''}" for call in record["calls"])
    return f"{record['inputs'][0]['tensor']['sizes']} at {hints_of(record)}: {' '.join(calls)}"


@pytest.mark.parametrize("hinted", [True, False])
@pytest.mark.parametrize("functional", [False, True])
def test_chains_agree_with_eager(hinted, functional):
    records = [draw_chain(seed, functional) for seed in range(CHAINS if hinted else CHAINS // 4)]
    changes = {"transforms": [{"kind": "functionalize"}] if functional else []}
    if not hinted:
        changes["symbols"] = {name: {"min": 0} for name in "ab"}
    answers = transform([record | changes for record in records])
    outcomes = Counter(answer.get("error", {}).get("kind") for answer in answers)
    assert outcomes[None] >= len(records) // 4, outcomes
    compare = value_fault if functional else layout_fault
    faults = [
        f"{describe(record)}\n    {fault}"
        for record, answer in zip(records, answers, strict=True)
        if (fault := fault_of(record, answer, hinted, compare))
    ]
    assert not faults, "\n".join(faults)
