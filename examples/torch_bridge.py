"""Uses each part of the bridge to PyTorch. The comment after a `print` is what it prints."""

import torch

import symshape
import symshape.torch


class Blocks(torch.nn.Module):
    def forward(self, count: torch.Tensor) -> torch.Tensor:
        n = count.item()
        torch._check(n > 0)
        torch._check(n % 16 == 0)
        return torch.ones(n // 4, 4) if n % 4 == 0 else torch.ones(n)


# Alone, torch.export cannot tell whether n % 4 == 0, and refuses.
with symshape.torch.assist():
    program = torch.export.export(Blocks(), (torch.tensor(32),))
print(program.module()(torch.tensor(48)).shape)  # torch.Size([12, 4])

inference = symshape.torch.infer(program)
print(inference.outputs[0])  # float32[u0 // 4, 4]

env = symshape.ShapeEnv()
meta = symshape.torch.convert(env, {"x": torch.zeros(8, 6)}, {"x": ["dynamic", "static"]})
print(env.call("aten.view", meta["x"], [-1, 3]))  # float32[2 * s0, 3]

with symshape.torch.crossref() as calls:
    torch.ones(3, 4).t().sum(0)
print(calls.checked.total(), calls.skipped.total())  # 3 0
