"""Transformed graphs of whole models run in PyTorch, and give what eager gives."""

import copy

import pytest
import torch
from torch import nn
from torch._dynamo.backends.common import aot_autograd
from torch.export import Dim

symshape_torch = pytest.importorskip("symshape.torch")
transformers = pytest.importorskip("transformers")
torchvision = pytest.importorskip("torchvision")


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


def all_weights(program):
    return program.state_dict | program.constants


def operator_count(module):
    """The calls that make tensors."""
    return sum(
        isinstance(node.target, torch._ops.OpOverload)
        and any("Tensor" in str(result.type) for result in node.target._schema.returns)
        for node in module.graph.nodes
    )


def joint_operator_count(function, *inputs):
    """That of AOTAutograd's forward and backward graphs, which have no dead nodes."""
    counts = []

    def count(module, _):
        counts.append(operator_count(module))
        return module

    torch._dynamo.reset()
    backend = aot_autograd(fw_compiler=count, bw_compiler=count)
    result = torch.compile(function, backend=backend, fullgraph=True)(*inputs)
    if isinstance(result, torch.Tensor):
        result.sum().backward()
    return sum(counts)


@pytest.mark.parametrize("name", MODELS)
def test_a_joint_graph_gives_the_gradients_of_eager(name):
    make, inputs = MODELS[name]
    torch.manual_seed(0)
    model = make()
    program = exported(model, inputs(0))
    joint = symshape_torch.graph_of(program).transformed(grad=True, functionalize=True)
    module = symshape_torch.to_fx(joint, weights=all_weights(program))
    ports = joint.output_ports
    for step in range(3):
        x, eager = inputs(step), copy.deepcopy(model)
        expected = eager(x)
        cotangent = torch.randn_like(expected)
        expected.backward(cotangent)
        outputs = module(x, cotangent)
        torch.testing.assert_close(outputs[0], expected)
        found = {"gradient": {}, "mutation": {}}
        for (role, owner), output in zip(ports[1:], outputs[1:], strict=True):
            # A weight that the model shares has several names.
            key = eager.get_parameter(owner) if role == "gradient" else eager.get_buffer(owner)
            found[role][key] = found[role].get(key, 0) + output
        assert len(found["gradient"]) == len(list(eager.parameters()))
        for parameter, gradient in found["gradient"].items():
            torch.testing.assert_close(gradient, parameter.grad, rtol=1e-3, atol=1e-4)
        assert len(found["mutation"]) == (60 if name == "resnet18" else 0)
        for buffer, contents in found["mutation"].items():
            torch.testing.assert_close(contents, buffer)
    ours, theirs = operator_count(module), joint_operator_count(model, inputs(0))
    print(f"{name}: {ours} operators, and AOTAutograd has {theirs}")
    assert ours <= 1.2 * theirs


def test_per_example_gradients_are_those_of_eager():
    model = Block()
    program = exported(model, torch.randn(7, 16))
    graph = symshape_torch.graph_of(program).transformed(grad=True, vmap=True)
    module = symshape_torch.to_fx(graph, weights=all_weights(program))
    for batch, length in ((1, 7), (3, 5), (4, 12)):
        x = torch.randn(batch, length, 16)
        losses, *gradients = module(x)
        for n, example in enumerate(x):
            loss = model(example)
            expected = torch.autograd.grad(loss, list(model.parameters()))
            torch.testing.assert_close([losses[n], *(g[n] for g in gradients)], [loss, *expected])

    def loss_of(weights, example):
        return torch.func.functional_call(model, weights, (example,))

    per_example = torch.func.vmap(torch.func.grad_and_value(loss_of), (None, 0))
    ours, theirs = operator_count(module), joint_operator_count(per_example, model.state_dict(), x)
    print(f"per example: {ours} operators, and AOTAutograd has {theirs}")
    assert ours <= 1.2 * theirs


def test_inductor_compiles_a_joint_graph_for_all_sizes():
    model = Block()
    program = exported(model, torch.randn(7, 16))
    joint = symshape_torch.graph_of(program).transformed(grad=True)
    module = symshape_torch.to_fx(joint, weights=all_weights(program))
    compiled = torch.compile(module, fullgraph=True, dynamic=True)
    for length in (7, 11):
        x = torch.randn(length, 16)
        torch.testing.assert_close(compiled(x), module(x))


def test_a_module_refuses_sizes_outside_its_guards():
    program = torch.export.export(
        nn.Linear(4, 2), (torch.randn(3, 4),), dynamic_shapes=({0: Dim("n", min=2, max=9)},)
    )
    graph = symshape_torch.graph_of(program)
    module = symshape_torch.to_fx(graph, weights=program.state_dict)
    assert module(torch.randn(9, 4))[0].shape == (9, 2)
    with pytest.raises(RuntimeError, match=r"the graph needs \w+ <= 9"):
        module(torch.randn(10, 4))
    with pytest.raises(Exception, match="`weights` lacks 'bias'"):
        symshape_torch.to_fx(graph, weights={"weight": torch.randn(2, 4)})
