"""NumPy's arrays, scalars and functions, as tensors and operators."""

import numpy as np
import pytest
import torch
from ast_tracer import Compiler

from symshape import GraphBreakError
from symshape._adapter.arrays import UFUNCS

V = np.linspace(0.1, 0.9, 6).reshape(2, 3)


def assert_same(got, expected):
    assert type(got) is type(expected) and got.dtype == expected.dtype
    np.testing.assert_allclose(got, expected, rtol=1e-5, strict=True)


def unary(function, v):
    return function(v)


def binary(function, v, w):
    return function(v, w)


def nudged_sine(v):
    return np.sin(v) + np.finfo(np.float32).eps


def test_an_array_is_one_tensor_argument_and_an_array_comes_back():
    f = Compiler(nudged_sine)
    frozen = V.copy()
    frozen.flags.writeable = False
    for v in (V, V.astype("f"), V[::-1], V.T, V.astype(">d"), frozen, np.float64(2)):
        assert_same(f(v), nudged_sine(v))
        assert f.sources()[-1] == "L['v']" and type(f.graph_arguments[-1]) is torch.Tensor
        assert f.targets() == ["sin", "add"]


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize("name", [name for name, _ in UFUNCS])
def test_each_function_of_the_table_gives_numpys_result(name):
    function, v = getattr(np, name), (V * 3 - 1).astype("f")
    if function.nin == 1:
        assert_same(Compiler(unary)(function, v), function(v))
    for other in [] if function.nin == 1 else [v.T] if name == "matmul" else [v[0], 2, 0.5]:
        assert_same(Compiler(binary)(function, v, other), function(v, other))


def test_reductions_take_axes_and_dtypes_by_name():
    def reduce(v, dtype):
        return np.sum(v, dtype=dtype), np.mean(v, 1, keepdims=True), v.max(axis=(0, 1)), v.min(0)

    f = Compiler(reduce)
    for dtype in (np.float32, np.dtype("float64")):
        for got, expected in zip(f(V, dtype), reduce(V, dtype), strict=True):
            assert_same(got, expected)


def test_questions_about_dtypes_fold():
    def ask(dtype):
        return np.issubdtype(dtype, np.floating), np.iinfo(np.int8).max, np.finfo(np.float32).bits

    f = Compiler(ask)
    assert [f(np.float32), f(np.int32)] == [(True, 127, 32), (False, 127, 32)]
    assert f.targets() == [] and f.sources() == []


@pytest.mark.parametrize(
    "function, v, options, words",
    [
        (np.cbrt, V, {}, "mapped"),
        (np.sort, V, {}, "mapped"),
        (np.sin, V, {"array_functions": ()}, "mapped"),
        (np.sum, V, {"array_functions": ()}, "switched off"),
        (np.random.rand, 3, {}, "stream"),
        (np.sin, np.arange(3), {}, "floating"),
        (np.sin, np.array(["a"]), {}, "cannot be traced"),
        (nudged_sine, V.astype("e"), {}, "wider"),
    ],
)
def test_what_the_libraries_do_differently_breaks(function, v, options, words):
    with pytest.raises(GraphBreakError, match=words):
        Compiler(unary, **options)(function, v)
