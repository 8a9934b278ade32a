"""Statistics, losses of every dtype, optimisers and primitives agree with eager PyTorch."""

import os
import re

import pytest
from calls import draw_call
from eager import Draw, faults, overload, symshape

CALLS_PER_OVERLOAD = int(os.environ.get("SYMSHAPE_CALLS", "8"))
OPERANDS = ["self", "other", "inp", "input", "a", "b", "c", "A"]
CPU = {"device": "cpu"}
MAKERS = []


def makes(pattern):
    def register(maker):
        MAKERS.append((re.compile(pattern), maker))
        return maker

    return register


def floating(a):
    if a.draw.chance(0.9):
        a.dtype = a.draw.choice(["float32", "float64"])


def same(a, dtype=None):
    return a.like(a.draw.nearly(a.sizes), dtype)


@makes(
    "l1_loss|kl_div|(poisson_nll|margin_ranking|hinge_embedding|triplet_margin)_loss|dist|_add_relu_?"
)
def of_equal_rank(a):
    def part():
        return a.like([1 if a.draw.chance(0.1) else n for n in a.sizes])

    names = "self input input1 input2 other target anchor positive negative".split()
    if "Scalar" in a.name:
        names.remove("other")
    return {name: part() for name in names} | {"reduction": a.draw.randint(0, 2)}


@makes("cosine_embedding_loss")
def cosines(a):
    a.sizes = a.draw.sizes(a.draw.choice([1, 2, 2]))
    return of_equal_rank(a) | {"target": a.like(a.sizes[:-1])}


@makes("(nan)?quantile")
def quantiles(a):
    floating(a)
    given = {"interpolation": a.draw.choice(["linear", "lower", "midpoint", "nearest", "cubic"])}
    return (
        given if "scalar" in a.name else given | {"q": a.like(a.draw.sizes(a.draw.randint(0, 1)))}
    )


@makes("cov|corrcoef")
def covariances(a):
    a.sizes = a.draw.sizes(a.draw.choice([0, 1, 2, 2, 2, 2, 3]))

    def weights(dtype):
        count = a.sizes[-1:]
        # Eager refuses weights whose sum is 0.
        return a.like(count, dtype) if a.draw.chance(0.5) and count in ([], [2], [3]) else None

    return {"fweights": weights("int64"), "aweights": weights(a.draw.choice(["float32", None]))}


@makes("(cumulative_)?trap(ezoid|z)")
def trapezoids(a):
    dim = a.draw.dim(a.rank)
    along = a.sizes[dim:][:1]
    return {"dim": dim, "x": a.like(a.draw.choice([a.sizes, along, a.draw.broadcastable(a.sizes)]))}


@makes("gradient")
def gradients(a):
    a.sizes = [a.draw.size([1, 2, 3, 3, 4, 4, 5]) for _ in range(a.draw.randint(1, 4))]
    dims = a.draw.sample(range(a.rank), a.draw.randint(1, a.rank))
    given = {"dim": dims, "edge_order": a.draw.choice([1, 1, 1, 2, 2, 3]), "spacing": 0.5}
    if a.name.endswith("int"):
        given["dim"] = a.draw.choice([None, dims[0]])
        dims = range(a.rank) if given["dim"] is None else dims[:1]
    if "tensorarray" in a.name:
        given["spacing"] = [a.like([a.sizes[dim]]) for dim in dims]
    elif "scalarrayarray" in a.name or "scalarrayint" in a.name:
        given["spacing"] = [a.draw.choice([2, 0.5]) for _ in dims]
    return given | {"self": a.like(a.sizes, a.dtype)}


@makes("_?histogram.*")
def histograms(a):
    floating(a)
    count, points = 1, a.sizes
    if "dd" in a.name:
        count, points = a.draw.randint(1, 3), a.draw.sizes(a.draw.randint(1, 2))
        a.sizes = [*points, count]
    bins = [a.draw.choice([0, 1, 2, 2, 3, 3]) for _ in range(count + a.draw.chance(0.05))]
    if "ensor" in a.name:
        bins = [a.like([a.draw.size([n + 1])]) for n in bins]
    return {
        "self": a.like(a.sizes, a.dtype),
        "bins": bins if "dd" in a.name and "int_bins" not in a.name else bins[0],
        "range": a.draw.choice([None, None, [0.0, 2.0] * count, [0.0, 2.0] * count, [1.0, 0.0]]),
        "weight": a.like(points) if a.draw.chance(0.4) else None,
    }


