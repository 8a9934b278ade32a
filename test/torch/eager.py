"""Compares `symshape op` with eager PyTorch on calls that a test draws at random.

A call is a record in the command's own format. `Draw` makes its parts, with sizes that are
numbers or symbols. `faults` runs the calls through the command, and through PyTorch at the hints
and at other sizes, and returns what is wrong.
"""

import faulthandler
import json
import math
import os
import random
import signal
import subprocess
from collections import Counter

import torch

DTYPES = (
    ["float32"] * 6
    + ["int64"] * 3
    + ["bool"] * 2
    + ["float64", "bfloat16", "float16", "int32", "uint8", "complex64"]
)
LAYOUTS = ["contiguous"] * 3 + ["channels_last"] * 2 + ["permuted", "permuted", "gaps", "expanded"]
# What eager says when a call is valid but the CPU has no kernel for its dtype.
NO_KERNEL = ("not implemented for", "not supported on CPU", "Unsupported dtype", "nsupported input")
# How long one call may take before it counts as a crash.
EAGER_SECONDS = 10


def symshape(*arguments, stdin=""):
    """The JSON lines that the command prints."""
    done = subprocess.run(
        [os.environ["SYMSHAPE_COMMAND"], *arguments],
        input=stdin,
        text=True,
        capture_output=True,
        check=False,
    )
    assert done.returncode in (0, 1), f"exit status {done.returncode}: {done.stderr}"
    return [json.loads(line) for line in done.stdout.splitlines()]


def overload(name):
    """PyTorch's operator for `aten.add.Tensor`."""
    space, packet, which = name.split(".")
    return getattr(getattr(getattr(torch.ops, space), packet), which)


def value_at(expression, at):
    names = {"math": math}
    return eval(expression, names, dict(at)) if isinstance(expression, str) else expression


class Draw(random.Random):
    """Draws the parts of one call. Its `mode` is `concrete`, `symbolic` or `unbacked`."""

    def __init__(self, seed, mode="concrete"):
        super().__init__(seed)
        self.mode = mode
        self.hints = {}

    def chance(self, probability):
        return self.random() < probability

    def size(self, choices=(0, 1, 1, 1, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5, 5, 6)):
        """A number, or the name of a new symbol with that hint."""
        hint = self.choice(choices)
        if self.mode == "concrete" or self.chance(0.4):
            return hint
        name = f"s{len(self.hints)}"
        self.hints[name] = hint
        return name

    def sizes(self, rank=None):
        rank = self.choice([0, 1, 1, 2, 2, 3, 3, 4, 4, 4, 5]) if rank is None else rank
        return [self.size() for _ in range(rank)]

    def nearly(self, sizes, slip=0.05):
        """`sizes`, now and then with one of them changed."""
        return [self.size() if self.chance(slip / max(len(sizes), 1)) else n for n in sizes]

    def broadcastable(self, sizes):
        kept = sizes[self.randint(0, len(sizes)) :] if self.chance(0.3) else sizes
        return self.nearly([1 if self.chance(0.15) else n for n in kept])

    def dim(self, rank):
        """A dimension of a tensor of `rank`, seldom one out of range."""
        reach = max(rank, 1) + self.chance(0.05)
        return self.randrange(-reach, reach)

    def dtype(self):
        return self.choice(DTYPES)

    def tensor(self, sizes, dtype="float32", layout=None, fill=None):
        """`fill` is every element's value in PyTorch. It is 1 unless given."""
        layout = layout or self.choice(LAYOUTS)
        order = list(range(len(sizes)))
        if layout == "channels_last" and len(sizes) > 2:
            order = [0, *order[2:], 1]
        elif layout != "contiguous" and (layout == "permuted" or self.chance(0.3)):
            self.shuffle(order)
        strides, stride = [0] * len(sizes), "1"
        for dim in reversed(order):
            if layout == "expanded" and self.chance(0.4):
                continue
            if layout == "gaps" and self.chance(0.5):
                stride += " * 2"
            strides[dim] = stride if "s" in stride else value_at(stride, {})
            stride += f" * {sizes[dim] or 1}"
        offset = self.randint(0, 3) if layout == "gaps" else 0
        described = {
            "sizes": list(sizes),
            "strides": strides,
            "storage_offset": offset,
            "dtype": dtype,
        }
        return {"tensor": described if fill is None else described | {"fill": fill}}

    def integer(self, size):
        """A size as an argument."""
        return {"sym": size} if isinstance(size, str) else size

    def call(self, op, args, kwargs=None):
        symbols = {name: {"min": 0, "hint": hint} for name, hint in self.hints.items()}
        return {
            "op": op,
            "args": args,
            "kwargs": kwargs or {},
            "symbols": symbols,
            "mode": self.mode,
        }


