"""Times one side of bench/jit.py, in CPU time: torch_jit.py symshape|torch.

Tracing is the first call of a fresh wrapper, less an eager call, once the process is warm. A hit is
a whole call whose backend returns the outputs that it computed once, so the graph costs nothing.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import timm
import torch
import transformers

WIDTHS = {"num_hidden_layers": 2, "num_attention_heads": 4, "hidden_size": 16}


def tokens(length: int) -> Any:
    return torch.randint(50, (3, length))


def gpt2() -> Any:
    config = transformers.GPT2Config(vocab_size=50, bos_token_id=0, eos_token_id=0, **WIDTHS)
    model = transformers.GPT2LMHeadModel(config).eval()
    return lambda ids: model(ids, use_cache=False).logits, tokens(7)


def llama() -> Any:
    """One step of decoding. The cache is put back afterwards, so that each call is the same."""
    sizes = {"vocab_size": 50, "intermediate_size": 32, "num_key_value_heads": 2}
    model = transformers.LlamaForCausalLM(transformers.LlamaConfig(**sizes, **WIDTHS)).eval()
    cache = model(tokens(7), use_cache=True).past_key_values

    def step(ids: Any) -> Any:
        before = [(layer.keys, layer.values) for layer in cache.layers]
        logits = model(ids, past_key_values=cache, use_cache=True).logits
        after = [(layer.keys, layer.values) for layer in cache.layers]
        for layer, (keys, values) in zip(cache.layers, before, strict=True):
            layer.keys, layer.values = keys, values
        return logits, after

    return step, tokens(1)


def bert() -> Any:
    config = transformers.BertConfig(vocab_size=50, intermediate_size=32, **WIDTHS)
    return transformers.BertModel(config).eval(), tokens(7)


def vit() -> Any:
    config = transformers.ViTConfig(image_size=16, patch_size=4, intermediate_size=32, **WIDTHS)
    return transformers.ViTModel(config).eval(), torch.randn(2, 3, 16, 16)


def resnet18() -> Any:
    model = timm.create_model("resnet18", num_classes=5, channels=(4, 8, 8, 16))
    return model.eval(), torch.randn(2, 3, 40, 48)


def elementwise() -> Any:
    return lambda x, y: (x * 2 + y).relu().sum(1), torch.randn(4, 8), torch.randn(8)


def seconds(function: Callable[..., Any], args: tuple[Any, ...], repeats: int = 1) -> float:
    start = time.process_time()
    for _ in range(repeats):
        function(*args)
    return (time.process_time() - start) / repeats


def wrap(side: str, function: Callable[..., Any], free_graph: bool) -> Any:
    def backend(graph: Any, inputs: Any) -> Any:
        run = graph.replay() if side == "symshape" else graph
        outputs: list[Any] = []

        def once(*args: Any) -> Any:
            if not outputs:
                outputs.append(run(*args))
            return outputs[0]

        return once

    whole: dict[str, Any] = {"dynamic": True, "fullgraph": True}
    if side == "symshape":
        import symshape

        return symshape.jit(function, backend=backend if free_graph else None, **whole)
    torch.compiler.reset()
    return torch.compile(function, backend=backend if free_graph else "eager", **whole)


def measure(side: str, function: Callable[..., Any], *args: Any) -> dict[str, float]:
    eager = min(seconds(function, args) for _ in range(5))
    first_calls = [seconds(wrap(side, function, False), args) for _ in range(4)][1:]
    cached = wrap(side, function, True)
    cached(*args)
    return {
        "trace_ms": (statistics.median(first_calls) - eager) * 1e3,
        "hit_us": statistics.median(seconds(cached, args, 200) for _ in range(5)) * 1e6,
    }


def main() -> None:
    side = sys.argv[1]
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    cases = (gpt2, llama, bert, vit, resnet18, elementwise)
    print(json.dumps({case.__name__: measure(side, *case()) for case in cases}))


if __name__ == "__main__":
    main()
