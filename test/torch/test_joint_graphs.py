"""Transformed graphs of whole models run in PyTorch, and give what eager gives."""

import copy
import runpy
from pathlib import Path

import pytest
import torch
from joint_models import MODELS, Block, exported
from torch import nn
from torch._dynamo.backends.common import aot_autograd
from torch.export import Dim
from torch.fx.experimental.proxy_tensor import make_fx

symshape_torch = pytest.importorskip("symshape.torch")


def all_weights(program):
    return program.state_dict | program.constants


def operator_count(module):
    """The calls that make tensors."""
    return sum(
        isinstance(node.target, torch._ops.OpOverload)
        and any("Tensor" in str(result.type) for result in node.target._schema.returns)
        for node in module.graph.nodes
    )


def lowered_operator_count(module, *inputs):
    """With `linear` and the other composites taken apart, as they are in AOTAutograd's graphs."""
    lowered = make_fx(module)(*inputs)
    lowered.graph.eliminate_dead_code()
    return operator_count(lowered)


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
    lowered = lowered_operator_count(module, x, cotangent)
    print(f"{name}: {ours} operators, {lowered} when lowered, and AOTAutograd has {theirs}")
    assert max(ours, lowered) <= 1.2 * theirs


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
    lowered = lowered_operator_count(module, x)
    print(f"per example: {ours} operators, {lowered} when lowered, and AOTAutograd has {theirs}")
    assert max(ours, lowered) <= 1.2 * theirs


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


def test_the_example_prints_what_it_says(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples/joint_graph.py"))
    assert capsys.readouterr().out == "('gradient', '0.weight') [8, 4]\n"
