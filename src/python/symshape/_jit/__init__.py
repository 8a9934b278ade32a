"""The Python side of `symshape.jit`. The tracer itself is in C++, in src/python/jit."""
