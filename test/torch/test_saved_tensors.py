"""A write is refused under `grad` just where eager's backward pass needs what was written."""

import re

import torch
from eager import overload, symshape
from replay import as_function, random_inputs, transform
from valid_calls import examples, is_inexact

# Eager runs these as several operators, which often save a copy in place of an operand. The rules
# take the operand to be saved, and so refuse more.
COMPOSITE = re.compile(
    r".*(_loss|_loss_nd|_cell|rms_norm|_weight_norm|matmul|linear|_dot|pinv|pinverse)|kl_div|kron"
    r"|lstm|gru|rnn_.*|adaptive_avg_pool.d|conv.d|cosine_similarity|einsum|inner|tensordot|fft_.*"
    r"|instance_norm|scaled_dot_product_attention|float_power|ldexp|linalg_(matrix_)?norm"
)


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


def eager_needs(record):
    """None if eager has no such gradient."""
    inputs = random_inputs(record, {})
    leaf = inputs[record["transforms"][0]["argnums"][0]].requires_grad_()
    try:
        (total,) = as_function(record, {})(*inputs)
        torch.autograd.grad(total.real, [leaf], allow_unused=True)
    except (RuntimeError, IndexError, ValueError) as error:
        return True if "modified by an inplace operation" in str(error) else None
    return False


def test_the_same_tensors_are_saved():
    cases = [
        (name, what, record, needs)
        for name in (op["name"] for op in symshape("ops", "--json"))
        if not overload(name)._schema.is_mutable and not re.search("_foreach|backward", name)
        for example in examples(name, 2)
        if example.results and is_inexact(example.results[0])
        for what, record in overwriting(example)
        if (needs := eager_needs(record)) is not None
    ]
    assert len(cases) > 3000
    faults = set()
    answers = transform([record for _, _, record, _ in cases])
    for (name, what, _, needs), answer in zip(cases, answers, strict=True):
        message = answer.get("error", {}).get("message", "")
        if needs and not message:
            faults.add(f"{name} should save {what}")
        elif (
            not needs
            and "has been modified" in message
            and not COMPOSITE.fullmatch(name.split(".")[1])
        ):
            faults.add(f"{name} should not save {what}")
    assert not faults, "\n".join(sorted(faults))
