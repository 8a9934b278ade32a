"""Models of transformers and timm, made small, with random weights, through `symshape.jit`."""

import copy
import random

import pytest
import torch
from torch.testing import assert_close

import symshape

transformers = pytest.importorskip("transformers")
timm = pytest.importorskip("timm")

WIDTHS = {"num_hidden_layers": 2, "num_attention_heads": 4, "hidden_size": 16}


def gpt2():
    config = transformers.GPT2Config(vocab_size=50, bos_token_id=0, eos_token_id=0, **WIDTHS)
    return transformers.GPT2LMHeadModel(config)


def llama():
    sizes = {"vocab_size": 50, "intermediate_size": 32, "num_key_value_heads": 2}
    return transformers.LlamaForCausalLM(transformers.LlamaConfig(**sizes, **WIDTHS))


def bert():
    config = transformers.BertConfig(vocab_size=50, intermediate_size=32, **WIDTHS)
    return transformers.BertForMaskedLM(config)


def vit():
    config = transformers.ViTConfig(image_size=16, patch_size=4, intermediate_size=32, **WIDTHS)
    return transformers.ViTForImageClassification(config)


def timm_vit():
    sizes = {"img_size": 16, "patch_size": 4, "embed_dim": 16, "depth": 2, "num_heads": 2}
    return timm.create_model("vit_tiny_patch16_224", num_classes=5, **sizes)


def resnet():
    return timm.create_model("resnet18", num_classes=5, channels=(4, 8, 8, 16))


def text(draw):
    ids = torch.randint(50, (draw(2, 6), draw(2, 40)))
    mask = torch.ones_like(ids)
    mask[0, -1] = draw(0, 1)
    return {"input_ids": ids, "attention_mask": mask, "labels": ids}


def pixels(draw):
    return {"pixel_values": torch.randn(draw(2, 40), 3, 16, 16)}


def squares(draw):
    return {"x": torch.randn(draw(2, 40), 3, 16, 16)}


def images(draw):
    return {"x": torch.randn(draw(2, 4), 3, draw(33, 64), draw(33, 64))}


def logits(output):
    return output if torch.is_tensor(output) else output.logits


MODELS = [(gpt2, text), (llama, text), (bert, text), (vit, pixels), (timm_vit, squares)]
MODELS.append((resnet, images))


@pytest.mark.parametrize("make, draw", MODELS)
def test_a_model_on_50_sizes_traces_whole_at_most_3_times(make, draw):
    model = make().eval()
    jitted = symshape.jit(model, fullgraph=True)
    sizes = random.Random(0)
    for _ in range(50):
        inputs = draw(sizes.randint)
        got, expected = jitted(**inputs), model(**inputs)
        assert type(got) is type(expected)
        assert_close(logits(got), logits(expected))
    assert list(getattr(got, "keys", list)()) == list(getattr(expected, "keys", list)())
    assert len(jitted.compilations) <= 3, [each.reasons for each in jitted.compilations]


@pytest.mark.parametrize("make, draw", MODELS)
def test_training_gives_eagers_gradients_and_state(make, draw):
    eager = make().train()
    jitted = symshape.jit(copy.deepcopy(eager), fullgraph=True)
    inputs = draw(random.Random(0).randint)
    for model in (eager, jitted):
        torch.manual_seed(0)
        logits(model(**inputs)).square().mean().backward()
    assert_close(jitted.state_dict(), eager.state_dict())
    assert_close(*([each.grad for each in model.parameters()] for model in (jitted, eager)))


@pytest.mark.parametrize("make", [gpt2, llama])
@torch.no_grad()
def test_a_cache_grows_as_in_eager(make):
    model = make().eval()
    jitted = symshape.jit(model, fullgraph=True, dynamic=True)
    ours = theirs = None
    for length in [5] + [1] * 49:
        ids = torch.randint(50, (3, length))
        got = jitted(ids, past_key_values=ours, use_cache=True)
        expected = model(ids, past_key_values=theirs, use_cache=True)
        assert ours is None or got.past_key_values is ours
        ours, theirs = got.past_key_values, expected.past_key_values
        assert_close(got.logits, expected.logits)
    assert ours.get_seq_length() == 54
    assert_close(ours.layers[1].values, theirs.layers[1].values)
    assert len(jitted.compilations) <= 3, [each.reasons for each in jitted.compilations]


def test_an_encoder_and_a_decoder_trace_whole():
    sizes = {"num_layers": 1, "num_heads": 2, "d_model": 16, "d_kv": 8, "d_ff": 16}
    model = transformers.T5Model(transformers.T5Config(vocab_size=50, **sizes)).eval()
    jitted = symshape.jit(model, fullgraph=True, dynamic=True)
    for length in (5, 9):
        ids = torch.randint(50, (3, length))
        got, expected = (each(ids, decoder_input_ids=ids[:, 1:]) for each in (jitted, model))
        assert_close(got.last_hidden_state, expected.last_hidden_state)
    assert len(jitted.compilations) == 1


def test_a_change_to_the_config_or_to_the_librarys_code_is_seen(monkeypatch):
    model, ids = llama().eval(), torch.randint(50, (2, 5))
    jitted = symshape.jit(model, fullgraph=True)
    library = transformers.models.llama.modeling_llama
    for change in (
        lambda: None,
        lambda: monkeypatch.setattr(library, "rotate_half", torch.neg),
        lambda: monkeypatch.setattr(library.LlamaMLP, "forward", lambda self, x: x),
        lambda: setattr(model.config, "num_hidden_layers", 1),
        lambda: model.set_attn_implementation("eager"),
    ):
        change()
        assert_close(jitted(ids).logits, model(ids).logits, rtol=0, atol=0)
    assert len(jitted.compilations) == 5
