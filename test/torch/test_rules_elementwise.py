"""Elementwise, reducing, factory, copying and indexing rules agree with eager PyTorch."""

import os
import re

import pytest
from calls import SPECIAL_BY_NAME, draw_call
from eager import Draw, faults, symshape

CALLS_PER_OVERLOAD = int(os.environ.get("SYMSHAPE_CALLS", "8"))
# These and the backward operators are pointwise too, but belong to the rules of neural networks.
NN_ACTIVATIONS = ("threshold", "hardshrink", "softshrink")
FAMILIES = {
    "elementwise": "isin masked_fill fill ldexp",
    "reduction": """sum nansum sum_to_size prod logsumexp special_logsumexp cumsum cumprod
        logcumsumexp count_nonzero any all mean nanmean var std var_mean std_mean norm
        linalg_vector_norm max min amax amin aminmax argmax argmin median nanmedian mode kthvalue
        topk cummax cummin sort argsort msort renorm""",
    "factory": """empty zeros ones full scalar_tensor new_empty new_zeros new_ones new_full
        empty_like zeros_like ones_like full_like arange linspace logspace eye tril_indices
        triu_indices bartlett_window blackman_window hamming_window hann_window rand randn
        rand_like randn_like randint randint_like randperm normal normal_functional uniform
        exponential cauchy log_normal geometric random poisson bernoulli multinomial""",
    "copy": """clone _to_copy copy flip flipud fliplr repeat tile repeat_interleave diag_embed diag
        diagflat tril triu rot90 block_diag""",
    "indexing": """histc nonzero_static nonzero argwhere nonzero_numpy masked_select _unique
        _unique2 unique_dim unique_consecutive unique_dim_consecutive item _local_scalar_dense
        is_nonzero equal allclose""",
    "fitted": " ".join(SPECIAL_BY_NAME),
}


def overloads(family):
    def belongs(op):
        packet = op["name"].split(".")[1]
        if not op["name"].startswith("aten."):
            return False
        if "_backward" in packet or packet.rstrip("_") in NN_ACTIVATIONS:
            return False
        if family == "elementwise" and (
            op["batching"] == "pointwise" or packet.startswith("_foreach_")
        ):
            return True
        return packet.rstrip("_") in FAMILIES[family].split()

    return [op["name"] for op in symshape("ops", "--json") if belongs(op)]


def draw_calls(names, mode, count, seed=0):
    return [
        draw_call(Draw(f"{name} {seed + n}", mode), name) for name in names for n in range(count)
    ]


@pytest.mark.parametrize("mode", ["concrete", "symbolic", "unbacked"])
@pytest.mark.parametrize("family", FAMILIES)
def test_rules_agree_with_eager(family, mode):
    found = faults(draw_calls(overloads(family), mode, CALLS_PER_OVERLOAD))
    # Some of these kernels skip the checks of their functional twins.
    found = [fault for fault in found if not re.match(r"\S*out\(.*\n *refuses what eager", fault)]
    assert not found, "\n".join(found[:20])
