"""One HTML page of replays, with its pictures inside it."""

import base64
import html
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from soundseek.bags.scores import Row, Score
from soundseek.support.files import replacing

_COLUMNS = {
    "variant": "Variant",
    "windows": "Windows",
    "heard_share": "Share heard",
    "mean_error_deg": "Mean bearing error (°)",
    "median_error_deg": "Median (°)",
    "position_error_m": "Position error (m)",
    "stop_s": "Stop at (s)",
    "stop_distance_m": "Stop from source (m)",
}
_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>soundseek replay</title>
<style>
body {{ font: 15px system-ui, sans-serif; max-width: 70rem; margin: 2rem auto; padding: 0 1rem }}
table {{ border-collapse: collapse; width: 100% }} img {{ max-width: 100% }} h2 {{ overflow-wrap: anywhere }}
th, td {{ padding: .3rem .6rem; border-bottom: 1px solid #ccc; text-align: right }}
th:first-child, td:first-child {{ text-align: left }}
</style>
<h1>soundseek replay</h1>
<p>Bearings are scored against the straight line to the source, in the windows in which something was heard.
The policy followed each run as it was driven. A dash is unknown, or no stop.</p>
{body}
</html>
"""


def write_report(path: Path, scores: Sequence[Score]) -> None:
    bags = list(dict.fromkeys(score.bag for score in scores))
    parts = [f"<h2>Means over {len(bags)} bags</h2>", _table(_means(scores))] if len(bags) > 1 else []
    for bag in bags:
        own = [score for score in scores if score.bag == bag]
        parts += [
            f"<h2>{html.escape(bag.name)}</h2>",
            _table([score.summary() for score in own]),
            _picture(own),
        ]
    with replacing(path) as partial:
        partial.write_text(_PAGE.format(body="\n".join(parts)), "utf-8", "replace")


def _means(scores: Sequence[Score]) -> list[dict[str, Any]]:
    means = []
    for variant in dict.fromkeys(score.variant for score in scores):
        summaries = [score.summary() for score in scores if score.variant == variant]
        known = {key: [s[key] for s in summaries if s[key] is not None] for key in list(_COLUMNS)[1:]}
        figures = {key: round(float(np.mean(values)), 2) if values else None for key, values in known.items()}
        means.append({"variant": variant, **figures})
    return means


def _table(summaries: Sequence[dict[str, Any]]) -> str:
    rows = ["".join(f"<th>{title}</th>" for title in _COLUMNS.values())]
    for summary in summaries:
        cells = ("-" if summary[key] is None else html.escape(str(summary[key])) for key in _COLUMNS)
        rows.append("".join(f"<td>{cell}</td>" for cell in cells))
    return "<table>" + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>"


def _picture(scores: Sequence[Score]) -> str:
    tables = [Row(*np.transpose(score.rows)) for score in scores]
    first, placed = tables[0], bool(np.isfinite(tables[0].x_m).any())
    figure = Figure((11, 4), layout="constrained")
    bearings, *plan = figure.subplots(1, 1 + placed, width_ratios=[2, 1][: 1 + placed], squeeze=False)[0]
    if np.isfinite(first.true_deg).any():
        bearings.plot(first.time_s, first.true_deg, "_", color="black", label="true")
    for score, table in zip(scores, tables, strict=True):
        sizes = 3 + 18 * table.confidence
        bearings.scatter(
            table.time_s, table.azimuth_deg, sizes, alpha=0.6, label=score.variant.replace("$", r"\$")
        )
    bearings.set(
        xlabel="time (s)",
        ylabel="azimuth (°); larger is surer",
        ylim=(-185, 185),
        yticks=range(-180, 181, 90),
    )
    bearings.legend(loc="upper right")
    if placed:
        _draw_plan(plan[0], first, scores)
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=100)
    data = base64.b64encode(image.getvalue()).decode()
    return f'<img alt="Bearings over time, and the path" src="data:image/png;base64,{data}">'


def _draw_plan(axes: Any, table: Row, scores: Sequence[Score]) -> None:
    axes.plot(table.x_m, table.y_m, color="grey", label="path")
    if xy_m := scores[0].truth.xy_m:
        axes.plot(*xy_m, "*", color="black", markersize=14, label="source")
    for number, score in enumerate(scores):
        if score.source_m is not None:
            axes.plot(*score.source_m, "x", color=f"C{number}", label=None if number else "believed")
        if score.stop and score.stop.pose:
            axes.plot(*score.stop.pose.xy_m, "s", color=f"C{number}", label=None if number else "stop")
    axes.set(xlabel="x (m)", ylabel="y (m)")
    axes.set_aspect("equal", "datalim")
    axes.legend()
