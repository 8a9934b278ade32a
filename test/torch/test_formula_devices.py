"""On a GPU, derivatives and batch rules make their tensors there. This needs no GPU."""

import warnings

import pytest
from derivative_checks import described, operators
from operator_samples import samples_of
from replay import transform
from valid_calls import is_inexact


def on_gpu(tensor, batch=()):
    sizes = [*batch, *tensor.shape]
    return {"tensor": described(tensor.new_empty(sizes), sizes)["tensor"] | {"device": "cuda"}}


def records_of(sample):
    """The plain call, and then the call under each transform."""
    tensors, function = sample.tensors, sample.function()
    inputs = [on_gpu(x) for x in tensors]
    yield function | {"inputs": inputs, "transforms": []}
    count = len(tensors)
    for mapped in {(*range(count),), (0, *sample.written), (count - 1, *sample.written)}:
        in_dims = [0 if n in mapped else None for n in range(count)]
        yield function | {
            "inputs": [on_gpu(x, [3] if n in mapped else []) for n, x in enumerate(tensors)],
            "transforms": [{"kind": "vmap", "in_dims": in_dims, "randomness": "different"}],
        }
    for free in [n for n, x in enumerate(tensors) if is_inexact(x)][:3]:
        backward = {"kind": "grad", "argnums": [free]}
        forward = {"kind": "jvp", "argnums": [free], "seeds": 1}
        yield function | {"inputs": inputs, "transforms": [backward]}
        yield function | {"inputs": [*inputs, inputs[free]], "transforms": [forward]}


def fault_of(answer):
    if "error" in answer:
        return answer["error"]["message"] if "move one with" in answer["error"]["message"] else ""
    return "" if devices_of(answer) == {"cuda"} else "a result is not on the GPU"


def devices_of(answer):
    program = answer["program"]
    return {program["tensors"][out["ref"]]["device"] for out in program["outputs"]}


@pytest.mark.parametrize("pattern", ["_.*", "[a-l].*", "[^_a-l].*"])
def test_no_formula_leaves_a_tensor_on_the_cpu(pattern):
    warnings.simplefilter("ignore")
    groups = [
        (op["name"], list(records_of(sample)))
        for op in operators(pattern)
        for sample in samples_of(op["name"], op["origin"], 1)
        if sample.tensors
    ]
    answers = iter(transform([record for _, records in groups for record in records]))
    faults, checked = set(), 0
    for name, records in groups:
        plain, *others = (next(answers) for _ in records)
        if "error" in plain or devices_of(plain) != {"cuda"}:
            continue
        checked += sum("program" in answer for answer in others)
        faults |= {f"{name}: {fault}" for answer in others if (fault := fault_of(answer))}
    assert checked > 100
    assert not faults, "\n".join(sorted(faults))
