"""The models whose joint graphs are tested here, and timed by bench/joint_graphs.py."""

import torch
import torchvision
import transformers
from torch import nn
from torch.export import Dim


class Logits(nn.Module):
    def __init__(self, kind, **config):
        super().__init__()
        config = transformers.AutoConfig.for_model(kind, vocab_size=99, use_cache=False, **config)
        self.model = transformers.AutoModelForCausalLM.from_config(config)

    def forward(self, ids):
        return self.model(input_ids=ids).logits


class Block(nn.Module):
    """The loss of one example."""

    def __init__(self, width=16, heads=2):
        super().__init__()
        self.heads = heads
        self.before, self.between = nn.LayerNorm(width), nn.LayerNorm(width)
        self.packed, self.mix = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.mlp = nn.Sequential(nn.Linear(width, 64), nn.GELU(), nn.Linear(64, width))

    def forward(self, x):
        parts = self.packed(self.before(x)).unflatten(1, (3, self.heads, -1)).permute(1, 2, 0, 3)
        query, key, value = parts.unbind()
        mixed = (query @ key.mT / 4).softmax(-1) @ value
        x = x + self.mix(mixed.transpose(0, 1).flatten(1))
        return (x + self.mlp(self.between(x))).square().mean()


def tokens(step):
    return torch.randint(99, (2 + step, 7 + 3 * step))


def pixels(step):
    return torch.randn(2 + step, 3, 64 + 16 * step, 72 + 24 * step, dtype=torch.float64)


SMALL = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
MODELS = {
    "gpt2": (lambda: Logits("gpt2", **SMALL, bos_token_id=0, eos_token_id=0).eval(), tokens),
    "llama": (
        lambda: Logits("llama", **SMALL, intermediate_size=48, num_key_value_heads=2),
        tokens,
    ),
    "resnet18": (lambda: torchvision.models.resnet18(num_classes=10).double(), pixels),
}


def exported(model, example):
    sizes = (
        {0: Dim.DYNAMIC, 1: Dim.AUTO} if example.dim() < 4 else dict.fromkeys((0, 2, 3), Dim.AUTO)
    )
    return torch.export.export(model, (example,), dynamic_shapes=(sizes,))
