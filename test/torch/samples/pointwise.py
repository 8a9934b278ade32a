"""Samples of elementwise operators, reductions, factories, activations and losses."""

SAMPLES = {}
SKIPPED = {}
