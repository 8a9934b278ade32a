"""The rules of neural networks and of linear algebra agree with eager PyTorch."""

import os
import re

import pytest
import quantisation_calls  # noqa: F401
import shape_calls  # noqa: F401  These two add their makers.
from eager import Draw, faults, symshape
from nn_calls import draw_call, maker_of

CALLS_PER_OVERLOAD = int(os.environ.get("SYMSHAPE_CALLS", "8"))
# Eager refuses these for the values of the elements, which a rule does not see.
DATA_ERRORS = re.compile(
    "singular|positive-definite|is zero and using it|overlap add|full rank|must be between `quant"
    r"|(ldl_|lstsq).*\n.*INTERNAL"
    r"|ctc_loss\.Tensor.*\n.*: Expected (input_l|tensor)"
)
# test_rules_statistics.py has these, or the CPU has no kernel for them.
DRAWN_ELSEWHERE = re.compile(
    r"^prims|\._(cudnn_)?ctc_loss|_fused_dropout|_masked_softmax|segment_reduce|_jvp|powsum"
    r"|(cummaxmin|cumprod|reduction|ble_gelu|multi_margin_loss|label_margin_loss)_backward"
    r"|_fill_mem_eff"
)


def draw_calls(mode, spoil=False):
    names = [op["name"] for op in symshape("ops", "--json") if maker_of(op["name"])]
    names = [name for name in names if not DRAWN_ELSEWHERE.search(name)]
    if spoil or mode != "concrete":
        # Whether a packed sequence is valid depends on the values of its batch sizes.
        names = [name for name in names if not re.search(r"\.data$|_sequence", name)]
    if spoil:
        # The size of a process group is taken on trust.
        names = [name for name in names if not name.startswith("_c10d")]
    return [
        draw_call(Draw(f"{name} {n}", mode), name, spoil)
        for name in names
        for n in range(CALLS_PER_OVERLOAD)
    ]


def faults_of_rules(calls):
    return [fault for fault in faults(calls) if not DATA_ERRORS.search(fault)]


@pytest.mark.parametrize("mode", ["concrete", "symbolic", "unbacked"])
def test_rules_agree_with_eager(mode):
    found = faults_of_rules(draw_calls(mode))
    assert not found, "\n".join(found[:20])


def test_rules_refuse_what_eager_refuses():
    # Some kernels take sizes on trust and read out of bounds, so a rule may refuse more.
    found = [
        fault
        for fault in faults_of_rules(draw_calls("concrete", spoil=True))
        if "refuses what eager runs" not in fault
    ]
    assert not found, "\n".join(found[:20])