def real_argument(argument, at, inputs):
    if isinstance(argument, list):
        return [real_argument(item, at, inputs) for item in argument]
    if not isinstance(argument, dict):
        return argument
    ((kind, value),) = argument.items()
    if kind == "tensor":
        sizes, strides = ([value_at(n, at) for n in value[key]] for key in ("sizes", "strides"))
        offset = value_at(value["storage_offset"], at)
        extent = (
            0
            if 0 in sizes
            else offset + 1 + sum((n - 1) * s for n, s in zip(sizes, strides, strict=False))
        )
        data = torch.full([extent], value.get("fill", 1), dtype=getattr(torch, value["dtype"]))
        inputs.append(
            torch.empty(0, dtype=data.dtype).set_(data.untyped_storage(), offset, sizes, strides)
        )
        return inputs[-1]
    makers = {
        "sym": lambda: value_at(value, at),
        "float": lambda: float(value),
        "complex": lambda: complex(*value),
        "device": lambda: torch.device(value),
    }
    return makers.get(kind, lambda: getattr(torch, value))()


def flatten(result):
    if isinstance(result, (list, tuple)):
        return [leaf for item in result for leaf in flatten(item)]
    return [result]


def run_eager(call, at):
    """The call's flat results and its input tensors."""
    inputs = []
    args = real_argument(call["args"], at, inputs)
    kwargs = {name: real_argument(value, at, inputs) for name, value in call["kwargs"].items()}
    op = overload(call["op"])
    result = op(*args, **kwargs)
    return flatten(result) if op._schema.returns else [], inputs


def difference(want, got, at, inputs, sizes_only):
    """How the command's output `got` differs from eager's `want`, if it does."""
    if want is None or got is None:
        return None if want is got else f"is {got}, should be {want}"
    if not isinstance(want, torch.Tensor):
        return None if got.get("type") == type(want).__name__ else f"is {got}, should be {want}"
    same = next((n for n, x in enumerate(inputs) if x is want), None)
    shared = next((n for n, x in enumerate(inputs) if torch._C._is_alias_of(x, want)), None)
    pairs = {
        "dtype": (got["dtype"], str(want.dtype).removeprefix("torch.")),
        "sizes": ([value_at(n, at) for n in got["sizes"]], list(want.shape)),
        "is": (got.get("is"), same),
        "aliases": (got.get("aliases", got.get("is")), shared),
    }
    if sizes_only or ("may_alias" in got and shared in (None, got["may_alias"])):
        del pairs["is"], pairs["aliases"]
    if not sizes_only and want.numel() > 0 and len(got["strides"]) == want.dim():

        def addressing(strides):
            return [
                None if n == 1 else value_at(s, at)
                for n, s in zip(want.shape, strides, strict=False)
            ]

        pairs["strides"] = addressing(got["strides"]), addressing(want.stride())
        pairs["offset"] = value_at(got["storage_offset"], at), want.storage_offset()
    return next(
        (f"has {key} {a}, should have {b}" for key, (a, b) in pairs.items() if a != b), None
    )


def accepts(conditions, at):
    try:
        return all(value_at(condition, at) for condition in conditions)
    except ZeroDivisionError:
        return False


def fault_at(call, answer, at, sizes_only):
    """What is wrong with `answer` at sizes that it accepts, or at which it refuses."""
    try:
        wanted, inputs = run_eager(call, at)
    except (RuntimeError, IndexError, ValueError, TypeError, AssertionError) as error:
        if "error" in answer or any(words in str(error) for words in NO_KERNEL):
            return None
        return f"accepts what eager refuses: {str(error).splitlines()[0]}"
    if "error" in answer:
        return f"refuses what eager runs: {answer['error']['message']}"
    outputs = answer["outputs"]
    if len(outputs) != len(wanted):
        return f"gives {len(outputs)} outputs, should give {len(wanted)}"
    counts = {
        name: size
        for want, got in zip(wanted, outputs, strict=False)
        if isinstance(want, torch.Tensor) and got
        for name, size in zip(got["sizes"], want.shape, strict=False)
        if name in answer.get("symbols", {}) and name not in at
    }
    for name, count in counts.items():
        low, high = (value_at(answer["symbols"][name].get(end), at) for end in ("min", "max"))
        if (low is not None and count < low) or (high is not None and count > high):
            return f"bounds {name} by {low} and {high}, but it is {count}"
    for n, (want, got) in enumerate(zip(wanted, outputs, strict=False)):
        if reason := difference(want, got, at | counts, inputs, sizes_only):
            return f"output {n} {reason}"
    return None


