"""Derivatives follow random chains of views and writes as autograd does."""

import random

import pytest
import torch
from derivative_checks import attempt, described, looped, pulled_back
from replay import as_function, replay, transform
from test_transforms import NO_VIEWS, Builder, random_call, vmap

SHAPES = [4, 6], [2, 3, 4]


def more_writes(draw, f, x):
    like = f("cos.default", draw.choice([y for y in f.values if y.shape == x.shape]))
    draw.choice(
        [
            lambda: f("mul_.Tensor", x, like),
            lambda: f("sin_.default", x),
            lambda: f("tanh_.default", x),
            lambda: f("zero_.default", x),
            lambda: f("fill_.Tensor", x, f("sum.default", like)),
            lambda: f("unsqueeze_.default", x, 0),
            lambda: f("as_strided.default", x, [2, 2], [3, 1]),
        ]
    )()


def random_record(seed):
    """Its outputs are a few of its last tensors, and the two that all others may view."""
    draw = random.Random(seed)
    f = Builder(*SHAPES)
    bases = [f("mul.Tensor", x, 1.5) for x in list(f.values)]
    while len(f.calls) < 12:
        x = draw.choice([x for x in f.values[2:][-4:] + bases if x.numel()] or bases)
        try:
            (more_writes if draw.random() < 0.25 else random_call)(draw, f, x)
        except (RuntimeError, IndexError):
            continue
    return {"calls": f.calls, "outputs": f.ref(bases + f.values[-2:])}


def pushed_forward(function, _, count):
    """By two backward passes, since eager's own tangents go wrong after `transpose_`."""

    def derived(*given):
        outputs, tangents = torch.autograd.functional.jvp(
            lambda *inputs: tuple(function(*inputs)), given[:count], given[count:]
        )
        return [*outputs, *tangents]

    return derived


def case(seed, stack):
    """A record, its inputs, and what PyTorch gives, which is None if it refuses."""
    record = random_record(seed)
    plain = as_function(record, {})
    torch.manual_seed(seed)
    inputs = [torch.randn(shape, dtype=torch.float64) for shape in SHAPES]

    def function(*given):
        return list(plain(*given))

    steps = []
    for kind in reversed(stack):
        count = len(inputs)
        if kind == "vmap":
            inputs = [torch.randn(3, *x.shape, dtype=x.dtype) for x in inputs]
            function, step = looped(function, [0] * count), vmap(*[0] * count)
        elif kind == "functionalize":
            step = NO_VIEWS
        else:
            likes = attempt(function, inputs) if kind == "vjp" else inputs[:2]
            seeds = [torch.randn(x.shape, dtype=x.dtype) for x in likes or []]
            function = (pulled_back if kind == "vjp" else pushed_forward)(function, [0, 1], count)
            inputs, step = inputs + seeds, {"kind": kind, "argnums": [0, 1], "seeds": len(seeds)}
        steps.insert(0, step)
    record |= {"inputs": [described(x, list(x.shape)) for x in inputs], "transforms": steps}
    return record, inputs, attempt(function, inputs)


@pytest.mark.parametrize(
    "stack", ["vjp", "jvp", "vjp.vjp", "vmap.vjp", "vjp.vmap", "vmap.jvp", "functionalize.vjp"]
)
def test_random_views_and_writes_have_the_derivatives_of_eager(stack):
    cases = [found for seed in range(250) if (found := case(seed, stack.split(".")))[2]]
    answers = transform([record for record, _, _ in cases])
    compared = 0
    for (record, inputs, expected), answer in zip(cases, answers, strict=True):
        if answer.get("error", {}).get("kind") == "unsupported":
            continue
        assert "program" in answer, (answer, record["calls"])
        found = replay(answer["program"], inputs, {})
        torch.testing.assert_close(
            found, expected, msg=lambda text, r=record: f"{text}\n{r['calls']}"
        )
        compared += 1
    assert compared > max(30, 0.8 * len(cases))
