"""Python's own constructs through `symshape.jit`, which needs no PyTorch for them."""

import abc
import collections
import contextlib
import copy
import dataclasses
import enum
import functools
import inspect
import itertools
import math
import operator
import re
import sys
import types
import typing
from collections import OrderedDict, defaultdict

import pytest

import symshape

pytestmark = pytest.mark.skipif(sys.version_info[:2] not in ((3, 11), (3, 12)), reason="bytecode")

Pair = collections.namedtuple("Pair", "left right")
Way = enum.Enum("Way", "UP DOWN")
Level = enum.IntEnum("Level", "LOW HIGH")


@dataclasses.dataclass
class Box:
    size: int
    label: str = "box"
    parts: list = dataclasses.field(default_factory=list)

    @property
    def twice(self):
        return self.size * 2

    @twice.setter
    def twice(self, value):
        self.size = value // 2

    @functools.cached_property
    def square(self):
        return self.size**2

    @classmethod
    def of(cls, size):
        return cls(size, cls.__name__)

    def __add__(self, other):
        return Box(self.size + other) if isinstance(other, int) else NotImplemented

    __radd__ = __add__


@dataclasses.dataclass(frozen=True, slots=True)
class Point:
    x: int
    y: int = 0


class Shape(abc.ABC):
    @abc.abstractmethod
    def area(self): ...


class Square(Shape):
    def __init__(self, side):
        super().__init__()
        self.side = side

    def area(self):
        return self.side**2

    def __getattr__(self, name):
        if name.startswith("no"):
            raise AttributeError(name)
        return name

    def __eq__(self, other):
        return isinstance(other, Square) and self.side == other.side


class Doubling(OrderedDict):
    def __setitem__(self, key, value):
        super().__setitem__(key, value * 2)

    def __reduce__(self):
        return _doubling, (list(self.items()),)


def _doubling(items):
    made = Doubling()
    for key, value in items:
        OrderedDict.__setitem__(made, key, value)
    return made


class Stack(list):
    def top(self):
        return self[-1]


class Countdown:
    def __init__(self, start):
        self.left = start

    def __iter__(self):
        return self

    def __next__(self):
        if self.left <= 0:
            raise StopIteration
        self.left -= 1
        return self.left


@contextlib.contextmanager
def noting(log):
    log.append("in")
    try:
        yield len(log)
    finally:
        log.append("out")


def decorated(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs) + 1

    return wrapper


def every_parameter(a, b=2, /, c=3, *rest, d, e=5, **more):
    return a, b, c, rest, d, e, more


def loops(n, xs, d):
    total = 0
    for i, x in enumerate(xs):
        if x == 2:
            continue
        while total < n:
            total += x + 1
        if i > 5:
            break
    else:
        total = -total
    first, *middle, last = [0, *xs, n]
    return total, first, middle, last


