"""Samples of views, copies and indexing."""

import torch

from samples import complex_, indices, mask, real

LAST = {"memory_format": torch.channels_last}


def on(sizes, *rest, make=real):
    """A call on one tensor."""
    return lambda: (make(*sizes), *rest)


def distinct(limit, *sizes):
    """Indices of which none comes twice, so that no write hides another."""
    return torch.randperm(limit)[: torch.Size(sizes).numel()].view(sizes)


def rows(limit, count, width):
    """Indices of which none comes twice in a row."""
    return torch.stack([distinct(limit, width) for _ in range(count)])


def selecting(count, *sizes):
    """A mask with `count` elements that are true."""
    return torch.randperm(torch.Size(sizes).numel()).view(sizes) < count


def tied(*sizes):
    return indices(3, *sizes).double()


def with_a_zero(*sizes):
    return real(*sizes) * ~selecting(1, *sizes)


def ascending(*sizes):
    return real(*sizes).sort().values


def bag(mode, scaled=False, last=False, padding=-1):
    def arguments():
        offsets = torch.tensor([0, 2, 2, 7] if last else [0, 2, 2])
        scales = real(7) if scaled else None
        return real(4, 2), indices(4, 7), offsets, False, mode, False, scales, last, padding

    return arguments


BAGS = [bag(0), bag(0, True, True), bag(0, True, padding=1), bag(1, padding=1), bag(2, last=True)]

VIEWS = {
    r"permute\..*": [on((2, 3, 4), [2, 0, -2]), on((), [])],
    r"(transpose|swapaxes|swapdims)\..*": [on((2, 3, 4), 0, -1), on((), 0, -1)],
    r"(t|mT|mH|adjoint|matrix_H)\..*": [on((2, 3), make=complex_), on(())],
    r"(mT|mH|adjoint)\..*": [on((2, 3, 4))],
    r"t\..*": [on((3,))],
    r"numpy_T\..*": [on((2, 3, 4))],
    r"move(dim|axis)\.int": [on((2, 3, 4), 0, -1), on((), 0, 0)],
    r"move(dim|axis)\.intlist": [on((2, 3, 4), [0, 1], [2, 0]), on((2,), [], [])],
    r"unsqueeze\..*": [on((2, 3), -1), on((), 0)],
    r"squeeze\.default": [on((2, 1, 3, 1)), on((2,)), on(())],
    r"squeeze\.dim": [on((2, 1, 3), 1), on((2, 1), 0), on((), 0)],
    r"squeeze\.dims": [on((2, 1, 1), [0, -1]), on((2, 1), [])],
    r"(expand|broadcast_to)\..*": [on((3, 1), [2, -1, 4]), on((), [2])],
    r"expand_as\..*": [lambda: (real(3, 1), real(2, 3, 4))],
    r"broadcast_tensors\..*": [lambda: ([real(3, 1), real(2, 3, 4), indices(3, 4)],)],
    r"(meshgrid\.default|cartesian_prod\..*)": [lambda: ([real(3), real(2), real(4)],)],
    r"meshgrid\.indexing": [lambda: ([real(3), real(), real(4)], {"indexing": "xy"})],
    r"atleast_.d\.default": [on(()), on((2,)), on((2, 3))],
    r"atleast_.d\.Sequence": [lambda: ([real(), real(2, 3)],)],
    r"contiguous\..*": [lambda: (real(2, 3).t(),), on((2, 3)), on((2, 3, 4, 5), LAST)],
    r"(clone|_to_copy)\..*": [lambda: (real(2, 3).t(),), on(()), on((2, 3, 4, 5), LAST)],
    r"to\.dtype": [on((2, 3), torch.complex128), on((2,), torch.float64, make=complex_)],
    r"(to\.other|type_as\..*)": [lambda: (real(2), complex_(3)), lambda: (real(2), real(3))],
    r"to\.device": [on((2, 3), torch.device("cpu"), torch.float32)],
    r"to\.dtype_layout": [on((2, 3, 4, 5), LAST), on((2,), {"copy": True})],
    r"_to_cpu\..*": [lambda: ([real(2), real(3)],)],
    r"_autocast_to_full_precision\..*": [lambda: (real(2).half(), True, True)],
    r"_autocast_to_reduced_precision\..*": [
        lambda: (real(2).float(), True, True, torch.half, torch.half)
    ],
    r"(view_as_real|real|imag|_?conj|resolve_conj|_neg_view)\..*": [on((2, 3), make=complex_)],
    r"view_as_complex\..*": [lambda: (real(3, 4)[:, :2].clone(),)],
    r"view\.dtype": [on((2, 3), torch.int64)],
    r"(view|_unsafe_view|reshape|_reshape_copy)\.default": [on((2, 6), [3, -1]), on((), [1, 1])],
    r"(reshape|_reshape_copy)\.default": [lambda: (real(2, 6).t(), [-1])],
    r"(view_as|reshape_as)\..*": [lambda: (real(2, 6), real(3, 4))],
    r"_reshape_from_tensor\..*": [lambda: (real(2, 6), torch.tensor([3, 4]))],
    r"_reshape_alias\..*": [on((2, 6), [3, 4], [4, 1])],
    r"ravel\..*": [on((2, 3)), lambda: (real(2, 3).t(),), on(())],
    r"flatten\.using_ints": [on((2, 3, 4), 1), on((2, 3), 1), on(())],
    r"unflatten\.int": [on((2, 6), 1, [-1, 3])],
    r"select\.int": [on((2, 3, 4), -2, -1), on((3,), 0, 1)],
    r"slice\.Tensor": [on((2, 7), 1, 1, None, 2), on((2, 7), 0), on((7,), 0, -4, -1)],
    r"narrow\.default": [on((2, 7), 1, -4, 3)],
    r"narrow\.Tensor": [lambda: (real(2, 7), 1, torch.tensor(2), 3)],
    r"diagonal\..*": [on((2, 3, 4), 1, 2, 0)],
    r"linalg_diagonal\..*": [on((2, 3, 4))],
    r"unfold\..*": [on((7, 2), 0, 3, 2), on((2, 7), 1, 2, 3), on((), 0, 1, 1)],
    # For overlapping windows the kernel checks less than its derivative must. `unfold` has those.
    r"unfold_backward\..*": [on((4, 3, 2), [4, 8], 1, 2, 3)],
    r"as_strided\..*": [on((3, 4), [2, 3], [1, 2]), on((7,), [2, 2], [0, 3])],
    r"slice_inverse\..*": [lambda: (real(3, 4), real(3, 4))],
    r"(unsafe_)?(split\.Tensor|chunk\..*)|tensor_split\.sections": [on((2, 7), 3, -1)],
    r"split\.sizes|(unsafe_)?split_with_sizes\..*": [on((7, 2), [3, 0, 4])],
    r"tensor_split\.indices|.split\.array": [on((5, 5, 5), [3, 1])],
    r"tensor_split\.tensor_indices_or_sections": [lambda: (real(5, 2), torch.tensor([1, 3]))],
    r".split\.int": [on((4, 4, 4), 2)],
    r"unbind\.int": [on((2, 3), 1), on((3,))],
    r"resize\..*": [on((2, 3), [2, 2])],
    r"resize_as\..*": [lambda: (real(2, 3), real(5))],
    r"set\.source_Tensor": [lambda: (real(2), real(3, 4))],
}

