"""PyTorch's side of guard_latency.py: what its guards cost for each call, in CPU time.

Each workload runs with shape guards that Python evaluates, the default, and with shape guards
compiled to C++, which are null where that fails. `check_ns` is the time of the root guard managers
alone, tried in the cache's order until one accepts, as a mean over a call for each entry.
`extra_compile_s` is what compiling to C++ adds, the C++ compiler's time included.
"""

import json
import os
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from typing import Any

# No run may find the C++ of an earlier one, and PyTorch reads this as it is imported.
CACHE = tempfile.TemporaryDirectory()
os.environ["TORCHINDUCTOR_CACHE_DIR"] = CACHE.name

import torch  # noqa: E402
from torch._dynamo.eval_frame import _debug_get_cache_entry_list  # noqa: E402

WORKLOADS = {"tensors_2": (2, 1), "tensors_20": (20, 1), "cache_8": (2, 8)}


def cpu_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def best_nanoseconds(action: Callable[[], None], calls: int = 1000) -> float:
    rounds = []
    for _ in range(15):
        start = time.process_time_ns()
        for _ in range(calls):
            action()
        rounds.append((time.process_time_ns() - start) / calls)
    return min(rounds)


def idle_backend(graph: Any, inputs: Any) -> Callable[..., Any]:
    result = (torch.zeros(()),)
    return lambda *args: result


def matrix_sum(names: list[str], entries: int) -> Any:
    """A function whose compilations differ in one shape guard."""
    total = " + ".join(names)
    lines = [f"def f({', '.join(names)}):"]
    lines += [
        f"  if x0.size(0) % {entries} == {i}: return {total} + {i}" for i in range(entries - 1)
    ]
    scope: dict[str, Any] = {"__name__": "workload"}
    exec("\n".join([*lines, f"  return {total}"]), scope)
    return scope["f"]


def measure(tensors: int, entries: int, cpp: bool) -> dict[str, float]:
    torch._dynamo.reset()
    names = [f"x{i}" for i in range(tensors)]
    function = matrix_sum(names, entries)
    frames = [{name: torch.ones(16 + i, 5) for name in names} for i in range(entries)]
    compiled = torch.compile(function, backend=idle_backend, dynamic=True, fullgraph=True)
    options = {"enable_cpp_symbolic_shape_guards": cpp, "recompile_limit": entries + 1}
    with torch._dynamo.config.patch(**options):
        start = cpu_seconds()
        for frame in frames:
            compiled(*frame.values())
        compile_s = cpu_seconds() - start

    managers = [entry.guard_manager for entry in _debug_get_cache_entry_list(function)]
    if len(managers) != entries:
        raise RuntimeError(f"PyTorch made {len(managers)} entries for {entries}")
    if cpp and not all("SYMBOLIC_SHAPE_GUARD" in str(manager) for manager in managers):
        raise RuntimeError("PyTorch fell back to Python's shape guards")
    checks = [manager.root.check for manager in managers]

    def look_up_each() -> None:
        for frame in frames:
            for check in checks:
                if check(frame):
                    break
            else:
                raise RuntimeError("no entry accepts the call")

    return {"check_ns": round(best_nanoseconds(look_up_each) / entries), "compile_s": compile_s}


def main() -> None:
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    measure(1, 1, cpp=False)  # pays for lazy imports
    has_cpp = True
    try:
        measure(1, 1, cpp=True)  # pays for probing the compiler
    except Exception as error:
        has_cpp = False
        print(f"C++ shape guards do not work here: {error}", file=sys.stderr)
    figures: dict[str, Any] = {"version": torch.__version__}
    for name, (tensors, entries) in WORKLOADS.items():
        python = measure(tensors, entries, cpp=False)
        cpp = measure(tensors, entries, cpp=True) if has_cpp else None
        if cpp:
            cpp["extra_compile_s"] = cpp["compile_s"] - python["compile_s"]
        figures[name] = {"python": python, "cpp": cpp}
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
