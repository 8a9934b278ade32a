"""Draws calls of the elementwise, reducing, factory, copying and indexing operators.

Most arguments are drawn from their names and types in the schema, so that they are usually valid
together. `SPECIAL` has the operators whose arguments must fit more closely.
"""

from eager import overload

NUMBERS = [0, 1, 1, 2, 2, 3, -1, 0.5, 0.5, 2.5, -1.5, True, 300, 1e6, {"complex": [1.0, 2.0]}]
FORMATS = [
    "contiguous_format",
    "preserve_format",
    "preserve_format",
    "channels_last",
    "channels_last_3d",
]
WORDS = {
    "approximate": ["none", "tanh"],
    "rounding_mode": ["floor", "trunc"],
    "filename": ["no/such/file"],
    "side": ["left", "right"],
    "reduce": ["sum", "prod", "mean", "amax", "add", "multiply"],
    "mode": ["constant", "constant", "reflect", "replicate", "circular"],
}


class Arguments:
    """The arguments of one call, drawn around the sizes and dtype of its first tensor."""

    def __init__(self, draw, name):
        self.draw = draw
        self.name = name
        self.sizes = draw.sizes()
        self.dtype = draw.dtype()

    @property
    def rank(self):
        return len(self.sizes)

    def like(self, sizes, dtype=None):
        dtype = dtype or (self.draw.dtype() if self.draw.chance(0.15) else self.dtype)
        return self.draw.tensor(sizes, dtype)

    def index(self, sizes):
        return self.draw.tensor(
            sizes, self.draw.choice(["int64"] * 8 + ["int32", "float32"]), fill=0
        )

    def mask(self, sizes):
        dtype = self.draw.choice(["bool"] * 12 + ["uint8", "int64"])
        return self.draw.tensor(sizes, dtype, fill=int(dtype != "int64"))

    def integers(self, sizes):
        return [self.draw.integer(size) for size in sizes]

    def tensor(self, parameter, first):
        draw = self.draw
        if parameter.is_out:
            # Resizing an `out` that is not empty is deprecated, and with indices it is erratic.
            sizes = [0] if "values" in self.name or draw.chance(0.6) else self.sizes
            dtype = draw.dtype() if draw.chance(0.2) else self.dtype
            return draw.tensor(sizes, "int64" if "ind" in parameter.name else dtype, "permuted")
        if parameter.name in ("mask", "condition"):
            return self.mask(draw.broadcastable(self.sizes))
        if parameter.name in ("value", "start", "end") and "lerp" not in self.name:
            return self.like([] if draw.chance(0.9) else [1])
        if first and parameter.alias_info and self.name.startswith(("nan_to_num", "tri")):
            # Whether these notice an expanded target depends on which of their paths runs.
            return draw.tensor(self.sizes, self.dtype, "permuted")
        if first and (parameter.alias_info or draw.chance(0.8)):
            return self.like(self.sizes, self.dtype)
        return self.like(draw.broadcastable(self.sizes))

    def integer(self, name):
        draw = self.draw
        if name.startswith("dim"):
            return draw.dim(self.rank)
        return draw.choice([-1, -2, 0]) if draw.chance(0.15) else draw.integer(draw.size())

    def value(self, parameter, first):
        draw, name = self.draw, parameter.name
        kind = str(parameter.real_type)
        if kind.startswith("Optional["):
            kind = kind[9:-1]
            if (
                draw.chance(0.3)
                or kind in ("Generator", "Layout", "Device")
                or name == "pin_memory"
            ):
                return None
        makers = {
            "Tensor": lambda: self.tensor(parameter, first),
            "List[Tensor]": lambda: [self.tensor(parameter, first) for _ in range(2)],
            "number": lambda: draw.choice(NUMBERS),
            "List[number]": lambda: [draw.choice(NUMBERS)] * 2,
            "float": lambda: draw.choice([0.0, 0.25, 0.5, 0.5, 1.0, 2.0, -1.0]),
            "bool": lambda: draw.chance(0.5),
            "int": lambda: self.integer(name),
            "List[int]": lambda: [
                self.integer(name) for _ in range(draw.choice([0, 1, 1, 2, 2, self.rank]))
            ],
            "str": lambda: "other" if draw.chance(0.05) else draw.choice(WORDS.get(name, ["text"])),
            "ScalarType": lambda: {"dtype": draw.dtype()},
            "MemoryFormat": lambda: {"memory_format": draw.choice(FORMATS)},
        }
        return makers[kind.replace("SymInt", "int")]()


def joined(a):
    dim = a.draw.dim(a.rank)

    def part():
        sizes = a.draw.nearly(a.sizes)
        if a.name.startswith(("cat", "conc")) and -a.rank <= dim < a.rank:
            sizes[dim] = a.draw.size()
        return a.draw.tensor(
            [0] if a.draw.chance(0.05) else sizes,
            a.dtype if a.draw.chance(0.9) else "int64",
            layout,
        )

    layout = a.draw.choice([None, "channels_last"])
    return {"tensors": [part() for _ in range(a.draw.choice([0, 1, 2, 2, 2, 2, 3, 3]))], "dim": dim}


