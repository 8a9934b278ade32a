"""The traits that operators declare make transforms compute what eager PyTorch computes."""

import os

import torch
from calls import draw_call
from eager import Draw, overload, symshape
from replay import as_function, assert_same, random_inputs, replay, transform
from test_transforms import KEEP_VIEWS, by_definition, vmap

CALLS_PER_OVERLOAD = int(os.environ.get("SYMSHAPE_CALLS", "4"))
# Their results can hold whatever was in memory. Some kernels read past operands that misfit.
UNINITIALISED = (
    "empty",
    "resize",
    "_reshape_alias",
    "as_strided",
    "_helper",
    "slice_inverse",
    ".grad_input",
    "lu_unpack",
)


def as_record(call):
    """The function that makes `call` on its inputs, with eager's results; None if eager refuses."""
    inputs = []

    def lift(argument):
        if isinstance(argument, list):
            return [lift(item) for item in argument]
        if isinstance(argument, dict) and "tensor" in argument:
            inputs.append(argument)
            return {"ref": len(inputs) - 1}
        return argument

    step = {
        "op": call["op"],
        "args": lift(call["args"]),
        "kwargs": {name: lift(value) for name, value in call["kwargs"].items()},
    }
    record = {"inputs": inputs, "calls": [step], "outputs": []}
    results = []
    try:
        while inputs:
            record["outputs"].append({"ref": len(inputs) + len(results)})
            results = as_function(record, {})(*random_inputs(record, {}))
    except IndexError:
        record["outputs"].pop()
    except (RuntimeError, ValueError, TypeError):
        return None
    tensors = all(isinstance(result, torch.Tensor) for result in results)
    return record if results and tensors else None


def drawn_records(wanted):
    records = []
    for op in symshape("ops", "aten.*", "--json"):
        if (
            op["random"]
            or op["data_dependent"]
            or any(word in op["name"] for word in UNINITIALISED)
        ):
            continue
        for n in range(CALLS_PER_OVERLOAD if wanted(op, overload(op["name"])._schema) else 0):
            try:
                records.append(as_record(draw_call(Draw(f"{op['name']} {n}"), op["name"])))
            except KeyError:  # A type of parameter that is not drawn.
                break
    # Where a rule itself is stricter than eager, a transform is not to blame.
    records = [record for record in records if record]
    return [
        record
        for record, answer in zip(records, transform(records), strict=False)
        if "program" in answer
    ]


def batched(record, seed):
    """`record` under a vmap of its first input and some of the others, each with its own data."""
    draw = Draw(seed)
    inputs, in_dims = [], []
    for n, given in enumerate(record["inputs"]):
        tensor = given["tensor"]
        in_dims.append(
            draw.randint(0, len(tensor["sizes"])) if n == 0 or draw.chance(0.5) else None
        )
        if in_dims[-1] is not None:
            extent = 2 + 2 * sum(
                max(n - 1, 0) * s for n, s in zip(tensor["sizes"], tensor["strides"], strict=False)
            )
            tensor = tensor | {"sizes": list(tensor["sizes"]), "strides": list(tensor["strides"])}
            tensor["sizes"].insert(in_dims[-1], 2)
            tensor["strides"].insert(in_dims[-1], 8 * extent)
        inputs.append({"tensor": tensor})
    return record | {"inputs": inputs, "transforms": [vmap(*in_dims)]}


def faults(records):
    found = []
    for record, answer in zip(records, transform(records), strict=False):
        ours, theirs = random_inputs(record, {}), random_inputs(record, {})
        try:
            expected = by_definition(as_function(record, {}), record["transforms"][0])(*theirs)
        except (RuntimeError, IndexError):  # Other data than at first, which eager refuses.
            continue
        try:
            if answer.get("error", {}).get("kind") != "unsupported":
                assert "program" in answer, answer
                assert_same([*replay(answer["program"], ours, {}), *ours], [*expected, *theirs])
        except (AssertionError, RuntimeError, IndexError) as error:
            found.append(
                f"{record['calls'][0]['op']}: {' '.join(str(error).split())[:200]}: {record}"
            )
    return found


def test_each_batching_class_keeps_the_examples_apart():
    records = drawn_records(
        lambda op, schema: (
            op["batching"] != "general"
            and not any(parameter.is_out for parameter in schema.arguments)
            and torch.Tag.inplace_view not in overload(op["name"]).tags
        )
    )
    assert len(records) > 300
    found = faults([batched(record, n) for n, record in enumerate(records)])
    assert not found, "\n".join(found[:20])


def test_each_functional_twin_computes_what_its_operator_writes():
    records = drawn_records(lambda op, schema: schema.is_mutable)
    assert len(records) > 100
    found = faults([record | {"transforms": [KEEP_VIEWS]} for record in records])
    assert not found, "\n".join(found[:20])
