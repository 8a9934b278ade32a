"""The adapter's variables on Python's own values, without PyTorch."""

import enum
import inspect
import logging
import re
import sys
import typing
from collections import OrderedDict
from types import SimpleNamespace

import pytest
from ast_tracer import Compiler

from symshape import GraphBreakError
from symshape._adapter import built_ins
from symshape._adapter.host import Adapter
from symshape._adapter.own_values import NULL
from symshape._core import _Source, _Variants

Way = enum.Enum("Way", "UP DOWN")
FACTOR = 0


def identity(value):
    return value


def doubled(n):
    return n * 2


def test_the_empty_call_slot_is_skipped_rebuilt_and_never_used():
    trace = _Variants.make(Adapter()).trace(({"xs": [1, 2]}, {}, True, False, None, 0))
    null, size, xs = built_ins.null(trace), trace.sourceless(len), trace.wrap(_Source.local("xs"))
    for slots, given in (((null, size), [xs]), ((size, null), [xs]), ((size, xs), [])):
        assert built_ins.call_slots(*slots, given, {}).constant() == 2
    for use in (null.truth, null.meta, lambda: built_ins.call_slots(null, null, [], {})):
        with pytest.raises(GraphBreakError):
            use()
    compiled = trace.finish(null)
    assert compiled.recipes[compiled.result].subject is NULL


@pytest.mark.parametrize(
    "options, values, totals",
    [
        ({}, (3, 4, 5), [1, 2, 2]),
        ({"specialize_int": True}, (3, 4, 5), [1, 2, 3]),
        ({"specialize_float": True}, (0.5, 1.5, 2.5), [1, 2, 3]),
        ({"constant_numbers": (4, 5)}, (3, 4, 5, 6, 7), [1, 2, 3, 4, 4]),
    ],
)
def test_numbers_stay_constant_on_request(options, values, totals):
    f = Compiler(doubled, **options)
    assert f.totals((each,) for each in values) == totals
    assert [f(each) for each in values] == [each * 2 for each in values]


def test_an_int_from_a_global_stays_constant(monkeypatch):
    def scaled():
        return FACTOR * 2

    f = Compiler(scaled)
    for count, factor in enumerate((3, 4, 5), 1):
        monkeypatch.setitem(globals(), "FACTOR", factor)
        assert (f(), len(f.compiled)) == (factor * 2, count)


def test_containers_are_rebuilt_and_written_after_the_graph():
    def shuffle(numbers, xs, d):
        made = [next(numbers) * 2]
        for each in xs:
            made.append(each)
        xs.append(made)
        d["new"] = made
        del d["old"]
        return made

    f = Compiler(shuffle)
    for n in (1, 2, 3):
        numbers, xs, d = iter((n, 9)), ["a"], {"old": 0}
        made = f(numbers, xs, d)
        assert made == [n * 2, "a"] and xs[1] is made is d["new"]
        assert (list(numbers), list(d)) == ([9], ["new"])
    assert len(f.compiled) == 2


class Counted:
    def __init__(self, start):
        super().__init__()
        self.count = start

    def __setattr__(self, name, value):
        super().__setattr__(name, value + 1)


def test_super_reaches_the_methods_of_object():
    def make(old, n):
        old.count = n
        return Counted(old.count), old.__dict__["count"]

    f = Compiler(make)
    for n in (1, 5, 9):
        old = Counted(0)
        new, seen = f(old, n)
        assert (old.count, seen, type(new), new.count) == (n + 1, n + 1, Counted, n + 2)
    assert len(f.compiled) == 2


