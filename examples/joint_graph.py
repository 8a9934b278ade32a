"""Turns an exported model into one graph of its forward and backward pass, and runs that."""

import torch

import symshape.torch

model = torch.nn.Sequential(torch.nn.Linear(4, 8), torch.nn.Tanh(), torch.nn.Linear(8, 2))
rows = torch.export.Dim("rows", min=2)
program = torch.export.export(model, (torch.randn(3, 4),), dynamic_shapes=({0: rows},))

joint = symshape.torch.graph_of(program).transformed(grad=True)
module = symshape.torch.to_fx(joint, weights=program.state_dict)
output, *gradients = module(torch.randn(5, 4), torch.ones(5, 2))
print(joint.output_ports[1], list(gradients[0].shape))  # ('gradient', '0.weight') [8, 4]
