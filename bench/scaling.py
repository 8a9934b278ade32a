#!/usr/bin/env python3
"""Checks that ten times the work costs at most 13 times the CPU time and the peak memory.

    bench/scaling.py [WORD]...

Each case generates an input of a tenth of its size and one of its whole size, and runs the command
on both. With words, only the cases whose names hold one of them run. A round runs the small input
ten times and the large one once, so that a busy machine slows both alike. Times are medians over
rounds. What an input of size 2 needs is taken off both time and memory, since starting the
process would flatter a ratio. The exit status is 1 if a case is over the bar.
"""

import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean, median
from typing import Any

import workloads as w
from common import arguments, command, peak_megabytes, report, run

BAR = 13
NODES, SYMBOLS, FACTS = 100_000, 10_000, 1_000
# A short chain takes less time than starting the process, so a file holds it several times.
COPIES = 5
# A difference below this is noise.
LEAST_SECONDS = 0.001
# The smallest input leaves most of its huge page unused, and the others use that first.
HUGE_PAGE_MEGABYTES = 2.0


@dataclass(frozen=True)
class Case:
    name: str
    size: int
    text: Callable[[int], str]
    # `FILE` is the input, and `STORED` what `infer --save` makes of it.
    words: str
    memory_bar: float = BAR


