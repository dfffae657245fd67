"""A film of a run in continuous time, with what the two ears heard."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import imageio_ffmpeg
import numpy as np
import soundfile
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from tqdm import tqdm

from soundseek.geometry import Grid, Pose
from soundseek.hearing.features import RATE_HZ
from soundseek.observation import PlacedEstimate
from soundseek.planning.driving import STEP_S
from soundseek.support.files import replacing
from soundseek_sim.navigation.rollout import Run
from soundseek_sim.picture import (
    PATH_COLOUR,
    add_legend,
    belief_entry,
    draw_belief,
    draw_field,
    draw_floor,
    draw_robot,
    draw_sources,
)

_SIZE = (960, 640)
_DRIVEN: dict[str, Any] = {"color": PATH_COLOUR, "linewidth": 2, "label": "path driven"}
_PLANNED: dict[str, Any] = {"color": "tab:green", "linestyle": "--", "label": "path planned"}


@dataclass(frozen=True, eq=False)
class _Frame:
    phase: str
    heard: PlacedEstimate | None
    belief: tuple[Grid, np.ndarray, Pose] | None
    planned_m: np.ndarray  # in the world, up to the goal
    sounding: list[bool]


class Film:
    """Call `add` after each step, and `write` at the end."""

    def __init__(self) -> None:
        self._frames: list[_Frame] = []

    def add(self, run: Run) -> None:
        heard = run.heard[-1] if run.heard and run.heard[-1].estimate.heard else None
        seek = run.seek
        self._frames.append(
            _Frame(
                seek.phase.value if run.decisions_ms else "before the goal",
                heard,
                run.belief,
                run.frame.to_world(run.planned_m),
                run.world.sounding,
            )
        )

    def write(self, file: Path, run: Run, audio: np.ndarray) -> None:
        figure = Figure(figsize=(_SIZE[0] / 100, _SIZE[1] / 100), dpi=100)
        canvas = FigureCanvasAgg(figure)
        floor, field = figure.add_axes((0.08, 0.09, 0.64, 0.84)), figure.add_axes((0.76, 0.62, 0.22, 0.32))
        handles = draw_floor(floor, run.trail)
        handles += draw_sources(Figure().add_subplot(), run.trail.scenario, run.trail.places[0])
        handles += [Line2D([], [], **style) for style in (_DRIVEN, _PLANNED)] + [belief_entry()]
        add_legend(figure, handles, loc="lower right", fontsize=9, title="A hollow source is silent")
        field.set_axis_off()
        figure.text(0.87, 0.95, "Predicted field", ha="center")
        canvas.draw()
        backdrop = canvas.copy_from_bbox(figure.bbox)
        with tempfile.TemporaryDirectory() as scratch, replacing(file) as unfinished:
            sound = f"{scratch}/ears.wav"
            soundfile.write(sound, 0.9 * audio.T / np.abs(audio).max(), RATE_HZ)
            writer = imageio_ffmpeg.write_frames(
                str(unfinished), _SIZE, "rgba", fps=1 / STEP_S, audio_path=sound, audio_codec="aac"
            )
            writer.send(None)
            try:
                for step, frame in enumerate(tqdm(self._frames, unit="frame", disable=None), 1):
                    # Only what changes is drawn again, which is several times quicker.
                    fixed = {*floor.get_children(), *field.get_children()}
                    _draw(floor, field, frame, run, step)
                    canvas.restore_region(backdrop)
                    for artist in [*floor.get_children(), *field.get_children()]:
                        if artist not in fixed:
                            figure.draw_artist(artist)
                            artist.remove()
                    writer.send(bytes(canvas.buffer_rgba()))
            finally:
                writer.close()


def _draw(floor: Axes, field: Axes, frame: _Frame, run: Run, step: int) -> None:
    trail = run.trail
    if frame.belief:
        draw_belief(floor, *frame.belief)
    draw_sources(floor, trail.scenario, trail.places[step], frame.sounding)
    if len(frame.planned_m):
        floor.plot(*frame.planned_m.T, **_PLANNED)
        floor.plot(*frame.planned_m[-1], "X", color=_PLANNED["color"])
    floor.plot(*np.array(trail.poses[: step + 1])[:, :2].T, **_DRIVEN)
    draw_robot(floor, trail.poses[step])
    floor.text(0, 1.02, f"{step * STEP_S:.1f} s, {frame.phase}", transform=floor.transAxes)
    if frame.heard:
        draw_field(field, frame.heard)
