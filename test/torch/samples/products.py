"""Samples of products."""

import torch

from samples import complex_, real


def both(maker):
    """`maker` on real and on complex elements."""
    return [lambda: maker(real), lambda: maker(complex_)]


def of_sizes(*shapes, rest=(), fills=(real, complex_)):
    return [lambda fill=fill: (*(fill(*shape) for shape in shapes), *rest) for fill in fills]


def factors(*pairs):
    return [maker for pair in pairs for maker in of_sizes(*pair)]


def einsum(equation, *shapes):
    return lambda: (equation, [real(*shape) for shape in shapes])


def small(*sizes):
    return torch.randint(-3, 4, sizes, dtype=torch.int8)


SCALED = ({"beta": 0.5, "alpha": -2.0},)
SAMPLES = {
    r"mm\.default": factors([(2, 3), (3, 4)]),
    r"bmm\.default": factors([(5, 2, 3), (5, 3, 4)]),
    r"mv\.default": factors([(2, 3), (3,)]),
    r"v?dot\.default": factors([(4,), (4,)]),
    r"matmul\.default": factors(
        [(4,), (4,)],
        [(4,), (4, 2)],
        [(4,), (5, 4, 2)],
        [(5, 2, 4), (4,)],
        [(5, 2, 4), (4, 6)],
        [(2, 4), (5, 4, 6)],
        [(5, 1, 2, 4), (6, 4, 2)],
    ),
    r"linalg_matmul\.default": of_sizes((5, 2, 4), (4, 6), fills=[real]),
    r"addmm\.default": [
        *of_sizes((4,), (2, 3), (3, 4)),
        *of_sizes((2, 4), (2, 3), (3, 4), rest=[{"beta": 1j, "alpha": 2 - 1j}], fills=[complex_]),
        *of_sizes((2, 4), (2, 3), (3, 4), rest=[{"beta": 0}], fills=[real]),
    ],
    r"baddbmm\.default": of_sizes((5, 2, 4), (5, 2, 3), (5, 3, 4), rest=SCALED),
    r"addbmm\.default": of_sizes((2, 4), (5, 2, 3), (5, 3, 4), rest=SCALED),
    r"addmv\.default": of_sizes((2,), (2, 3), (3,), rest=SCALED),
    r"addr\.default": of_sizes((2, 4), (2,), (4,), rest=SCALED),
    r"_addmm_activation\.default": of_sizes((4,), (2, 3), (3, 4), fills=[real]),
    r"linear\.default": factors([(5, 2, 4), (6, 4), (6,)], [(2, 4), (6, 4)], [(4,), (6, 4), (6,)])
    + of_sizes((5, 2, 4), (4,), fills=[real]),
    r"(outer|ger)\.default": factors([(2,), (4,)]),
    r"kron\.default": factors([(2, 3), (4,)]),
    r"(linalg_)?cross\.default": factors([(1, 3), (4, 3)]),
    r"trace\.default": factors([(2, 4)]),
    r"vander\.default": of_sizes((4,), rest=[3]) + of_sizes((4,), rest=[None, True], fills=[real]),
    r"linalg_vander\.default": factors([(2, 4)]),
    r"tensordot\.default": [
        *of_sizes((2, 3, 4), (4, 5, 2), rest=[[2, 0], [0, -1]]),
        *of_sizes((2, 1, 4), (1, 5, 3), rest=[[1, 2], [2, 0]], fills=[real]),
        *of_sizes((2,), (4,), rest=[[], []], fills=[real]),
    ],
    r"inner\.default": factors([(2, 4), (5, 4)], [(), (4,)]),
    r"linalg_vecdot\.default": factors([(2, 4), (4,)]),
    r"einsum\.default": [
        einsum("bhqk,bhkd->bqhd", (2, 3, 4, 5), (2, 3, 5, 6)),
        einsum("...ij,...jk,kl->...li", (2, 3, 4), (1, 4, 5), (5, 2)),
        einsum("iij,k->ki", (2, 2, 4), (5,)),
        einsum("ab,ab->", (2, 1), (2, 4)),
        einsum("abc->ca", (1, 4, 2)),
        lambda: ("ij,kj", [complex_(2, 4), complex_(5, 4)]),
    ],
    r"linalg_multi_dot\.default": both(lambda fill: ([fill(2), fill(2, 4), fill(4, 5), fill(5)],)),
    r"chain_matmul\.default": [lambda: ([real(2, 4), real(4, 5), real(5, 2)],)],
    r"bilinear\.default": factors([(5, 2), (5, 4), (6, 2, 4), (6,)]),
    r"_trilinear\.default": of_sizes((5, 2), (6, 2, 4), (5, 4), rest=[[1, 3], [0], [1, 2], [2, 3]]),
    r"_compute_linear_combination\.default": of_sizes((4, 2, 5), (6, 4), fills=[real]),
    r"_int_mm\.default": [lambda: (small(2, 4), small(4, 5))],
}
SKIPPED = {r"(add|badd)?b?mm\.dtype": (".*", "only CUDA has a kernel")}
