"""Samples of quantisation, and of grouped and scaled products."""

import torch

from samples import positive, real

LEVELS = (-4, 3)


def single(*sizes):
    return real(*sizes).float()


def scales(*sizes):
    return positive(*sizes).float() / 4


def levels(dtype, *sizes):
    return torch.randint(-2, 3, sizes).to(dtype)


def ends(*items):
    return torch.tensor(items, dtype=torch.int32)


def narrow(*sizes):
    return single(*sizes).to(torch.float8_e4m3fn)


def learned(channels, *axis):
    return single(4, 5), scales(channels), levels(torch.float32, channels), *axis, *LEVELS, 0.5


def observer():
    on = torch.ones(1, dtype=torch.int64)
    state = -scales(4), scales(4), scales(4), levels(torch.int32, 4)
    return single(4, 5), on, on.clone(), *state, 0.5, *LEVELS, 0, True


SAMPLES = {
    r"fake_quantize_per_tensor_affine(_cachemask)?\.default": [
        lambda: (real(4, 5), 0.125, 1, *LEVELS)
    ],
    r"fake_quantize_per_tensor_affine\.tensor_qparams": [
        lambda: (single(4, 5), scales(1), levels(torch.int32, 1), *LEVELS)
    ],
    r"_fake_quantize_per_tensor_affine_cachemask_tensor_qparams\.default": [
        lambda: (single(4, 5), scales(1), levels(torch.int32, 1), ends(1).long(), *LEVELS)
    ],
    r"fake_quantize_per_channel_affine(_cachemask)?\.default": [
        lambda: (single(4, 5), scales(4), levels(torch.int32, 4), 0, *LEVELS),
        lambda: (single(4, 5), scales(5), single(5), 1, *LEVELS),
    ],
    r"_fake_quantize_learnable_per_tensor_affine\.default": [lambda: learned(1)],
    r"_fake_quantize_learnable_per_channel_affine\.default": [lambda: learned(4, 0)],
    r"_fake_quantize_learnable_per_tensor_affine_backward\.default": [
        lambda: (single(4, 5), *learned(1))
    ],
    r"_fake_quantize_learnable_per_channel_affine_backward\.default": [
        lambda: (single(4, 5), *learned(5, 1))
    ],
    r"_?fused_moving_avg_obs.*": [observer],
    r"quantized_decomposed\.fake_quant_per_channel\.default": [
        lambda: (single(4, 5), scales(5), levels(torch.int32, 5), 1, *LEVELS)
    ],
    r"quantized_decomposed\.choose_qparams(_symmetric)?\.tensor": [
        lambda: (single(4, 5), *LEVELS, 1e-6, torch.int8)
    ],
    r"quantized_decomposed\.quantize_per_tensor\.tensor2": [
        lambda: (single(4, 5), scales(1), ends(1), ends(-4), ends(3), torch.int8)
    ],
    r"quantized_decomposed\.quantize_per_channel\.default": [
        lambda: (single(4, 5), scales(5), levels(torch.int64, 5), 1, *LEVELS, torch.int8)
    ],
    r"_grouped_mm\.default": [
        lambda: (single(12, 8), single(2, 8, 4), ends(4, 12)),
        lambda: (single(2, 4, 8), single(8, 12), ends(8, 12)),
        lambda: (single(4, 12), single(12, 8), ends(4, 12)),
        lambda: (single(2, 5, 8), single(2, 8, 4)),
    ],
    r"transformers\.grouped_mm_fallback\.default": [
        lambda: (real(7, 5), real(4, 5, 6), ends(2, 2, 5, 6))
    ],
    r"_scaled_mm\.default": [
        lambda: (narrow(4, 5), narrow(5, 6), scales(4, 1), scales(1, 6), None, None, torch.float32)
    ],
    r"_weight_int8pack_mm\.default": [
        lambda: (single(4, 32), levels(torch.int8, 5, 32), scales(5))
    ],
}
SKIPPED = {
    r"(?!.*backward).*(fake_quant|fused_moving_avg).*": (
        "jvp.*",
        "PyTorch has none, and a finite difference does not pass straight through",
    ),
    r"_grouped_mm\.default": ("jvp.*", "float32 is too coarse for a finite difference"),
    r"_?fused_moving_avg_obs.*": ("vmap.*", "an observer has no batch rule"),
    r"_convert_weight_to_int4pack.*|_dyn_quant_pack.*": ("vmap", "the packed format is opaque"),
    r"_(weight_int4pack_mm|dyn_quant_matmul|mixed_dtypes).*": (".*", "only the rows are batched"),
    r"_scaled_(grouped_mm.*|mm_v2.*)": (".*", "it has no derivative, or no kernel on the CPU"),
    r"_c10d_functional.*": ("jvp.*", "PyTorch drops the tangent"),
    r"_c10d_functional\.(broadcast_?|all_reduce(_coalesced)?_)\..*": (
        ".*vjp",
        "PyTorch declares no derivative, and passes the gradient on as it is",
    ),
}
