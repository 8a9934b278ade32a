"""Samples of convolutions, attention and normalisation."""

SAMPLES = {}
SKIPPED = {}