@makes("_?segment_reduce.*")
def segments(a):
    floating(a)
    a.sizes = [a.draw.size([1, 2, 3]) for _ in range(a.draw.randint(1, 3))]
    axis, count = a.draw.randrange(a.rank), a.draw.randint(1, 3)
    by_offsets = a.draw.chance(0.5)
    runs = a.index([*a.sizes[:axis], count + by_offsets])
    reduced = [*a.sizes[:axis], count, *a.sizes[axis + 1 :]]
    return {
        "data": a.like(a.sizes, a.dtype),
        "reduce": a.draw.choice(["sum", "mean", "prod", "max", "min", "median"]),
        "lengths": None if by_offsets else runs,
        "offsets": runs if by_offsets else None,
        "indices": None,
        "axis": axis,
        "unsafe": True,
        "initial": 1,
        "grad": a.like(reduced, a.dtype),
        "output": a.like(reduced, a.dtype),
    }


@makes("_masked_softmax.*")
def masked_scores(a):
    floating(a)
    mask_type, mask = a.draw.choice([0, 1, 2]), a.sizes
    if "backward" not in a.name and a.draw.chance(0.5):
        batch, heads, length = a.draw.sizes(3)
        a.sizes, mask = [batch, heads, length, length], [batch if mask_type else length, length]
    scores = {name: a.like(a.sizes, a.dtype) for name in ("self", "grad_output", "output")}
    return scores | {"mask": a.mask(mask), "mask_type": mask_type}


@makes("glu(_backward)?_jvp")
def gated(a):
    a.dtype = "float32"
    half = [a.draw.size([1, 2]), 2]
    halves = {name: a.like(half, a.dtype) for name in ("glu", "grad_glu", "dgrad_glu")}
    wholes = {name: a.like([half[0], 4], a.dtype) for name in ("x", "dx", "grad_x")}
    return halves | wholes | {"dim": 1}


@makes("multi(label)?_margin_loss_backward")
def margins(a):
    floating(a)
    a.sizes = [a.draw.size([1, 2, 3]) for _ in range(a.draw.randint(1, 2))]
    reduction = a.draw.randint(0, 2)
    return {
        "grad_output": a.like([] if reduction else a.sizes[:-1]),
        "self": a.like(a.sizes),
        "target": a.index(a.sizes if "label" in a.name else a.sizes[:-1]),
        "is_target": a.like(a.sizes),
        "weight": None,
        "p": 1,
        "margin": 1,
        "reduction": reduction,
    }


@makes("_ctc_loss")
def ctc_kernel(a):
    floating(a)
    steps, classes, count = a.draw.size([2, 3]), a.draw.size([2, 3]), a.draw.randint(1, 3)
    lengths = [a.draw.randint(0, 2) for _ in range(count)]
    if "Tensor" in a.name:
        lengths = a.draw.tensor([count], "int64")
    return {
        "log_probs": a.like([steps, count, classes]),
        "targets": a.draw.tensor([count, 3], a.draw.choice(["int64", "int32"])),
        "input_lengths": lengths,
        "target_lengths": lengths,
        "blank": 0,
    }


@makes("_fused_(adamw?|sgd|adagrad)_?|_amp_.*")
def optimiser_steps(a):
    floating(a)
    shapes = [a.draw.sizes() for _ in range(2)]

    def states(kept=True):
        layout = "permuted" if a.draw.chance(0.5) else "contiguous"
        return [a.draw.tensor(sizes, a.dtype, layout) for sizes in shapes if kept]

    def single(dtype="float32"):
        return a.draw.tensor(a.draw.choice([[], [1]]), dtype, "contiguous")

    amsgrad, momentum = a.draw.chance(0.5), a.draw.choice([0.0, 0.5])
    return {name: states() for name in "grads exp_avgs exp_avg_sqs state_sums".split()} | {
        "self": single() if "update" in a.name else states(),
        "max_exp_avg_sqs": states(amsgrad != a.draw.chance(0.1)),
        "amsgrad": amsgrad,
        "momentum_buffer_list": states(momentum),
        "momentum": momentum,
        "state_steps": [single() for _ in shapes],
        "lr": single() if "tensor_lr" in a.name else 0.5,
        "grad_scale": single() if a.draw.chance(0.5) else None,
        "found_inf": a.draw.tensor([], "float32", fill=0),
        "inv_scale": single(),
        "growth_tracker": single("int32"),
        "growth_interval": 2,
    }


@makes("_foreach_(mm|addc(mul|div)_?)")
def lists(a):
    rows, inner, columns = a.draw.sizes(3)
    if "mm" in a.name:
        floating(a)
        return {"self": [a.like([rows, inner])], "mat2": [a.like([inner, columns])]}
    return {"scalars": a.draw.tensor([2], "float32", "contiguous")} if "Tensor" in a.name else {}


