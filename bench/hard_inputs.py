#!/usr/bin/env python3
"""Checks that inputs made to be hard for the solver each take at most 5 s of CPU time.

    bench/hard_inputs.py [WORD]...

With words, only the cases whose names hold one of them run. The exit status is 1 if a case is over
the bar.
"""

import random
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import workloads as w
from common import arguments, command, report, run

BAR_SECONDS = 5
END = 2**63 - 1


@dataclass(frozen=True)
class Case:
    name: str
    text: str
    words: str


def sizes(count: int) -> w.Json:
    return {f"s{i}": {"min": 2} for i in range(count)}


def asked(name: str, count: int, facts: list[str], query: str) -> Iterator[Case]:
    """The same conditions as assumptions, as guards to simplify, and as the checks of a trace."""
    question = w.lines({"symbols": sizes(count), "assume": facts, "query": query})
    yield Case(f"prove: {name}", question, "prove --explain")
    guards = w.lines({"symbols": sizes(count), "guards": [*facts, query]})
    yield Case(f"simplify: {name}", guards, "simplify --explain --smt")
    yield Case(f"replay: {name}", w.lines(w.trace(sizes(count), check=[*facts, query])), "replay")


def polynomial(rng: random.Random, count: int, terms: int, degree: int) -> str:
    def term() -> str:
        factors = [f"s{rng.randrange(count)}" for _ in range(rng.randint(1, degree))]
        return "*".join([str(rng.randint(1, 9)), *factors])

    return " + ".join(term() for _ in range(terms))


def long_guards() -> Iterator[Case]:
    def one(name: str, count: int, query: str) -> Iterator[Case]:
        return asked(name, count, [], query)

    divisions = w.chain(256, "{a} // ({b} - 3) > 3")
    yield from one("or of 64 divisions", 65, " or ".join(divisions[:64]))
    yield from one("or of 256 divisions", 257, " or ".join(divisions))
    yield from one("or of divisions, then a bound", 257, " or ".join([*divisions[1:], "s0 > 9"]))
    yield from one("and of 256 divisions", 257, " and ".join(divisions))
    yield from one("or of safe divisions", 257, " or ".join(w.chain(256, "{a} // {b} > 3")))
    links = w.chain(20_000, "{a} < {b}")
    yield from one("long or", 20_001, " or ".join(links))
    yield from one("long and", 20_001, " and ".join(links))
    yield from one("long or, then a division", 20_001, " or ".join([*links, divisions[0]]))
    yield from one("long or of values", 1, " or ".join(f"s0 == {3 * i}" for i in range(20_000)))
    yield from one("long and of !=", 1, " and ".join(f"s0 != {3 * i}" for i in range(20_000)))
    pairs = w.chain(5000, "({a} > 5 and {b} % 3 == 1)")
    yield from one("or of ands", 5001, " or ".join(pairs))
    yield from one("long sum", 20_000, " + ".join(sizes(20_000)) + " <= 100000")
    yield from one("sum of products", 10_001, " + ".join(w.chain(10_000, "{a}*{b}")) + " == 99999")
    quotients = " + ".join(f"s0 // {i + 2}" for i in range(10_000))
    yield from one("sum of quotients", 1, quotients + " == 123456")
    yield from one("sum of minima", 5001, " + ".join(w.chain(5000, "min({a}, {b})")) + " == 77777")
    yield from one("long max", 512, f"max({', '.join(sizes(512))}) == s0 * s1 + 1")
    yield from one("long product", 1000, "*".join(sizes(1000)) + " % 7 == 3")
    nest = "s0"
    for i in range(60):
        nest = f"({nest} + s{i % 5}) % (s{(i + 1) % 5} + {i})"
    yield from one("nested remainders", 5, nest + " == 61")


def nonlinear() -> Iterator[Case]:
    for n in (6, 10, 16):
        yield from asked(f"power {n}", 3, [], f"(s0+s1+s2)**{n} > s0**{n} + s1**{n} + s2**{n}")
    yield from asked("Fermat", 3, [], "s0**7 + s1**7 != s2**7")
    yield from asked("squares", 1001, w.chain(1000, "{b} == {a}*{a}"), "s1000 > s0")
    yield from asked("above squares", 1001, w.chain(1000, "{b} > {a}*{a}"), "s1000 > s0")
    yield from asked("divisors", 1001, w.chain(1000, "{b} % {a} == 0"), "s1000 % s0 == 0")
    yield from asked("powers of two", 1001, w.chain(1000, "{b} == 2**{a}"), "s1000 > s0")
    yield from asked("products", 1001, w.chain(1000, "{a}*{b} % 97 == 5"), "s0 != s1000")
    rng = random.Random(1)
    for count, terms, degree in [(4, 4, 3), (6, 12, 5), (40, 5, 4)]:
        facts = [
            f"{polynomial(rng, count, terms, degree)} != {polynomial(rng, count, terms, degree)}"
            if i % 4
            else f"({polynomial(rng, count, terms, degree)}) % (s{i % count} + 9) <= 7"
            for i in range(1000)
        ]
        yield from asked(f"polynomials in {count}", count, facts, "s0**3 + s1**3 != s2**3")
    hard = [f"s0**3 + s1**3 != {i + 1}**3 * s2**3" for i in range(1000)]
    yield Case("replay: hard questions", w.lines(w.trace(sizes(3), known=hard)), "replay")
    rows = [
        " + ".join(f"{rng.randint(-40, 40)}*s{rng.randrange(30)}" for _ in range(6)) + " <= 900"
        for _ in range(2000)
    ]
    yield from asked("dense inequalities", 30, rows, "s0 + s1 != 77")


def slices() -> Iterator[Case]:
    for start, end, grows in [(-512, END, True), (1, END, False), (1, -1, False), (1, 600, True)]:
        program = w.Program()
        x, y = program.input(), program.input()
        for _ in range(1000):
            y = program.call("cat.default", [y, x]) if grows else y
            y = program.call("slice.Tensor", y, 0, start, end)
        name = f"infer: {'cat, ' * grows}[{start}:{'' if end == END else end}]"
        yield Case(name, program.text([y]), "infer")


def cases() -> Iterator[Case]:
    yield from long_guards()
    yield from nonlinear()
    yield from slices()


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("words", nargs="*", metavar="WORD")
    args = parser.parse_args()
    seconds = {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "input.json"
        for case in cases():
            if args.words and not any(word in case.name for word in args.words):
                continue
            path.write_text(case.text)
            # Some of the conditions contradict each other, which is an answer too.
            words: list[str | Path] = [command(args.build), *case.words.split(), path, "--json"]
            seconds[case.name] = run(words, statuses=(0, 1)).cpu_seconds
            print(f"{seconds[case.name]:6.2f} s  {case.name}", flush=True)
    slowest = max(seconds.values())
    report({"cases": len(seconds), "slowest_seconds": round(slowest, 2)})
    sys.exit(slowest > BAR_SECONDS)


if __name__ == "__main__":
    main()
