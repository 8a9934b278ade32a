"""Under `grad`, a write that eager allows is allowed, and no write gives a wrong gradient."""

import os
import re

import torch
from eager import overload, symshape
from replay import as_function, assert_same, random_inputs, replay, transform
from valid_calls import examples, is_inexact

# Eager runs these as several operators, and may save a copy of an operand that the formulas read.
SAVES_A_COPY = re.compile(
    r"_fused_rms_norm|_pad_packed_sequence|_?scaled_dot_product_attention(_math)?|bilinear|cov"
    r"|ctc_loss|float_power|inner|kron|(linalg_)?matmul|linalg_multi_dot|lstm|gru|rnn_(relu|tanh)"
    r"|norm_except_dim|rrelu_with_noise_functional|tensordot|einsum|linear"
)
# Those on lists, the backward operators, and those on whose drawn arguments eager crashes.
UNDRAWN = re.compile("_foreach|backward|_fused_(adam|sgd|adagrad)|_transform_bias_rescale_qkv")


def gives_new_tensors(name):
    schema = overload(name)._schema
    return not schema.is_mutable and any("Tensor" in str(r.type) for r in schema.returns)


def overwriting(example):
    """Records that differentiate by one input, and write to one tensor after the call."""
    count, results = len(example.inputs), len(example.results)
    calls = [
        *({"op": "aten.clone.default", "args": [{"ref": n}]} for n in range(count)),
        example.step_on(range(count, 2 * count)),
        {"op": "aten.sum.default", "args": [{"ref": 2 * count}]},
    ]
    names = example.owners + [f"result {n}" for n in range(results)]
    for by in (n for n in range(count) if is_inexact(example.tensors[n])):
        for written, name in enumerate(names):
            write = {"op": "aten.zero_.default", "args": [{"ref": count + written}]}
            record = {
                "inputs": example.inputs,
                "calls": [*calls, write],
                "outputs": [{"ref": 2 * count + results}],
                "transforms": [{"kind": "grad", "argnums": [by]}],
            }
            yield f"{name} for the gradient of {names[by]}", record


def eager_gradient(record):
    """The gradient; or whether eager refuses for the write, if it refuses."""
    inputs = random_inputs(record, {})
    leaf = inputs[record["transforms"][0]["argnums"][0]].requires_grad_()
    try:
        torch.manual_seed(0)
        (total,) = as_function(record, {})(*inputs)
        return torch.autograd.grad(total.real, [leaf], materialize_grads=True)[0]
    except (RuntimeError, IndexError, ValueError) as error:
        return "modified by an inplace operation" in str(error)


def replayed(program, record):
    torch.manual_seed(0)
    return replay(program, random_inputs(record, {}), {})


def test_a_write_is_refused_only_where_eager_needs_what_was_written():
    pattern = os.environ.get("SYMSHAPE_OPERATORS", "aten[.].*")
    cases = [
        (name, what, record, expected)
        for name in (op["name"] for op in symshape("ops", "--json"))
        if re.fullmatch(pattern, name) and not UNDRAWN.search(name) and gives_new_tensors(name)
        for example in examples(name, 2)
        if example.results and is_inexact(example.results[0])
        for what, record in overwriting(example)
        if (expected := eager_gradient(record)) is not False
    ]
    assert len(cases) > 3000 or "SYMSHAPE_OPERATORS" in os.environ
    records = [record for _, _, record, _ in cases]
    unwritten = transform([record | {"calls": record["calls"][:-1]} for record in records])
    faults = set()
    for case, answer, plain in zip(cases, transform(records), unwritten, strict=True):
        name, what, record, expected = case
        if "has been modified" in answer.get("error", {}).get("message", ""):
            if expected is not True and not SAVES_A_COPY.fullmatch(name.split(".")[1]):
                faults.add(f"{name} should not save {what}")
        elif "program" in answer and "program" in plain and "empty" not in name:
            try:
                assert_same(replayed(answer["program"], record), replayed(plain["program"], record))
            except AssertionError:
                faults.add(f"{name} should save {what}")
    assert not faults, "\n".join(sorted(faults))
