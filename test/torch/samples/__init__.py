r"""Calls for the checks of derivatives and batching, where drawn ones do not serve.

Each module here has two tables, whose keys are regular expressions for a whole overload name
without `aten.`, such as `r"mm\.default"`:

- `SAMPLES` gives functions that return the arguments of a call, with a last `dict` for those that
  are named. A function is called once for each example of a batch, so it draws its elements at
  random and keeps its sizes. An in-place or `_copy` form takes the samples of its origin.
- `SKIPPED` gives a regular expression for the checks to leave out, and the reason. The check
  `guards` stands for the search for needless guards, and `drawn` for all drawn calls.
"""

import torch


def real(*sizes, low=-1.0, high=1.0):
    return torch.empty(sizes, dtype=torch.float64).uniform_(low, high)


def positive(*sizes):
    return real(*sizes, low=0.1, high=0.9)


def complex_(*sizes):
    return torch.complex(real(*sizes), real(*sizes))


def indices(limit, *sizes):
    return torch.randint(limit, sizes)


def mask(*sizes):
    return torch.rand(sizes) < 0.5