def judge(call, answer):
    """The verdict on one answer, and the fault if it is `wrong`."""
    hints = {name: symbol["hint"] for name, symbol in call["symbols"].items()}
    kind = answer.get("error", {}).get("kind")
    if kind == "unsupported" or (kind == "data_dependent" and call["mode"] == "unbacked"):
        return kind, answer["error"]["message"]
    if kind not in (None, "invalid_argument"):
        return "wrong", f"fails with {answer['error']}"
    conditions = answer.get("guards", []) + answer.get("asserts", [])
    if call["mode"] != "unbacked" and not accepts(conditions, hints):
        return "wrong", f"the guards {conditions} reject the hints"
    rng = random.Random(call["id"])
    probes = [hints] + [
        {name: rng.choice([hint, hint, hint, 0, 1, 1, 2, 3, 7]) for name, hint in hints.items()}
        for _ in range(8 if hints and kind is None else 0)
    ]
    needed = answer.get("size_guards", answer.get("guards", [])) + answer.get("asserts", [])
    for at in probes:
        sizes_only = not accepts(conditions, at)
        if accepts(needed, at) and (reason := fault_at(call, answer, at, sizes_only)):
            return "wrong", f"{reason} (at {at}, guards {conditions})" if at else reason
    return "refused" if kind else "agrees", ""


def judge_in_children(calls, answers):
    """Eager's kernels crash or hang on some invalid calls, so a child process runs them."""
    verdicts = []
    while len(verdicts) < len(calls):
        reading, writing = os.pipe()
        child = os.fork()
        if child == 0:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # Kernels warn from C++.
            faulthandler.disable()
            torch.set_num_threads(1)
            with os.fdopen(writing, "w", buffering=1) as pipe:
                for call, answer in zip(
                    calls[len(verdicts) :], answers[len(verdicts) :], strict=False
                ):
                    signal.alarm(EAGER_SECONDS)
                    try:
                        verdict = judge(call, answer)
                    except (ArithmeticError, LookupError, NameError, TypeError) as error:
                        verdict = "wrong", f"the answer {answer} cannot be read: {error!r}"
                    print(json.dumps(verdict), file=pipe)
            os._exit(0)
        os.close(writing)
        with os.fdopen(reading) as pipe:
            verdicts += [tuple(json.loads(line)) for line in pipe]
        if os.waitpid(child, 0)[1] != 0 and len(verdicts) < len(calls):
            verdicts.append(("eager_crashes", ""))
    return verdicts


def brief(argument):
    if isinstance(argument, list):
        return "[" + ", ".join(map(brief, argument)) + "]"
    if isinstance(argument, dict) and "tensor" in argument:
        x = argument["tensor"]
        return f"{x['dtype']}{x['sizes']}:{x['strides']}".replace("'", "").replace(" ", "")
    return str(next(iter(argument.values())) if isinstance(argument, dict) else argument)


def describe(call):
    parts = [*map(brief, call["args"]), *(f"{k}={brief(v)}" for k, v in call["kwargs"].items())]
    hints = {name: symbol["hint"] for name, symbol in call["symbols"].items()}
    return f"{call['op']}({', '.join(parts)})" + (f" {call['mode']} {hints}" if hints else "")


def record(call):
    """The call as the command reads it."""

    def plain(part):
        if isinstance(part, dict):
            hidden = ("fill", "mode", "hint") if call["mode"] == "unbacked" else ("fill", "mode")
            return {
                key: plain(value)
                for key, value in part.items()
                if key not in hidden or part is call["kwargs"]
            }
        return [plain(item) for item in part] if isinstance(part, list) else part

    return json.dumps(plain(call))


def compare(calls):
    """A (verdict, text) for each call. The verdicts are `agrees`, `refused` (by both), `wrong`,
    `unsupported`, `data_dependent` and `eager_crashes`."""
    calls = [call | {"id": str(n)} for n, call in enumerate(calls)]
    answers = symshape("op", "--json", "-", stdin="".join(record(call) + "\n" for call in calls))
    assert len(answers) == len(calls)
    return [
        (verdict, f"{describe(call)}\n    {reason}")
        for call, (verdict, reason) in zip(calls, judge_in_children(calls, answers), strict=False)
    ]


def faults(calls):
    """The wrong answers to `calls`, of which a good part must be valid."""
    verdicts = compare(calls)
    counts = Counter(verdict for verdict, _ in verdicts)
    assert counts["agrees"] >= len(calls) // 5, counts
    return [text for verdict, text in verdicts if verdict == "wrong"]
