"""Samples of views, copies, indexing, pooling and resampling."""

SAMPLES = {}
SKIPPED = {}
