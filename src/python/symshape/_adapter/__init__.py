"""The frontend's host for CPython. It imports neither PyTorch nor NumPy until it meets them."""
