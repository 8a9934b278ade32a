"""What changes between calls is seen, and what cannot be traced runs eagerly."""

import copy
import dataclasses
import enum
import functools
import gc
import threading
import weakref
from collections import OrderedDict, defaultdict, namedtuple
from types import SimpleNamespace

import pytest
import torch
from torch import nn, randn

import symshape
from symshape._jit.versions import require_torch_version

X = torch.arange(3.0)


class Way(enum.Enum):
    UP = 1
    DOWN = 2


@dataclasses.dataclass
class Settings:
    scale: float = 1.0

    @property
    def twice(self):
        return self.scale * 2


Pair = namedtuple("Pair", "left right")


def scaled_by(factor):
    return lambda x, shift=factor: x * factor + shift


def divided(x, n):
    try:
        return x * (6 // n)
    except ZeroDivisionError:
        return x


def agree(function, values):
    jitted = symshape.jit(function, fullgraph=True)
    for value in values * 2:
        torch.testing.assert_close(jitted(X, value), function(X, value), rtol=0, atol=0)
    return jitted


@pytest.mark.parametrize(
    "function, values",
    [
        (lambda x, v: x if v is None else -x, [X + 1, None, 3, 4, None, [], Settings()]),
        (lambda x, v: x if v is True else -x, [1, 2, True, False]),
        (lambda x, v: x if v is Way.UP else -x, [Way.DOWN, Way.UP, 1]),
        (lambda x, v: x if isinstance(v, torch.Tensor) else -x, [X + 1, "text", 2]),
        (lambda x, v: x if isinstance(v, int) else -x, [2, 3, 4, 2.5, 3.5]),
        (lambda x, v: x if isinstance(v, nn.Parameter) else -x, [X + 1, nn.Parameter(X + 1)]),
        (lambda x, v: x if v > 3 else -x, [2, 3, 4, 5, 2.5, 3.5, 1.5]),
        (lambda x, v: x * len(range(v)) + int(v) + len(f"{v}"), [2, 3, 40]),
        (lambda x, v: x * (v // 2) + v % 3 + v**2 + 2**v + round(v / 4), [2, 3, -4, 7]),
        (divided, [2, 3, 0, -1, 0.5, 1.5, 0.0]),
        (lambda x, v: 1 / (x * v), [0.0, -0.0, 1.0, 0.0, -0.0]),
        (lambda x, v: x * (v + 1 > 5), [2, 3, 2**63 - 1, 2**70]),
        (lambda x, v: x * v.get("k", 5), [{}, {"k": 2}, OrderedDict(k=3), defaultdict(int)]),
        (lambda x, v: x * len(v), [{}, {"k": 2}, [], [1], (), "abc"]),
        (lambda x, v: x * getattr(v, "k", 5), [SimpleNamespace(), SimpleNamespace(k=2)]),
        (lambda x, v: x * v.twice, [Settings(1.0), Settings(2.0), Settings(3.0)]),
        (lambda x, v: x * v.left - v[1], [Pair(1, 2), Pair(2, 2), Pair(X + 1, 7)]),
        (lambda x, v: x[v], [slice(1), slice(2), slice(1, None), 1, 2, None, ...]),
        (lambda x, v: v(x), [scaled_by(2), scaled_by(3), torch.sin, torch.cos, nn.ReLU()]),
        (lambda x, v: v(x), [functools.partial(torch.add, other=n) for n in (1, 2, 3)]),
        (lambda x, v: torch.cat(v) + x.sum(), [[X + 1], [X + 1, X + 2], [X, X]]),
        (lambda x, v: x.to(v), [torch.half, torch.int8, "cpu", torch.device("cpu")]),
        (lambda x, v: x if v[0] is v[1] else -x, [[[], []], [[]] * 2, [Settings(), Settings()]]),
        (lambda x, v: x if v[0] is v[1] else -x, [[Settings(), Settings()], [Settings()] * 2]),
    ],
)
def test_no_result_is_stale(function, values):
    agree(function, values)


def test_the_dict_of_an_object_may_be_an_argument_too():
    a, b = Settings(2.0), Settings(3.0)
    agree(lambda x, v: x * v[0].scale + v[1]["scale"], [(a, vars(a)), (a, vars(b))])


def test_changes_to_a_module_are_seen():
    model = nn.Sequential(nn.Linear(3, 3), nn.Dropout(1.0))
    jitted = symshape.jit(lambda x: model(x))
    for change in (
        lambda: None,
        model.eval,
        lambda: model[0].weight.data.mul_(2),
        lambda: setattr(model[0], "weight", nn.Parameter(randn(3, 3))),
        lambda: setattr(model[0], "bias", None),
        lambda: model.append(nn.Tanh()),
        lambda: model[0].register_forward_hook(lambda module, args, y: y + 1),
        lambda: setattr(model[2], "forward", torch.cos),
    ):
        change()
        torch.testing.assert_close(jitted(X), model(X))


def test_writes_match_eager():
    def write(x, xs, d, m):
        made = alias = [x]
        made += xs
        xs.insert(0, x + 1)
        xs.pop()
        d["new"] = xs
        d.pop("old")
        m.calls += 1
        m.last = x * 2
        return list(d), len(alias), vars(m)["calls"], xs

    jitted = symshape.jit(write)
    module = nn.Module()
    module.calls = 0
    for _ in range(2):
        ours, theirs = (copy.deepcopy(([1, 2], {"old": 1, "kept": 2}, module)) for _ in range(2))
        got, expected = jitted(X, *ours), write(X, *theirs)
        assert got[:3] == expected[:3] and got[3] is ours[0] is ours[1]["new"]
        torch.testing.assert_close(ours[:2], theirs[:2])
        assert ours[2].calls == 1 and ours[2].last.tolist() == [0, 2, 4]
    assert len(jitted.compilations) == 1


def test_results_are_made_anew_and_keep_their_aliases():
    @symshape.jit
    def f(x, *rest, key=1, **named):
        shared = [x + key]
        return x, shared, shared, Settings(x * 2), Pair(x.shape, named), rest

    first, second = f(X, 5, a=2), f(X, 5, a=2)
    assert first[0] is X and first[1] is first[2] is not second[1]
    assert first[3].scale.tolist() == [0, 2, 4]
    assert first[4:] == (Pair(torch.Size([3]), {"a": 2}), (5,))


def test_it_decorates_methods_and_nests():
    class Model(nn.Module):
        @symshape.jit(dynamic=True)
        def forward(self, x):
            return inner(x) + 1

    inner = symshape.jit(lambda x: x * 2)
    assert Model()(X).tolist() == [1, 3, 5] and not inner.compilations


def test_random_draws_and_writes_to_inputs_happen_once_a_call():
    jitted, x = symshape.jit(lambda x: x.add_(1) + torch.rand(3)), torch.zeros(3)
    for count in (1, 2):
        torch.manual_seed(count)
        got = jitted(x)
        torch.manual_seed(count)
        assert torch.equal(got, count + torch.rand(3)) and x[0] == count


def test_what_was_assumed_of_data_is_checked():
    def count(x):
        return (x[x > 0] + torch.ones(2)).size(0)

    jitted, whole = symshape.jit(count), symshape.jit(count, fullgraph=True)
    assert jitted(X) == whole(X) == 2
    assert jitted(X - 1) == count(X - 1)
    with pytest.raises(symshape.ContradictionError, match="assumed"):
        whole(X - 1)


def swallows(x):
    try:
        return x.tolist()
    except Exception:
        return x


def noted():
    x = X + 1
    x.note = 1
    return x


class Subclass(torch.Tensor):
    pass


@pytest.mark.parametrize(
    "function, value, words",
    [
        (swallows, X, "tolist"),
        (lambda x: x.numpy(), X, "numpy"),
        (lambda x: x * 2, X.as_subclass(Subclass), "Subclass"),
        (lambda x: x * 2, X.to_sparse(), "sparse"),
        (lambda g: torch.rand(2, generator=g).shape, torch.Generator(), "Generator"),
        (lambda x: x if x.sum() > 0 else -x, X, "depends on"),
        (lambda x: x if x.sum().item() > 0 else -x, X, "depends on"),
    ],
)
def test_what_cannot_be_traced_runs_eagerly_and_says_where(function, value, words):
    jitted = symshape.jit(function)
    for _ in range(2):
        torch.testing.assert_close(jitted(value), function(value))
    (record,) = jitted.compilations
    assert record.graph is None and words in record.fallback
    assert f'File "{__file__}", line' in record.fallback
    with pytest.raises(symshape.Error, match=words):
        symshape.jit(function, fullgraph=True)(value)


def test_an_attribute_of_a_tensor_is_guarded():
    agree(lambda x, v: x * getattr(v, "note", 5), [X + 1, noted()])
    with_gradient = nn.Parameter(X + 1)
    with_gradient.grad = X + 2
    agree(lambda x, v: x if v.grad is None else v.grad, [nn.Parameter(X + 1), with_gradient])


def test_a_mode_that_is_left_changed_is_changed_once_the_call_returns():
    with torch.enable_grad():
        symshape.jit(lambda: torch.set_grad_enabled(False))()
        assert not torch.is_grad_enabled()


def test_a_failed_trace_leaves_the_function_usable():
    jitted, whole = symshape.jit(torch.add), symshape.jit(torch.add, fullgraph=True)
    with pytest.raises(RuntimeError, match="must match"):
        jitted(randn(2), randn(3))
    with pytest.raises(symshape.InvalidArgumentError, match="add"):
        whole(randn(2), randn(3))
    assert jitted(X, X).tolist() == whole(X, X).tolist() == [0, 2, 4]


def test_a_tensor_without_a_description_runs_eagerly_after_a_hit_too():
    jitted = symshape.jit(lambda x: x * 2)
    jitted(X)
    assert jitted(torch.nested.nested_tensor([X, X[:2]]))[1].tolist() == [0, 2]
    assert jitted(X).tolist() == [0, 2, 4]


def test_an_error_of_an_operator_reaches_its_handler():
    def pick(x, index, log):
        log.append("before")
        try:
            return x[index]
        except IndexError:
            return x.new_zeros(1)

    jitted, log = symshape.jit(pick), []
    assert [jitted(X, torch.tensor([n]), log).item() for n in (1, 7, 2)] == [1, 0, 2]
    assert log == ["before"] * 3


def test_a_graph_that_fails_leaves_the_random_numbers_as_eager_does():
    def pick(x, index):
        noisy = x + torch.rand(3)
        try:
            return noisy[index]
        except IndexError:
            return noisy + torch.rand(3)

    outcomes = []
    for function in (pick, symshape.jit(pick, fullgraph=True)):
        torch.manual_seed(0)
        outcomes.append([function(X, torch.tensor([n])).tolist() for n in (1, 7, 2)])
    assert outcomes[0] == outcomes[1]


def test_a_step_of_training_gives_eagers_results(capsys):
    def step(model, optimizer, x):
        loss = model(x).square().mean()
        print(f"{loss:.3f}")
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return loss if loss.item() > 0.1 else -loss

    start, outcomes = nn.Linear(3, 2), []
    for function in (step, symshape.jit(step)):
        model = copy.deepcopy(start)
        optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
        losses = [function(model, optimizer, X).item() for _ in range(4)]
        outcomes.append((losses, model.weight.tolist(), capsys.readouterr().out))
    assert outcomes[0] == outcomes[1]


def test_a_formatted_loss_needs_no_break(capsys):
    jitted = symshape.jit(lambda x: print(f"{x.sum():.3f}"), fullgraph=True)
    jitted(X)
    jitted(X / 7)
    assert capsys.readouterr().out == "3.000\n0.429\n"


def test_a_compiled_module_is_still_the_module():
    model = nn.Sequential(nn.Linear(3, 3), nn.Dropout(1.0))
    jitted = symshape.jit(model, fullgraph=True)
    assert isinstance(jitted, nn.Module) and jitted(X).tolist() == [0, 0, 0]
    assert jitted.eval() is jitted and not model.training
    assert list(jitted.state_dict()) == ["0.weight", "0.bias"]
    assert next(jitted.parameters()) is model[0].weight
    jitted.load_state_dict({"0.weight": torch.eye(3), "0.bias": torch.ones(3)})
    assert jitted(X).tolist() == copy.deepcopy(jitted)(X).tolist() == [1, 2, 3]
    outer = nn.Sequential(jitted, nn.ReLU())
    assert list(outer.state_dict()) == ["0.0.weight", "0.0.bias"]
    assert symshape.jit(outer, fullgraph=True)(-X).tolist() == [1, 0, 0]


def test_an_older_pytorch_is_refused_by_its_version():
    require_torch_version("2.13.0+cpu")
    with pytest.raises(symshape.UnsupportedError, match="PyTorch 2.13 or later, not 2.9.1"):
        require_torch_version("2.9.1")


def test_guards_keep_nothing_alive():
    class Marker:
        pass

    jitted = symshape.jit(lambda m, x, cls: m(x) if cls else x)
    values = [nn.Linear(3, 3), randn(3), Marker]
    jitted(*values)
    references = [weakref.ref(each) for each in (*values, values[0].weight)]
    del values, Marker
    gc.collect()
    assert [each() for each in references] == [None] * 4


def test_threads_share_one_function():
    jitted, results = symshape.jit(lambda x: x.sum() * x.size(0)), {}

    def work(n):
        results[n] = [jitted(torch.ones(n)).item() for _ in range(20)]

    threads = [threading.Thread(target=work, args=(n,)) for n in range(2, 8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == {n: [n * n] * 20 for n in range(2, 8)}