@pytest.mark.parametrize("base", [dict, OrderedDict])
def test_super_reads_and_writes_the_items_of_a_dict(base):
    class Shifted(base):
        def __getitem__(self, key):
            return super().__getitem__(key) + 100

        def __setitem__(self, key, value):
            super().__setitem__(key, value * 2)

    def use(d):
        d["b"] = d["a"]
        return d["b"], "c" in d, len(d)

    f = Compiler(use)
    for value in (1, 1, 2, 3):
        ours, theirs = Shifted({"a": value}), Shifted({"a": value})
        assert f(ours) == use(theirs) and list(dict.items(ours)) == list(dict.items(theirs))
    assert len(f.compiled) == 2


def test_super_breaks_on_other_built_ins():
    class Shown:
        def show(self):
            return super().__repr__()

    def show(value):
        return value.show()

    with pytest.raises(GraphBreakError, match="object.__repr__"):
        Compiler(show)(Shown())


def test_the_dict_of_an_object_sees_pending_writes():
    def write(o):
        o.new = 5
        del o.old
        view = o.__dict__
        return view["new"], view["kept"], "new" in view, "old" in view, hasattr(o, "old")

    o = SimpleNamespace(old=1, kept="k")
    assert Compiler(write)(o) == (5, "k", True, False, False)
    assert vars(o) == {"kept": "k", "new": 5}


def test_a_method_wrapper_is_its_descriptor_and_its_object():
    def use(get, append):
        append(get(0))

    f, seen = Compiler(use), []
    for items in (["a"], ["b"]):
        f(items.__getitem__, (out := []).append)
        seen += out
    assert seen == ["a", "b"] and len(f.compiled) == 1
    f(("c",).__getitem__, seen.append)
    assert seen == ["a", "b", "c"]


def test_indexing_an_annotation_folds():
    def optional(form, cls):
        return form[cls]

    f = Compiler(optional)
    for form, cls in ((typing.Optional, int), (typing.Optional, str), (typing.ClassVar, str)):
        assert f(form, cls) == form[cls]
    assert len(f.compiled) == 3 and f.targets() == []


def test_a_signature_is_a_constant_mapping_of_names():
    def names(function):
        parameters = inspect.signature(function).parameters
        return "n" in parameters, len(parameters), parameters.keys()

    def default(function):
        return inspect.signature(function).parameters["n"].default

    f = Compiler(names)
    assert [f(doubled), f(identity)] == [(True, 1, {"n"}), (False, 1, {"value"})]
    with pytest.raises(GraphBreakError, match="cannot be traced"):
        Compiler(default)(doubled)


def test_the_methods_of_a_constant_like_value_run_now():
    def parse(pattern, text):
        return pattern.match(text).group(1), sys.version_info.major, sys.version_info[1]

    def all_matches(pattern):
        return pattern.finditer("ab")

    f = Compiler(parse)
    assert f(re.compile("a(.)"), "ab") == ("b", *sys.version_info[:2])
    assert f(re.compile("(.)b"), "ab")[0] == "a"
    with pytest.raises(GraphBreakError, match="no constant"):
        Compiler(all_matches)(re.compile("a"))


def test_an_enum_member_is_a_key():
    def pick(d, way):
        d[Way.DOWN] = d[way]

    f = Compiler(pick)
    for value in ("a", "b"):
        d = {Way.UP: value}
        f(d, Way.UP)
        assert d == {Way.UP: value, Way.DOWN: value}
    assert len(f.compiled) == 1
    with pytest.raises(GraphBreakError, match="key"):
        f({Way.UP: 1}, Way.DOWN)


def test_a_skipped_function_may_be_passed_around_and_breaks_when_called():
    def apply(function):
        return function(1)

    assert Compiler(identity, skipped=[doubled])(doubled) is doubled
    with pytest.raises(GraphBreakError, match="inlined"):
        Compiler(apply, skipped=[doubled])(doubled)


def test_exporting_drops_debugging_and_logger_calls(capsys):
    def noisy(logger):
        print("step")
        logger.warning("step")
        return 1

    assert Compiler(noisy, debugging=[print], exporting=True)(logging.getLogger("a")) == 1
    assert capsys.readouterr() == ("", "")
