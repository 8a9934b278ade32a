"""On CUDA the rules agree with PyTorch's fake tensors, which need no GPU.

A build of PyTorch without CUDA cannot differentiate a fake CUDA tensor, so each graph is traced on
the meta device and then run node by node, both on fake tensors and here.
"""

import contextlib
import operator

import pytest
import torch
from fake_devices import CUDA, autocast, difference, our_argument, our_tensor, symshape
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.proxy_tensor import make_fx
from torch.fx.node import map_arg
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map

aten = torch.ops.aten
SMALL = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 4}
CONVOLUTIONS = {aten.conv2d.default, aten.convolution.default, aten.convolution_backward.default}


def transformer(kind, **config):
    transformers = pytest.importorskip("transformers")
    config = transformers.AutoConfig.for_model(kind, intermediate_size=48, **SMALL, **config)
    return transformers.AutoModel.from_config(config)


def llama():
    model = transformer("llama", vocab_size=99, num_key_value_heads=2, use_cache=False)
    return model, torch.zeros(3, 11, dtype=torch.int64)


def vit():
    return transformer("vit", image_size=32, patch_size=8), torch.zeros(3, 3, 32, 32)


def resnet():
    resnets = pytest.importorskip("torchvision").models.resnet
    model = resnets.ResNet(resnets.BasicBlock, [1, 1, 1, 1], num_classes=10)
    last = torch.channels_last
    return model.to(memory_format=last), torch.zeros(3, 3, 64, 80).to(memory_format=last)


class CudaKernels(TorchFunctionMode):
    """Calls the kernels that eager would choose on a GPU."""

    def __init__(self, kernel):
        super().__init__()
        self.kernel = kernel

    def __torch_function__(self, function, types, args=(), kwargs=None):
        if function is torch.nn.functional.batch_norm:
            # Such a build cannot update the running statistics of a fake tensor either.
            parameters = [kwargs["weight"], kwargs["bias"]]
            if self.kernel == "cudnn":
                parameters = [x.float() for x in parameters]
            normalise = getattr(aten, f"{self.kernel}_batch_norm")
            return normalise(args[0], *parameters, None, None, True, 0.1, 1e-5)[0]
        if function is not torch.nn.functional.scaled_dot_product_attention:
            return function(*args, **kwargs or {})
        query, *shared = args[:3]
        if self.kernel == "flash":
            return aten._scaled_dot_product_flash_attention(query, *shared)[0]
        shared = [x.repeat_interleave(query.size(1) // x.size(1), 1) for x in shared]
        attend = getattr(aten, f"_scaled_dot_product_{self.kernel}_attention")
        return attend(query, *shared, None, True)[0]


def traced(build, dtype, *, kernel=None, training=False):
    """The graph of a model, and its inputs: the parameters and buffers, then the example."""
    with torch.device("meta"):
        model, example = build()
    model.to(dtype).train(training)
    example = example.to(dtype) if example.is_floating_point() else example
    state = dict(model.named_parameters()) | dict(model.named_buffers())

    def run(*inputs):
        with CudaKernels(kernel) if kernel else contextlib.nullcontext():
            result = torch.func.functional_call(
                model, dict(zip(state, inputs, strict=False)), inputs[-1:]
            )
        output = result if isinstance(result, torch.Tensor) else result[0]
        if not training:
            return output
        parameters = [x for x in inputs if x.requires_grad]
        return torch.autograd.grad(output.float().square().sum(), parameters, allow_unused=True)

    inputs = [*state.values(), example]
    with torch.set_grad_enabled(training):
        trace = make_fx(
            run, tracing_mode="fake", pre_dispatch=not training, _allow_non_fake_inputs=True
        )
        return trace(*inputs), inputs


def as_cudnn_lays_out(node, arguments, results):
    """Without cuDNN in the build, a fake convolution ignores a channels-last weight."""
    weight = arguments[2 if node.target is aten.convolution_backward.default else 1]
    if torch._prims_common.suggest_memory_format(weight) != torch.channels_last:
        return results
    return tree_map(
        lambda x: (
            aten.clone(x, memory_format=torch.channels_last) if x is not None and x.ndim == 4 else x
        ),
        results,
    )


def compare(graph, inputs, cast=None):
    """How many tensors the graph makes, and for how many of them strides are promised."""
    env, fakes, ours, given = symshape.ShapeEnv(), {}, {}, iter(inputs)
    tensors = promised = 0
    with FakeTensorMode(), torch.no_grad(), autocast(env, CUDA, cast):
        for node in graph.graph.nodes:
            if node.op in ("placeholder", "get_attr"):
                x = next(given) if node.op == "placeholder" else getattr(graph, node.target)
                fakes[node] = torch.empty_strided(x.shape, x.stride(), dtype=x.dtype, device=CUDA)
                ours[node] = our_tensor(env, fakes[node])
            elif node.target is operator.getitem:
                source, index = node.args
                fakes[node], ours[node] = fakes[source][index], ours[source][index]
            elif isinstance(node.target, torch._ops.OpOverload):
                call = tree_map(
                    lambda x: CUDA if isinstance(x, torch.device) else x, (node.args, node.kwargs)
                )
                args, kwargs = map_arg(call, fakes.get)
                fakes[node] = node.target(*args, **kwargs)
                if node.target in CONVOLUTIONS:
                    fakes[node] = as_cudnn_lays_out(node, args, fakes[node])
                args, kwargs = map_arg(tree_map(our_argument, call), ours.get)
                ours[node] = env.call(str(node.target), *args, **kwargs)
                pairs = zip(tree_leaves(fakes[node]), tree_leaves(ours[node]), strict=True)
                for fake, our in pairs:
                    if isinstance(fake, torch.Tensor) and our is not None:
                        assert difference(fake, our) is None, node.format_node()
                        tensors, promised = tensors + 1, promised + our.strides_promised
    return tensors, promised


@pytest.mark.parametrize("build", [llama, vit, resnet])
def test_models_in_half_precision(build):
    tensors, promised = compare(*traced(build, torch.float16))
    assert promised >= 0.9 * tensors > 0


@pytest.mark.parametrize("build", [llama, vit, resnet])
def test_models_under_autocast(build):
    tensors, promised = compare(*traced(build, torch.float32), cast=torch.float16)
    assert promised >= 0.9 * tensors > 0


@pytest.mark.parametrize(
    ("build", "kernel"),
    [(llama, "flash"), (llama, "cudnn"), (vit, "efficient"), (resnet, "cudnn"), (resnet, "native")],
)
def test_models_in_training(build, kernel):
    graph, inputs = traced(build, torch.float16, kernel=kernel, training=True)
    assert any("backward" in str(node.target) for node in graph.graph.nodes)
    tensors, promised = compare(graph, inputs)
    assert promised >= 0.9 * tensors > 0
