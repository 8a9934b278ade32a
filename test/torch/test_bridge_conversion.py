"""Live tensors and exported programs become our values."""

import math
import runpy
from pathlib import Path

import pytest
import torch
from test_convert import jagged_tensors, plain_tensors, sparse_tensors

import symshape
from symshape.torch import convert, infer


def at_hints(numbers):
    return [getattr(number, "hint", number) for number in numbers]


def assert_comes_back(real, policy):
    meta = convert(symshape.ShapeEnv(), {"x": real}, policy)["x"]
    assert (f"torch.{meta.dtype}", f"torch.{meta.layout}") == (str(real.dtype), str(real.layout))
    assert (meta.requires_grad, meta.is_leaf) == (real.requires_grad, real.is_leaf)
    assert (meta.base is None) == (real._base is None)
    for ours, theirs in zip(at_hints(meta.sizes), real.shape, strict=True):
        assert isinstance(theirs, torch.SymInt) or ours == theirs
    if real.layout == torch.strided:
        assert at_hints(meta.strides) == list(real.stride())
        assert at_hints([meta.storage_offset]) == [real.storage_offset()]


@pytest.mark.parametrize("policy", ["static", "dynamic", "duck"])
def test_each_kind_of_tensor_comes_back(policy):
    with torch.inference_mode():
        inference = torch.zeros(3, 2)
    for real in (*plain_tensors(), *sparse_tensors(), *jagged_tensors(), inference):
        assert_comes_back(real, policy)


def test_tensors_under_transforms_come_back():
    def look(x):
        for real in (x, x.t(), x * 2):
            assert_comes_back(real, "dynamic")
        return x.sum()

    x = torch.zeros(3, 4, 5)
    torch.vmap(torch.func.grad(look), in_dims=1)(x)
    torch.func.functionalize(look)(x[0])


def test_policies_sources_and_aliasing():
    env, x = symshape.ShapeEnv(), torch.zeros(4, 6)
    tensors = {"x": x, "again": x, "row": x[1], "other": x.clone()}
    meta = convert(env, tensors, {"x": ["static", (2, 64)], "other": ["unbacked", "static"]})
    assert meta["x"].sizes[0] == 4 and env.bounds(meta["x"].sizes[1]) == (2, 64)
    assert meta["x"].sizes[1].by_source() == "L['x'].size(1)"
    assert meta["other"].sizes[0].hint is None
    assert meta["again"] == meta["row"].base == meta["x"]
    assert not meta["other"].shares_storage(meta["x"])


@pytest.mark.parametrize(
    ("make", "sizes", "error"),
    [
        (lambda: [1], "static", TypeError),
        (lambda: torch.zeros(3), "wild", symshape.InvalidArgumentError),
        (lambda: torch.zeros(3), ["duck", "duck"], symshape.InvalidArgumentError),
        (lambda: torch.zeros(3), [3], TypeError),
        (lambda: torch.zeros(3), [(5, 9)], symshape.ContradictionError),
        (lambda: torch.empty(3, dtype=torch.bits8), "static", symshape.UnsupportedError),
        (lambda: torch.nested.nested_tensor([torch.zeros(2)]), "static", symshape.UnsupportedError),
        (torch.nn.UninitializedParameter, "static", symshape.UnsupportedError),
        (
            lambda: torch.quantize_per_tensor(torch.zeros(3), 0.1, 0, torch.qint8),
            "static",
            symshape.UnsupportedError,
        ),
    ],
)
def test_a_refusal_leaves_the_environment_as_it_was(make, sizes, error):
    env = symshape.ShapeEnv()
    with pytest.raises(error):
        convert(env, {"good": torch.zeros(5), "bad": make()}, {"good": "dynamic", "bad": sizes})
    assert env.symbols() == [] and env.source_guards() == []


def test_a_tensor_that_lies_is_refused():
    class Liar(torch.Tensor):
        def stride(self):
            return (-1, 2, 3)

    with pytest.raises(symshape.InvalidArgumentError):
        convert(symshape.ShapeEnv(), {"x": torch.zeros(3).as_subclass(Liar)})


def test_infer_gives_the_sizes_of_eager_without_saving_weights(monkeypatch):
    model = torch.nn.Sequential(torch.nn.Conv2d(3, 4, 3, stride=2), torch.nn.Flatten(2))
    free = {2: torch.export.Dim.DYNAMIC, 3: torch.export.Dim.DYNAMIC}
    program = torch.export.export(model, (torch.zeros(2, 3, 16, 20),), dynamic_shapes=(free,))
    monkeypatch.delattr(torch, "save")
    result = infer(program)
    *_, height, width = result.inputs["input"].sizes
    length = result.outputs[0].sizes[2].evaluate(**{str(height): 31, str(width): 12})
    assert length == model(torch.zeros(2, 3, 31, 12)).size(2)
    with pytest.raises(TypeError, match="ExportedProgram"):
        infer(model)


def test_infer_takes_programs_that_pytorch_cannot_save():
    class Scaled(torch.nn.Module):
        def forward(self, x, y):
            rows = torch.sym_sum([x.size(0), y.size(0), 1])
            first, _ = torch.ones(round(rows / 3), math.ceil(y.size(0) * 0.7)).max(0, keepdim=True)
            chosen = torch.cond(x.sum() > 0, torch.sin, torch.cos, (x,))
            return first, chosen.new_ones(round(rows / 3))

    free = {0: torch.export.Dim.AUTO}
    program = torch.export.export(
        Scaled(), (torch.ones(9), torch.ones(7)), dynamic_shapes=(free, free)
    )
    result = infer(program)
    at = {str(result.inputs["x"].sizes[0]): 20, str(result.inputs["y"].sizes[0]): 11}
    wide, long = Scaled()(torch.ones(20), torch.ones(11))
    assert result.outputs[0].sizes[1].evaluate(**at) == wide.size(1)
    assert result.outputs[1].sizes[0].evaluate(**at) == long.size(0)


def test_the_example_prints_what_its_comments_say(capsys):
    example = Path(__file__).parents[2] / "examples/torch_bridge.py"
    runpy.run_path(str(example))
    lines = [line for line in example.read_text().splitlines() if line.startswith("print(")]
    assert capsys.readouterr().out.splitlines() == [line.split("  # ")[1] for line in lines]
