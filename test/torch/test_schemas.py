"""The built-in schemas are PyTorch's."""

import subprocess
import sys
from pathlib import Path

import torch
from eager import overload, symshape


def test_the_table_of_schemas_is_current():
    script = Path(__file__).parents[2] / "scripts/generate_schemas.py"
    assert subprocess.run([sys.executable, script, "--check"]).returncode == 0


def test_each_operator_that_draws_random_numbers_says_so():
    faults = [
        op["name"]
        for op in symshape("ops", "aten.*", "--json")
        if op["random"] and torch.Tag.nondeterministic_seeded not in overload(op["name"]).tags
    ]
    assert not faults
