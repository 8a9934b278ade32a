"""Exports public architectures with dynamic sizes, and verifies each against PyTorch's metadata.

The models are tiny and have random weights, so nothing is downloaded. Exporting takes minutes: set
SYMSHAPE_EXPORT_CACHE to a folder to keep the programs between runs.
"""

import gzip
import io
import json
import os
import subprocess
import zipfile
from pathlib import Path

import pytest
import torch

AUTO = torch.export.Dim.AUTO
TEXT = {"vocab_size": 99, "hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}


class FirstOutput(torch.nn.Module):
    """Calls a transformers model with named inputs, and returns its main tensor."""

    def __init__(self, model, names):
        super().__init__()
        self.model, self.names = model, names

    def forward(self, inputs):
        return self.model(**dict(zip(self.names, inputs, strict=True)))[0]


def transformer(kind, inputs, **config):
    transformers = pytest.importorskip("transformers")
    model = transformers.AutoModel.from_config(transformers.AutoConfig.for_model(kind, **config))
    sizes = [
        {0: AUTO, 2: AUTO, 3: AUTO} if x.ndim == 4 else {0: AUTO, 1: AUTO} for x in inputs.values()
    ]
    return FirstOutput(model, list(inputs)), (list(inputs.values()),), (sizes,)


def text(kind, *extra_inputs, **config):
    inputs = {"input_ids": torch.randint(99, (3, 11)), "attention_mask": torch.ones(3, 11).long()}
    inputs |= {name: torch.randint(99, (3, 7)) for name in extra_inputs}
    return transformer(kind, inputs, **(TEXT | config))


def image(model, height=96, width=128):
    return model, (torch.randn(2, 3, height, width),), ({0: AUTO, 2: AUTO, 3: AUTO},)


def timm(name, **options):
    return image(pytest.importorskip("timm").create_model(name, num_classes=10, **options))


def torchvision(name, **options):
    return image(pytest.importorskip("torchvision").models.get_model(name, **options))


def video():
    resnet = pytest.importorskip("torchvision").models.video.resnet
    model = resnet.VideoResNet(
        resnet.BasicBlock, [resnet.Conv2Plus1D] * 4, [1] * 4, resnet.R2Plus1dStem
    )
    return model, (torch.randn(2, 3, 16, 48, 64),), ({0: AUTO, 2: AUTO, 3: AUTO, 4: AUTO},)


ARCHITECTURES = {
    "bart": lambda: text(
        "bart", "decoder_input_ids", decoder_layers=1, decoder_attention_heads=4,
        encoder_ffn_dim=48, decoder_ffn_dim=48, use_cache=False,
    ),
    "bloom": lambda: text("bloom", use_cache=False),
    "deberta_v2": lambda: text(
        "deberta-v2", intermediate_size=48, relative_attention=True, pos_att_type=["c2p", "p2c"]
    ),
    "gemma2": lambda: text(
        "gemma2", intermediate_size=48, num_key_value_heads=2, head_dim=8, sliding_window=4,
        use_cache=False,
    ),
    "gpt_neox": lambda: text("gpt_neox", intermediate_size=48, use_cache=False),
    "segformer": lambda: transformer(
        "segformer", {"pixel_values": torch.randn(2, 3, 96, 128)}, num_encoder_blocks=2,
        depths=[1, 1], sr_ratios=[4, 2], hidden_sizes=[16, 32], patch_sizes=[7, 3], strides=[4, 2],
        num_attention_heads=[1, 2], mlp_ratios=[2, 2],
    ),
    "poolformer": lambda: timm("poolformer_s12"),
    "pvt_v2": lambda: timm("pvt_v2_b0", depths=(1, 1, 1, 1)),
    "nfnet": lambda: timm("test_nfnet"),
    "shufflenet_v2": lambda: torchvision("shufflenet_v2_x0_5"),
    "squeezenet": lambda: torchvision("squeezenet1_1"),
    "r2plus1d": video,
}  # fmt: skip


def export(name, folder):
    path = folder / f"{name}.json.gz"
    if not path.exists():
        torch.manual_seed(0)
        model, inputs, sizes = ARCHITECTURES[name]()
        archive = io.BytesIO()
        torch.export.save(torch.export.export(model.eval(), inputs, dynamic_shapes=sizes), archive)
        with zipfile.ZipFile(archive) as entries:
            entry = next(n for n in entries.namelist() if n.endswith("models/model.json"))
            path.write_bytes(gzip.compress(entries.read(entry)))
    return path


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_inferred_layouts_agree_with_the_stored_ones(name, tmp_path):
    folder = Path(os.environ.get("SYMSHAPE_EXPORT_CACHE", tmp_path))
    folder.mkdir(parents=True, exist_ok=True)
    command = [os.environ["SYMSHAPE_COMMAND"], "infer", export(name, folder), "--verify", "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    answer = json.loads(done.stdout)

    assert "error" not in answer, answer["error"]
    assert len(answer["symbols"]) >= 2
    assert answer["verify"]["differences"] == []
    assert answer["verify"]["compared"] == len(answer["values"])
    assert done.returncode == 0
