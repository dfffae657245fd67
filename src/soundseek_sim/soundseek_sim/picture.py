"""A picture of a run: the building, the path, the predicted fields, the belief and the true sources."""

from collections.abc import Sequence
from itertools import cycle
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import QuadMesh
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.transforms import Affine2D

from soundseek.estimate import FIELD_POINTS_M, FIELD_STEP_M
from soundseek.geometry import Grid, Pose
from soundseek.observation import PlacedEstimate
from soundseek_sim.scenarios.scenario import Places, Scenario, ScenarioSource
from soundseek_sim.scenarios.verdict import Trail

PATH_COLOUR = "#0b6fc2"
_WANTED_COLOUR, _FURNITURE_COLOUR, _WALL_COLOUR = "#d62728", "#d5d0c4", "#70757d"
_PERSON_COLOUR, _BELIEF_COLOUR = "#e8a0b4", (1.0, 0.6, 0.0)
_OTHER_COLOURS = ("#2ca02c", "#9467bd", "#8c564b", "#17becf", "#bcbd22")
_MARGIN_M = 7.0
_MOST_IN_LEGEND = 15


def draw_run(
    file: Path | str | BinaryIO,
    trail: Trail,
    heard: Sequence[PlacedEstimate] = (),
    title: str = "",
    belief: tuple[Grid, np.ndarray, Pose] | None = None,
) -> None:
    """Write the picture. Three of the windows in `heard` are shown: the first, the middle and the last."""
    sounding = [window for window in heard if window.estimate.heard]
    shown = [sounding[i] for i in sorted({0, len(sounding) // 2, len(sounding) - 1})] if sounding else []
    figure = Figure(figsize=(10.5 if shown else 8, 7.8), layout="constrained")
    cells = figure.add_gridspec(3, 2, width_ratios=(3, 1 if shown else 0.001))
    axes = figure.add_subplot(cells[:, 0])
    handles = _draw_trail(axes, trail)
    if belief:
        draw_belief(axes, *belief)
        handles.append(belief_entry())
    for row, (name, window) in enumerate(zip("ABC", shown, strict=False)):
        axes.annotate(name, window.pose[:2], (7, 7), textcoords="offset points", fontweight="bold")
        panel = figure.add_subplot(cells[row, 1])
        figure.colorbar(draw_field(panel, window), ax=panel, shrink=0.75, label="dB")
        panel.set_title(f"Predicted field at {name}", fontsize=10)
    add_legend(figure, handles, loc="outside lower left", ncols=4)
    figure.suptitle(title, parse_math=False, wrap=True)
    figure.savefig(file, dpi=100)


def view_from_above(trail: Trail) -> np.ndarray:
    """The run so far, as RGB bytes (480, 640, 3)."""
    figure = Figure(figsize=(6.4, 4.8), dpi=100)
    axes = figure.add_axes((0.01, 0.01, 0.68, 0.98))
    add_legend(figure, _draw_trail(axes, trail), loc="center right", fontsize=8)
    draw_robot(axes, trail.poses[-1])
    axes.set_axis_off()
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3]


def add_legend(figure: Figure, handles: list[Any], **options: Any) -> None:
    legend = figure.legend(handles, [handle.get_label() for handle in handles], frameon=False, **options)
    for text in legend.get_texts():
        text.set_parse_math(False)  # a source's name is the user's


def _draw_trail(axes: Axes, trail: Trail) -> list[Any]:
    handles, poses = draw_floor(axes, trail), trail.poses
    handles += draw_sources(axes, trail.scenario, trail.places[-1])
    handles += axes.plot(*np.array(poses)[:, :2].T, color=PATH_COLOUR, linewidth=2, label="path")
    handles += axes.plot(
        *poses[0][:2], "o", color=PATH_COLOUR, markerfacecolor="white", markersize=9, label="start"
    )
    return handles + axes.plot(*poses[-1][:2], "s", color=PATH_COLOUR, markersize=8, label="end")


def draw_floor(axes: Axes, trail: Trail) -> list[Any]:
    """The part of the building that a run covers, and where sources walked. Returns the legend's entries."""
    scenario, scene = trail.scenario, trail.scenario.scene
    kinds = (scene.top_m > 0).view(np.uint8) + np.isinf(scene.top_m).view(np.uint8)
    colours = ListedColormap(["white", _FURNITURE_COLOUR, _WALL_COLOUR])
    axes.imshow(kinds, origin="lower", extent=scene.grid.extent_m, cmap=colours, vmin=0, vmax=2)
    handles: list[Any] = [Patch(color=_FURNITURE_COLOUR, label="furniture")] if (kinds == 1).any() else []
    if scenario.bodies(trail.places[-1]):
        handles.append(Patch(color=_PERSON_COLOUR, label="person"))
    for index, source in enumerate(scenario.sources):
        if source.walk:
            axes.plot(*np.array([places[index][:2] for places in trail.places]).T, ":", color=_WALL_COLOUR)
    if (wanted := trail.wanted()) is not None:
        target = trail.target(wanted)
        rim_m = np.array(target.outline.buffer(target.reach_m).convex_hull.exterior.coords)
        handles += axes.plot(*rim_m.T, ":", color=_WANTED_COLOUR, label=f"within {target.reach_m:g} m")
    points_m = np.array([at[:2] for at in (*trail.poses, *trail.places[0], *trail.places[-1])])
    left, right, bottom, top = scene.grid.extent_m
    low_m = np.maximum(points_m.min(axis=0) - _MARGIN_M, (left, bottom))
    high_m = np.minimum(points_m.max(axis=0) + _MARGIN_M, (right, top))
    axes.set(xlim=(low_m[0], high_m[0]), ylim=(low_m[1], high_m[1]), xlabel="x (m)", ylabel="y (m)")
    axes.set_autoscale_on(False)
    return handles


def draw_sources(axes: Axes, scenario: Scenario, places: Places, sounding: Sequence[bool] = ()) -> list[Any]:
    """Every source and person. A source that is not `sounding` is hollow. Returns the legend's entries."""
    for body in scenario.bodies(places):
        axes.fill(*np.array(body.convex_hull.exterior.coords).T, color=_PERSON_COLOUR)
    handles, styles = [], zip(cycle(_OTHER_COLOURS), cycle("o^DvPX"))
    for index, (source, place) in enumerate(zip(scenario.sources, places, strict=True)):
        colour, marker = (_WANTED_COLOUR, "*") if source.wanted else next(styles)
        handles += axes.plot(
            *place[:2],
            marker,
            color=colour,
            markerfacecolor=colour if not sounding or sounding[index] else "white",
            markersize=16 if source.wanted else 9,
            label=_label(source),
            zorder=5,
        )
    return handles[:_MOST_IN_LEGEND]


def _label(source: ScenarioSource) -> str:
    name = source.name if len(source.name) <= 20 else f"{source.name[:19]}…"
    return f"{name}, {source.level_db:.0f} dB{', wanted' * source.wanted}"


def draw_robot(axes: Axes, pose: Pose) -> None:
    axes.fill(*pose.to_world([(0.3, 0), (-0.18, 0.18), (-0.18, -0.18)]).T, color=PATH_COLOUR, zorder=4)


def draw_belief(axes: Axes, grid: Grid, probability: np.ndarray, frame: Pose) -> None:
    """`frame` is where in the world the grid's own frame lies."""
    colours = np.empty((*grid.shape, 4))
    colours[..., :3] = _BELIEF_COLOUR
    colours[..., 3] = 0.8 * np.sqrt(probability / probability.max())
    placed = Affine2D().rotate(frame.yaw_rad).translate(frame.x_m, frame.y_m) + axes.transData
    axes.imshow(colours, origin="lower", extent=grid.extent_m, transform=placed)


def belief_entry() -> Patch:
    return Patch(color=_BELIEF_COLOUR, label="belief")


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
