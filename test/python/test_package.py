import math
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import symshape

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def env():
    return symshape.ShapeEnv()


@pytest.fixture
def n(env):
    return env.symbol("n", min=2, hint=8)


def texts(guards):
    return [guard.text for guard in guards]


def test_the_example_prints_what_it_says(capsys):
    runpy.run_path(ROOT / "examples/first_guard.py")
    assert capsys.readouterr().out == "True\nfloat32[3 * rows // 2, 4]\n['rows % 16 == 0']\n"


def test_importing_does_not_import_torch():
    code = "import sys, symshape; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_arithmetic_has_pythons_meaning(env, n):
    assert str(1 + (n - 1) // 2) == "(n + 1) // 2"
    assert (n - n, (n * 2**70) // n) == (0, 2**70)
    assert (-n % 3).evaluate(n=7) == -7 % 3
    assert math.ceil(n / 3).hint == 3
    assert (~(n > 4) | (n == 9)).evaluate(n=9) is True
    assert str(env.compute("min", n, 5)) == "min(n, 5)"


def test_a_condition_has_no_truth(n):
    with pytest.raises(TypeError, match="env.guard"):
        bool(n > 4)


def test_proving_and_minimizing(env, n):
    assert env.prove("n // 4 * 4 == n", assume=[n % 8 == 0]).verdict == "true"
    assert env.prove(n == 2).true_at == {"n": 2}
    assert texts(env.minimize(["(n + 1) // 2 != 1", "n > 1"])) == ["n >= 3"]


def test_an_undecided_branch_says_what_settles_it(env):
    u = env.symbol("u", min=0)
    with pytest.raises(symshape.DataDependentError) as caught:
        env.guard(u == 1)
    assert caught.value.true_at == {"u": 1}
    env.check(caught.value.checks[0])
    assert env.known(u == 1) is not None


def test_errors_are_typed(env, n):
    with pytest.raises(symshape.ParseError):
        env.parse("n +")
    with pytest.raises(symshape.InvalidArgumentError, match="aten.view"):
        env.call("aten.view", env.tensor([3]), [2])
    with pytest.raises(symshape.UnsupportedError):
        env.call("aten.no_such")
    with pytest.raises(symshape.MisuseError):
        n + symshape.ShapeEnv().symbol("m", hint=2)
    with pytest.raises(symshape.InvalidFileError):
        env.infer(b"\xff\xfe not a model")


def test_scopes_undo_what_they_did(env, n):
    with env.assume(n >= 100):
        assert env.known(n > 50)
    with env.trial():
        env.guard(n == 8)
    with env.suppress_guards():
        env.guard(n == 8)
    assert env.guards() == []


def test_operators_take_names_for_constants(env, n):
    x = env.tensor([n, 3, 4, 4], requires_grad=True)
    y = env.call("aten.to.dtype", x, "float16", memory_format="channels_last")
    assert (y.dtype, y.strides, y.requires_grad) == ("float16", (48, 1, 12, 3), True)
    assert env.call("aten.t", env.call("aten.sum.dim_IntList", x, [2, 3])).base is not None


def test_a_host_defines_an_operator(env, n):
    env.define("host", "twice(Tensor self) -> Tensor", lambda x: x.env.tensor([2 * x.sizes[0]]))
    assert str(env.call("host.twice", env.tensor([n]))) == "float32[2 * n]"


def test_transforms_nest(env, n):
    def loss(w, x):
        return env.call("aten.sum", env.call("aten.mv", w, x))

    w, xs = env.tensor([3, 4]), env.tensor([n, 4])
    per_example = symshape.vmap(symshape.grad(loss), in_dims=(None, 0))
    assert str(per_example(w, xs)) == "float32[n, 3, 4]"
    assert str(symshape.hessian(loss, 1)(w, env.tensor([4]))) == "float32[4, 4]"
    output, pullback = symshape.vjp(loss, w, env.tensor([4]))
    assert str(pullback(output)) == "(float32[3, 4], float32[4])"
    functional = symshape.functionalize(lambda x: env.call("aten.relu_", env.call("aten.neg", x)))
    assert "aten.relu.default" in symshape.record(functional, w).text


def test_guards_compile_and_are_stored(env, n, tmp_path):
    env.check(n % 4 == 0)
    env.save(tmp_path / "env.json")
    program = symshape.ShapeEnv.load(tmp_path / "env.json").compile_guards()
    assert program.accepts(ints=[12])
    assert "n % 4 == 0" in program.explain(ints=[13])


def test_a_model_is_inferred(env):
    result = env.infer(ROOT / "examples/models/resnet18.json.gz")
    assert result.outputs[0].sizes[1] == 1000
    assert result.guards == []
