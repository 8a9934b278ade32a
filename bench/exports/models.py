"""Public architectures with random weights, so that nothing is downloaded."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import timm
import torch
import torchvision
import transformers
from torch import Tensor, nn
from torchvision.models import detection, optical_flow, segmentation

Inputs = dict[str, Tensor]


@dataclass(frozen=True)
class Model:
    module: nn.Module
    # Inputs at the traced sizes for step 0, and at other sizes for each later step.
    inputs: Callable[[int], Inputs]
    # The dimensions of an input that vary, by its rank.
    dynamic: dict[int, Sequence[int]]


class Called(nn.Module):
    """Gives any model one form: named inputs, and a list of tensors."""

    def __init__(self, model: nn.Module, call: Callable[..., Any]) -> None:
        super().__init__()
        self.model, self.call = model, call

    def forward(self, inputs: Inputs) -> list[Tensor]:
        leaves = torch.utils._pytree.tree_leaves(self.call(self.model, **inputs))
        return [leaf for leaf in leaves if isinstance(leaf, Tensor)]


def tokens(step: int) -> Inputs:
    sizes = (3 + step, 11 + 7 * step)
    return {"input_ids": torch.randint(3, 99, sizes), "attention_mask": torch.ones(sizes).long()}


def decoder_tokens(step: int) -> Inputs:
    return {"decoder_input_ids": torch.randint(3, 99, (3 + step, 7 + step))}


def waves(step: int) -> Inputs:
    return {"input_values": torch.randn(3 + step, 1700 + 333 * step)}


def spectrograms(step: int) -> Inputs:
    return {"input_values": torch.randn(3 + step, 46, 26)}


def transcripts(step: int) -> Inputs:
    return waves(step + 9) | {"decoder_input_ids": tokens(step + 9)["input_ids"]}


def pixels(step: int) -> Tensor:
    return torch.randn(2 + step, 3, 128 + 32 * step, 160 + 64 * step)


def transformer(
    kind: str, inputs: Callable[[int], Inputs], head: str = "AutoModel", **config: Any
) -> Model:
    model = getattr(transformers, head).from_config(
        transformers.AutoConfig.for_model(kind, **config)
    )
    model.config.use_cache = False
    module = Called(model, lambda model, **named: model(**named).to_tuple())
    return Model(module, inputs, {2: (0, 1), 3: (0, 1), 4: (0, 2, 3)})


SMALL: dict[str, Any] = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 4}
WORDS: dict[str, Any] = {"vocab_size": 99, "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
TEXT = SMALL | WORDS
GATED = {"intermediate_size": 48, "num_key_value_heads": 2}


def text(kind: str, **config: Any) -> Model:
    return transformer(kind, tokens, **(TEXT | config))


def translator(kind: str, **config: Any) -> Model:
    return transformer(kind, lambda step: tokens(step) | decoder_tokens(step), **(TEXT | config))


def speech(kind: str, **config: Any) -> Model:
    front: dict[str, Any] = {"conv_dim": (16, 16), "conv_kernel": (10, 3), "conv_stride": (5, 4)}
    usual: dict[str, Any] = {"num_conv_pos_embeddings": 16, "num_conv_pos_embedding_groups": 2}
    return transformer(kind, waves, **(SMALL | front | usual | config), intermediate_size=48)


def vision(kind: str, head: str = "AutoModel", **config: Any) -> Model:
    return transformer(kind, lambda step: {"pixel_values": pixels(step)}, head, **config)


def image(model: nn.Module, call: Callable[..., Any] = lambda model, x: model(x)) -> Model:
    return Model(Called(model, call), lambda step: {"x": pixels(step)}, {4: (0, 2, 3)})


def from_timm(name: str, **options: Any) -> Model:
    return image(timm.create_model(name, num_classes=10, **options))


def small_resnet(stages: list[str]) -> Any:
    return transformers.ResNetConfig(
        embedding_size=8, hidden_sizes=[8, 16, 24], depths=[1, 1, 1], layer_type="basic",
        out_features=stages,
    )  # fmt: skip


def pyramid() -> nn.Module:
    stages = nn.Sequential(nn.Conv2d(3, 8, 7, 8, 3), nn.Conv2d(8, 16, 3, 2, 1))
    return detection.backbone_utils.BackboneWithFPN(stages, {"0": "0", "1": "1"}, [8, 16], 32)


def retinanet() -> Model:
    parts = nn.Sequential(pyramid(), detection.retinanet.RetinaNetHead(32, 3, 5))
    return image(parts, lambda parts, x: parts[1](list(parts[0](x).values())))


def mask_head() -> Model:
    """The second stage of Mask R-CNN, on the boxes that survive a threshold and suppression."""

    def call(parts: nn.Sequential, x: Tensor, boxes: Tensor, scores: Tensor) -> Any:
        likely = scores > 0.2
        kept = boxes[likely][torchvision.ops.nms(boxes[likely], scores[likely], 0.5)]
        rois = torch.cat([kept.new_zeros(kept.size(0), 1), kept], 1)
        return parts[1](torchvision.ops.roi_align(parts[0](x)["0"], rois, 7, 1 / 8, 2))

    def inputs(step: int) -> Inputs:
        corners = torch.rand(9 + step, 2) * 80
        boxes = torch.cat([corners, corners + 30], 1)
        return {"x": pixels(step), "boxes": boxes, "scores": torch.rand(9 + step)}

    parts = nn.Sequential(pyramid(), detection.mask_rcnn.MaskRCNNPredictor(32, 8, 5))
    return Model(Called(parts, call), inputs, {1: (0,), 2: (0,), 4: (0, 2, 3)})


class Stages(nn.Sequential):
    def forward(self, x: Tensor) -> dict[str, Tensor]:
        return dict(zip(("low", "high"), self[0](x), strict=True))


def lraspp() -> Model:
    network = timm.create_model("test_efficientnet", features_only=True, out_indices=(2, 3))
    backbone = Stages(network)
    return image(segmentation.LRASPP(backbone, *network.feature_info.channels(), 5, 16))


def raft() -> Model:
    def frames(step: int) -> Inputs:
        return {"first": pixels(step), "second": pixels(step)}

    model = optical_flow.raft_small()
    model.corr_block.num_levels = 1
    model.update_block.motion_encoder.convcorr1[0] = nn.Conv2d(49, 96, 1)
    model.corr_block.out_channels = 49
    module = Called(model, lambda model, first, second: model(first, second, num_flow_updates=1))
    return Model(module, frames, {4: (0, 2, 3)})


def regnet() -> Model:
    blocks = torchvision.models.regnet.BlockParams([1, 1], [16, 32], [8, 8], [1, 1], [2, 2], 0.25)
    return image(torchvision.models.RegNet(blocks, num_classes=10))


def res2net() -> Model:
    block = timm.models.res2net.Bottle2neck
    return image(timm.models.ResNet(block, (1, 1, 1, 1), base_width=26, channels=(16, 16, 32, 32)))


def caformer() -> Model:
    parts = timm.models.metaformer
    model = parts.MetaFormer(
        num_classes=10,
        depths=(1, 1),
        dims=(8, 32),
        token_mixers=[parts.SepConv, parts.Attention],
        norm_layers=[parts.LayerNorm2dNoBias, parts.LayerNormNoBias],
    )
    return image(model)


ONE_EACH = {
    "encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 48, "decoder_ffn_dim": 48,
    "encoder_attention_heads": 4, "decoder_attention_heads": 4,
}  # fmt: skip

TINY: dict[str, Callable[[], Model]] = {
    # Decoders.
    "falcon": lambda: text("falcon", alibi=True),
    "gemma3": lambda: text("gemma3_text", **GATED, head_dim=8, sliding_window=4),
    "gptj": lambda: text("gptj", rotary_dim=4, n_positions=64),
    "mpt": lambda: text("mpt", max_seq_len=64),
    "opt": lambda: text("opt", ffn_dim=48, word_embed_proj_dim=16, max_position_embeddings=64),
    "phi3": lambda: text("phi3", **GATED),
    # Mixtures of experts.
    "deepseek_v3": lambda: text(
        "deepseek_v3", intermediate_size=48, moe_intermediate_size=16, num_key_value_heads=4,
        n_routed_experts=8, num_experts_per_tok=2, n_group=2, topk_group=1, first_k_dense_replace=0,
        kv_lora_rank=8, q_lora_rank=16, qk_rope_head_dim=4, qk_nope_head_dim=4, v_head_dim=8,
    ),
    "gpt_oss": lambda: text(
        "gpt_oss", **GATED, head_dim=8, num_local_experts=4, num_experts_per_tok=2, sliding_window=4
    ),
    "qwen3_moe": lambda: text(
        "qwen3_moe", **GATED, moe_intermediate_size=16, num_experts=4, num_experts_per_tok=2
    ),
    # Encoders.
    "convbert": lambda: text("convbert", embedding_size=32, intermediate_size=48),
    "fnet": lambda: transformer(
        "fnet", lambda step: {"input_ids": tokens(step)["input_ids"]}, **TEXT, intermediate_size=48
    ),
    "modernbert": lambda: text(
        "modernbert", intermediate_size=48, num_hidden_layers=2, local_attention=4
    ),
    "mpnet": lambda: text("mpnet", intermediate_size=48),
    "xlnet": lambda: text("xlnet", d_inner=48, d_head=8, use_mems_eval=False),
    # Encoder-decoders.
    "m2m_100": lambda: translator("m2m_100", **ONE_EACH, encoder_layerdrop=0, decoder_layerdrop=0),
    "marian": lambda: translator("marian", **ONE_EACH, decoder_vocab_size=99),
    "umt5": lambda: translator("umt5", d_kv=8, d_ff=48, num_decoder_layers=1),
    # Audio.
    "ast": lambda: transformer(
        "audio-spectrogram-transformer", spectrograms, **SMALL, intermediate_size=48, max_length=46,
        num_mel_bins=26,
    ),
    "moonshine": lambda: transformer(
        "moonshine", transcripts, vocab_size=99, hidden_size=32, intermediate_size=48,
        encoder_num_hidden_layers=1, decoder_num_hidden_layers=1, encoder_num_attention_heads=2,
        decoder_num_attention_heads=2,
    ),
    "sew": lambda: speech("sew"),
    "wavlm": lambda: speech("wavlm"),
    # State-space and recurrent hybrids.
    "lfm2": lambda: text(
        "lfm2", **GATED, num_hidden_layers=2, layer_types=["conv", "full_attention"]
    ),
    "mamba": lambda: text("mamba", state_size=4),
    "mamba2": lambda: text(
        "mamba2", state_size=4, num_heads=8, head_dim=8, n_groups=2, chunk_size=4
    ),
    # Detection.
    "detr": lambda: vision(
        "detr", "AutoModelForObjectDetection", backbone_config=small_resnet(["stage3"]),
        d_model=32, num_queries=6, **ONE_EACH,
    ),
    "mask_head": mask_head,
    "retinanet": retinanet,
    "yolos": lambda: vision(
        "yolos", "AutoModelForObjectDetection", **SMALL, intermediate_size=48, image_size=[64, 96],
        num_detection_tokens=6,
    ),
    # Segmentation, depth and flow.
    "glpn": lambda: vision(
        "glpn", "AutoModelForDepthEstimation", num_encoder_blocks=2, depths=[1, 1],
        sr_ratios=[4, 2], hidden_sizes=[8, 16], patch_sizes=[7, 3], strides=[4, 2],
        num_attention_heads=[1, 2], mlp_ratios=[2, 2], decoder_hidden_size=8,
    ),
    "lraspp": lraspp,
    "raft": raft,
    "upernet": lambda: vision(
        "upernet", "AutoModelForSemanticSegmentation", hidden_size=8, pool_scales=[1, 3],
        backbone_config=small_resnet(["stage2", "stage3"]), use_auxiliary_head=False,
    ),
    # Convolutional networks.
    "alexnet": lambda: image(torchvision.models.alexnet().features),
    "regnet": regnet,
    "res2net": res2net,
    "resnest": lambda: from_timm("resnest14d", channels=(16, 16, 32, 32)),
    # Vision transformers, and hybrids with convolutions.
    "caformer": caformer,
    "dinov2": lambda: vision("dinov2", **SMALL, image_size=64, patch_size=16),
    "focalnet": lambda: image(timm.models.FocalNet(embed_dim=8, depths=(1, 1))),
    "xcit": lambda: from_timm("xcit_nano_12_p16_224", depth=1, embed_dim=32, cls_attn_layers=1),
}  # fmt: skip

# These are exported with their backward pass. The first five are in core ATen, as
# `_export_forward_backward` leaves them; the others keep operators such as `gelu_backward`.
CORE_BACKWARD = ("phi3", "lfm2", "alexnet", "dinov2", "ast")
PLAIN_BACKWARD = ("gptj", "mpt", "mpnet", "caformer", "regnet")


def llama() -> Model:
    """Llama 3 with 8 billion parameters."""
    return transformer(
        "llama", tokens, "AutoModelForCausalLM", vocab_size=128256, hidden_size=4096,
        intermediate_size=14336, num_hidden_layers=32, num_attention_heads=32,
        num_key_value_heads=8,
    )  # fmt: skip


def swin_b() -> Model:
    module = Called(torchvision.models.swin_b(), lambda model, x: model(x))
    return Model(module, lambda step: {"x": torch.randn(2 + step, 3, 224, 224)}, {4: (0,)})
