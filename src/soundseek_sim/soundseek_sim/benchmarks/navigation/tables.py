"""A benchmark's results for people: as text, CSV, a LaTeX table and a figure."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from soundseek.support.files import replacing
from soundseek_sim.scoring import PROMPT_S, Record, score, summarise

FILES = ("episodes.csv", "summary.csv", "table.tex", "results.png")

_SCORES = {"success": "success", "spl": "SPL", "soft_spl": "soft SPL"}
_EPISODE_COLUMNS = (
    *("agent", "refereed", "episode", "scenario", "map", "ending", "false_arrival", "false_start"),
    *("collisions", "person_m", "detour", "shortest_m", "path_m", "distance_m", "time_s"),
)
_REFEREED = "refereed: a referee stopped the agent as soon as it was within reach"
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}", "\n": " "}
)


class Row(NamedTuple):
    """One agent on one set of episodes."""

    episodes_name: str
    records: Sequence[Record]
    summary: dict[str, Any]

    @classmethod
    def of(cls, episodes_name: str, records: Sequence[Record]) -> "Row":
        return cls(episodes_name, records, {"agent": records[0]["agent"], **summarise(records)})


def agent_label(record: Record) -> str:
    return record["agent"] + " (refereed)" * record["refereed"]


def as_text(summary: Mapping[str, Any]) -> str:
    scores = ", ".join(
        "{} {:.2f} ({:.2f} to {:.2f})".format(label, summary[key], *summary[f"{key}_ci"])
        for key, label in _SCORES.items()
    )
    failures = ", ".join(f"{count} {cause.replace('_', ' ')}" for cause, count in summary["failures"].items())
    lines = [
        f"{agent_label(summary)}, {summary['episodes']} episodes: {scores}; failures: {failures or 'none'}"
    ]
    lines.append(f"false arrivals {summary['false_arrivals']}, collisions {summary['collisions']}")
    if summary["nearest_person_m"] is not None:
        lines[-1] += f", nearest to a person {summary['nearest_person_m']:.2f} m"
        lines[-1] += f" (under 0.5 m in {summary['too_near_a_person']} episodes)"
    if ways := [
        f"{name} {own['success']:.2f} of {own['episodes']}"
        for name, own in summary["by_detour"].items()
        if own["episodes"]
    ]:
        lines.append(f"success by the shortest way's shape: {', '.join(ways)}")
    if summary["sighted"] is not None:
        lines.append(
            f"source sighted {summary['sighted']:.2f}, weighted by path {summary['sighted_spl']:.2f}"
        )
    if "false_starts" in summary:
        lines.append(f"false starts {summary['false_starts']} in {summary['idle_hours']:.2f} idle hours")
        if summary["prompt_starts"] is not None:
            lines[-1] += f", set off within {PROMPT_S:g} s of the sound {summary['prompt_starts']:.2f}"
    return "\n  ".join(lines)


def write_tables(folder: Path, rows: Sequence[Row]) -> None:
    episodes, summaries, table, figure = (folder / name for name in FILES)
    _write_csv(
        episodes,
        (
            {"set": row.episodes_name} | {key: record[key] for key in _EPISODE_COLUMNS} | score(record)
            for row in rows
            for record in row.records
        ),
    )
    _write_csv(summaries, ({"set": row.episodes_name, **_flat(row.summary)} for row in rows))
    with replacing(table) as unfinished:
        unfinished.write_text(_latex(rows), "utf-8")
    _draw(figure, rows)


def _flat(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in values.items():
        value = dict(zip(("low", "high"), value, strict=True)) if isinstance(value, list) else value
        flat |= _flat(value, f"{prefix}{key}_") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return flat


def _write_csv(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    def cell(value: Any) -> Any:
        # A spreadsheet would run text that starts like a formula.
        if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
            return f"'{value}"
        return round(value, 4) if isinstance(value, float) else value

    cells = [{key: cell(value) for key, value in row.items()} for row in rows]
    with (
        replacing(path) as unfinished,
        unfinished.open("w", newline="", encoding="utf-8", errors="replace") as file,
    ):
        writer = csv.DictWriter(file, list({key: None for row in cells for key in row}))
        writer.writeheader()
        writer.writerows(cells)


def _latex(rows: Sequence[Row]) -> str:
    header = [
        "Set",
        "Agent",
        "Episodes",
        r"Success (95\% CI)",
        "SPL",
        "Soft SPL",
        "False arrivals",
        "Collisions",
    ]
    lines = [r"\begin{tabular}{llrrrrrr}", r"\hline", " & ".join(header) + r" \\", r"\hline"]
    for name, _, summary in rows:
        cells = [name.translate(_LATEX), agent_label(summary).translate(_LATEX), summary["episodes"]]
        cells += ["{:.2f} ({:.2f}--{:.2f})".format(summary["success"], *summary["success_ci"])]
        cells += [
            f"{summary['spl']:.2f}",
            f"{summary['soft_spl']:.2f}",
            summary["false_arrivals"],
            summary["collisions"],
        ]
        lines.append(" & ".join(map(str, cells)) + r" \\")
    lines.append(r"\hline")
    if any(row.summary["refereed"] for row in rows):
        lines.append(rf"\multicolumn{{8}}{{l}}{{{_REFEREED}}} \\")
    return "\n".join([*lines, r"\end{tabular}", ""])


def _draw(path: Path, rows: Sequence[Row]) -> None:
    from matplotlib.figure import Figure  # slow to import

    from soundseek.support.figures import save_figure

    several = len({row.episodes_name for row in rows}) > 1
    labels = [f"{row.episodes_name}: " * several + _short(agent_label(row.summary)) for row in rows]
    figure = Figure((10, 1.3 + 0.4 * len(rows)), layout="constrained")
    panels, places = figure.subplots(1, 3, sharey=True), np.arange(len(rows))
    for axes, key in zip(panels, ("success", "spl"), strict=False):
        means = np.array([row.summary[key] for row in rows])
        spans = np.abs(np.array([row.summary[f"{key}_ci"] for row in rows]).T - means)
        hatches = ["//" if row.summary["refereed"] else "" for row in rows]
        axes.barh(places, means, xerr=spans, color="#7fb2dd", edgecolor="#0b6fc2", hatch=hatches, capsize=3)
        axes.set(xlim=(0, 1.02), xlabel=f"{_SCORES[key]}, with its 95% interval")
    panels[2].barh(
        places, [row.summary["false_arrivals"] / row.summary["episodes"] for row in rows], color="#d62728"
    )
    panels[2].set(xlim=(0, 1.02), xlabel="false arrivals, as a share of episodes")
    panels[0].set_yticks(places, labels, parse_math=False)
    panels[0].invert_yaxis()
    if not several:
        figure.suptitle(rows[0].episodes_name, parse_math=False)
    save_figure(figure, path)


def _short(label: str) -> str:
    return label if len(label) <= 44 else f"{label[:16]}…{label[-27:]}"