def rolled(a):
    count = a.draw.choice([1, 1, 2])
    return {
        "shifts": [a.draw.randint(-3, 3) for _ in range(count)],
        "dims": [a.draw.dim(a.rank) for _ in range(a.draw.choice([0, count, count, count]))],
    }


def padded(a):
    pairs = (
        int(a.name[a.name.index("pad") + 3]) if a.name.startswith("re") else a.draw.randint(0, 3)
    )
    a.sizes = a.draw.sizes(pairs + a.draw.choice([0, 1, 1, 2, 2, 2, 2]))
    amounts = [
        a.draw.choice([-1, -2])
        if a.draw.chance(0.2)
        else a.draw.integer(a.draw.size([0, 0, 1, 1, 2]))
        for _ in range(2 * pairs)
    ]
    return {"pad": amounts, "padding": amounts}


def shuffled(a):
    factor = a.draw.choice([0, 1, 2, 2, 2, 3])
    a.sizes = [
        a.draw.size([0, 1, 2, 4, 4, 4, 6, 8, 18]) for _ in range(a.draw.choice([2, 3, 4, 4, 4, 5]))
    ]
    return {"upscale_factor": factor, "downscale_factor": factor, "groups": factor}


def patched(a):
    def pair(*choices):
        return [a.draw.choice(choices), a.draw.choice(choices)]

    given = {
        "kernel_size": pair(1, 2, 2),
        "dilation": pair(1, 1, 2),
        "padding": pair(0, 0, 1),
        "stride": pair(1, 2),
    }
    a.sizes = a.draw.sizes(a.draw.choice([3, 4, 4]))
    if a.name.startswith("col2im"):
        given["output_size"] = pair(0, 2, 3, 4, 5)
        counts = [
            (n + 2 * p - d * (k - 1) - 1) // s + 1
            for k, d, p, s, n in zip(*given.values(), strict=False)
        ]
        a.sizes[-3:] = [a.draw.size([4, 4, 8, 2]), a.draw.size([abs(counts[0] * counts[1])])]
    return given


def indexed(a):
    draw, picked = a.draw, a.draw.sizes(a.draw.choice([0, 1, 1, 2, 2, 3]))
    indices, dim, masked = [], 0, False
    while dim < a.rank and not (indices and draw.chance(0.3)):
        covered = 1
        if draw.chance(0.35) or (masked and a.sizes[dim] not in range(1, 9)):
            indices.append(None)
        elif draw.chance(0.25) and not any(indices):
            covered, masked = draw.randint(1, 2), True
            indices.append(a.mask(draw.nearly(a.sizes[dim : dim + covered])))
        else:
            # How many elements a mask selects is data, so nothing else may have to match it.
            indices.append(a.index([1] if masked else draw.broadcastable(picked)))
        dim += covered
    if not any(indices):
        indices[-1:] = [a.index(picked)]
    values = draw.choice([[], [1], a.sizes[dim:]] + ([] if masked else [picked + a.sizes[dim:]]))
    return {"indices": indices, "values": a.like(values if masked else draw.broadcastable(values))}


def gathered(a):
    sizes = [a.draw.size([0, 1, 1, 2]) if a.draw.chance(0.3) else n for n in a.sizes]
    if a.draw.chance(0.1):
        sizes = a.draw.sizes()
    source = a.like(a.draw.choice([sizes, sizes, a.sizes]))
    return {"index": a.index(sizes), "indices": a.index(sizes), "src": source, "source": source}


def sliced_by_index(a):
    dim, count = a.draw.dim(a.rank), a.draw.size()
    sizes = a.draw.nearly(a.sizes) if a.draw.chance(0.9) else a.draw.sizes(a.draw.randint(0, 2))
    if -len(sizes) <= dim < len(sizes):
        sizes[dim] = count
    return {
        "dim": dim,
        "index": a.index(a.draw.choice([[count]] * 8 + [[], [1, count]])),
        "source": a.like(sizes),
    }


def scattered_view(a):
    dim = a.draw.dim(a.rank)
    sizes = a.draw.nearly(a.sizes)
    if -a.rank <= dim < a.rank:
        sizes[dim % a.rank : dim % a.rank + 1] = [] if a.name.startswith("select") else [1]
    if a.name.startswith("diagonal"):
        return {
            "src": a.like(a.sizes[2:] + [a.draw.size([1, 2, 3])]),
            "offset": a.draw.randint(-1, 1),
            "dim1": 0,
            "dim2": 1,
        }
    if a.name.startswith("as_strided"):
        return {"src": a.like(a.draw.nearly([2])), "size": [2], "stride": [a.draw.randint(0, 3)]}
    return {
        "src": a.like(sizes),
        "dim": dim,
        "index": a.draw.randint(-2, 1),
        "start": 0,
        "end": 1,
        "step": 1,
    }


