"""Samples of products, factorisations, Fourier transforms, distances and recurrent layers."""

SAMPLES = {}
SKIPPED = {}
