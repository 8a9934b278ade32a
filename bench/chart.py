"""Draws how many times faster than its peer each piece of work runs."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Ratio:
    work: str
    peer: str
    value: float
    target: float


def rounded(value: float) -> str:
    """Two significant digits, which is all that such timings support."""
    return f"{float(f'{value:.2g}'):,g}"


def draw(ratios: list[Ratio], path: Path) -> None:
    # Only the chart needs Matplotlib.
    import matplotlib
    from matplotlib.figure import Figure

    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "symshape"})
    ratios = sorted(ratios, key=lambda ratio: ratio.value)
    figure = Figure(figsize=(8.5, 1 + 0.36 * len(ratios)), layout="constrained")
    axes = figure.subplots()
    names = [ratio.work for ratio in ratios]
    axes.barh(names, [ratio.value - 1 for ratio in ratios], left=1, height=0.6, color="#7aa6d6")
    axes.scatter([r.target for r in ratios], names, marker="|", s=220, c="black", label="target")
    for row, ratio in enumerate(ratios):
        label = f"{rounded(ratio.value)}× {ratio.peer}"
        axes.text(1.15 * max(ratio.value, ratio.target), row, label, va="center")
    axes.set_xscale("log")
    axes.set_xlim(1, 12 * ratios[-1].value)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.set_xlabel("times faster than the peer (logarithmic)")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)
