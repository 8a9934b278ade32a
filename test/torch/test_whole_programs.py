"""Higher-order calls and training graphs: each inferred value is that of an eager run."""

import math
import operator

import pytest
import special_calls
import torch
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.partitioners import min_cut_rematerialization_partition
from torch._higher_order_ops.flex_attention import flex_attention as flex_hop
from torch.export.experimental import _export_forward_backward
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn.attention.flex_attention import create_block_mask, flex_attention
from torch.utils.checkpoint import checkpoint

import symshape
import symshape.torch


def layout(tensor, number=lambda n: n, strides=True):
    sizes = [number(n) for n in (tensor.shape if torch.is_tensor(tensor) else tensor.sizes)]
    dtype = str(tensor.dtype).removeprefix("torch.")
    if not strides or 0 in sizes:
        return dtype, sizes
    steps = tensor.stride() if torch.is_tensor(tensor) else map(number, tensor.strides)
    return dtype, sizes, [step for step, n in zip(steps, sizes, strict=True) if n != 1]


class Comparer(torch.fx.Interpreter):
    """Runs a module on real tensors, beside what was inferred for it."""

    def __init__(self, module, inference):
        super().__init__(module)
        self.ours = inference.inputs | inference.values
        self.guards = inference.guards
        self.at = {}
        self.compared = 0

    def number(self, size):
        return eval(str(size), {"math": math}, self.at)

    def check(self, inputs):
        for node, real in zip(self.graph.find_nodes(op="placeholder"), inputs, strict=True):
            ours = self.ours.get(node.name)
            if isinstance(ours, symshape.Tensor):
                self.at |= dict(zip(map(str, ours.sizes), real.shape, strict=True))
            else:
                self.at[str(ours)] = real
        assert [guard.text for guard in self.guards if not self.number(guard)] == []
        with torch.no_grad():
            results = self.run(*inputs, enable_io_processing=False)
        assert self.compared > 0
        return results

    def run_node(self, node):
        real, ours = super().run_node(node), self.ours.get(node.name)
        if torch.is_tensor(real) and node.op == "call_function":
            promised = ours.strides_promised
            assert layout(ours, self.number, promised) == layout(real, strides=promised), node.name
            self.compared += 1
        return real


def check_program(program):
    inference = symshape.torch.infer(program)
    tokens = [torch.tensor([]) for _ in program.graph_signature.input_tokens]
    for rows in (5, 8):
        inputs = tokens + list(program._graph_module_flat_inputs((torch.randn(rows, 3),), {}))
        Comparer(program.graph_module, inference).check(inputs)
    return inference


def described(inference):
    tensors = {k: v for k, v in inference.values.items() if isinstance(v, symshape.Tensor)}
    return {k: str((v, v.likely_strides)) for k, v in tensors.items()}, inference.guards


@pytest.mark.parametrize("name", special_calls.PROGRAMS)
def test_a_special_call_is_inferred_as_it_runs_and_reads_back(name):
    program = special_calls.export_named(name)
    for form in (program, program.run_decompositions()):
        inference = check_program(form)
        env = symshape.ShapeEnv()
        for op in (torch.ops.demo.bump.default, torch.ops.demo.clear.default):
            symshape.torch.define_fake(env, op)
        assert described(env.infer(inference.graph.to_json().encode())) == described(inference)


def test_the_first_form_of_auto_functionalized():
    with torch._export.config.patch(enable_auto_functionalized_v2_for_export=False):
        program = special_calls.export(special_calls.written).run_decompositions()
    targets = {node.target for node in check_program(program).graph.body.nodes}
    assert "higher_order.auto_functionalized" in targets


