"""Samples of factorisations, solvers, Fourier transforms and distances."""

import math

import torch

from samples import complex_, positive, real

FILLS = (real, complex_)


def regular(fill, *sizes):
    return fill(*sizes) + 3 * torch.eye(*sizes[-2:])


def definite(fill, *sizes):
    x = regular(fill, *sizes)
    return (x @ x.mH).resolve_conj()


def factor(fill, *sizes):
    return regular(fill, *sizes).tril().real + fill(*sizes).tril(-1)


def pivots(*sizes):
    """Valid ones, of which some swap rows."""
    side = sizes[-1]
    return (torch.arange(1, side + 1) + torch.randint(2, sizes)).clamp(max=side).int()


def each(maker, *variants, fills=FILLS):
    """`maker` for each fill, and each list of further arguments."""
    return [
        lambda fill=fill, rest=rest: maker(fill, *rest)
        for fill in fills
        for rest in variants or [()]
    ]


def square(*variants, fills=FILLS):
    return each(lambda fill, *rest: (regular(fill, 2, 4, 4), *rest), *variants, fills=fills)


def oblong(*rest, fills=FILLS):
    return each(
        lambda fill, *shape: (regular(fill, *shape), *rest), (4, 4), (2, 5, 2), (2, 4), fills=fills
    )


def sides(fill, left=True):
    return fill(5, 1, 4, 2) if left else fill(2, 4)


def signals(*variants, fills=FILLS):
    return each(lambda fill, *rest: (fill(2, 5, 4), *rest), *variants, fills=fills)


def distance_gradient(p):
    x1, x2 = real(2, 4, 5), real(6, 5)
    return real(2, 4, 6), x1, x2, p, torch.cdist(x1, x2, p)


def pair_gradient(p):
    x = real(4, 5)
    return real(6), x, p, torch.pdist(x, p)


