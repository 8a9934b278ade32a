"""Samples of elementwise operators, reductions, factories, activations and losses."""

import math

import torch

from samples import complex_, indices, mask, positive, real

ORDERS = (0, 0.5, 1, 1.5, 2, 3, -1, math.inf, -math.inf)
REDUCTIONS = (0, 1, 2)
ADAM = {"beta1": 0.9, "beta2": 0.8, "weight_decay": 0.1, "eps": 1e-3}
SGD = {"weight_decay": 0.1, "momentum": 0.5, "dampening": 0.2}


def each(maker, *choices):
    return [lambda choice=choice: maker(choice) for choice in choices]


def with_zeros(*sizes):
    return real(*sizes) * mask(*sizes)


def with_nans(*sizes):
    values = real(*sizes)
    values[..., 1] = math.nan
    return values


def labels(*sizes):
    """Of three classes, of which the last is to be ignored."""
    classes = indices(3, *sizes)
    classes.view(-1)[0] = 1
    return classes


def label_lists():
    return torch.tensor([[3, 0, -1, 1], [1, 2, 0, -1], [-1, 0, 0, 0]])


def single(value):
    return torch.tensor(value, dtype=torch.float32)


def rate(as_tensor):
    return {"lr": single(0.1) if as_tensor else 0.1}


def adam(as_tensor, extras):
    lists = [[positive(2, 3)] for _ in range(5)]
    options = ADAM | rate(as_tensor) | {"amsgrad": extras, "maximize": extras}
    if extras:
        options |= {"grad_scale": single(2.0), "found_inf": single(0.0)}
    return (*lists[:4], lists[4] if extras else [], [single(3.0)], options)


def sgd(as_tensor, extras):
    flags = {"nesterov": extras, "maximize": extras, "is_first_step": False}
    return ([real(2, 3)], [real(2, 3)], [real(2, 3)], SGD | rate(as_tensor) | flags)


def adagrad(as_tensor):
    options = {"lr_decay": 0.1, "weight_decay": 0.1, "eps": 1e-3, "maximize": True}
    return ([real(2, 3)], [real(2, 3)], [positive(2, 3)], [single(3.0)], options | rate(as_tensor))


def alignment(lengths=list):
    return (real(5, 2, 4).log_softmax(2), indices(3, 2, 2) + 1, lengths([5, 4]), lengths([2, 1]))


def alignment_gradient(lengths=list):
    given = alignment(lengths)
    return (real(2), *given, *torch.ops.aten._ctc_loss(*given), 0)


def label_gradient():
    scores = real(3, 4)
    _, is_target = torch.ops.aten.multilabel_margin_loss_forward(scores, label_lists(), 0)
    return (real(3), scores, label_lists(), 0, is_target)


def likelihood_gradient(reduction, *image):
    scores, classes, weight = real(4, 3, *image), labels(4, *image), positive(3)
    forward = torch.ops.aten.nll_loss2d_forward if image else torch.ops.aten.nll_loss_forward
    loss, total = forward(scores, classes, weight, reduction, 2)
    return (real(*loss.shape), scores, classes, weight, reduction, 2, total)


def runs(reduction):
    return (positive(2, 5, 3), reduction, {"lengths": torch.tensor([[2, 3], [4, 1]]), "axis": 1})


def edges(count):
    return positive(count).cumsum(0) - 1


