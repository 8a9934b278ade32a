"""A user's operator gets its rule from the fake implementation that PyTorch has for it."""

import gc
import itertools

import pytest
import special_calls
import torch

import symshape
import symshape.torch

LIBRARY = torch.library.Library("fakes", "FRAGMENT")
NUMBERS = itertools.count()


def operator(signature, fake=None):
    name = f"op{next(NUMBERS)}"
    LIBRARY.define(name + signature)
    if fake:
        torch.library.register_fake(f"fakes::{name}", fake, lib=LIBRARY)
    return getattr(torch.ops.fakes, name).default


def call(env, signature, fake, *args, **kwargs):
    op = operator(signature, fake)
    symshape.torch.define_fake(env, op)
    return env.call(str(op), *args, **kwargs)


def texts(guards):
    return [guard.text for guard in guards]


@pytest.fixture
def env():
    return symshape.ShapeEnv()


def test_a_branch_of_the_fake_becomes_a_guard(env):
    n = env.symbol("n", min=2, hint=10)
    x = env.tensor([2 * n + 1, 3])
    y = call(env, "(Tensor x) -> Tensor", lambda x: x[::2] + 1 if x.size(0) > 9 else x + 1, x)
    assert str(y) == "float32[n + 1, 3]"
    assert texts(env.guards()) == ["n >= 5"]


def test_what_pytorch_assumes_of_a_size_becomes_a_guard(env):
    def fake(x):
        return x.new_empty(3 if x.size(0) == 1 else 4)

    n, m = env.symbol("n", min=0, hint=6), env.symbol("m", min=0, hint=1)
    assert call(env, "(Tensor x) -> Tensor", fake, env.tensor([n])).sizes == (4,)
    assert call(env, "(Tensor x) -> Tensor", fake, env.tensor([m])).sizes == (3,)
    assert sorted(texts(env.guards())) == ["m == 1", "n >= 2"]


def test_sizes_that_are_equal_at_the_hints_stay_apart(env):
    a, b = env.symbol("a", min=2, hint=4), env.symbol("b", min=2, hint=4)
    schema = "(Tensor x, Tensor y) -> Tensor"
    assert str(call(env, schema, torch.outer, env.tensor([a]), env.tensor([b]))) == "float32[a, b]"
    assert env.guards() == []
    call(env, schema, torch.add, env.tensor([a]), env.tensor([b]))
    assert texts(env.guards()) == ["a == b"]


def test_strides_numbers_and_names_cross_both_ways(env):
    a, b = env.symbol("a", min=2, hint=4), env.symbol("b", min=2, hint=6)
    k = env.symbol("k", min=0, hint=3)
    x = env.tensor([a, b, 2], strides=[1, 2 * a, a], storage_offset=b)

    def fake(x, k, mode, *, dtype):
        return torch.empty_like(x, dtype=dtype), [x.new_empty(k + len(mode))], x.storage_offset()

    schema = "(Tensor x, SymInt k, str mode, *, ScalarType dtype) -> (Tensor, Tensor[], SymInt)"
    like, [row], offset = call(env, schema, fake, x, k, "ab", dtype="int8")
    assert f"{like} {like.strides} {row} {offset}" == f"int8[a, b, 2] {x.strides} float32[k + 2] b"
    assert env.guards() == []


def test_a_size_from_data_keeps_its_bounds_and_checks(env):
    def fake(x):
        kept = torch.library.get_ctx().new_dynamic_size(min=1)
        torch._check(kept <= x.size(0))
        return x.new_empty(kept, 2)

    n = env.symbol("n", min=2, hint=6)
    y = call(env, "(Tensor x) -> Tensor", fake, env.tensor([n]))
    assert y.sizes[0].hint is None
    assert env.known((1 <= y.sizes[0]) & (y.sizes[0] <= n))

    def even(x):
        torch._check(x.size(0) % 2 == 0)
        return x.new_empty(x.size(0) // 2)

    assert str(call(env, "(Tensor x) -> Tensor", even, y)) == "float32[u0 // 2]"
    assert "u0 % 2 == 0" in texts(env.asserts())
    with pytest.raises(symshape.UnsupportedError, match="data-dependent"):
        call(env, "(Tensor x) -> Tensor", lambda x: x + 1 if x.size(0) > 2 else x[0] + 1, y)


def test_aliases_stay_aliases(env):
    x = env.tensor([env.symbol("n", min=2, hint=6), 4])
    assert call(env, "(Tensor(a!) x) -> Tensor(a!)", lambda x: x, x) == x
    column = call(env, "(Tensor(a) x) -> Tensor(a)", lambda x: x[:, 1], x)
    assert column.shares_storage(x)
    assert (column.strides, column.storage_offset) == ((4,), 1)


def test_a_refusal_leaves_no_trace(env):
    def fake(x):
        torch._check(x.size(0) > 3)
        torch._check(x.size(0) % 4 == 0, lambda: "rows must come in fours")

    x = env.tensor([env.symbol("n", min=2, hint=6)])
    with pytest.raises(symshape.InvalidArgumentError, match="rows must come in fours"):
        call(env, "(Tensor x) -> Tensor", fake, x)
    with pytest.raises(symshape.UnsupportedError, match="fake implementation"):
        call(env, "(Tensor x) -> Tensor", None, x)
    assert env.guards() == []


def test_infer_prefers_a_rule_of_the_environment(env, tmp_path):
    op = operator("(Tensor x) -> Tensor", lambda x: x.new_empty(x.size(0) // 2))
    program = special_calls.export(op)
    assert "// 2" in str(symshape.torch.infer(program).outputs[0])

    rules = tmp_path / "own.rules"
    rules.write_text(f"version 1\n{op._schema}\n  return empty([7], x.dtype)\n")
    env.load_rules(rules)
    assert symshape.torch.infer(program, env=env).outputs[0].sizes == (7,)


def test_a_rule_does_not_keep_its_environment_alive():
    marker = type("Marker", (), {})
    env = symshape.ShapeEnv()
    symshape.torch.define_fake(env, torch.ops.demo.bump.default)
    env.define("mine", "f() -> ()", lambda held=marker(): None)  # noqa: B008
    del env
    assert not any(isinstance(each, marker) for each in gc.get_objects())