@makes("_(standard_gamma|dirichlet)_grad|infinitely.*|rrelu_with_noise_backward")
def of_equal_sizes(a):
    a.dtype = "float32"
    names = "self output x alpha total grad grad_output noise".split()
    return {name: a.like(a.sizes, a.dtype) for name in names}


@makes("cum(maxmin|prod)_backward|value_selecting.*")
def selected(a):
    a.dtype = "float64"
    a.sizes = [a.draw.size([1, 2, 3]) for _ in range(a.draw.randint(1, 3))]
    given = {name: a.like(a.sizes, a.dtype) for name in ("self", "grad", "input", "output")}
    return given | {
        "indices": a.draw.tensor(a.sizes, "int64", "permuted", fill=0),
        "sizes": a.integers(a.sizes),
        "keepdim": True,
    }


@makes("nuclear_norm|frobenius_norm")
def matrix_norms(a):
    a.sizes = a.draw.sizes(a.draw.choice([2, 2, 3]))
    return {"dim": [a.draw.dim(a.rank) for _ in range(a.draw.choice([1, 2, 2, 2, 2, 3]))]}


@makes(
    "range|kaiser_window|binomial|_standard_gamma|_sample_dirichlet|hash_tensor|linalg__powsum"
    "|norm_except_dim|mvlgamma_?|polygamma_|positive|isreal|_aminmax|_logcumsumexp|_dim_arange"
    "|_is_(all|any)_true|_efficientzerotensor|special_(multigammaln|ndtr|round|erf|expit|xlogy)"
)
def from_schema(a):
    # Eager divides by a step that it has truncated.
    return {"mode": 0, "step": a.draw.choice([1, 2, -1, 1.5])}


def prims_call(a):
    draw = a.draw
    if "pool" in a.name:
        floating(a)
        a.sizes = [draw.size([1, 2]), draw.size([1, 2]), draw.size([4, 5]), draw.size([4, 5])]
    if "fft" in a.name or "conj" in a.name:
        a.dtype = "float32" if "r2c" in a.name else "complex64"
    if "reshape" in a.name:
        a.sizes.append(draw.size())
    count = draw.randint(0, a.rank)
    order = draw.sample(range(a.rank), a.rank)
    if "broadcast_in_dim" in a.name:
        kept = sorted(order[:count])
        stretched = [1 if draw.chance(0.3) else a.sizes[dim] for dim in kept]
        return {"a": a.like(stretched), "shape": a.integers(a.sizes), "broadcast_dimensions": kept}
    dense = draw.tensor(a.sizes, layout="permuted")["tensor"]["strides"]
    given = {name: same(a, a.dtype if "fft" in a.name else None) for name in OPERANDS}
    return given | {
        "pred": same(a, "bool"),
        "offsets": [4, 8] if "rand" in a.name else a.index(a.sizes),
        "tensors": [same(a), same(a)],
        "shape": a.integers(a.sizes[::-1] if "reshape" in a.name else a.sizes),
        "dims": order[:count],
        "dimensions": [dim for dim in order if a.sizes[dim] == 1],
        "dim": order[:1] if "fft" in a.name else draw.randint(-1, 2),
        "start": draw.randint(0, 1),
        "end": draw.randint(0, 2),
        "permutation": order,
        "physical_layout": order,
        "kernel_size": [2, 2],
        "input_size": [9, 9],
        "padding": [0, 1],
        "dilation": [1, 1],
        "stride": [2, 1] if "pool" in a.name else a.integers(dense),
        "strides": a.integers(dense),
        "outer_length": draw.randint(1, 2),
        "dtype": {"dtype": draw.dtype()},
        "output_dtype": None,
        "mode": "rand",
        "device": CPU,
        "requires_grad": False,
    }


# Eager has no kernel for the first, and the others read a storage or data that is not drawn.
UNDRAWN_PRIMS = re.compile("xor_sum|as_strided|index_put|force_stride|resize|lookup_seed")


def maker_of(name):
    space, packet, _ = name.split(".")
    if space == "prims":
        return None if UNDRAWN_PRIMS.search(packet) else prims_call
    return next((maker for pattern, maker in MAKERS if pattern.fullmatch(packet)), None)


def draw_calls(mode, pattern=".*"):
    import torch._inductor.inductor_prims  # noqa: F401  It defines some of the primitives.

    names = [op["name"] for op in symshape("ops", "--json") if maker_of(op["name"])]
    return [
        draw_call(Draw(f"{name} {n}", mode), name, maker_of(name))
        for name in names
        if re.search(pattern, name) and overload(name)
        for n in range(CALLS_PER_OVERLOAD)
    ]


@pytest.mark.parametrize("mode", ["concrete", "symbolic", "unbacked"])
def test_rules_agree_with_eager(mode):
    found = faults(draw_calls(mode))
    assert not found, "\n".join(found[:20])
