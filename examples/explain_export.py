"""Finds the lines of a model that fix or narrow its sizes. It needs PyTorch."""

import torch

import symshape.torch


class Pairs(torch.nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = x / len(x)
        if x.size(1) > 4:
            x = x.relu()
        return x.unflatten(1, (-1, 2))


auto = torch.export.Dim.AUTO
print(symshape.torch.explain(Pairs(), (torch.ones(3, 8),), {"x": (auto, auto)}))
