"""The frontend's builder and guards on Python's own values, without PyTorch."""

import collections
import dataclasses
import enum
import gc
import logging
import math
import re
import subprocess
import sys
import typing
import weakref

import pytest

import symshape
from symshape._adapter.host import Adapter
from symshape._adapter.kinds import Kind, kind
from symshape._core import _Source, _Variants

V = _Source.local("v")
Pair = collections.namedtuple("Pair", "left right")
Way = enum.Enum("Way", "UP DOWN")


@dataclasses.dataclass
class Config:
    mode: str = "up"

    def method(self, default=3, *, key=4):
        return default + key


class Special(Config):
    pass


def call(value):
    return {"v": value}, {}, True, False, None, 0


def variant_of(value, *inputs):
    """A cache with one variant, which has wrapped `value`."""
    cache = _Variants.make(Adapter(debugging=[print]))
    trace = cache.trace(call(value))
    assert trace.wrap(V).kind() == kind(value)
    trace.finish(None)
    trace.install(0, list(inputs))
    return cache


def local_function(factor):
    return lambda x: x * factor


@pytest.mark.parametrize(
    "row, value, accepted, rejected",
    [
        ("none", None, [], [0, False]),
        ("boolean", True, [], [False, 1]),
        ("integer", 3, [], [4, 3.0, 2**70]),
        ("floating", 0.0, [], [-0.0, 0, math.nan]),
        ("floating", math.nan, [float("nan")], [math.inf]),
        ("scalar", "a", [], ["b", b"a", "\ud800"]),
        ("literal", 2**70, [2**69 * 2], [2**71, 1]),
        ("literal", frozenset({1}), [frozenset([1])], [frozenset({1.0}), {1}]),
        ("constant_like", re.compile("a"), [], [re.compile("b")]),
        ("list", [1, 2], [["a", "b"]], [[1], (1, 2)]),
        ("tuple", Pair(1, 2), [Pair(3, 4)], [(1, 2)]),
        ("iterator", iter((1, 2)), [iter((3, 4))], [iter((1,)), iter([1, 2])]),
        ("dict", {"a": 1}, [{}], [collections.OrderedDict(a=1)]),
        ("dict", collections.defaultdict(int), [], [{}]),
        ("enum_member", Way.UP, [], [Way.DOWN]),
        ("builtin", len, [], [abs]),
        ("builtin", object.__init__, [], [object.__eq__]),
        ("type", Config, [], [Special]),
        ("namespace_module", math, [], [re]),
        ("annotation", typing.Literal, [], [int]),
        ("function", local_function(2), [local_function(3)], [call]),
        ("debugging", print, [], [len]),
        ("logger", logging.getLogger("a"), [], [1]),
        ("object", Config(), [Config("down")], [Special()]),
    ],
)
def test_a_row_guards_what_it_must_and_no_more(row, value, accepted, rejected):
    assert kind(value) == Kind[row]
    cache = variant_of(value)
    assert all(cache.find(call(each)) == (0, []) for each in [value, *accepted])
    for each in rejected:
        assert cache.find(call(each)) is None
        assert "L['v']" in cache.explain_miss(call(each))[0]


def test_a_value_with_state_that_python_cannot_see_is_unknown():
    class Stack(list):
        pass

    assert {kind(each) for each in (Stack(), set(), collections.deque(), iter([]))} == {
        Kind.unknown
    }


@pytest.mark.parametrize(
    "text, value, expected",
    [
        ("L['v'][1:5:2]", [0, 1, 2, 3], [1, 3]),
        ("L['v']['a'][-1].mode", {"a": [Config()]}, "up"),
        ("iterator_item(L['v'], 1)", iter((5, 6)), 6),
        ("type(L['v']).__mro__[1]", Special(), Config),
        ("L['v'].__closure__[0].cell_contents", local_function(7), 7),
        ("L['v'].__defaults__[0]", Config.method, 3),
        ("L['v'].__kwdefaults__['key']", Config.method, 4),
    ],
)
def test_each_step_of_a_source_is_taken(text, value, expected):
    for _ in range(2):
        assert variant_of(value, _Source.parse(text)).find(call(value)) == (0, [expected])


def test_guards_add_nothing_to_a_default_dict():
    value = collections.defaultdict(int)
    trace = _Variants.make(Adapter(debugging=[print])).trace(call(value))
    trace.guard(V.key("a"), "presence")
    assert not value


def test_an_identity_guard_holds_its_object_weakly():
    value = type("Made", (), {})
    cache, reference = variant_of(value), weakref.ref(value)
    del value
    gc.collect()
    assert reference() is None and cache.find(call(type("Made", (), {}))) is None


def test_misuse_is_an_error():
    cache = _Variants.make(Adapter(debugging=[print]))
    trace = cache.trace(call(1))
    with pytest.raises(symshape.MisuseError, match="finish"):
        trace.install(0, [])
    trace.finish(None)
    trace.install(0, [])
    with pytest.raises(symshape.MisuseError, match="ended"):
        trace.wrap(V)
    with pytest.raises((IndexError, TypeError)):
        cache.find(())


def test_a_tracer_that_misbehaves_gets_an_error():
    other, caches = _Variants.make(Adapter()).trace(call(1)), []
    for answer, error in (
        (lambda callee: None, TypeError),
        (lambda callee: other.wrap(V), symshape.MisuseError),
        (lambda callee: callee.trace.finish(None), symshape.MisuseError),
        (lambda callee: caches[-1].find(call(1)), symshape.MisuseError),
        (lambda callee: callee.call([], {}), symshape.GraphBreakError),
    ):

        class Tracer(Adapter):
            def inline(self, function, positional, named, answer=answer):
                return answer(function)

        caches.append(_Variants.make(Tracer()))
        trace = caches[-1].trace(call(call))
        with pytest.raises(error):
            trace.wrap(V).call([], {})
        assert trace.wrap(V).kind() == Kind.function


def test_jit_checks_its_arguments_and_imports_pytorch_late():
    for arguments in ({"function": 3}, {"backend": "eager"}, {"dynamic": 1}):
        with pytest.raises(TypeError):
            symshape.jit(**arguments)
    code = "import sys, symshape; symshape.jit(dynamic=True); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