def handlers(n, xs, d):
    for attempt in (lambda: xs[10], lambda: d["none"], lambda: n.none, lambda: 6 // (n - 3)):
        try:
            try:
                attempt()
            except (IndexError, KeyError) as error:
                xs.append(type(error).__name__)
                raise ValueError(n) from error
            finally:
                xs.append("finally")
        except ValueError as error:
            xs.append(error.args)
        except Exception:
            xs.append("other")
        else:
            xs.append("nothing")
    with contextlib.suppress(KeyError):
        del d["none"]


def blocks(n, xs, d):
    with noting(xs) as count, contextlib.nullcontext(n) as same:
        return count + same


def generators(n, xs, d):
    def inner():
        sent = yield n
        yield from xs
        return sent

    def outer():
        yield (yield from inner())

    running = outer()
    return next(running), running.send("sent"), list(running), next(running, "end")


def closures(n, xs, d):
    count = 0

    def step(by: int = 1, *, times=n) -> int:
        nonlocal count
        count += by * times
        return count

    return step(), decorated(step)(2), count, decorated(step).__name__


def patterns(n, xs, d):
    found = []
    for subject in (xs, d, Box(n), n, Pair(1, n), None):
        match subject:
            case [first, *rest]:
                found.append((first, rest))
            case {"a": value}:
                found.append(value)
            case Box(size, label="box"):
                found.append(size)
            case int(number) if number > 3:
                found.append("large")
            case _:
                found.append(None)
    return found


def list_writes(n, xs, d):
    xs.append(n)
    xs += (7, 8)
    operator.iadd(xs, [9])
    xs[1:3] = [n] * 3
    del xs[0], xs[::4]
    xs.insert(1, 5)
    xs.remove(5)
    xs.reverse()
    xs.sort(key=lambda x: -x)
    return xs.pop(), xs.index(n), xs.count(n), xs.copy(), xs * 2, xs + xs


def adds_to_a_new_list(n, xs, d):
    made = [n]
    operator.iadd(made, xs)
    return made


def dict_writes(n, xs, d):
    d["n"] = d.pop("a") + d.setdefault("z", n)
    d.update({"k": xs}, more=1)
    d |= {1: 2, (1, "t"): 3, Way.UP: 4, int: 5}
    return d.popitem(), list(d.items()), dict(d, x=1), {**d} == d, d.keys() & {"n", "q"}


def other_dicts(n, xs, d):
    groups, ordered, doubling = defaultdict(list), OrderedDict(d), Doubling(a=n)
    for x in xs:
        groups[x % 2].append(x)
    ordered.move_to_end("a")
    doubling.note = doubling["a"]
    return groups, ordered, doubling, doubling.note, dict.fromkeys(xs, n), list(reversed(ordered))


def sets(n, xs, d):
    seen = {x % 3 for x in xs} | {n}
    seen.add("a")
    seen -= {0}
    return seen, list(seen), n in seen, len(seen), seen <= {*seen, 9}, frozenset(xs), {1, 2, 3}


def objects(n, xs, d):
    box = Box.of(n)
    box.twice += 4
    box.parts.append(Point(n))
    stack = Stack(xs)
    stack.append(box.square)
    space = types.SimpleNamespace(a=1)
    del space.a
    return box, 1 + box + 2, vars(box), stack, stack.top(), space, copy.copy(box) == box


def classes(n, xs, d):
    square = Square(n)
    return (
        (square.area(), square.other, hasattr(square, "nothing"), getattr(square, "no", 1)),
        (isinstance(square, Shape), isinstance(xs, typing.Sequence), isinstance(n, int | None)),
        (issubclass(Square, Shape), type(square).__mro__[1], str(Square), "area" in vars(Square)),
        (square != Square(3), callable(square), callable(len), list(Countdown(3))),
        (dataclasses.replace(Point(1), y=n), [each.name for each in dataclasses.fields(Box)]),
        (Pair(1, n)._replace(left=2), Pair(*xs[:2]).right, Pair(1, 2)._asdict()),
        (Way(1), Way["DOWN"].value, [each.name for each in Way], Level.HIGH + 1, xs[Level.LOW]),
    )


def library(n, xs, d):
    return (
        (list(zip(xs, "abc", strict=False)), list(map(abs, xs)), list(filter(None, xs))),
        (sorted(d.items(), key=operator.itemgetter(1), reverse=True), sorted([n, 4, -n])),
        (sum(xs, n), sum([0.1] * 10), min(xs), max(n, 4), max(xs, key=lambda x: -x), any(xs)),
        list(itertools.chain(xs, itertools.islice(itertools.count(n), 1, 6, 2))),
        (list(itertools.product(xs, repeat=2)), list(itertools.accumulate(xs))),
        (list(itertools.zip_longest(xs, "a")), list(itertools.pairwise(xs)), [*reversed(xs)]),
        (functools.reduce(operator.mul, xs, n), functools.partial(divmod, n)(2), math.prod(xs)),
        list(inspect.signature(decorated(every_parameter)).parameters),
        (re.match(r"(\w)-", "a-b").group(1), typing.cast(typing.Optional[list[int]], xs)),  # noqa: UP045
    )


def texts(n, xs, d):
    return (
        (f"{n:>4}|{n!r}|{xs}|{Way.UP}|{(n, 'a')}", "%d-%s" % (n, "a"), "{}{k}".format(n, k=2)),  # noqa: UP031, UP032
        ("-".join(str(x) for x in xs), "a,b".split(","), "abc"[1:], "b" in "abc", len(f"{n}")),
        d.get(f"k{n}"),
    )


def numbers(n, xs, d):
    return (
        (n + 1, n - 9, -n, ~n, +n, n * n, n // 2, n % 3, n / 4, n**2, 2**n, n**-1, n**0.5),
        (n << 2, n >> 1, n & 6, n | 8, n ^ 5, abs(-n), n > 3, not n, n == "a", 2**70 + n),
        (int(n / 2), round(n / 3), round(n / 3, 1), float(n), math.ceil(n / 2), math.floor(n / 2)),
        (math.sqrt(n), math.log2(n), math.log(n), math.sin(n), math.gcd(n, 6), n.bit_length()),
    )


def identities(n, xs, d):
    pair, made = (xs, d), []
    return (
        (xs is d, xs is pair[0], made is made, made is [], tuple(pair) is pair, pair[:] is pair),  # noqa: F632
        (id(xs) == id(pair[0]), id(xs) == id(made), n is None, type(n) is int, (n > 3) is True),
    )


def calls(n, xs, d):
    return every_parameter(n, d=1), every_parameter(*xs, 4, **{"d": n}, **d)


@pytest.mark.parametrize(
    "function",
    [loops, handlers, blocks, generators, closures, patterns, list_writes, adds_to_a_new_list]
    + [
        dict_writes,
        other_dicts,
        sets,
        objects,
        classes,
        library,
        texts,
        numbers,
        identities,
        calls,
    ],
)
@pytest.mark.parametrize("dynamic", [False, True])
def test_it_is_traced_whole_and_gives_pythons_result_and_effects(function, dynamic):
    jitted = symshape.jit(function, fullgraph=True, dynamic=dynamic)
    for n in (3, 3, 4, 7, 4):
        ours, theirs = ((n, [1, 2, n + 2], {"a": n, "b": 1}) for _ in range(2))
        got, expected = jitted(*ours), function(*theirs)
        assert (got, ours) == (expected, theirs)
        assert repr(got) == repr(expected) or function is sets
    assert len(jitted.compilations) <= 3


def test_a_closure_outlives_the_call():
    @symshape.jit(fullgraph=True)
    def counter(start):
        def step(by=1):
            nonlocal start
            start += by
            return start

        return step

    first, second = counter(5), counter(5)
    assert (first(), first(2), second()) == (6, 8, 6)


def test_containers_from_outside_are_written_past_what_their_classes_override():
    def write(doubling, stack, groups, seen, numbers):
        doubling["b"] = doubling["a"]
        stack.append(next(numbers))
        groups["k"].append(1)
        seen.add(len(seen))
        return doubling["b"], stack.top(), 1 in seen

    jitted = symshape.jit(write, fullgraph=True)
    for _ in range(2):
        ours, theirs = (
            (Doubling(a=1), Stack([0]), defaultdict(list), {0}, iter((4, 5))) for _ in range(2)
        )
        assert jitted(*ours) == write(*theirs)
        assert ours[:4] == theirs[:4] and list(ours[4]) == [5]
    assert len(jitted.compilations) == 1


def test_is_and_id_give_pythons_answers():
    same, number = symshape.jit(lambda a, b: a is b, fullgraph=True), symshape.jit(lambda a: id(a))
    for make in (lambda: tuple([1, 2]), lambda: int("1" * 12), lambda: lambda: 0, list, object):
        a, b = make(), make()
        assert [same(a, a), same(a, b), same(b, b)] == [True, False, True]
        assert [number(a), number(b)] == [id(a), id(b)]
    keyed = symshape.jit(lambda a, table: table.get(id(a)), fullgraph=True)
    a, b = Box(1), Box(1)
    assert [keyed(each, {id(a): "a"}) for each in (a, b, a)] == ["a", None, "a"]


def test_a_deep_copy_is_new_and_keeps_its_sharing():
    class Config:
        pass

    jitted = symshape.jit(lambda config: copy.deepcopy(config), fullgraph=True)
    for width in (1, 2, 2):
        config, shared = Config(), [width]
        vars(config).update(first=shared, both={"k": (shared, "text")}, kind=Config)
        made = jitted(config)
        assert type(made) is Config and vars(made) == vars(config)
        assert made.first is made.both["k"][0] is not shared
