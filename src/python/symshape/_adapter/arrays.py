"""NumPy's functions and methods as tensor operators, where the two libraries agree."""

import sys
from typing import Any

from symshape._adapter.kinds import Kind
from symshape._core import _Variable
from symshape.errors import GraphBreakError

_SAME_NAME = (
    "sin cos tan sinh cosh tanh exp exp2 expm1 log log2 log10 log1p sqrt square floor ceil trunc "
    "reciprocal deg2rad rad2deg isnan isinf isfinite signbit matmul"
)
_RENAMED = {
    **{f"arc{name}": f"a{name}" for name in "sin cos tan sinh cosh tanh".split()},
    "absolute": "abs",
    "fabs": "abs",
    "negative": "neg",
    "rint": "round",
}
_ARITHMETIC = {"add": "add", "subtract": "sub", "multiply": "mul", "divide": "div"}
_COMPARISONS = {
    "equal": "eq",
    "not_equal": "ne",
    "less": "lt",
    "less_equal": "le",
    "greater": "gt",
    "greater_equal": "ge",
}
UFUNCS = [
    *((name, f"aten.{name}.default") for name in _SAME_NAME.split()),
    *((name, f"aten.{op}.default") for name, op in _RENAMED.items()),
    *((name, f"aten.{op}.Tensor") for name, op in _ARITHMETIC.items()),
]
# The operator, and whether it takes a dtype.
_REDUCTIONS = {
    "sum": ("aten.sum.dim_IntList", True),
    "mean": ("aten.mean.dim", True),
    **dict.fromkeys(("max", "amax"), ("aten.amax.default", False)),
    **dict.fromkeys(("min", "amin"), ("aten.amin.default", False)),
}
_OPERATORS = {
    **{f"__{op}__": op for op in ("add", "sub", "mul", *_COMPARISONS.values())},
    "__truediv__": "div",
}
_FLOATS = ("float16", "float32", "float64")
_Named = dict[str, _Variable]


def _unmapped(what: str) -> GraphBreakError:
    return GraphBreakError(f"{what} of NumPy is not mapped to an operator")


def _require_floating(array: _Variable, name: str) -> None:
    if array.kind() != Kind.array or array.meta().dtype not in _FLOATS:
        raise _unmapped(f"`{name}` on what is no floating array")


def _reduce(name: str, positional: list[_Variable], named: _Named) -> _Variable:
    op, takes_dtype = _REDUCTIONS[name]
    allowed = {"axis", "keepdims", "dtype"} if takes_dtype else {"axis", "keepdims"}
    options = {**dict(zip(["axis"], positional[1:], strict=False)), **named}
    if len(options) != len(positional) - 1 + len(named) or not options.keys() <= allowed:
        raise _unmapped(f"this call of `{name}`")
    array, trace = positional[0], positional[0].trace
    _require_floating(array, name)
    axis = options["axis"].constant() if "axis" in options else None
    dims = (
        range(len(array.meta().sizes)) if axis is None else axis if type(axis) is tuple else [axis]
    )
    if not dims or not array.meta().sizes:
        raise _unmapped(f"`{name}` over no axis")
    keep = bool(options["keepdims"].constant()) if "keepdims" in options else False
    dtype = {"dtype": options["dtype"]} if "dtype" in options else {}
    if dtype and (dtype["dtype"].kind() != Kind.scalar or dtype["dtype"].meta() not in _FLOATS):
        raise _unmapped(f"`{name}` to what is no floating dtype")
    return trace.call(op, [array, *map(trace.sourceless, (list(dims), keep))], dtype)


def _operate(name: str, array: _Variable, other: _Variable) -> _Variable:
    _require_floating(array, name)
    if other.kind() in (Kind.integer, Kind.floating):
        return array.trace.call(f"aten.{_OPERATORS[name]}.Scalar", [array, other], {})
    _require_floating(other, name)
    # PyTorch ignores the width of an operand without dimensions, and NumPy does not.
    metas = [array.meta(), other.meta()]
    widest = max(_FLOATS.index(meta.dtype) for meta in metas)
    counted = [meta for meta in metas if meta.sizes] or metas
    if max(_FLOATS.index(meta.dtype) for meta in counted) != widest:
        raise _unmapped(f"`{name}` with a wider scalar")
    return array.trace.call(f"aten.{_OPERATORS[name]}.Tensor", [array, other], {})


def is_function(function: Any) -> bool:
    return "numpy" in sys.modules and str(getattr(function, "__module__", "")).startswith("numpy")


def call_function(callee: _Variable, positional: list[_Variable], named: _Named) -> _Variable:
    """A function of NumPy that is no ufunc."""
    numpy, function = sys.modules["numpy"], callee.example()
    if any(function is each for each in (numpy.finfo, numpy.iinfo, numpy.issubdtype)):
        constants = {key: value.constant() for key, value in named.items()}
        return callee.trace.sourceless(function(*(x.constant() for x in positional), **constants))
    name = function.__name__
    if name in _REDUCTIONS and function is getattr(numpy, name) and positional:
        return _reduce(name, positional, named)
    raise _unmapped(f"`{name}`")


def call_method(array: _Variable, name: str, given: list[_Variable], named: _Named) -> _Variable:
    if name in _REDUCTIONS and hasattr(sys.modules["numpy"].ndarray, name):
        return _reduce(name, [array, *given], named)
    if name in _OPERATORS and len(given) == 1 and not named:
        return _operate(name, array, given[0])
    raise _unmapped(f"the method `{name}`")
