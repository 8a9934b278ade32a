"""Samples of pooling, resampling and torchvision's operators."""

import torch
import torchvision  # noqa: F401  It registers its operators.

from samples import indices, positive, real

aten = torch.ops.aten
vision = torch.ops.torchvision


def regions(count, images):
    corners = torch.cat([real(count, 2, low=0, high=2), real(count, 2, low=3, high=5)], 1)
    return torch.cat([indices(images, count, 1).double(), corners], 1)


def region_gradient(forward, options, later=()):
    def arguments():
        images, rois = real(2, 4, 5, 6), regions(3, 2)
        made = forward(images, rois, *options, *later)
        pooled, *kept = made if isinstance(made, tuple) else [made]
        return real(*pooled.shape), rois, *kept, *options, *images.shape, *later

    return arguments


def deformation(use_mask):
    mask = positive(2, 8, 3, 4) if use_mask else real(2, 1)
    operands = real(2, 4, 5, 6), real(6, 2, 2, 2), real(2, 16, 3, 4), mask, real(6)
    return *operands, 2, 1, 1, 0, 1, 2, 2, 2, use_mask


def sampling(count, interpolation, padding, aligned):
    spatial, points = (3, 4, 5)[:count], (2, 3, 2)[:count]
    return lambda: (
        real(2, 3, *spatial),
        real(2, *points, count, low=-2, high=2),
        interpolation,
        padding,
        aligned,
    )


def sampling_gradient(count, *options):
    def arguments():
        given = sampling(count, *options)()
        return real(*aten.grid_sampler(*given).shape), *given, [True, True]

    return arguments


def fractional(count, planes):
    samples = positive(2, 3, count)
    return real(*planes, *[7] * count), [2] * count, [3] * count, samples


def fractional_gradient(count):
    forward = aten.fractional_max_pool2d if count == 2 else aten.fractional_max_pool3d
    images, kernel, size, samples = fractional(count, (2, 3))
    values, places = forward(images, kernel, size, samples)
    return real(*values.shape), images, kernel, size, places


def unpooling(count):
    places = torch.stack([torch.randperm(4**count)[: 2**count] for _ in range(3)])
    window = [[1] * count, [0] * count] if count == 3 else []
    return real(3, *[2] * count), places.view(3, *[2] * count), [4] * count, *window


def boxes(count):
    return positive(count, 5).float()


SAMPLES = {
    r"grid_sampler_2d\..*": [
        sampling(2, mode, padding, (mode + padding) % 2 == 0)
        for mode in range(3)
        for padding in range(3)
    ],
    r"grid_sampler(_3d)?\..*": [sampling(3, 0, 2, False)],
    r"grid_sampler_2d_backward\..*": [sampling_gradient(2, 2, 1, True)],
    r"grid_sampler_3d_backward\..*": [sampling_gradient(3, 0, 0, False)],
    r"_grid_sampler_2d_cpu_fallback\..*": [
        lambda: (real(2, 3, 4, 5).float(), real(2, 3, 3, 2).float(), 0, 0, True)
    ],
    r"_grid_sampler_2d_cpu_fallback_backward\..*": [
        lambda: (*(x.float() for x in sampling_gradient(2, 0, 0, True)()[:3]), 0, 0, True)
    ],
    r"affine_grid_generator_backward\..*": [lambda: (real(2, 3, 4, 2), [2, 5, 3, 4], False)],
    r"fractional_max_pool2d\..*": [lambda: fractional(2, (2, 3)), lambda: fractional(2, (3,))],
    r"fractional_max_pool3d\..*": [lambda: fractional(3, (2, 3))],
    r"fractional_max_pool2d_backward\..*": [lambda: fractional_gradient(2)],
    r"fractional_max_pool3d_backward\..*": [lambda: fractional_gradient(3)],
    r"max_unpool2d\..*": [lambda: unpooling(2)],
    r"max_unpool3d\..*": [lambda: unpooling(3)],
    r"torchvision\.roi_align\..*": [
        lambda: (real(2, 4, 5, 6), regions(3, 2), 1.0, 2, 3, 2, True),
    ],
    r"torchvision\.(ps_)?roi_pool\..*": [lambda: (real(2, 4, 5, 6), regions(3, 2), 1.0, 2, 1)],
    r"torchvision\.ps_roi_align\..*": [lambda: (real(2, 4, 5, 6), regions(3, 2), 1.0, 2, 1, 2)],
    r"torchvision\._roi_align_backward\..*": [
        region_gradient(vision.roi_align, (1.0, 2, 3), (2, True))
    ],
    r"torchvision\._roi_pool_backward\..*": [region_gradient(vision.roi_pool, (1.0, 2, 1))],
    r"torchvision\._ps_roi_pool_backward\..*": [region_gradient(vision.ps_roi_pool, (1.0, 2, 1))],
    r"torchvision\._ps_roi_align_backward\..*": [
        region_gradient(vision.ps_roi_align, (1.0, 2, 1, 2))
    ],
    r"torchvision\.qroi_align\..*": [
        lambda: (indices(9, 1, 2, 5, 6), regions(3, 1).long(), 1.0, 0, 1.0, 0, 1.0, 2, 3, 2, False)
    ],
    r"torchvision\.box_iou_rotated\..*": [lambda: (boxes(2), boxes(4))],
    r"torchvision\.deform_conv2d\..*": [lambda: deformation(True), lambda: deformation(False)],
    r"torchvision\._deform_conv2d_backward\..*": [lambda: (real(2, 6, 3, 4), *deformation(True))],
}
SKIPPED = {
    r"cudnn_(grid|affine).*": (
        ".*",
        "it needs a GPU, and is a call of an operator that is checked",
    ),
    r"_grid_sampler_2d_cpu_fallback.*": ("jvp.*", "float32 is too coarse for a finite difference"),
    r"torchvision\..*": ("jvp.*", "PyTorch's forward mode gives zeros"),
}