class Regression(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = torch.nn.Sequential(torch.nn.Linear(3, 4), torch.nn.BatchNorm1d(4))

    def forward(self, x):
        return self.layers(x).square().mean()


def test_an_export_with_its_backward_pass_names_its_gradients():
    inference = check_program(_export_forward_backward(special_calls.export(Regression())))
    assert inference.gradients["function.layers.0.weight"].sizes == (4, 3)
    assert len(inference.gradients) == 4
    assert inference.mutations["function.layers.1.running_mean"].sizes == (4,)


def checked_backend(targets):
    """Infers the joint, forward and backward graphs, and compares the last two as they run."""

    def compiler(module, _):
        inference = symshape.torch.infer(module)
        targets.update(node.target for node in inference.graph.body.nodes)

        def run(inputs):
            return Comparer(module, inference).check(inputs)

        run._boxed_call = True
        return run

    def partition(joint, *arguments, **options):
        assert symshape.torch.infer(joint).outputs
        return min_cut_rematerialization_partition(joint, *arguments, **options)

    return aot_autograd(fw_compiler=compiler, bw_compiler=compiler, partition_fn=partition)


def test_aot_autograd_s_graphs_with_a_constant_and_recomputed_dropout():
    def model(x):
        hidden = checkpoint(
            lambda y: torch.dropout(y.sin(), 0.5, True).cos(), x, use_reentrant=False
        )
        return (hidden.t() * torch.tensor([[1.0], [2.0], [3.0]])).flatten()[::2].softmax(0)

    targets = set()
    compiled = torch.compile(model, backend=checked_backend(targets), dynamic=True)
    for rows in (5, 8):
        compiled(torch.randn(rows, 3, requires_grad=True)).sum().backward()
    assert {"higher_order.run_and_save_rng_state", "higher_order.run_with_rng_state"} <= targets


def test_flex_attention_s_backward_pass(monkeypatch):
    # Its eager form runs on the CPU, though its public function refuses gradients there.
    monkeypatch.setattr(torch.nn.attention.flex_attention, "_validate_device", lambda *_: None)

    causal = create_block_mask(lambda b, h, m, n: m >= n, 2, None, 5, 7, device="cpu")

    def model(query, key, bias):
        query, key = query.transpose(1, 2), key.transpose(1, 2)
        return flex_attention(
            query, key, key, lambda s, b, h, m, n: s + bias[h], causal, enable_gqa=True
        )

    targets = set()
    compiled = torch.compile(model, backend=checked_backend(targets))
    for batch in (2, 1):
        sizes = (2, 5, 4, 8), (batch, 7, 2, 8), (4,)
        compiled(*(torch.randn(each, requires_grad=True) for each in sizes)).sum().backward()
    assert "higher_order.flex_attention_backward" in targets


def test_a_symbol_that_the_inputs_have_only_in_a_product():
    traced = make_fx(lambda x: x.flatten(), tracing_mode="symbolic")(torch.randn(6, 5))
    graph = torch.fx.Graph()
    flat = graph.placeholder("flat")
    flat.meta["val"] = traced.graph.output_node().args[0].meta["val"]
    graph.output([graph.call_function(torch.ops.aten.view.default, (flat, [2, -1]))])
    inference = symshape.torch.infer(torch.fx.GraphModule({}, graph))
    assert sorted(symbol.hint for symbol in inference.env.symbols()) == [5, 6]
    assert len(inference.guards) == 1


def test_a_graph_of_python_calls_is_refused():
    with pytest.raises(symshape.InvalidArgumentError, match="the input x has no meta"):
        symshape.torch.infer(torch.fx.symbolic_trace(lambda x: x.relu()))


def flex_in(dtype, order):
    def run(query, key):
        mask = (1, 1, *[None] * 14, lambda b, h, m, n: m >= n)
        return flex_hop(query, key, key[..., 1:], lambda s, *_: s * 2, mask, 1.0, {})

    sizes = (2, 4, 3, 6)
    query = torch.empty_permuted(sizes, order, dtype=dtype).normal_()
    inputs = query, torch.randn(1, 2, 5, 6, dtype=dtype)
    return make_fx(run, tracing_mode="fake")(*inputs), inputs


@pytest.mark.parametrize("dtype", [torch.float64, torch.bfloat16])
def test_flex_attention_follows_the_query_s_strides(dtype):
    for order in ((2, 0, 1, 3), (3, 1, 2, 0), (1, 3, 0, 2)):
        module, inputs = flex_in(dtype, order)
        Comparer(module, symshape.torch.infer(module)).check(inputs)


def test_a_wrapper_gives_the_outputs_of_its_subgraph():
    x = torch.randn(5, 3)
    body = make_fx(lambda y: (y.t().sin(),), tracing_mode="fake")(x)
    for name in ("tag_activation_checkpoint", "wrap", "invoke_quant", "foreach_map"):
        graph = torch.fx.Graph()
        given = graph.placeholder("x")
        given.meta["val"] = x
        operands = graph.get_attr("body"), given
        call = graph.call_function(getattr(torch.ops.higher_order, name), operands)
        graph.output([graph.call_function(operator.getitem, (call, 0))])
        (result,) = symshape.torch.infer(torch.fx.GraphModule({"body": body}, graph)).outputs
        assert layout(result) == layout(x.t().sin())
