"""A written tensor may overlap an operand, or itself, just where eager allows that."""

import faulthandler
import os
import pickle
import re
import signal
import traceback

import torch
from eager import overload, symshape
from replay import as_function, random_inputs, transform
from valid_calls import examples

# Whether these notice an overlap depends on which of their paths runs. The rules always do.
ERRATIC = re.compile(
    "bernoulli_|linalg_.*|linear|add(b?mm|mv)|baddbmm|sort|kthvalue|(nan)?median|kron|cumsum|cumprod"
    "|_addmm_activation|_linalg_.*|chain_matmul|qr|geqrf|or[gm]qr|triangular_solve|cholesky_inverse"
    "|outer|ger|glu|_chunk_cat|take_along_dim"
)
# These copy their operand only where the sizes stay, crash on an expanded `out`, or run past the
# end of a list's shorter tensors.
UNCHECKED = re.compile("_?upsample.*|adaptive_avg_pool3d_backward|_fused_(ada|sgd).*")


def flat(size, like):
    dtype = str(like.dtype).removeprefix("torch.")
    described = {"sizes": [size], "strides": [1], "storage_offset": 0, "dtype": dtype, "fill": 0}
    return {"tensor": described}


def arranged(example, places):
    """A record in which `places` gives some inputs as (sizes, strides, offset) in one buffer."""
    first = example.tensors[next(iter(places))]
    inputs = [flat(x.numel(), x) for x in example.tensors]
    inputs.append(flat(2 + sum(x.numel() for x in example.tensors), first))
    calls = [
        {"op": "aten.as_strided.default", "args": [{"ref": len(inputs) - 1}, *places[n]]}
        if n in places
        else {"op": "aten.view.default", "args": [{"ref": n}, list(x.shape)]}
        for n, x in enumerate(example.tensors)
    ]
    step = example.step_on(range(len(inputs), len(inputs) + len(calls)))
    return {"inputs": inputs, "calls": [*calls, step], "outputs": []}


def place(tensor, offset):
    return list(tensor.shape), list(torch.empty(tensor.shape).stride()), offset


def arrangements(example):
    parameters = {p.name: p for p in example.op._schema.arguments}
    writes = [(a := parameters[name].alias_info) and a.is_write for name in example.owners]
    for w, written in enumerate(example.tensors):
        if not writes[w] or written.numel() < 2:
            continue
        if parameters[example.owners[w]].is_out:
            yield "an expanded out to resize", {w: ([written.numel() + 1], [0], 0)}
        for n, operand in enumerate(example.tensors):
            if not writes[n] and operand.dtype == written.dtype:
                for offset in (0, 1, written.numel()):
                    places = {w: place(written, 0), n: place(operand, offset)}
                    yield f"{example.owners[n]} at offset {offset}", places


def eager_refuses(record):
    """None if it refuses for another reason."""
    try:
        as_function(record, {})(*random_inputs(record, {}))
    except (RuntimeError, IndexError) as error:
        return True if "single memory location" in str(error) else None
    return False


def judged_cases(name):
    return [
        (name, what, record, refuses)
        for example in examples(name, 3, ("float32", "int64"))
        for what, places in arrangements(example)
        if (refuses := eager_refuses(record := arranged(example, places))) is not None
    ]


def judged_apart(name):
    """Some kernels hang or spoil the heap on a drawn call. Such an operator gives no cases."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            faulthandler.disable()
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(10)
            with open(writing, "wb") as pipe:
                pickle.dump(judged_cases(name), pipe)
        except Exception:
            traceback.print_exc()
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading, "rb") as pipe:
        sent = pipe.read()
    was_killed = os.waitpid(child, 0)[1] != 0
    assert was_killed or sent, f"the calls of {name} could not be drawn"
    return [] if was_killed else pickle.loads(sent)


def test_the_same_overlaps_are_refused():
    torch.set_num_threads(1)  # A pool of threads does not survive a fork.
    cases = [
        case
        for name in (op["name"] for op in symshape("ops", "--json"))
        if overload(name)._schema.is_mutable and not UNCHECKED.fullmatch(name.split(".")[1])
        for case in judged_apart(name)
    ]
    assert sum(refuses for *_, refuses in cases) > 500
    faults = set()
    answers = transform([record for _, _, record, _ in cases])
    for (name, what, _, refuses), answer in zip(cases, answers, strict=True):
        message = answer.get("error", {}).get("message", "")
        if message and answer["error"]["kind"] == "unsupported":
            continue
        if refuses and not message:
            faults.add(f"{name} should refuse {what}")
        elif message and not refuses and not ERRATIC.fullmatch(name.split(".")[1]):
            faults.add(f"{name} should accept {what}: {message}")
    assert not faults, "\n".join(sorted(faults))
