"""The head paper's Figs. 3, 4 and 6 to 9, for a folder of labelled recordings and a calibration."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from soundseek.calibration.base import Example
from soundseek.hearing.corrections.ridge import LEVEL_DIFFERENCES, Ridge
from soundseek.hearing.features import BIN_CENTRES_HZ
from soundseek.neck.kinematics import paper_angles
from soundseek.support.figures import save_figure

INTERVALS_S = (0.05, 0.1, 0.2, 0.5, 1.0)


def draw_figures(
    folder: Path, examples: Sequence[Example], found: np.ndarray, correlations: Sequence[float]
) -> None:
    """`examples` are measured for the ridge method. `correlations` are alpha's, for each of INTERVALS_S."""
    true = np.array([example.direction for example in examples])
    differences = np.array([example.measured[Ridge][LEVEL_DIFFERENCES] for example in examples])
    alphas, betas = np.degrees(paper_angles(true))
    found_alphas, found_betas = np.degrees(paper_angles(found))
    front = true[:, 0] >= 0

    def curve(low: float, high: float) -> np.ndarray:
        own = front & (alphas >= low) & (alphas < high)
        return _correlations(differences[own], betas[own])

    def draw(name: str, rows: int, paint: Callable[..., object]) -> None:
        figure = Figure((6.4, 3.2 + 1.6 * rows), layout="constrained")
        paint(*figure.subplots(rows, squeeze=False)[:, 0])
        save_figure(figure, folder / f"{name}.png")

    def curves(*panels: Any) -> None:
        for axes, ranges in zip(panels, [((70, 90), (90, 110)), ((40, 60), (120, 140))], strict=True):
            for (low, high), colour in zip(ranges, ("tab:green", "tab:blue"), strict=True):
                axes.plot(
                    BIN_CENTRES_HZ / 1000, curve(low, high), color=colour, label=f"alpha {low}° to {high}°"
                )
            axes.set(xlabel="frequency (kHz)", ylabel="correlation of IID with beta", ylim=(-1, 1))
            axes.legend()

    def likeness(axes: Any) -> None:
        table = np.array([curve(low, low + 10) for low in range(0, 180, 10)]).T
        matrix = [_correlations(table, column) for column in table.T]
        image = axes.imshow(matrix, "RdBu_r", vmin=-1, vmax=1, origin="lower", extent=(0, 180, 0, 180))
        axes.figure.colorbar(image, label="correlation between the curves")
        axes.set(xlabel="alpha (°)", ylabel="alpha (°)")

    def places(axes: Any) -> None:
        for own, colour, label in ((front, "tab:blue", "front"), (~front, "tab:red", "back")):
            axes.plot(alphas[own], betas[own], ".", color=colour, label=label)
        axes.set(xlabel="alpha (°)", ylabel="beta (°)", xlim=(0, 180), ylim=(0, 180))
        axes.legend()

    def intervals(axes: Any) -> None:
        axes.plot(INTERVALS_S, correlations, "o-")
        axes.set(xlabel="length of the sound (s)", ylabel="correlation of predicted and true alpha")

    draw("fig3-iid-and-elevation", 2, curves)
    draw("fig4-between-curves", 1, likeness)
    draw("fig6-directions", 1, places)
    draw("fig7-alpha", 1, lambda axes: _against(axes, "alpha", alphas, found_alphas))
    draw("fig8-intervals", 1, intervals)
    draw("fig9-beta", 1, lambda axes: _against(axes, "beta", betas, found_betas))


def _against(axes: Any, name: str, true: np.ndarray, found: np.ndarray) -> None:
    axes.axline((90, 90), slope=1, color="grey")
    axes.plot(true, found, ".", alpha=0.5)
    title = f"mean error {np.abs(found - true).mean():.1f}°"
    axes.set(
        xlabel=f"true {name} (°)", ylabel=f"predicted {name} (°)", xlim=(0, 180), ylim=(0, 180), title=title
    )


def _correlations(columns: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Pearson's, for each column. It is 0 where either side is constant, or there is too little."""
    if len(values) < 3:
        return np.zeros(columns.shape[1])
    columns, values = columns - columns.mean(axis=0), values - values.mean()
    return values @ columns / (np.linalg.norm(columns, axis=0) * np.linalg.norm(values) + 1e-9)