COPIES = {
    r"copy\..*": [lambda: (real(2, 3), real(3)), lambda: (real(2), indices(3, 2))],
    r"select_scatter\..*": [lambda: (real(2, 3), real(2), 1, -1)],
    r"slice_scatter\..*": [lambda: (real(2, 7), real(2, 3), 1, 1, None, 2)],
    r"diagonal_scatter\..*": [lambda: (real(3, 2, 3), real(2, 3), 0, 0, 2)],
    r"as_strided_scatter\..*": [lambda: (real(3, 4), real(2, 2), [2, 2], [1, 5])],
    r"(cat|concat|concatenate)\..*": [
        lambda: ([real(2, 3), complex_(2, 4), indices(3, 2, 1)], -1),
        lambda: ([real(0), real(2, 3)], 1),
    ],
    r"_?stack\..*": [lambda: ([real(2, 3), real(2, 3)], -1), lambda: ([real(), real()],)],
    r"(.|row_|column_)stack\..*": [lambda: ([real(3), real(3)],)],
    r"block_diag\..*": [lambda: ([real(2, 3), real(), complex_(2)],)],
    r"_chunk_cat\..*": [lambda: ([real(2, 5, 3), real(2, 4)], 1, 2)],
    r"combinations\..*": [on((4,), 3), on((3,), 2, True), on((3,), 1)],
    r"pad_sequence\..*": [
        lambda: ([real(2, 3), real(4, 3)],),
        lambda: ([real(4), real(2)], True, 0.5, "left"),
    ],
    r"flatten_dense_tensors\..*": [lambda: ([real(2, 3), real(4)],)],
    r"unflatten_dense_tensors\..*": [lambda: (real(10), [real(2, 3), real(4)])],
    r"roll\..*": [on((3, 4), [1, -2], [0, 1]), on((3, 4), [5])],
    r"diff\..*": [lambda: (real(2, 5), 2, 1, real(2, 1), real(2, 3)), on((4,), 1, make=mask)],
    r"flip\..*": [on((2, 3, 4), [0, -1]), on((2,), []), on((), [0])],
    r"rot90\..*": [on((2, 3, 4), 3, [2, 0])],
    r"(repeat|tile)\.default": [on((2, 3), [2, 1, 3]), on((2,), [1]), on((), [2])],
    r"repeat_interleave\.self_int": [on((2, 3), 2, 0), on((2, 3), 2), on((), 3)],
    r"repeat_interleave\.self_Tensor": [
        lambda: (real(2, 3), torch.randperm(3) + 1, 1, {"output_size": 6})
    ],
    r"repeat_interleave\.Tensor": [lambda: (torch.randperm(3), {"output_size": 3})],
    r"diag_embed\..*": [on((2, 3), -1, 0, 2)],
    r"diag(flat)?\..*": [on((3,), 1), on((3, 4), -1)],
    r"fill_diagonal_\..*": [on((7, 2), 2.0, True), on((3, 4), 2.0), on((3, 3, 3), 2.0)],
    r"trace_backward\..*": [on((), [3, 4])],
    r"pixel_shuffle\..*": [on((8, 2, 3), 2), on((3, 4, 2, 3), 2)],
    r"pixel_unshuffle\..*": [on((3, 2, 4), 2), on((3, 2, 4, 6), 2)],
    r"(native_)?channel_shuffle\..*": [on((2, 6, 3), 2)],
    r"im2col\..*": [on((2, 3, 4, 5), [2, 2], [1, 2], [1, 0], [2, 1])],
    r"col2im\..*": [on((8, 9), [4, 4], [2, 2], [1, 1], [0, 0], [1, 1])],
    r"constant_pad_nd\..*": [on((3, 4), [1, -1, 0, 2], 0.5)],
    r"pad\..*": [
        on((2, 3, 4), [1, 2], mode) for mode in ("constant", "reflect", "replicate", "circular")
    ],
    r"_pad_enum\..*": [on((2, 3, 4), [1, 2], 1)],
    r"_pad_circular\..*": [on((2, 3, 4), [1, 2, -1, 1])],
}


