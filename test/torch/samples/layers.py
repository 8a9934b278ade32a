"""Samples of convolutions, attention and normalisation."""

import torch

from samples import complex_, mask, positive, real

aten = torch.ops.aten
ALL = [True, True, True]
EPS = 0.01


def geometry(transposed=False, groups=1):
    return [2, 1], [1, 0], [1, 2], transposed, [int(transposed), 0], groups


def convolution(transposed, groups, bias=True):
    weight = real(4, 6 // groups, 3, 2) if transposed else real(6, 4 // groups, 3, 2)
    return real(2, 4, 5, 7), weight, real(6) if bias else None, *geometry(transposed, groups)


def convolution_backward(transposed, groups, wanted=ALL):
    image, weight, bias, *rest = convolution(transposed, groups)
    sizes = aten.convolution(image, weight, bias, *rest).shape
    return real(*sizes), image, weight, [6], *rest, wanted


def double_backward():
    gradient, image, weight, _, *rest = convolution_backward(False, 2)
    return real(*image.shape), real(*weight.shape), real(6), gradient, weight, image, *rest


def volume(*extra):
    return real(2, 4, 3, 5, 6), real(4, 4, 2, 3, 2), *extra


def image(*extra):
    return real(2, 4, 5, 6), real(4, 4, 3, 2), *extra


def channelwise(training=None, statistics=True, affine=True):
    parameters = (real(3), real(3)) if affine else (None, None)
    running = (real(3), positive(3)) if statistics else (None, None)
    return real(2, 3, 4, 5), *parameters, *running, *([] if training is None else [training])


def batch_norm_backward(training):
    x, weight, *_ = channelwise()
    mean, variance = real(3), positive(3)
    _, *saved = aten.native_batch_norm(x, weight, None, None, None, True, 0.1, EPS)
    return real(*x.shape), x, weight, mean, variance, *saved, training, EPS, ALL


def layer_norm_backward(rows):
    x, weight, bias = real(*rows, 3, 4), real(3, 4), real(3, 4)
    _, *saved = aten.native_layer_norm(x, [3, 4], weight, bias, EPS)
    return real(*x.shape), x, [3, 4], *saved, weight, bias, ALL


def weight_norm_backward():
    v, g = real(3, 4, 2), real(3, 1, 1)
    return real(3, 4, 2), v, g, aten._weight_norm_interface(v, g, 0)[1], 0


def attention(heads=4, keys=5):
    return real(2, 4, 3, 6), real(2, heads, keys, 6), real(2, heads, keys, 6)


def attention_backward():
    operands, bias = attention(heads=2), real(3, 5)
    saved = aten._scaled_dot_product_flash_attention_for_cpu(*operands, attn_mask=bias)
    return real(2, 4, 3, 6), *operands, *saved, 0.0, False, {"attn_mask": bias}


def projections():
    return 4, 2, real(12, 4), real(12), real(4, 4), real(4)


def encoder_layer(norm_first):
    norms = [real(4) for _ in range(4)]
    dense = real(6, 4), real(6), real(4, 6), real(4)
    return real(2, 5, 4), *projections(), norm_first, norm_first, EPS, *norms, *dense


def hidden(*sizes):
    """A mask that leaves the first key in."""
    return mask(*sizes).index_fill(-1, torch.tensor(0), False)


CONVOLUTIONS = [
    lambda: convolution(False, 1),
    lambda: convolution(False, 2, bias=False),
    lambda: convolution(True, 2),
]
BATCH_NORMS = [
    lambda: (*channelwise(True, statistics=False), 0.1, EPS),
    lambda: (*channelwise(False), 0.1, EPS),
    lambda: (*channelwise(True, statistics=False, affine=False), 0.1, EPS),
]
LAYER_NORMS = [
    lambda: (real(2, 3, 4), [3, 4], real(3, 4), real(3, 4), EPS),
    lambda: (real(4), [4], None, real(4), EPS),
]

SAMPLES = {
    r"convolution\.default": CONVOLUTIONS,
    r"_convolution\.default": [lambda: (*convolution(True, 1), False, False, True, True)],
    r"_convolution\.deprecated": [lambda: (*convolution(False, 2), False, False, True)],
    r"convolution_backward\.default": [
        lambda: convolution_backward(False, 1),
        lambda: convolution_backward(True, 2),
        lambda: convolution_backward(False, 2, [True, False, False]),
    ],
    r"_convolution_double_backward\.default": [double_backward],
    r"conv1d\.default": [
        lambda: (real(4, 7), real(6, 2, 3), real(6), [2], [1], [1], 2),
        lambda: (complex_(2, 4, 7), complex_(3, 4, 2), complex_(3)),
    ],
    r"conv1d\.padding": [lambda: (real(2, 3, 7), real(5, 3, 4), real(5), [1], "same")],
    r"conv2d\.default|conv_transpose2d\.input": [lambda: image(real(4), [2, 1], [1, 0])],
    r"conv3d\.default|conv_transpose3d\.input": [lambda: volume(real(4))],
    r"conv2d\.padding|_convolution_mode\.default": [lambda: image(None, [1], "same", [1], 1)],
    r"conv3d\.padding": [lambda: volume(real(4), [1], "valid")],
    r"conv_transpose1d\.default": [lambda: (real(4, 7), real(4, 3, 3), None, [2], [1], [1], 2)],
    r"(thnn_conv2d|_slow_conv2d_forward|slow_conv_(dilated|transpose)2d)\.default": [
        lambda: image([3, 2], real(4), [2, 1], [1, 0])
    ],
    r"slow_conv(3d(_forward)?|_dilated3d|_transpose3d)\.default": [
        lambda: volume([2, 3, 2], real(4), [1, 2, 1], [0, 1, 0])
    ],
    r"_slow_conv2d_backward\.output_mask": [
        lambda: (real(2, 4, 3, 5), *image([3, 2], [1, 1], [0, 0], ALL))
    ],
    r"conv_tbc\.default": [lambda: (real(5, 2, 3), real(2, 3, 4), real(4), 1)],
    r"conv_tbc_backward\.default": [
        lambda: (real(6, 2, 4), real(5, 2, 3), real(2, 3, 4), real(4), 1)
    ],
    r"native_batch_norm\.default": BATCH_NORMS,
    r"(batch_norm|instance_norm|_batch_norm_impl_index)\.default": [
        lambda make=make: (*make(), True) for make in BATCH_NORMS
    ],
    r"_native_batch_norm_legit(_functional)?\.default": [
        lambda: (*channelwise(True), 0.1, EPS),
        lambda: (*channelwise(False), 0.1, EPS),
    ],
    r"_native_batch_norm_legit\.no_stats": [lambda: (*channelwise()[:3], True, 0.1, EPS)],
    r"(_native_batch_norm_legit_no_training|_batch_norm_(no|with)_update(_functional)?)\.default": [
        lambda: (*channelwise(), 0.1, EPS)
    ],
    r"native_batch_norm_backward\.default": [
        lambda: batch_norm_backward(True),
        lambda: batch_norm_backward(False),
    ],
    r"batch_norm_backward\.default": [
        lambda: (*batch_norm_backward(True), torch.empty(0, dtype=torch.uint8))
    ],
    r"_batch_norm_impl_index_backward\.default": [
        lambda: (0, real(2, 3, 4, 5), *batch_norm_backward(False)[1:], mask(0))
    ],
    r"batch_norm_update_stats\.default": [lambda: (real(2, 3, 4), real(3), positive(3), 0.1)],
    r"(native_)?layer_norm\.default": LAYER_NORMS,
    r"native_layer_norm_backward\.default": [
        lambda: layer_norm_backward([2, 5]),
        lambda: layer_norm_backward([]),
    ],
    r"(_fused_)?rms_norm\.default": [
        lambda: (real(2, 3, 4), [3, 4], real(3, 4), EPS),
        lambda: (real(2, 4), [4], None, None),
        lambda: (complex_(2, 4), [4], complex_(4), EPS),
    ],
    r"group_norm\.default": [
        lambda: (real(2, 6, 4, 5), 3, real(6), real(6)),
        lambda: (real(2, 6), 2, None, None),
    ],
    r"native_group_norm\.default": [lambda: (real(2, 6, 5), real(6), real(6), 2, 6, 5, 3, EPS)],
    r"native_group_norm_backward\.default": [
        lambda: (real(2, 6, 5), real(2, 6, 5), real(2, 3), positive(2, 3), real(6), 2, 6, 5, 3, ALL)
    ],
    r"_weight_norm\.default": [
        lambda: (real(3, 4, 2), real(3, 1, 1), 0),
        lambda: (real(3, 4, 2), real(1, 4, 1), 1),
        lambda: (real(3, 4, 2), real(), -1),
    ],
    r"_weight_norm_interface\.default": [lambda: (real(3, 4, 2), real(1, 1, 2), 2)],
    r"_weight_norm_(interface|differentiable)_backward\.default": [weight_norm_backward],
    r"scaled_dot_product_attention\.default": [
        lambda: (*attention(), real(2, 1, 3, 5)),
        lambda: (*attention(), ~hidden(3, 5), {"scale": 0.3}),
        lambda: (*attention(heads=2), None, 0.0, True, {"enable_gqa": True}),
        lambda: (real(4, 3, 6), real(4, 5, 6), real(4, 5, 2), real(3, 5)),
    ],
    r"_scaled_dot_product_attention_math\.default": [
        lambda: (*attention(), real(3, 5)),
        lambda: (*attention(heads=2), None, 0.2, True, mask(3, 5), {"enable_gqa": True}),
    ],
    r"_scaled_dot_product_flash_attention_for_cpu\.default": [
        lambda: (*attention(heads=2), 0.0, True)
    ],
    r"_scaled_dot_product_flash_attention_for_cpu_backward\.default": [attention_backward],
    r"_transform_bias_rescale_qkv\.default": [lambda: (real(2, 5, 12), real(12), 2)],
    r"_native_multi_head_attention\.default": [
        lambda: (*(real(2, 5, 4) for _ in range(3)), *projections()),
        lambda: (*(real(2, 5, 4) for _ in range(3)), *projections(), hidden(2, 5), True, False, 1),
    ],
    r"_transformer_encoder_layer_fwd\.default": [
        lambda: encoder_layer(True),
        lambda: encoder_layer(False),
    ],
}

SKIPPED = {
    r"cudnn_(conv|batch_norm).*|_?conv_depthwise.*|_fused_rms_norm_backward\..*"
    r"|_(scaled_dot_product_)?(flash|efficient|cudnn)_attention(_forward|_backward)?\..*": (
        ".*",
        "they run only on a GPU",
    ),
    r"batch_norm_(stats|gather_stats.*|elemt|backward_(reduce|elemt))\..*": (
        ".*",
        "they run only on a GPU; test_layer_formulas.py checks them",
    ),
    r"(native_(batch|layer)_norm|batch_norm|_batch_norm_impl_index)_backward\..*"
    r"|_weight_norm(_interface)?\..*": (
        r"[vj]\w+\.vjp",
        "autograd holds the saved statistics constant; test_layer_formulas.py checks this order",
    ),
    r"mkldnn_convolution\..*": (".*", "oneDNN has no double precision"),
}
