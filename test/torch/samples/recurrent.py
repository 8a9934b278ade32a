"""Samples of recurrent layers and of packed sequences."""

import torch

from samples import real

STEPS, BATCH, FEATURES, HIDDEN = 4, 2, 5, 6
GATES = {"rnn_(tanh|relu)": 1, "gru": 3, "lstm": 4}


def states(gates, *sizes, hidden=HIDDEN):
    return [real(*sizes, hidden), real(*sizes, HIDDEN)] if gates == 4 else real(*sizes, HIDDEN)


def weights(gates, features=FEATURES, biased=True, hidden=HIDDEN):
    rows = gates * HIDDEN
    projection = [real(hidden, HIDDEN)] * (hidden != HIDDEN)
    biases = [real(rows), real(rows)] * biased
    return [real(rows, features), real(rows, hidden), *biases, *projection]


def layers(gates):
    def deep(hidden=7 if gates == 4 else HIDDEN):
        sizes = [FEATURES, FEATURES, 2 * hidden, 2 * hidden]
        params = [w for n in sizes for w in weights(gates, n, False, hidden)]
        first = states(gates, 4, BATCH, hidden=hidden)
        return real(BATCH, 2, FEATURES), first, params, False, 2, 0.0, False, True, True

    def plain():
        first = states(gates, 1, BATCH)
        return real(STEPS, BATCH, FEATURES), first, weights(gates), True, 1, 0.0, True, False, False

    return [plain, deep]


def batch_sizes():
    return torch.tensor([2, 2, 2, 1])


def packed(gates):
    params = weights(gates) + weights(gates)
    first = states(gates, 2, BATCH)
    return real(7, FEATURES), batch_sizes(), first, params, True, 1, 0.0, False, True


def gates(count):
    return real(BATCH, count * HIDDEN), real(BATCH, count * HIDDEN)


def state():
    return real(BATCH, HIDDEN)


SAMPLES = {
    **{rf"{name}\.input": layers(n) for name, n in GATES.items()},
    **{rf"{name}\.data": [lambda n=n: packed(n)] for name, n in GATES.items()},
    **{
        rf"{name}_cell\.default": [
            lambda n=n: (real(BATCH, FEATURES), states(n, BATCH), *weights(n))
        ]
        for name, n in GATES.items()
    },
    r"_thnn_differentiable_lstm_cell_backward\.default": [
        lambda: (state(), state(), *gates(4), real(4 * HIDDEN), real(4 * HIDDEN), state(), state())
    ],
    r"_thnn_differentiable_gru_cell_backward\.default": [
        lambda: (state(), *gates(3), state(), real(3 * HIDDEN), real(3 * HIDDEN))
    ],
    r"_pack_padded_sequence\.default": [
        lambda: (real(BATCH, STEPS, FEATURES), torch.tensor([4, 3]), True)
    ],
    r"_pack_padded_sequence_backward\.default": [
        lambda: (real(7, FEATURES), [BATCH, STEPS, FEATURES], batch_sizes(), True)
    ],
    r"_pad_packed_sequence\.default": [lambda: (real(7, FEATURES), batch_sizes(), True, 0.5, 6)],
}
SKIPPED = {
    r"(rnn_tanh|rnn_relu|gru|lstm)\.(input|data)": ("guards", "the steps are unrolled"),
    r"(_cudnn_rnn|_thnn_fused_|mkldnn_rnn_layer).*": (".*", "test_linalg_formulas.py has them"),
}