SAMPLES = {
    r"_add_relu\.Tensor": [lambda: (real(2, 3), real(3), {"alpha": 2})],
    r"_foreach_add\.ScalarList": [lambda: ([real(2, 3), real(3)], [0.5, 2])],
    r"logit\.default": [lambda: (positive(2, 3),), lambda: (positive(4, 3), 0.3)],
    # PyTorch has no complex derivative of it, and forgets to say so in place.
    r"silu\.default": [lambda: (real(2, 3),)],
    r"acosh\.default|arccosh\.default": [lambda: (positive(2, 3) + 1,), lambda: (complex_(3),)],
    r"(mvlgamma|special_multigammaln)\.default": [lambda: (positive(2, 3) + 1, 3)],
    r"special_zeta\.default": [lambda: (positive(3) + 1.5, positive(2, 3))],
    r"special_zeta\.self_scalar": [lambda: (2.5, positive(2, 3))],
    r"polar\.default": [lambda: (positive(2, 3), real(3))],
    r"complex\.default": [lambda: (real(2, 3), real(3))],
    r"prod\.dim_int|cumprod\.default": [lambda: (with_zeros(3, 4), 1), lambda: (complex_(4, 2), 0)],
    r"prod\.default": [lambda: (with_zeros(3),), lambda: (real(2, 3),), lambda: (complex_(3),)],
    r"nansum\.default|nanmean\.default": each(lambda dim: (with_nans(2, 3), dim), [1], None),
    r"linalg_vector_norm\.default": [
        *each(lambda order: (real(2, 3), order, [1]), *ORDERS),
        *each(lambda order: (complex_(2, 3), order), 1, 2, 3, math.inf),
        *each(lambda order: (real(2, 3) * torch.tensor([[0], [1]]), order, [1]), 1, 2, 3),
    ],
    r"linalg_matrix_norm\.default": each(lambda p: (real(3, 2, 4), p, [2, 0]), 1, -1, 2, -math.inf),
    r"linalg_matrix_norm\.str_ord": each(lambda p: (real(3, 2, 4), p, [2, 0], True), "fro", "nuc"),
    r"linalg__powsum\.default": [lambda: (real(2, 3), 3, [1])],
    r"nuclear_norm\.default": [lambda: (real(2, 3),)],
    r"(nuclear|frobenius)_norm\.dim": [lambda: (real(2, 3, 4), [0, 2])],
    r"renorm\.default": [lambda: (real(4, 3), 2, 0, 0.9)],
    # PyTorch's gradient is wrong for an empty list of dimensions.
    r"(var|std)(_mean)?\.dim": [lambda: (real(3, 4), [0], False), lambda: (complex_(3, 4), None)],
    r"(var|std)(_mean)?\.correction": [
        lambda: (real(2, 3, 4), [0, 2], {"correction": 1.5, "keepdim": True}),
        lambda: (real(3, 1).expand(3, 2).clone(), [1]),
    ],
    r"sub(tract)?\.Scalar": [lambda: (real(2, 3), 2, 3)],
    r"glu\.default": [lambda: (real(3, 4), 1)],
    r"_prelu_kernel_backward\.default": [lambda: (real(2, 3), real(2, 3), real(3))],
    r"sum_to_size\.default": [lambda: (real(2, 3, 4), [3, 1])],
    r"(nan)?quantile\.default": [
        *each(
            lambda way: (real(4, 3), positive(2), 0, {"interpolation": way}), "linear", "nearest"
        ),
        lambda: (real(2, 3), positive(), None, True, {"interpolation": "midpoint"}),
    ],
    r"nanquantile\.scalar": [lambda: (with_nans(2, 4), 0.3, 1)],
    r"quantile\.scalar": [lambda: (real(2, 4), 0.3, 1, {"interpolation": "higher"})],
    r"cov\.default": [
        lambda: (complex_(2, 4),),
        lambda: (real(4), {"correction": 0}),
        lambda: (real(2, 4), {"fweights": indices(3, 4) + 1, "aweights": positive(4)}),
    ],
    r"corrcoef\.default": [lambda: (real(2, 4),)],
    r"(cumulative_)?trap(ezoid|z)\.x": [lambda: (real(3, 4), real(3), {"dim": 0})],
    r"gradient\.tensorarray": each(
        lambda order: (real(4, 5), {"spacing": [edges(5)], "dim": [1], "edge_order": order}), 1, 2
    ),
    r"gradient\.tensorarrayint": [lambda: (real(4, 5), {"spacing": [edges(4), edges(5)]})],
    r"gradient\.scalarint": [lambda: (real(4, 5), {"spacing": 0.5, "edge_order": 2})],
    r"gradient\.scalararray": [lambda: (real(4, 5), {"spacing": 2, "dim": [0]})],
    r"gradient\.scalarrayint": [lambda: (real(4, 5), {"spacing": [2, 0.5]})],
    r"gradient\.scalarrayarray": [lambda: (real(4, 5), {"spacing": [2], "dim": [-1]})],
    r"histogram\.bin_ct": [
        lambda: (real(3, 4), 3, {"weight": positive(3, 4), "density": True}),
        lambda: (real(9), 4, {"range": [-0.5, 0.5]}),
    ],
    r"histogram\.bins_tensor": [lambda: (real(9), edges(4))],
    r"histogramdd\.default|_histogramdd_(bin_edges|from_bin_cts)\.default": [
        lambda: (real(9, 2), [2, 3], {"density": True})
    ],
    r"histogramdd\.int_bins": [lambda: (real(9, 2), 2)],
    r"histogramdd\.TensorList_bins|_histogramdd_from_bin_tensors\.default": [
        lambda: (real(9, 2), [edges(3), edges(4)], {"weight": positive(9)})
    ],
    r"segment_reduce\.default": each(runs, "sum", "mean", "prod", "max"),
    r"_segment_reduce_backward\.default": [lambda: (real(2, 2, 3), real(2, 2, 3), *runs("mean"))],
    r"value_selecting_reduction_backward\.default": [
        lambda: (real(2), 1, indices(3, 2), [2, 3], False)
    ],
    r"cummaxmin_backward\.default": [lambda: (real(2, 3), real(2, 3), indices(3, 2, 3), 1)],
    r"_cum(max|min)_helper\.default": [lambda: (real(2, 3), real(2, 3), indices(3, 2, 3), 1)],
    r"_masked_softmax\.default": [
        lambda: (real(2, 3), torch.eye(2, 3, dtype=torch.bool), 1, 2),
    ],
    r"_masked_softmax_backward\.default": [lambda: (real(2, 3), positive(2, 3), mask(2, 3), 1)],
    r"glu_jvp\.default": [lambda: (real(3, 2), real(3, 4), real(3, 4), 1)],
    r"glu_backward_jvp\.default": [
        lambda: (real(3, 4), real(3, 2), real(3, 4), real(3, 2), real(3, 4), 1)
    ],
    r"infinitely_differentiable_gelu_backward\.default": [lambda: (real(2, 3), real(2, 3))],
    r"gelu\.default": each(lambda way: (real(2, 3) * 3, {"approximate": way}), "none", "tanh"),
    r"hard(swish|sigmoid)\.default|relu6\.default": [lambda: (real(3, 4) * 7,)],
    r"nll_loss(_forward|_nd)?\.default": [
        *each(lambda how: (real(4, 3), labels(4), positive(3), how, 2), *REDUCTIONS),
        lambda: (real(3), torch.tensor(1), None, 0, -100),
    ],
    r"nll_loss(2d|2d_forward|_nd)\.default": each(
        lambda how: (real(2, 3, 4, 5), labels(2, 4, 5), None, how, 2), *REDUCTIONS
    ),
    r"nll_loss_backward\.default": each(likelihood_gradient, *REDUCTIONS),
    r"nll_loss2d_backward\.default": each(lambda how: likelihood_gradient(how, 2, 5), *REDUCTIONS),
    r"binary_cross_entropy_backward\.default": [
        lambda: (real(), positive(2, 3), positive(2, 3), positive(3), 1)
    ],
    r"_(log_)?softmax_backward_data\.default": [lambda: (real(2, 3), real(2, 3), 0, torch.float64)],
    r"prims\.prepare_softmax_online\.default": [lambda: (real(2, 3), 1)],
    r"cross_entropy_loss\.default": [
        *each(lambda how: (real(4, 3, 2), labels(4, 2), positive(3), how, 2, 0.2), *REDUCTIONS),
        lambda: (real(4, 3), labels(4)),
        lambda: (real(4, 3), positive(4, 3), positive(3), 1, -100, 0.2),
    ],
    r"multi_margin_loss\.default": [
        *each(lambda how: (real(4, 3), labels(4), 2, 0.5, positive(3), how), *REDUCTIONS),
        lambda: (real(3), labels()),
    ],
    r"multi_margin_loss_backward\.default": each(
        lambda p: (real(4), real(4, 3), labels(4), p, 0.5, positive(3), 0), 1, 2
    ),
    r"multilabel_margin_loss(_forward)?\.default": each(
        lambda how: (real(3, 4), label_lists(), how), *REDUCTIONS
    ),
    r"(hinge_embedding|soft_margin)_loss\.default": [
        lambda: (real(2, 3), mask(2, 3).double() * 2 - 1)
    ],
    r"cosine_embedding_loss\.default": [lambda: (real(4, 3), real(4, 3), mask(4).long() * 2 - 1)],
    r"(_ctc_loss\.default|ctc_loss\.IntList)": [alignment],
    r"_?ctc_loss\.Tensor": [lambda: alignment(torch.tensor)],
    r"_ctc_loss_backward\.default": [alignment_gradient],
    r"_ctc_loss_backward\.Tensor": [lambda: alignment_gradient(torch.tensor)],
    r"multilabel_margin_loss_backward\.default": [label_gradient],
    r"_fused_adamw?\.default": each(lambda extras: adam(False, extras), False, True),
    r"_fused_adamw?\.tensor_lr": [lambda: adam(True, False)],
    r"_fused_sgd\.default": each(lambda extras: sgd(False, extras), False, True),
    r"_fused_sgd\.tensor_lr": [lambda: sgd(True, False)],
    r"_fused_adagrad\.default": [lambda: adagrad(False)],
    r"_fused_adagrad\.tensor_lr": [lambda: adagrad(True)],
    r"_amp_foreach_non_finite_check_and_unscale\.default": [
        lambda: ([real(2, 3), with_nans(3)], single(0.0), single(0.5))
    ],
    r"_amp_update_scale\.default": [
        lambda: (single(4.0), indices(2).int(), mask().float(), 2.0, 0.5, 2)
    ],
    r"prims\.(add|atan2|div|ge|maximum|pow)\.default": [lambda: (positive(2, 3), positive(2, 3))],
    r"prims\.(bessel_i1e|cbrt|erf_inv|view_of|clone)\.default": [lambda: (real(2, 3),)],
    r"prims\.(sum|prod|amax|rev)\.default": [lambda: (real(2, 3, 4), [2, 0])],
    r"prims\.(collapse|collapse_view|split_dim)\.default": [lambda: (real(2, 4, 3), 1, 2)],
    r"prims\.broadcast_in_dim\.default": [lambda: (real(3, 1), [2, 3, 4], [1, 2])],
    r"prims\.convert_element_type\.default": [lambda: (real(2, 3), torch.float32)],
    r"prims\.fma\.default": [lambda: (real(2, 3), real(3), real(2, 1))],
    r"prims\.inductor_cvt_e8m0_rceil\.default": [lambda: (real(4, 5).float().round(decimals=1),)],
    r"prims\._low_memory_max_pool_with_offsets\.default": [
        lambda: (real(2, 3, 6, 7), [3, 2], [2, 1], [1, 0], [1, 2], False)
    ],
    r"prims\._low_memory_max_pool_offsets_to_indices\.default": [
        lambda: (indices(6, 2, 3, 3, 5), [3, 2], [6, 7], [2, 1], [1, 0], [1, 2])
    ],
    r"_foreach_mm\.default": [lambda: ([real(2, 3)], [real(3, 4)])],
    r"_foreach_addc(mul|div)\.Tensor": [lambda: ([real(2, 3)], [real(3)], [positive(3)], real(1))],
}
SKIPPED = {
    r"_foreach_m(ax|in)imum_?\.Scalar.*": ("jvp.*", "PyTorch adds the number to the tangent"),
    r"prims\..*": ("(?!vmap$).*", "PyTorch has no derivatives of primitives"),
    r"(_cum(max|min)_helper|_fused_(adamw?|sgd|adagrad)_|_amp_.*_)\..*": (
        ".*jp|.*jvp",
        "autograd does not see what it writes",
    ),
    r"cumprod_backward\..*": (".*", "its operands must belong together"),
    r"normal\.Tensor_Tensor|_standard_gamma\..*": (
        "jvp.*",
        "a difference of draws is no reference",
    ),
    r"_standard_gamma_grad\..*": (".*jp|.*jvp", "PyTorch has no derivative by its first operand"),
    r"rrelu_with_noise_functional\..*": (".*vjp", "PyTorch's gradient reads the old noise"),
    r"rrelu_with_noise.*": ("jvp.*", "autograd does not see what it writes"),
    r"_ctc_loss\..*": (".*", "its second result is uninitialised in part; ctc_loss checks it"),
    r"logical_(and|or|xor|not)_\..*": (".*jp|.*jvp", "autograd does not see what it writes"),
    r"(_cudnn_ctc_loss|_fused_dropout|_masked_scale)\..*": (".*", "the CPU has no kernel"),
}
