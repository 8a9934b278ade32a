"""Programs that are recorded under vmap and functionalize compute what PyTorch computes."""

import random

import pytest
import torch
from eager import accepts, flatten, overload
from replay import as_function, assert_same, random_inputs, replay, transform

KEEP_VIEWS = {"kind": "functionalize", "remove": "mutations"}
NO_VIEWS = {"kind": "functionalize", "remove": "mutations_and_views"}


class Builder:
    """Builds a record by running its calls, so that each next call can fit the tensors so far."""

    def __init__(self, *shapes):
        self.shapes = shapes
        self.values = [torch.zeros(shape) for shape in shapes]
        self.calls = []

    def ref(self, argument):
        if isinstance(argument, (list, tuple)):
            return [self.ref(item) for item in argument]
        if isinstance(argument, torch.Tensor):
            return {"ref": next(n for n, value in enumerate(self.values) if value is argument)}
        return argument

    def __call__(self, name, *args):
        result = overload("aten." + name)(*args)
        self.calls.append({"op": "aten." + name, "args": self.ref(args)})
        self.values += flatten(result)
        return result

    def record(self, outputs, transforms):
        """Each vmap gives the inputs that it maps one more dimension, of a symbolic size."""
        shapes, symbols = [list(shape) for shape in self.shapes], {}
        for step in reversed(transforms):
            if step["kind"] == "vmap":
                size = f"b{len(symbols)}"
                symbols[size] = {"min": 2, "hint": 2 + len(symbols)}
                for shape, dim in zip(shapes, step["in_dims"], strict=False):
                    if dim is not None:
                        shape.insert(dim, size)
        return {
            "symbols": symbols,
            "inputs": [dense(shape) for shape in shapes],
            "calls": self.calls,
            "outputs": self.ref(outputs),
            "transforms": transforms,
        }


def dense(sizes):
    strides = [" * ".join(map(str, [1, *sizes[dim + 1 :]])) for dim in range(len(sizes))]
    return {"tensor": {"sizes": sizes, "strides": strides, "storage_offset": 0, "dtype": "float32"}}


def vmap(*in_dims, out_dims=0):
    return {"kind": "vmap", "in_dims": list(in_dims), "out_dims": out_dims}


def with_torch_func(function, step):
    if step["kind"] == "vmap":
        return torch.func.vmap(function, tuple(step["in_dims"]), step["out_dims"])
    return torch.func.functionalize(function, remove=step["remove"])


def by_definition(function, step):
    """vmap is a loop, and functionalize changes nothing that can be seen."""

    def looped(*inputs):
        dims = step["in_dims"]
        size = next(x.size(dim) for x, dim in zip(inputs, dims, strict=False) if dim is not None)
        results = [
            function(
                *(
                    x if dim is None else x.select(dim, n)
                    for x, dim in zip(inputs, dims, strict=False)
                )
            )
            for n in range(size)
        ]
        return tuple(
            torch.stack(column, step["out_dims"]) for column in zip(*results, strict=False)
        )

    return looped if step["kind"] == "vmap" else function


def check(record, answer, reference):
    """Compares outputs and changed inputs, at the hints and at larger accepted sizes."""
    assert "program" in answer, (answer, record)
    hints = {name: symbol["hint"] for name, symbol in record["symbols"].items()}
    assert accepts(answer["guards"], hints)
    for at in (hints, {name: size + 2 for name, size in hints.items()}):
        if not accepts(answer["guards"], at):
            continue
        function = as_function(record, at)
        for step in reversed(record["transforms"]):
            function = reference(function, step)
        ours, theirs = random_inputs(record, at), random_inputs(record, at)
        assert_same(
            [*replay(answer["program"], ours, at), *ours], [*function(*theirs), *theirs], record
        )
    check_is_functional(record, answer["program"])


def check_is_functional(record, program):
    """With functionalize outermost, only the last calls write, and they write to inputs."""
    outermost = record["transforms"][0]
    if outermost["kind"] != "functionalize":
        return
    calls = list(program["calls"])
    while (
        calls
        and calls[-1]["op"] == "aten.copy_.default"
        and calls[-1]["args"][0] in program["inputs"]
    ):
        calls.pop()
    for call in calls:
        schema = overload(call["kwargs"].get("op", call["op"]))._schema
        assert not schema.is_mutable, (call, record)
        if outermost == NO_VIEWS:
            assert not any(result.alias_info for result in schema.returns), (call, record)


def perceptron():
    f = Builder([3, 4], [5, 4], [5])
    x, weight, bias = f.values
    hidden = f("relu.default", f("linear.default", x, weight, bias))
    scores = f("softmax.int", f("mm.default", hidden, f("t.default", hidden)), -1)
    return f, [f("sum.default", scores), f("view.default", f("mul.Tensor", hidden, bias), [-1])]


