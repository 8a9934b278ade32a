"""What a compiler asks: the parts of expressions, dead branches, copies and loops."""

import pytest

import symshape


@pytest.fixture
def env():
    return symshape.ShapeEnv()


@pytest.fixture
def n(env):
    return env.input("n", min=1)


def test_an_expression_is_built_again_from_its_walk(env, n):
    index = (n + 3) % 8 * n
    assert (index.kind(), [str(part) for part in index.operands()]) == ("mul", ["n", "(n + 3) % 8"])
    walk = env.walk(index)
    built = []
    for part in walk.parts:
        operands = [built[place] for place in part.operands]
        built.append(env.build(part.kind, *operands) if operands else part.value)
    assert built[walk.roots[0]].key() == index.key()


def test_keys_stand_for_expressions_in_a_dict(env, n):
    x = env.float_symbol("x")
    names = {(n + 1).key(): "next", x.key(): "x", (n > 4).key(): "large"}
    assert [names.get(value.key()) for value in (1 + n, x, n >= 5, n)] == [
        "next",
        "x",
        "large",
        None,
    ]
    assert n.key() != symshape.ShapeEnv().input("n").key()


def test_building_records_nothing(env, n):
    d = env.input("d", min=0)
    safe = env.build("select", d == 0, 0, env.build("floordiv", n, d))
    assert env.known(safe <= n)
    assert env.guards() == []
    assert env.build("truncdiv", -7, 2) == -3
    with pytest.raises(symshape.InvalidArgumentError, match="`sub` takes 2 operands, not 1"):
        env.build("sub", n)
    with pytest.raises(symshape.InvalidArgumentError, match="no operation"):
        env.build("minus", n, 1)


def test_substituting(env, n):
    m, x = env.input("m"), env.float_symbol("x")
    assert str((n // 2 + m).substitute(n=4 * m, m=n)) == "n + 2 * m"
    assert (x * 0.5).substitute(x=3) == 1.5
    assert [str(symbol) for symbol in (m * n).symbols()] == ["n", "m"]


def test_named_parts_read_back(env, n):
    steps = [env.input("x")]
    for _ in range(16):
        steps.append(steps[-1] - env.compute("min", n, steps[-1] // 2))
    text = env.str_with_parts(*steps, longest=40)
    assert len(text) < 700
    assert [value.key() for value in env.parse_all(text)] == [value.key() for value in steps]


def test_a_dead_branch_leaves_nothing(env, n):
    with env.branch(n % 8 == 0) as aligned, env.branch(n < 8) as small:
        env.check(n >= 64)
    assert (aligned, small, env.guards()) == (True, False, [])


def test_a_check_on_an_input_without_a_hint_is_a_guard(env, n):
    env.check(n % 2 == 0)
    assert [guard.text for guard in env.size_guards()] == ["n % 2 == 0"]
    assert not env.symbols()[0].depends_on_data
    with pytest.raises(symshape.DataDependentError):
        env.guard(n > 8)


def test_a_copy_goes_its_own_way(env, n):
    env.check(n % 2 == 0)
    other = env.copy()
    other.check(other.carry(n) >= 3)
    assert (other.known("n >= 4"), env.known("n >= 4")) == (True, None)


def test_a_nest_simplifies_and_bounds_an_index(env, n):
    nest = env.loop_nest()
    i, j = nest.loop("i", n), nest.loop("j", 8)
    flat = 8 * i + j
    assert nest.simplify("(8 * i + j) // 8").key() == i.key()
    assert [str(end) for end in nest.bounds(flat)] == ["0", "8 * n - 1"]
    assert [str(end) for end in nest.bounds(flat, over=[j])] == ["8 * i", "8 * i + 7"]
    assert (nest.stride(flat, i), nest.stride(i // 2, i)) == (8, None)
    assert str(nest.fits(flat)) == "n <= 268435456"
    inner = nest.copy()
    inner.assume("j < 4")
    assert (inner.known(flat < 8 * n - 4), nest.known(flat < 8 * n - 4)) == (True, None)
