"""The report's plots, as SVG."""

import io
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from numpy.typing import NDArray

from hideseek.render.report.records import POINTS, Record
from hideseek.render.shapes import shapes_of
from hideseek.replay import PILLAR, WALL, Replay

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#56b4e9", "#e69f00", "#555555")
HEAT_CELLS = 40
STYLE: Any = {
    "text.parse_math": False,  # Names are the user's own text.
    "svg.fonttype": "none",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#757c87",
    "axes.titlelocation": "left",
}


def _saved(figure: Figure, kind: str = "svg") -> bytes:
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # The browser has glyphs that this font lacks.
        credits = dict.fromkeys(("Creator", "Date", "Format", "Type")) if kind == "svg" else None
        figure.savefig(file, format=kind, metadata=credits)
    return file.getvalue()


@matplotlib.rc_context(STYLE)
def curves(name: str, groups: Sequence[Sequence[Record]]) -> bytes:
    """Plot a metric: for each group of seeds its mean, its range, and where its stages emerged."""
    records = [record for group in groups for record in group]
    figure = Figure(figsize=(3.9, 2.5))
    axes = figure.add_axes((0.14, 0.18, 0.82, 0.69), title=name, xlabel="world-steps")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.locator_params(nbins=5)
    end = max(record.columns["world_steps"].max() for record in records)
    count = min(POINTS, max(len(record.columns["world_steps"]) for record in records))
    edges = (np.arange(count + 1) + 0.5) * end / count
    steps = (edges[:-1] + edges[1:]) / 2
    for number, group in enumerate(groups):
        colour = COLOURS[number % len(COLOURS)]
        values = np.ma.masked_invalid([record.curve(name, edges) for record in group])
        axes.plot(
            steps, values.mean(0), color=colour, linewidth=1.3, marker="." if count < 9 else ""
        )
        if len(group) > 1:
            axes.fill_between(
                steps, values.min(0), values.max(0), color=colour, alpha=0.2, linewidth=0
            )
        for stage in (stage for record in group for stage in record.stages):
            axes.axvline(stage.world_steps, color=colour, alpha=0.5, linestyle=":", linewidth=1)
            place = {"transform": axes.get_xaxis_transform(), "va": "top", "size": 8}
            axes.text(stage.world_steps, 1, f" {stage.number}", color=colour, **place)  # type: ignore[arg-type]
    axes.set_xlim(0, 1.02 * end)
    if axes.get_ylim()[1] > 1000:
        axes.yaxis.set_major_formatter(EngFormatter(sep=""))
    return _saved(figure)


@matplotlib.rc_context(STYLE)
def heat_maps(places: Mapping[str, NDArray], replays: Sequence[Replay]) -> bytes:
    """Plot where things ended, over the walls of some episodes. Those that vary come out faint.

    Args:
        places: [thing, 2] x and y, m, for each kind of thing.
    """
    size = replays[0].setting.size if replays else 6.0
    walls = [
        [(corner.real, corner.imag) for corner in shape.outline()]
        for replay in replays
        for shape in shapes_of(replay.scenes[0])
        if shape.kind in (WALL, PILLAR)
    ]
    figure = Figure(figsize=(2.3 * len(places), 2.5))
    figure.subplots_adjust(0.01, 0.02, 0.99, 0.88, 0.08)
    for axes, (name, points) in zip(
        figure.subplots(1, len(places), squeeze=False)[0], places.items(), strict=True
    ):
        counts = np.histogram2d(*points.T, HEAT_CELLS, [(0, size)] * 2)[0]  # type: ignore[call-overload]
        outside = 1 - counts.sum() / len(points) if len(points) else 0
        # A square root, or one favourite corner would blank out the rest.
        axes.imshow(
            np.sqrt(counts.T),
            "YlOrBr",
            vmin=0,
            origin="lower",
            extent=(0, size, 0, size),
            interpolation="none",
        )
        shade = min(2 / max(len(replays), 1), 1)
        axes.add_collection(PolyCollection(walls, facecolors="#22262c", alpha=shade, linewidths=0))
        axes.set_title(name + (f" ({outside:.0%} outside)" if outside >= 0.005 else ""))
        axes.set_axis_off()
    return _saved(figure)


@matplotlib.rc_context(STYLE)
def cross_play(league: Mapping[str, Any], kind: str = "svg") -> bytes:
    """Plot a league's matrix, beside each player's ratings and shares of the Nash mixtures."""
    names, teams, matrix = league["players"], league["teams"], np.array(league["matrix"], float)
    places, limit = np.arange(len(names)), np.abs(matrix).max() or 1
    figure = Figure(figsize=(11, 6), layout="constrained")
    table, elo, nash = figure.subplots(1, 3, sharey=True, width_ratios=(4.5, 1.5, 1))
    image = table.imshow(
        matrix, "RdBu", vmin=-limit, vmax=limit, aspect="auto", interpolation="none"
    )
    figure.colorbar(image, ax=table, pad=0.01)
    labels = [name[-24:] for name in names]
    table.set_xticks(places, labels, rotation=60, ha="right", rotation_mode="anchor")
    table.set_yticks(places, labels)
    worst = np.max(league["standard_errors"])
    table.set(
        title=f"Margin of {teams[0]} (standard errors up to {worst:.2g})",
        ylabel=teams[0],
        xlabel=teams[1],
    )
    for team, colour, shift in zip(teams, COLOURS, (-0.2, 0.2), strict=False):
        ratings = league["ratings"]
        errors = ratings["elo_standard_errors"][team]
        elo.errorbar(
            ratings["elo"][team], places + shift, xerr=errors, fmt=".", color=colour, label=team
        )
        nash.barh(places + shift, league["nash"]["mixtures"][team], 0.4, color=colour)
    elo.set_title("Elo")
    elo.legend(frameon=False)
    nash.set(title="Nash share", xlim=(0, 1))
    return _saved(figure, kind)