def chained_views():
    f = Builder([4, 6], [3], [1])
    x, y, z = f.values
    sibling = f("t.default", x)
    rows = f("slice.Tensor", f("view.default", x, [4, 2, 3]), 0, 1, 4, 2)
    f("add_.Tensor", f("select.int", rows, 0, 1), y)
    f("mul_.Tensor", f("diagonal.default", sibling), z)
    return f, [f("add.Tensor", sibling, 1), f("sin.default", rows)]


def scratch_buffer():
    f = Builder([2, 6], [3], [])
    x, y, z = f.values
    buffer = f("exp.default", x)
    left, right = f("split.Tensor", buffer, 3, 1)
    f("sub_.Tensor", left, y)
    f("mul_.Tensor", f("unsqueeze.default", right, 0), z)
    return f, [buffer, f("cumsum.default", f("permute.default", right, [1, 0]), 0)]


STACKS = [
    [vmap(0, 0, 0)],
    [vmap(1, None, 0, out_dims=-1)],
    [vmap(0, None, None), vmap(0, 0, None)],
    [KEEP_VIEWS],
    [NO_VIEWS],
    [vmap(0, 0, None), KEEP_VIEWS],
    [KEEP_VIEWS, vmap(0, None, 0)],
]


@pytest.mark.parametrize("build", [perceptron, chained_views, scratch_buffer])
def test_a_recorded_program_gives_the_values_of_torch_func(build):
    f, outputs = build()
    records = [f.record(outputs, stack) for stack in STACKS]
    for record, answer in zip(records, transform(records), strict=False):
        assert not answer.get("guards")
        check(record, answer, with_torch_func)


def random_call(draw, f, x):
    def dim(extra=0):
        return draw.randrange(-max(x.dim() + extra, 1), max(x.dim() + extra, 1))

    def like():
        return f("sin.default", draw.choice([y for y in f.values if y.shape == x.shape]))

    views = [
        lambda: f("select.int", x, dim(), draw.choice([0, 1, -1])),
        lambda: f(
            "slice.Tensor",
            x,
            dim(),
            draw.choice([None, 1, -2]),
            draw.choice([None, 3, -1]),
            draw.choice([1, 2]),
        ),
        lambda: f("narrow.default", x, dim(), draw.choice([0, 1, -2]), 2),
        lambda: f("transpose.int", x, dim(), dim()),
        lambda: f("movedim.int", x, dim(), dim()),
        lambda: f("t.default", x),
        lambda: f("view.default", x, draw.choice([[-1], [2, -1], [-1, 3], [2, -1, 2]])),
        lambda: f("reshape.default", x, draw.choice([[-1], [2, -1], [-1, 3]])),
        lambda: f("flatten.using_ints", x, dim(), -1),
        lambda: f("unsqueeze.default", x, dim(1)),
        lambda: f("squeeze.default", x),
        lambda: f("diagonal.default", x, draw.choice([-1, 0, 1]), dim(), dim()),
        lambda: f("expand.default", x, [2, *x.shape]),
        lambda: f("unfold.default", x, dim(), 2, draw.choice([2, 3])),
        lambda: f("chunk.default", x, 2, dim()),
        lambda: f("unbind.int", x, dim()),
        lambda: f("hsplit.int", x, 2),
        lambda: f("detach.default", x),
        lambda: f("contiguous.default", x),
    ]
    others = [
        lambda: f("add_.Tensor", x, like()),
        lambda: f("copy_.default", x, like()),
        lambda: f("mul_.Scalar", x, 0.5),
        lambda: f("fill_.Scalar", x, draw.random()),
        lambda: f("cumsum_.default", x, dim()),
        lambda: f("tril_.default" if all(x.stride()) else "tril.default", x),
        lambda: f("cos.default", x),
        lambda: f("transpose_.default", f("alias.default", x), dim(), dim()),
    ]
    draw.choice(views if draw.random() < 0.6 else others)()


def random_function(seed):
    """Views of views, and writes through them. Calls that eager refuses are left out."""
    draw = random.Random(seed)
    f = Builder([4, 6], [2, 3, 4])
    while len(f.calls) < 12:
        try:
            random_call(
                draw,
                f,
                draw.choice([x for x in f.values[-4:] + f.values[:2] if x.numel()] or f.values),
            )
        except (RuntimeError, IndexError):
            continue
    return f


@pytest.mark.parametrize(
    "stack",
    [
        [KEEP_VIEWS],
        [NO_VIEWS],
        [vmap(0, 0)],
        [vmap(0, 0), NO_VIEWS],
        [NO_VIEWS, vmap(0, 0, out_dims=-1)],
        [KEEP_VIEWS, vmap(0, 0), vmap(0, 0)],
        [KEEP_VIEWS, NO_VIEWS],
    ],
    ids=lambda stack: "-".join(step.get("remove", "vmap") for step in stack),
)
def test_random_views_and_writes_keep_their_meaning(stack):
    functions = [random_function(seed) for seed in range(120)]
    records = [f.record(f.values[2:], stack) for f in functions]
    for record, answer in zip(records, transform(records), strict=False):
        check(record, answer, by_definition)
