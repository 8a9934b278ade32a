"""No use from Python may crash the process."""

import contextlib
import gc
import pickle
import threading

import pytest

import symshape


def test_values_keep_their_environment_alive():
    env = symshape.ShapeEnv()
    x = env.tensor([env.symbol("n", min=2, hint=8)])
    del env
    gc.collect()
    assert str(x.sizes[0] + 1) == "n + 1"


@pytest.mark.parametrize("kind", [symshape.SymInt, symshape.Tensor, symshape.ShapeEnv])
def test_no_object_can_be_made_empty(kind):
    env = symshape.ShapeEnv()
    with pytest.raises(TypeError):
        kind.__new__(kind)
    with pytest.raises(TypeError):
        type("Sub", (kind,), {})
    with pytest.raises(TypeError):
        env.trial().__class__ = kind
    with pytest.raises(TypeError):
        pickle.dumps(env.tensor([2]), protocol=0)


def test_none_is_no_self():
    with pytest.raises((TypeError, RuntimeError)):
        symshape.ShapeEnv.guards(None)
    with pytest.raises((TypeError, RuntimeError)):
        symshape._core.Scope.__enter__(None)


def test_a_symbol_that_was_undone_is_harmless():
    env = symshape.ShapeEnv()
    with env.trial():
        gone = env.symbol("gone", min=2, hint=4)
    uses = [str, env.guard, env.simplify, env.bounds, lambda v: v.hint, lambda v: v.by_source()]
    uses += [lambda v: env.check(v > 2), lambda v: env.prove(v > 3), lambda v: env.tensor([v])]
    uses += [lambda _: env.guards(), lambda _: env.compile_guards(), lambda _: env.stable_hash()]
    for use in uses:
        with contextlib.suppress(symshape.Error):
            use(gone)
    assert env.known(env.symbol("n", min=2, hint=4) > 1)


def test_scopes_end_in_order():
    env = symshape.ShapeEnv()
    outer, inner = env.trial(), env.suppress_guards()
    outer.__enter__()
    inner.__enter__()
    with pytest.raises(symshape.MisuseError):
        outer.__exit__()


def test_a_scope_cannot_outlive_its_callback():
    env = symshape.ShapeEnv()
    n = env.symbol("n", min=2, hint=8)

    def leak(x):
        env.assume(n > 100).__enter__()
        return x

    symshape.vmap(leak)(env.tensor([n]))
    assert env.known(n > 100) is None


def test_a_second_thread_is_refused_during_a_call():
    env = symshape.ShapeEnv()
    seen = []

    def intrude():
        with pytest.raises(symshape.MisuseError):
            env.guards()
        seen.append(True)

    def body(x):
        thread = threading.Thread(target=intrude)
        thread.start()
        thread.join()
        return x

    symshape.vmap(body)(env.tensor([2]))
    assert seen


def test_endless_nesting_is_refused():
    env = symshape.ShapeEnv()
    env.define("host", "again(Tensor self) -> Tensor", lambda x: env.call("host.again", x))
    with pytest.raises(symshape.LimitError):
        env.call("host.again", env.tensor([2]))
    loop = []
    loop.append(loop)
    with pytest.raises(symshape.LimitError):
        env.call("aten.cat", loop)


def test_an_escaped_tensor_is_an_error():
    env = symshape.ShapeEnv()
    escaped = []
    symshape.vmap(lambda x: escaped.append(x) or x)(env.tensor([2, 3]))
    with pytest.raises(symshape.MisuseError, match="escaped"):
        env.call("aten.relu", escaped[0])


def test_the_classes_of_the_binding_library_cannot_be_made():
    base = symshape.Tensor.__mro__[-2]
    record = symshape.operators.__self__
    for make in (
        base,
        type(record),
        lambda: base.__new__(base),
        lambda: base.__new__(symshape.Tensor),
        lambda: type("Sub", (base,), {}),
    ):
        with pytest.raises(TypeError):
            make()
    record.__init__()
    assert symshape.operators()
