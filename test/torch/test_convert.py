"""`symshape convert` on what PyTorch says of live tensors: at the hints, it gives them back."""

import json
import os
import re
import subprocess

import pytest
import torch
from torch._subclasses import meta_utils
from torch.testing._internal.two_tensor import TwoTensor


def plain_tensors():
    x = torch.zeros(4, 6, 2)
    weight = torch.nn.Parameter(torch.zeros(3, 5))
    weight.sum().backward()
    yield from (x, x[1:, ::2], x.permute(2, 0, 1), x[0, 0, 0], x[:0], x[:, :1].expand(4, 5, 2))
    yield from (x.unfold(1, 3, 1), x.diagonal(), x.view(torch.int16), x.unbind()[2], x.detach()[1])
    yield from (torch.view_as_complex(x).conj(), torch.view_as_complex(x).conj().imag)
    yield from (weight, weight * 2, weight.t(), torch.zeros(2, 0, 3), torch.zeros(3, device="meta"))
    yield torch.zeros(2, 1, 4, 1).contiguous(memory_format=torch.channels_last)
    yield from (TwoTensor(x, x.clone()), TwoTensor(x, x.clone())[1:], x.to_mkldnn())


def sparse_tensors():
    x = torch.ones(2, 4, 6, 3)
    yield from (x.to_sparse(), x.to_sparse(2), x.to_sparse().values(), torch.ones(()).to_sparse())
    yield from (x.to_sparse_csr(), x.to_sparse_csc(dense_dim=1), x[0, 0].to_sparse_csr().values())
    yield from (x.to_sparse_bsr((2, 3)), x.to_sparse_bsc((2, 3), dense_dim=1))
    yield torch.zeros(0, 3).to_sparse_csr()


def jagged_tensors():
    x = torch.nested.nested_tensor([torch.zeros(n, 4, 1) for n in (2, 3)], layout=torch.jagged)
    yield from (x, x.transpose(1, 2), x.values(), x.unsqueeze(-1), x + 1)


def record(tensor):
    entries = {"describe_storage": [], "describe_tensor": []}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            meta_utils,
            "trace_structured",
            lambda kind, metadata_fn: entries[kind].append(metadata_fn()),
        )
        described = meta_utils.MetaTensorDescriber().describe_tensor(tensor, trace=True)
    return {
        "storages": entries["describe_storage"],
        "tensors": entries["describe_tensor"],
        "inputs": [{"id": described.id, "source": "L['x']"}],
    }


def wrapped_records():
    records = []

    def look(x):
        records.extend(record(t) for t in (x, x.t(), x[:1], x.unsqueeze(1), x * 2))
        return x.sum()

    def look_at_whole(x):
        records.append(record(x))
        return x.sum()

    x = torch.zeros(3, 1, 4, 5)
    torch.vmap(torch.vmap(look, in_dims=2), in_dims=1)(x)
    torch.vmap(torch.func.grad(look), in_dims=1)(x[0])
    torch.func.grad(lambda y: torch.vmap(look)(y).sum())(x[:, 0])
    torch.func.jvp(look, (x[0, 0],), (x[0, 0],))
    torch.vmap(torch.func.functionalize(look_at_whole), in_dims=-1)(x)
    return records


def convert(records, policy):
    text = "".join(json.dumps(each) + "\n" for each in records)
    words = [os.environ["SYMSHAPE_COMMAND"], "convert", "-", "--json", "--sizes", policy]
    done = subprocess.run(words, input=text, capture_output=True, text=True, check=False)
    return [json.loads(line) for line in done.stdout.splitlines()]


def value(number, symbols):
    """A number at the hints, where each ragged size stands for a large one of its own."""
    text = re.sub(r"\bs\d+", lambda name: str(symbols[name[0]]["hint"]), str(number))
    return eval(re.sub(r"\bj(\d+)", r"(10**9 + \1)", text))


@pytest.mark.parametrize("policy", ["static", "dynamic", "duck"])
def test_each_kind_of_tensor_comes_back(policy):
    tensors = [*plain_tensors(), *sparse_tensors(), *jagged_tensors()]
    records = [record(tensor) for tensor in tensors] + wrapped_records()
    for given, answer in zip(records, convert(records, policy), strict=True):
        assert "error" not in answer, given
        real = next(t for t in given["tensors"] if t["id"] == given["inputs"][0]["id"])
        meta = answer["tensors"][answer["inputs"][0]]
        for theirs, ours in (("size", "sizes"), ("stride", "strides")):
            wanted = [value(number, {}) for number in real.get(theirs, [])]
            assert [value(number, answer["symbols"]) for number in meta.get(ours, [])] == wanted
        offset = value(meta.get("storage_offset", 0), answer["symbols"])
        assert offset == real.get("storage_offset", 0)
        assert meta["flags"] == sorted(key for key in real if real[key] is True)


def test_a_quantized_tensor_is_refused():
    quantized = torch.quantize_per_tensor(torch.zeros(3), 0.1, 0, torch.qint8)
    assert convert([record(quantized)], "static")[0]["error"]["kind"] == "unsupported"
