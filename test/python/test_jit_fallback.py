"""What `symshape.jit` does with a call that it cannot trace, and how its cache is bounded."""

import collections
import functools
import gc
import io
import logging
import random
import subprocess
import sys
import threading
import time
import traceback
import warnings
import weakref

import pytest

import symshape
from symshape import GraphBreakError
from symshape._jit import versions

pytestmark = pytest.mark.skipif(sys.version_info[:2] not in ((3, 11), (3, 12)), reason="bytecode")

LOGGER = logging.getLogger(__name__)
SCALE = 2


class Counter:
    made = 0


class Finalised:
    def __del__(self):
        pass


def leaves_a_generator_open(log):
    def steps():
        try:
            yield 1
        finally:
            log.append("closed")

    return next(steps())


def defines_a_class(log):
    class Local:
        factor = SCALE

    return Local.factor


def recurses(log, depth=450):
    return depth and recurses(log, depth - 1)


def swallows(log):
    try:
        return time.time() > 0
    except Exception:
        return "swallowed"


@pytest.mark.parametrize(
    "step, words",
    [
        (lambda log: random.random() < 2, "Random"),
        (lambda log: open(__file__).close(), "open"),
        (lambda log: len(collections.deque([1])), "deque"),
        (lambda log: setattr(Counter, "made", 0), "made"),
        (lambda log: Finalised() is None, "__del__"),
        (lambda log: id([]) > 0, "id"),
        (lambda log: int("1" * 12) is int("1" * 12), "one object"),
        (lambda log: sorted(locals()), "locals"),
        (leaves_a_generator_open, "generator"),
        (defines_a_class, "class statement"),
        (recurses, "nest"),
        (swallows, "time"),
    ],
)
def test_it_runs_eagerly_with_each_effect_made_once_and_says_why(step, words):
    def function(log):
        log.append("before")
        result = step(log)
        log.append("after")
        return result

    jitted = symshape.jit(function)
    for _ in range(3):
        ours, theirs = [], []
        assert (jitted(ours), ours) == (function(theirs), theirs)
    (compilation,) = jitted.compilations
    assert compilation.graph is None and words in compilation.fallback
    assert f'File "{__file__}", line ' in compilation.fallback

    log = []
    with pytest.raises(GraphBreakError, match=words) as raised:
        symshape.jit(function, fullgraph=True)(log)
    assert log == [] and words in "".join(traceback.format_exception(raised.value))


def test_a_fallback_names_its_line_and_holds_only_for_like_calls():
    @symshape.jit
    def stamped(wanted):
        if wanted:
            return time.time()
        return 0

    assert stamped(True) > 0 and stamped(False) == 0
    eager, compiled = stamped.compilations
    line = stamped.__wrapped__.__code__.co_firstlineno + 3
    assert eager.fallback.endswith(f"line {line}, in stamped") and compiled.fallback is None


def test_the_programs_own_error_comes_after_its_effects():
    def fails(log):
        log.append(1)
        raise KeyError("mine")

    log = []
    with pytest.raises(KeyError, match="mine"):
        symshape.jit(fails)(log)
    assert log == [1]
    with pytest.raises(TypeError, match="fails.*missing"):
        symshape.jit(fails)()


def test_a_call_past_the_limit_runs_eagerly_until_a_variant_has_been_idle():
    jitted = symshape.jit(lambda text: len(text))
    assert [jitted("a" * n) for n in range(70)] == list(range(70))
    *kept, last = jitted.compilations
    assert len(kept) == 64 and "64 variants" in last.fallback
    for _ in range(1024):
        jitted("a")
    assert jitted("new") == 3 and jitted("a") == 1
    assert [each for each in jitted.compilations if each.graph][:-1] == [kept[1]]

    strict = symshape.jit(lambda text: len(text), fullgraph=True)
    with pytest.raises(symshape.LimitError, match="64 variants"):
        for n in range(65):
            strict("a" * n)
    assert strict("aa") == 2


def test_prints_logs_and_warnings_are_made_on_each_call_as_from_their_lines(caplog):
    @symshape.jit(fullgraph=True, dynamic=True)
    def noisy(n, file):
        LOGGER.info("got %d", n)
        shown = [n]
        print(f"{n:03}", shown, sep=":", file=file)
        shown.append(0)
        warnings.warn("careful", stacklevel=1)

    file, first = io.StringIO(), noisy.__wrapped__.__code__.co_firstlineno
    with pytest.warns(UserWarning, match="careful") as seen:
        noisy(2, file)
        with caplog.at_level(logging.INFO):
            noisy(3, file)
    assert file.getvalue() == "002:[2]\n003:[3]\n" and len(noisy.compilations) == 1
    logged = [(each.message, each.funcName, each.lineno) for each in caplog.records]
    assert logged == [("got 3", "noisy", first + 2)]
    assert [(each.filename, each.lineno) for each in seen] == [(__file__, first + 6)] * 2


def test_a_cached_function_keeps_its_first_result_and_sees_earlier_writes(monkeypatch):
    @functools.cache
    def scaled(n):
        return n * SCALE

    def sets_first(n):
        global SCALE
        SCALE = 10
        return scaled(n)

    monkeypatch.setitem(globals(), "SCALE", 2)
    jitted = symshape.jit(lambda n: scaled(n), fullgraph=True)
    assert jitted(1) == 2
    monkeypatch.setitem(globals(), "SCALE", 3)
    assert jitted(1) == 2
    scaled.cache_clear()
    assert jitted(1) == 3
    writer = symshape.jit(sets_first)
    assert [writer(5), writer(5)] == [50, 50] and writer.compilations[-1].graph


def test_guards_keep_nothing_alive():
    jitted = symshape.jit(lambda cls, made: isinstance(made, cls) and made.n, fullgraph=True)
    cls = type("Made", (), {"n": 3})
    made = cls()
    assert jitted(cls, made) == 3
    references = [weakref.ref(cls), weakref.ref(made)]
    del cls, made
    gc.collect()
    assert [each() for each in references] == [None, None]
    other = type("Made", (), {"n": 4})
    assert jitted(other, other()) == 4


def test_threads_share_one_function():
    jitted, results = symshape.jit(lambda text: len(text) * SCALE), {}

    def work(n):
        results[n] = [jitted("a" * n) for _ in range(50)]

    threads = [threading.Thread(target=work, args=(n,)) for n in range(6)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == {n: [2 * n] * 50 for n in range(6)}


def test_versions_that_do_not_work_are_named(monkeypatch):
    versions.require_torch_version("2.13.0+cpu")
    with pytest.raises(symshape.UnsupportedError, match=r"PyTorch 2\.13 or later, not 2\.9\.1"):
        versions.require_torch_version("2.9.1")
    monkeypatch.setattr(versions, "_PYTHONS", ((3, 2),))
    jitted = symshape.jit(lambda n: n + 1)
    assert jitted(1) == 2 and "traces CPython 3.2" in jitted.compilations[0].fallback
    with pytest.raises(symshape.UnsupportedError, match="CPython"):
        symshape.jit(lambda n: n + 1, fullgraph=True)(1)


def test_jit_checks_its_arguments_and_imports_pytorch_late():
    for arguments in ({"function": 3}, {"backend": "eager"}, {"dynamic": 1}, {"fullgraph": 1}):
        with pytest.raises(TypeError):
            symshape.jit(**arguments)
    code = "import sys, symshape; symshape.jit(dynamic=True); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
