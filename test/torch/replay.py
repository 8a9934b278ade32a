"""Runs in PyTorch the functions that `symshape transform` reads, and what it records."""

import json

import torch
from eager import flatten, overload, real_argument, symshape, value_at


def resolve(argument, values, at):
    if isinstance(argument, list):
        return [resolve(item, values, at) for item in argument]
    if isinstance(argument, dict) and "ref" in argument:
        return values[argument["ref"]]
    return real_argument(argument, at, [])


def resolve_call(call, values, at):
    kwargs = {name: resolve(value, values, at) for name, value in call.get("kwargs", {}).items()}
    return resolve(call["args"], values, at), kwargs


def as_function(record, at):
    """The record's function, without its transforms."""

    def function(*inputs):
        values = list(inputs)
        for call in record["calls"]:
            args, kwargs = resolve_call(call, values, at)
            op = overload(call["op"])
            result = op(*args, **kwargs)
            values += flatten(result) if op._schema.returns else []
        return tuple(resolve(record["outputs"], values, at))

    return function


def with_tensors(arguments, tensors):
    """`arguments` with their tensors replaced, in order, from the iterator `tensors`."""
    if isinstance(arguments, dict):
        return {name: with_tensors(value, tensors) for name, value in arguments.items()}
    if isinstance(arguments, list):
        return [with_tensors(item, tensors) for item in arguments]
    return next(tensors) if isinstance(arguments, torch.Tensor) else arguments


def vmap_call(op, batches, args, kwargs):
    """Runs `op` for each example in turn. Examples are views, so writes reach the batch."""
    if not batches:
        return flatten(op(*args, **kwargs))
    (size, _, batched), *inner = batches
    tensors = [x for x in flatten([args, list(kwargs.values())]) if isinstance(x, torch.Tensor)]
    results = []
    for n in range(size):
        examples = (x[n] if flag else x for x, flag in zip(tensors, batched, strict=False))
        example_args, example_kwargs = with_tensors([args, kwargs], examples)
        if op.__name__.startswith("as_strided") and batched[0] and args[-1] is not None:
            example_args[-1] += n * tensors[0].stride(0)
        results.append(vmap_call(op, inner, example_args, example_kwargs))
    return [stack_examples(column, tensors) for column in zip(*results, strict=False)]


def stack_examples(examples, arguments):
    first = examples[0]
    if not isinstance(first, torch.Tensor):
        return first
    if first.numel() > 0 and any(torch._C._is_alias_of(first, x) for x in arguments):
        step = examples[-1].storage_offset() - first.storage_offset()
        return first.as_strided(
            [len(examples), *first.shape], [step // max(len(examples) - 1, 1), *first.stride()]
        )
    return torch.stack(examples)


def laid_out(tensor, described, at, arguments):
    """A new result of a `vmap_call`, in the layout that the program gives it."""
    sizes, strides = ([value_at(n, at) for n in described[key]] for key in ("sizes", "strides"))
    if 0 in strides or any(torch._C._is_alias_of(tensor, x) for x in arguments):
        return tensor
    return torch.empty_strided(sizes, strides, dtype=tensor.dtype).copy_(tensor)


def learn_unbacked(program, recorded, real, at):
    """Gives `at` the symbols that stand alone as this result, or as one of its sizes."""
    if not isinstance(recorded, dict):
        return
    pairs = [(recorded.get("sym"), real)]
    if "ref" in recorded:
        pairs = zip(program["tensors"][recorded["ref"]]["sizes"], real.shape, strict=False)
    for name, value in pairs:
        if isinstance(name, str) and name.isidentifier():
            at.setdefault(name, value)


def replay(program, inputs, at):
    """The program's outputs. It checks each result's sizes and dtype against the recorded ones."""
    values = {given["ref"]: real for given, real in zip(program["inputs"], inputs, strict=False)}
    at = dict(at)
    for call in program["calls"]:
        args, kwargs = resolve_call(call, values, at)
        general = call["op"].startswith("symshape.vmap_call")
        if general:
            results = vmap_call(overload(kwargs.pop("op")), kwargs.pop("batches"), args, kwargs)
        else:
            results = flatten(overload(call["op"])(*args, **kwargs))
        for recorded, real in zip(flatten(call["result"]), results, strict=False):
            learn_unbacked(program, recorded, real, at)
            if not isinstance(recorded, dict) or "ref" not in recorded or recorded["ref"] in values:
                continue
            described = program["tensors"][recorded["ref"]]
            assert [value_at(n, at) for n in described["sizes"]] == list(real.shape), call
            assert getattr(torch, described["dtype"]) == real.dtype, call
            if general:
                real = laid_out(real, described, at, list(values.values()))
            values[recorded["ref"]] = real
    return resolve(program["outputs"], values, at)


def random_inputs(record, at, seed=0):
    """Tensors in the layouts of the record's inputs. Those with a `fill` keep that value."""
    generator = torch.Generator().manual_seed(seed)
    inputs = []
    for described in record["inputs"]:
        tensor = real_argument(described, at, [])
        if "fill" not in described["tensor"]:
            data = torch.empty(0, dtype=tensor.dtype).set_(tensor.untyped_storage())
            numbers = torch.rand(data.shape, generator=generator)
            inexact = data.is_floating_point() or data.is_complex()
            data.copy_(
                numbers
                if inexact
                else numbers > 0.5
                if data.dtype == torch.bool
                else numbers * 3 + 1
            )
        inputs.append(tensor)
    return inputs


def transform(records):
    """The command's answer to each record."""
    lines = "".join(json.dumps(record | {"id": n}) + "\n" for n, record in enumerate(records))
    answers = symshape("transform", "-", "--json", stdin=lines)
    assert len(answers) == len(records)
    return answers


def assert_same(found, expected, context=""):
    assert len(found) == len(expected), context
    for ours, theirs in zip(found, expected, strict=False):
        rough = theirs.dtype in (torch.float16, torch.bfloat16)
        torch.testing.assert_close(
            ours,
            theirs,
            equal_nan=True,
            rtol=5e-2 if rough else 1e-3,
            atol=5e-2 if rough else 1e-4,
            msg=lambda text: f"{text}\n{context}",
        )