UPPER = ({"upper": True},), ({"upper": False},)
ORDERS = [(0.0,), (0.5,), (1.0,), (2.0,), (3.0,), (math.inf,)]
SAMPLES = {
    r"linalg_cholesky(_ex)?\.default": each(lambda f, how: (definite(f, 2, 4, 4), how), *UPPER),
    r"cholesky\.default": each(lambda f: (definite(f, 4, 4), True), fills=[real]),
    r"cholesky_inverse\.default": each(lambda f: (factor(f, 2, 4, 4),))
    + each(lambda f: (factor(f, 4, 4).mT, True)),
    r"cholesky_solve\.default": each(lambda f: (sides(f), factor(f, 2, 4, 4)))
    + each(lambda f: (f(4, 2), factor(f, 2, 4, 4).mT, True)),
    r"_cholesky_solve_helper\.default": [lambda: (real(4, 2), factor(real, 4, 4), False)],
    r"linalg_lu(_factor_ex)?\.default": [
        *oblong(),
        lambda: (regular(real, 4, 4).flip(0),),
    ],
    r"(linalg_lu_factor|_lu_with_info|geqrf|qr|svd|linalg_svd|pinverse)\.default": oblong(
        fills=[real]
    ),
    r"lu_unpack\.default": each(lambda f, *shape: (f(2, *shape), pivots(2, 2)), (2, 4), (4, 2)),
    r"linalg_lu_solve\.default": each(
        lambda f, left, adjoint: (
            regular(f, 2, 4, 4),
            pivots(2, 4),
            sides(f, left),
            {"left": left, "adjoint": adjoint},
        ),
        *((left, adjoint) for left in (True, False) for adjoint in (True, False)),
    ),
    r"lu_solve\.default": [lambda: (real(4, 2), regular(real, 4, 4), pivots(4))],
    r"linalg_ldl_factor(_ex)?\.default": [lambda: (definite(real, 2, 4, 4),)],
    r"linalg_ldl_solve\.default": [
        lambda: (factor(real, 4, 4), torch.arange(1, 5).int(), real(5, 4, 2))
    ],
    r"linalg_qr\.default": [*oblong(), lambda: (regular(real, 2, 4), "complete")],
    r"(linalg_householder_product|orgqr)\.default": each(lambda f: (f(2, 5, 4), f(2, 2))),
    r"ormqr\.default": each(
        lambda f, left, transpose: (f(4, 2), f(2), f(4, 5) if left else f(5, 4), left, transpose),
        *((left, transpose) for left in (True, False) for transpose in (True, False)),
    ),
    # The derivatives of complex vectors depend on a phase, so test_linalg_formulas.py has those.
    r"_linalg_svd\.default": oblong(fills=[real]) + oblong(True, fills=[real]),
    r"linalg_svdvals\.default": oblong(),
    r"_?linalg_eigh\.default": [lambda: (definite(real, 2, 4, 4),)],
    r"linalg_eigvalsh\.default": each(lambda f: (definite(f, 2, 4, 4),)),
    r"linalg_eig\.default": [lambda: (definite(real, 2, 4, 4) + 0.1 * real(4, 4),)],
    r"_?linalg_eigvals\.default": square(),
    r"(_linalg_(slog)?det|logdet|linalg_inv_ex|linalg_matrix_exp)\.default": square()
    + [lambda: (regular(real, 4, 4).flip(0).roll(1, 0),)],
    r"((linalg_)?(slog)?det|linalg_inv|inverse|matrix_exp)\.default": square(fills=[real]),
    r"matrix_exp_backward\.default": each(lambda f: (f(2, 4, 4), f(2, 4, 4))),
    r"(linalg_)?matrix_power\.default": square((0,), (1,), (5,), (-2,), fills=[real]),
    r"_linalg_solve_ex\.default": each(
        lambda f, shape, left: (regular(f, 2, 4, 4), f(*shape), {"left": left}),
        ((4,), True),
        ((2, 4), True),
        ((5, 1, 4, 6), True),
        ((6, 4), False),
    ),
    r"linalg_solve(_ex)?\.default": [lambda: (regular(real, 4, 4), real(4, 2))],
    r"linalg_solve_triangular\.default": each(
        lambda f, upper, left, unit: (
            regular(f, 2, 4, 4),
            sides(f, left),
            {"upper": upper, "left": left, "unitriangular": unit},
        ),
        (True, True, False),
        (False, True, True),
        (True, False, True),
    ),
    r"triangular_solve\.default": each(
        lambda f, *how: (sides(f), regular(f, 2, 4, 4), *how), (), (False, True, True)
    ),
    r"linalg_tensorinv\.default": [lambda: (regular(real, 4, 4).view(2, 2, 4),)],
    r"linalg_tensorsolve\.default": [lambda: (regular(real, 4, 4).view(4, 2, 2), real(4))],
    r"linalg_cond\.default": square((None,), (-2,), (1,), fills=[real]),
    r"linalg_cond\.p_str": square(("fro",), ("nuc",), fills=[real]),
    r"linalg_pinv\.atol_rtol_float": oblong(),
    r"linalg_(pinv|matrix_rank)\.atol_rtol_tensor": [
        lambda: (regular(real, 4, 2), {"atol": positive(5) / 100})
    ],
    r"linalg_(pinv|matrix_rank)\.default": [lambda: (regular(real, 4, 2), 0.01)],
    r"linalg_(pinv\.rcond|matrix_rank\.tol)_tensor": [
        lambda: (regular(real, 2, 4, 2), positive() / 100)
    ],
    r"linalg_lstsq\.default": each(
        lambda f, shape, other, driver: (regular(f, *shape), f(*other), {"driver": driver}),
        ((2, 5, 4), (2, 5, 6), "gels"),
        ((5, 4), (5,), "gels"),
        ((2, 4), (2, 5), "gelsd"),
    ),
    r"_fft_c2c\.default": signals(([1], 1, True), ([2, 0], 2, False), fills=[complex_]),
    r"_fft_r2c\.default": signals(([1], 1, True), ([0, 2], 2, True), ([2], 0, False), fills=[real]),
    r"_fft_c2r\.default": signals(([1], 1, 8), ([0, 2], 2, 7), fills=[complex_]),
    r"fft_(i?fft|irfft|hfft)\.default": signals((), (7, 1, "forward"), (2, -1, "ortho")),
    r"fft_(rfft|ihfft)\.default": signals((), (7, 1, "forward"), fills=[real]),
    r"fft_(i?fft|irfft|hfft)[2n]\.default": signals(([3, 6], [2, 0], "forward"))
    + signals(fills=[complex_]),
    r"fft_(rfft|ihfft)[2n]\.default": signals((), ([3, 6], [2, 0], "ortho"), fills=[real]),
    r"stft\.default": [
        lambda: (real(2, 12), 6, 2, 3, positive(3), True, None, True),
        lambda: (real(12), 6, 2, 4, None, False, False, False, True),
    ],
    r"stft\.center": each(
        lambda f: (f(12), 4, 2, None, positive(4), True, "reflect", False, None, True)
    ),
    r"istft\.default": [
        lambda: (complex_(2, 4, 5), 6, 2, None, positive(6)),
        lambda: (complex_(6, 5), 6, 2, 6, None, False, True, False, 20, True),
    ],
    r"(cdist|_cdist_forward)\.default": [
        *each(lambda f, p: (f(2, 4, 5), f(6, 5), p, 2), *ORDERS, fills=[real]),
        lambda: (real(4, 5), real(2, 6, 5), 2.0, 1),
    ],
    r"_euclidean_dist\.default": [lambda: (real(2, 4, 5), real(6, 5))],
    r"_cdist_backward\.default": [lambda p=p: distance_gradient(p) for (p,) in ORDERS],
    r"(pdist|_pdist_forward)\.default": each(lambda f, p: (f(4, 5), p), *ORDERS, fills=[real]),
    r"_pdist_backward\.default": [lambda p=p: pair_gradient(p) for (p,) in ORDERS],
    r"pairwise_distance\.default": each(lambda f: (f(2, 4), f(4), 3.0, 1e-3, True)),
    r"cosine_similarity\.default": [lambda: (real(2, 4), real(4), 1, 1e-8)],
}
SKIPPED = {
    r"cholesky\.default": ("jvp.*", "a finite difference leaves the symmetric matrices"),
    r"cholesky_inverse\.default": ("jvp.*", "PyTorch's is not the transpose of its own gradient"),
}
