"""A picture of a run: the building, the path, the predicted fields, the belief and the true source."""

from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from soundseek.estimate import FIELD_POINTS_M, FIELD_STEP_M
from soundseek.geometry import Grid, Pose
from soundseek.observation import PlacedEstimate
from soundseek_sim.scenes import Scene
from soundseek_sim.scoring import SUCCESS_M

_MARGIN_M = 7.0
PATH_COLOUR = "#0b6fc2"
_SOURCE_COLOUR = "#d62728"


def draw_run(
    file: Path | str | BinaryIO,
    scene: Scene,
    source_xy_m: Sequence[float] | np.ndarray,
    poses: Sequence[Pose],
    heard: Sequence[PlacedEstimate] = (),
    title: str = "",
    belief: tuple[Grid, np.ndarray] | None = None,
) -> None:
    """Write the picture. Three of the windows in `heard` are shown: the first, the middle and the last."""
    sounding = [window for window in heard if window.estimate.heard]
    shown = [sounding[i] for i in sorted({0, len(sounding) // 2, len(sounding) - 1})] if sounding else []
    figure = Figure(figsize=(10.5 if shown else 8, 7.5), layout="constrained")
    cells = figure.add_gridspec(3, 2, width_ratios=(3, 1 if shown else 0.001))
    axes = figure.add_subplot(cells[:, 0])
    draw_floor(axes, scene, source_xy_m, poses)
    if belief:
        draw_belief(axes, *belief)
    axes.plot(*np.array(poses)[:, :2].T, color=PATH_COLOUR, linewidth=2, label="path")
    axes.plot(*poses[0][:2], "o", color=PATH_COLOUR, markerfacecolor="white", markersize=9, label="start")
    axes.plot(*poses[-1][:2], "s", color=PATH_COLOUR, markersize=8, label="end")
    for row, (name, window) in enumerate(zip("ABC", shown, strict=False)):
        axes.annotate(name, window.pose[:2], (7, 7), textcoords="offset points", fontweight="bold")
        panel = figure.add_subplot(cells[row, 1])
        figure.colorbar(draw_field(panel, window), ax=panel, shrink=0.75, label="dB")
        panel.set_title(f"Predicted field at {name}", fontsize=10)
    figure.legend(loc="outside lower left", ncols=5, frameon=False)
    figure.suptitle(title, parse_math=False, wrap=True)
    figure.savefig(file, dpi=100)


def draw_floor(
    axes: Axes, scene: Scene, source_xy_m: Sequence[float] | np.ndarray, poses: Sequence[Pose]
) -> None:
    """The part of the building that a run covers, and the source."""
    axes.imshow(
        scene.free,
        origin="lower",
        extent=scene.grid.extent_m,
        cmap=ListedColormap(["#70757d", "white"]),
        vmin=0,
        vmax=1,
    )
    x_m, y_m = source_xy_m[:2]
    axes.plot(x_m, y_m, "*", color=_SOURCE_COLOUR, markersize=15, label="source", zorder=5)
    axes.add_patch(
        Circle(
            (x_m, y_m), SUCCESS_M, fill=False, color=_SOURCE_COLOUR, linestyle=":", label=f"{SUCCESS_M:g} m"
        )
    )
    points_m = np.vstack([np.array(poses)[:, :2], (x_m, y_m)])
    left, right, bottom, top = scene.grid.extent_m
    low_m = np.maximum(points_m.min(axis=0) - _MARGIN_M, (left, bottom))
    high_m = np.minimum(points_m.max(axis=0) + _MARGIN_M, (right, top))
    axes.set(xlim=(low_m[0], high_m[0]), ylim=(low_m[1], high_m[1]), xlabel="x (m)", ylabel="y (m)")
    axes.set_autoscale_on(False)


def draw_belief(axes: Axes, grid: Grid, probability: np.ndarray) -> None:
    colours = np.empty((*grid.shape, 4))
    colours[..., :3] = (1.0, 0.6, 0.0)
    colours[..., 3] = 0.8 * np.sqrt(probability / probability.max())
    axes.imshow(colours, origin="lower", extent=grid.extent_m)


def draw_field(axes: Axes, window: PlacedEstimate) -> QuadMesh:
    """One predicted field, turned as the map is, with the robot's heading and the peak."""
    turned = Pose(0, 0, window.pose.yaw_rad)
    x_m, y_m = np.moveaxis(turned.to_world(FIELD_POINTS_M), -1, 0)
    mesh = axes.pcolormesh(x_m, y_m, window.estimate.field_db, cmap="magma", shading="nearest")
    axes.arrow(
        0, 0, *turned.to_world((FIELD_STEP_M, 0)), width=0.08, facecolor=PATH_COLOUR, edgecolor="white"
    )
    axes.plot(*turned.to_world(window.estimate.peak_xy_m), "x", color="black")
    axes.set(aspect="equal", xlim=(-3.2, 3.2), ylim=(-3.2, 3.2))
    axes.set_axis_off()
    return mesh
