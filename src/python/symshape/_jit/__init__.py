"""The tracer behind `symshape.jit`. Importing it imports PyTorch."""
