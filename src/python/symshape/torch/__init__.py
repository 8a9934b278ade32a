"""The bridge to PyTorch. Unlike the rest of the package, it needs PyTorch to import."""

from symshape.torch._assist import Assistance, assist
from symshape.torch._conversion import convert, graph_of, infer
from symshape.torch._crossref import CrossCheck, crossref
from symshape.torch._explain import explain
from symshape.torch._fakes import define_fake
from symshape.torch._findings import Explanation, Finding
from symshape.torch._fx import to_fx
from symshape.torch._guards import minimize
from symshape.torch._sympy import from_sympy, to_sympy

__all__ = [
    "Assistance",
    "CrossCheck",
    "Explanation",
    "Finding",
    "assist",
    "convert",
    "crossref",
    "define_fake",
    "explain",
    "from_sympy",
    "graph_of",
    "infer",
    "minimize",
    "to_fx",
    "to_sympy",
]