def graph_cases() -> Iterator[Case]:
    infer = "infer FILE --json"
    yield Case("infer: deep graph", NODES, w.deep_graph, infer)
    yield Case("infer: wide graph", NODES, w.wide_graph, infer)
    yield Case("infer: views of views", NODES, w.view_graph, infer)
    yield Case("infer: a new size per node", NODES, w.growing_graph, infer)
    yield Case("infer: a guard per node", NODES, w.guarding_graph, infer)
    yield Case("infer: writes to rows", NODES // 2, w.row_writing_graph, infer)
    yield Case("infer: independent symbols", SYMBOLS, w.independent_inputs, infer)
    yield Case("infer: equal symbols", SYMBOLS, w.linked_inputs, infer)
    yield Case("infer: equal, reversed", SYMBOLS, lambda n: w.linked_inputs(n, True), infer)
    yield Case("infer: symbols summed by cat", SYMBOLS, w.joined_inputs, infer)
    yield Case("infer: nonzero of nonzero", FACTS, w.filtered_graph, infer)
    yield Case("infer --all: deep graph", NODES, w.deep_graph, "infer FILE --all")
    yield Case("infer --why: independent", SYMBOLS, w.independent_inputs, "infer FILE --why")
    for name, text in [("independent", w.independent_inputs), ("equal", w.linked_inputs)]:
        yield Case(f"infer --save: {name}", SYMBOLS, text, "infer FILE --json --save OUT")
        yield Case(f"check: {name}", SYMBOLS, text, "check STORED --at s0=24 --json")
        yield Case(f"check --emit: {name}", SYMBOLS, text, "check STORED --emit c")


def chain_cases(order: str) -> Iterator[Case]:
    def facts(link: str, n: int) -> str:
        checks = w.chain(n, link, order)
        return w.lines(w.trace(w.symbols(n + 1), check=checks, known=[f"s0 <= s{n}"]), COPIES)

    def guards(n: int) -> str:
        hinted = w.symbols(n + 1, hint=lambda i: 2 * i + 2)
        return w.lines(w.trace(hinted, guard=w.chain(n, "{a} <= {b}", order)), COPIES)

    def query(n: int) -> str:
        assume = w.chain(n, "{a} <= {b}", order)
        record = {"symbols": w.symbols(n + 1), "assume": assume, "query": f"s0 <= s{n}"}
        return w.lines(record, COPIES)

    def listed(n: int) -> str:
        # The last guard follows from two of the others.
        texts = [*w.chain(n, "{a} <= {b}", order), "s0 <= s2"]
        return w.lines({"symbols": w.symbols(n + 1), "guards": texts}, COPIES)

    replay = "replay FILE --json"
    for name, link in [("<=", "{a} <= {b}"), ("<", "{a} < {b}"), ("==", "{a} + 1 == {b}")]:
        yield Case(f"replay: facts {name}, {order}", FACTS, partial(facts, link), replay)
    yield Case(f"replay: guards <=, {order}", FACTS, guards, replay)
    yield Case(f"prove: chain, {order}", FACTS, query, "prove FILE --json")
    yield Case(f"prove --explain: {order}", FACTS, query, "prove FILE --json --explain")
    yield Case(f"simplify: chain, {order}", FACTS, listed, "simplify FILE --json")
    yield Case(f"simplify --explain: {order}", FACTS, listed, "simplify FILE --json --explain")


def guard_cases() -> Iterator[Case]:
    def separate(n: int) -> list[str]:
        return [text for i in range(n) for text in (f"s{i} % 8 == 0", f"s{i} % 4 == 0")]

    def traced(texts: Callable[[int], list[str]], n: int) -> str:
        return w.lines(w.trace(w.symbols(n + 1, hint=lambda _: 24), guard=texts(n)))

    def listed(n: int) -> str:
        return w.lines({"symbols": w.symbols(n), "guards": separate(n)})

    def checked(n: int) -> str:
        point = dict.fromkeys(w.symbols(n), 24)
        return w.lines({"symbols": w.symbols(n), "guards": separate(n), "at": [point]})

    def unequal(n: int) -> str:
        texts = [f"s0 != {2 * i + 101}" for i in range(n)]
        return w.lines(w.trace(w.symbols(1, hint=lambda _: 24), guard=texts), COPIES)

    def summed(n: int) -> str:
        query = " + ".join(w.symbols(n)) + " >= 7"
        return w.lines({"symbols": w.symbols(n), "assume": [], "query": query})

    def environments(n: int) -> str:
        return w.lines(w.trace(w.symbols(2, hint=lambda _: 24), guard=separate(2)), n)

    replay = "replay FILE --json"
    shapes: dict[str, Callable[[int], list[str]]] = {
        "independent symbols": separate,
        "all below one symbol": lambda n: [f"s{i + 1} <= s0" for i in range(n)],
        "equal, shuffled": lambda n: w.chain(n, "{a} == {b}", "shuffled"),
    }
    for name, texts in shapes.items():
        yield Case(f"replay: {name}", SYMBOLS, partial(traced, texts), replay)
    yield Case("replay: != on one symbol", FACTS, unequal, replay)
    yield Case("prove: a sum of symbols", SYMBOLS, summed, "prove FILE --json")
    yield Case("simplify: independent", SYMBOLS, listed, "simplify FILE --json")
    yield Case("simplify --explain: independent", SYMBOLS, listed, "simplify FILE --json --explain")
    yield Case("check: a list of guards", SYMBOLS, checked, "check FILE --json")
    # Each record makes and frees an environment, so memory may differ only by a huge page.
    yield Case("replay: environments", 100_000, environments, replay, memory_bar=2.5)


def prepare(symshape: Path, case: Case, size: int, folder: Path) -> list[str | Path]:
    """Writes the input of one size, and gives the command line that works on it."""
    paths = {word: folder / f"{word.lower()}{size}.json" for word in ("FILE", "STORED", "OUT")}
    paths["FILE"].write_text(case.text(size))
    if "STORED" in case.words:
        run([symshape, "infer", paths["FILE"], "--save", paths["STORED"]])
    return [symshape, *(paths.get(word, word) for word in case.words.split())]


def mean_seconds(words: list[str | Path], runs: int) -> float:
    return fmean(run(words).cpu_seconds for _ in range(runs))


def compare(symshape: Path, case: Case, rounds: int) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        sizes = (2, case.size // 10, case.size)
        start, small, large = (prepare(symshape, case, size, Path(folder)) for size in sizes)
        times = [
            (mean_seconds(start, 10), mean_seconds(small, 10), mean_seconds(large, 1))
            for _ in range(rounds)
        ]
        peaks = [peak_megabytes(words) or 0 for words in (start, small, large)]
    medians = [median(column) for column in zip(*times, strict=True)]
    seconds = [max(time - medians[0], LEAST_SECONDS) for time in medians[1:]]
    megabytes = [max(peak - peaks[0], 0) + HUGE_PAGE_MEGABYTES for peak in peaks[1:]]
    time_ratio, memory_ratio = seconds[1] / seconds[0], megabytes[1] / megabytes[0]
    return {
        "size": case.size,
        "seconds": seconds,
        "megabytes": megabytes,
        "time_ratio": time_ratio,
        "memory_ratio": memory_ratio,
        "within_bar": time_ratio <= BAR and memory_ratio <= case.memory_bar,
    }


def print_row(name: str, row: dict[str, Any]) -> None:
    print(
        f"{name:34}{row['size']:7}{row['seconds'][0] * 1e3:9.1f}{row['seconds'][1] * 1e3:9.1f}"
        f"{row['time_ratio']:7.1f}{row['megabytes'][0]:8.1f}{row['megabytes'][1]:8.1f}"
        f"{row['memory_ratio']:7.1f}{'' if row['within_bar'] else '  over'}",
        flush=True,
    )


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("words", nargs="*", metavar="WORD")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    symshape = command(args.build)
    cases = [*graph_cases(), *(c for order in w.ORDERS for c in chain_cases(order)), *guard_cases()]
    cases = [case for case in cases if any(word in case.name for word in args.words or [""])]
    if not cases:
        parser.error("no case has such a name")

    print(f"{'':34}      N  ms N/10     ms N  ratio MB N/10    MB N  ratio")
    rows = {}
    for case in cases:
        rows[case.name] = compare(symshape, case, args.rounds)
        print_row(case.name, rows[case.name])
    over = [name for name, row in rows.items() if not row["within_bar"]]
    report({"cases": rows, "over": over})
    sys.exit(1 if over else 0)


if __name__ == "__main__":
    main()