def index_lists():
    """Indices into a tensor of sizes [3, 4, 5], with the sizes of what they pick."""
    return [
        ([distinct(3, 2)], (2, 4, 5)),
        ([None, distinct(4, 2, 1), distinct(5, 3)], (3, 2, 3)),
        ([distinct(3, 2), None, distinct(5, 2) - 5], (2, 4)),
        ([None, None, distinct(5)], (3, 4)),
        ([None, selecting(2, 4, 5)], (3, 2)),
        ([selecting(2, 3), None, distinct(5, 2)], (2, 4)),
    ]


def picking(number):
    return lambda: (real(3, 4, 5), index_lists()[number][0])


def putting(number, accumulate, dropped=0):
    def arguments():
        chosen, sizes = index_lists()[number]
        return real(3, 4, 5), chosen, real(*sizes[dropped:]), accumulate

    return arguments


def scattering(make, reduce, **named):
    return lambda: (make(3, 4), 1, indices(4, 2, 5), make(2, 5), reduce, named)


def slicing(make, reduce, **named):
    return lambda: (make(3, 4), 1, indices(4, 5), make(3, 5), reduce, named)


INDEXING = {
    r"(_unsafe_)?index\.Tensor": [picking(n) for n in range(4)],
    r"index\.Tensor": [picking(4), picking(5)],
    r"index_put\..*": [
        *(putting(n, n % 2 == 1) for n in range(6)),
        putting(1, False, dropped=1),
        putting(4, False, dropped=2),
        lambda: (real(3, 4), [mask(3)], real(4), True),
    ],
    r"(_unsafe_index_put|_index_put_impl)\..*": [putting(1, True), putting(2, False)],
    r"_unsafe_masked_index\..*": [lambda: (real(3, 4), mask(5, 1), [indices(7, 5)], 0.5)],
    r"_unsafe_masked_index_put_accumulate\..*": [
        lambda: (real(3, 4), mask(5, 1), [indices(7, 5)], real(5, 4))
    ],
    r"index_select\..*": [
        lambda: (real(3, 4), 1, indices(4, 5)),
        lambda: (real(3, 4), 0, indices(3)),
        lambda: (real(), 0, indices(1, 1)),
    ],
    r"gather\..*": [lambda: (real(3, 4), 1, indices(4, 2, 5)), lambda: (real(), 0, indices(1, 3))],
    r"take\..*": [lambda: (real(3, 4), indices(12, 2, 5) - 6)],
    r"take_along_dim\..*": [
        lambda: (real(3, 4), indices(4, 1, 5), 1),
        lambda: (real(3, 4), indices(12, 5)),
    ],
    r"(scatter\.src|scatter_add\..*)": [
        lambda: (real(3, 4), 1, rows(4, 2, 3), real(2, 3)),
        lambda: (real(3, 4), 1, rows(4, 2, 3), real(3, 5)),
        lambda: (real(), 0, indices(1), real()),
    ],
    r"scatter\.value": [lambda: (real(3, 4), 1, indices(4, 2, 3), 0.5)],
    r"scatter\.reduce": [
        lambda: (real(3, 4), 1, indices(4, 2, 3), real(2, 3), {"reduce": "multiply"})
    ],
    r"scatter\.value_reduce": [lambda: (real(3, 4), 1, indices(4, 2, 3), 0.5, {"reduce": "add"})],
    r"scatter_reduce\.two": [
        scattering(real, "sum", include_self=False),
        scattering(real, "mean", include_self=False),
        scattering(tied, "amax"),
    ],
    r"index_reduce\..*": [
        slicing(real, "mean"),
        slicing(with_a_zero, "prod"),
        slicing(real, "prod", include_self=False),
        slicing(real, "amin", include_self=False),
    ],
    r"index_add\..*": [lambda: (real(3, 4), 1, indices(4, 5), real(3, 5), {"alpha": 2})],
    r"index_(add|copy)\..*": [
        lambda: (real(3, 4), 0, distinct(3, 2), real(2, 4)),
        lambda: (real(), 0, indices(1, 1), real()),
    ],
    r"index_fill\.int_Scalar": [lambda: (real(3, 4), 1, indices(4, 3) - 2, 0.5)],
    r"index_fill\.int_Tensor": [lambda: (real(3, 4), 0, indices(3, 2), real())],
    r"put\..*": [
        lambda: (real(3, 4), distinct(12, 2, 3), real(6)),
        lambda: (real(3, 4), indices(12, 5) - 6, real(5), True),
    ],
    r"masked_scatter\..*": [lambda: (real(3, 4), mask(4), real(2, 7))],
    r"masked_scatter_backward\..*": [lambda: (real(3, 4), mask(4), [2, 7])],
    r"masked_select\..*": [lambda: (real(3, 1), selecting(2, 4))],
    r"masked_select_backward\..*": [lambda: (real(6), real(3, 1), selecting(2, 4))],
    r"gather_backward\..*": [lambda: (real(2, 5), real(3, 4), 1, indices(4, 2, 5), False)],
    r"index_select_backward\..*": [lambda: (real(3, 5), [3, 4], 1, indices(4, 5))],
    r"embedding\..*": [
        lambda: (real(4, 2), indices(4, 3, 5)),
        lambda: (real(4, 2), indices(4, 5), -1, True),
        lambda: (real(4, 2), indices(4, 5), 1),
    ],
    r"embedding_dense_backward\..*": [lambda: (real(3, 5, 2), indices(4, 3, 5), 4, 1, False)],
    r"embedding_backward\..*": [lambda: (real(5, 2), indices(4, 5), 4, -1, False, False)],
    r"embedding_renorm\..*": [lambda: (real(4, 3), indices(4, 2), 0.5, 2.0)],
    r"_embedding_bag(_forward_only)?\..*": BAGS,
    r"embedding_bag\.default": [lambda: bag(1)()[:-1]],
    r"embedding_bag\.padding_idx": [bag(1, padding=-2)],
    r"searchsorted\.Tensor": [
        lambda: (ascending(5), real(2, 3)),
        lambda: (ascending(2, 5), real(2, 3), {"right": True}),
        lambda: (torch.arange(4.0).flip(0), real(3) + 1, {"sorter": torch.arange(4).flip(0)}),
    ],
    r"searchsorted\.Scalar": [lambda: (ascending(5), 0.1)],
    r"bucketize\.Tensor": [lambda: (real(2, 3), ascending(5))],
    r"bucketize\.Scalar": [lambda: (0.1, ascending(5))],
    r"histc\..*": [on((3, 7), 4), on((9,), 3, -0.5, 0.5)],
    r"nonzero_static\..*": [on((2, 3, 2), {"size": 7, "fill_value": -2}, make=mask)],
    r"one_hot\..*": [lambda: (indices(4, 2, 3), 5)],
    r"bincount\..*": [lambda: (indices(4, 7), real(7))],
}

SAMPLES = VIEWS | COPIES | INDEXING
SKIPPED = {
    r"slice_inverse\..*": ("vmap.*", "a loop takes its offset in the whole batch's storage"),
    r"embedding\..*": (r"...\.vjp", "PyTorch's second derivative ignores scale_grad_by_freq"),
    r"tensor_split\.tensor.*": (".*vjp", "a cotangent is drawn in the sizes of one content"),
    r"as_strided_scatter\..*": (".*vjp", "PyTorch's gradient of self fails its own gradcheck"),
    r"_?pin_memory\..*": (".*", "it needs an accelerator"),
}