def differenced(a):
    dim = a.draw.dim(a.rank)

    def end():
        return (
            None
            if a.draw.chance(0.6)
            else a.like([1 if a.rank and d == dim % a.rank else n for d, n in enumerate(a.sizes)])
        )

    return {"dim": dim, "n": a.draw.randint(-1, 3), "prepend": end(), "append": end()}


def embedded(a):
    draw, count = a.draw, a.draw.size()
    a.sizes, a.dtype = (
        [draw.randint(1, 4), draw.size()],
        draw.choice(["float32", "float32", "float64", "bfloat16"]),
    )
    given = {"weight": a.like(a.sizes), "padding_idx": draw.choice([-1, -1, 0])}
    if "bag" not in a.name:
        return given | {"indices": a.index(draw.sizes())}
    # The bag kernels read indices and offsets as if they were contiguous, and need one bag.
    indices, offsets = (
        draw.tensor([n], draw.choice(["int64", "int32"]), "contiguous", fill=0)
        for n in (count, draw.choice([2, 3]))
    )
    return given | {
        "indices": indices,
        "offsets": offsets,
        "mode": draw.choice([0, 0, 1, 2]),
        "per_sample_weights": a.like([count]) if draw.chance(0.3) else None,
    }


def searched(a):
    sizes = a.draw.choice([a.sizes[:-1], []]) + [a.draw.size()]
    sequence = a.like(a.draw.nearly(sizes))
    return {
        "sorted_sequence": sequence,
        "boundaries": sequence,
        "sorter": a.index(sizes) if a.draw.chance(0.3) else None,
    }


def counted(a):
    a.sizes, a.dtype = (
        a.draw.sizes(a.draw.choice([1, 1, 1, 1, 2])),
        a.draw.choice(["int64"] * 5 + ["int32", "bool", "float32"]),
    )
    return {
        "weights": a.like(a.draw.nearly(a.sizes), a.draw.dtype()) if a.draw.chance(0.5) else None,
        "num_classes": a.draw.choice([-1, -1, -2, 0, 3]),
    }


def repeated(a):
    sizes = a.draw.choice([[], [1], a.sizes[:1], a.sizes[:1]])
    return {
        "repeats": a.draw.tensor(sizes, a.draw.choice(["int64", "int64", "int32", "float32"])),
        "output_size": None,
    }


def strided(a):
    order = a.draw.sample(range(a.rank), a.rank)
    return {
        "size": a.integers(a.sizes),
        "stride": [a.integer("stride") for _ in a.sizes],
        "physical_layout": order,
    }


SPECIAL = {
    joined: "cat concat concatenate stack hstack vstack dstack row_stack column_stack",
    rolled: "roll",
    padded: "pad constant_pad_nd _pad_circular reflection_pad1d reflection_pad2d reflection_pad3d "
    "replication_pad1d replication_pad2d replication_pad3d",
    shuffled: "pixel_shuffle pixel_unshuffle channel_shuffle",
    patched: "im2col col2im",
    indexed: "index index_put _index_put_impl _unsafe_index_put",
    gathered: "gather scatter scatter_add scatter_reduce take take_along_dim put",
    sliced_by_index: "index_select index_add index_copy index_reduce index_fill",
    scattered_view: "select_scatter slice_scatter diagonal_scatter as_strided_scatter",
    differenced: "diff",
    embedded: "embedding embedding_bag _embedding_bag _embedding_bag_forward_only",
    searched: "searchsorted bucketize",
    counted: "bincount one_hot",
    repeated: "repeat_interleave.Tensor repeat_interleave.self_Tensor",
    strided: "empty_strided new_empty_strided empty_permuted",
    lambda a: {"source": a.like([8000])}: "masked_scatter",
}
SPECIAL_BY_NAME = {name: maker for maker, names in SPECIAL.items() for name in names.split()}


def draw_call(draw, op, special=None):
    """A call of the overload named `op`. `special` gives some of its arguments by name."""
    name = op.removeprefix("aten.")
    arguments = Arguments(draw, name)
    packet = name.split(".")[0].rstrip("_")
    special = special or SPECIAL_BY_NAME.get(name) or SPECIAL_BY_NAME.get(packet)
    given = special(arguments) if special else {}
    args, kwargs = [], {}
    for n, parameter in enumerate(overload(op)._schema.arguments):
        if parameter.name in given:
            value = given[parameter.name]
        elif parameter.kwarg_only and parameter.has_default_value() and draw.chance(0.6):
            continue
        else:
            value = arguments.value(parameter, first=n == 0)
        if parameter.kwarg_only:
            kwargs[parameter.name] = value
        else:
            args.append(value)
    return draw.call(op, args, kwargs)
