"""First and second derivatives are PyTorch's, and vmap is a loop, for every operator."""

import os

import pytest
from derivative_checks import verdicts

CALLS_PER_OVERLOAD = int(os.environ.get("SYMSHAPE_CALLS", "3"))


@pytest.mark.parametrize("pattern", ["_.*", "[a-e].*", "[f-l].*", "[m-r].*", "[^_a-r].*"])
def test_recorded_programs_give_the_values_of_pytorch(pattern):
    found = list(verdicts(pattern, count=CALLS_PER_OVERLOAD))
    assert sum(verdict == "right" for verdict, *_ in found) > 100
    faults = [f"{verdict} {name} {text}" for verdict, name, text, _ in found if verdict != "right"]
    assert not faults, "\n".join(faults[:40])
