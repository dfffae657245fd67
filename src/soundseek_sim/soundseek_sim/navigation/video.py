"""A film of a run in continuous time, with what the two ears heard."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import soundfile
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from tqdm import tqdm

from soundseek.geometry import Grid
from soundseek.hearing.features import RATE_HZ
from soundseek.observation import PlacedEstimate
from soundseek.orders import GoTo
from soundseek.support.files import replacing
from soundseek_sim.navigation.rollout import STEP_S, Run
from soundseek_sim.picture import PATH_COLOUR, draw_belief, draw_field, draw_floor

_SIZE = (960, 640)


@dataclass(frozen=True, eq=False)
class _Frame:
    phase: str
    heard: PlacedEstimate | None
    belief: tuple[Grid, np.ndarray] | None
    goal: GoTo | None
    planned_m: np.ndarray


class Film:
    """Call `add` after each step, and `write` at the end."""

    def __init__(self) -> None:
        self._frames: list[_Frame] = []
        self._blocks: list[np.ndarray] = []

    def add(self, run: Run) -> None:
        assert run.block is not None
        heard = run.heard[-1] if run.heard and run.heard[-1].estimate.heard else None
        seek = run.seek
        self._frames.append(_Frame(seek.phase.value, heard, seek.policy.belief, seek.goal, run.planned_m))
        self._blocks.append(run.block)

    def write(self, file: Path, run: Run) -> None:
        audio = np.hstack(self._blocks)
        figure = Figure(figsize=(_SIZE[0] / 100, _SIZE[1] / 100), dpi=100)
        canvas = FigureCanvasAgg(figure)
        floor, field = figure.add_axes((0.08, 0.09, 0.64, 0.84)), figure.add_axes((0.74, 0.35, 0.25, 0.4))
        draw_floor(floor, run.stage.scene, run.show.source, run.poses)
        field.set_axis_off()
        figure.text(0.865, 0.77, "Predicted field", ha="center")
        figure.text(
            0.76, 0.15, "orange: belief\nblue: path driven\ngreen: path planned, goal\nstar: true source"
        )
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
    pose = run.poses[step]
    if frame.belief:
        draw_belief(floor, *frame.belief)
    if frame.goal:
        floor.plot(*frame.planned_m.T, "--", frame.goal.x_m, frame.goal.y_m, "X", color="tab:green")
    floor.plot(*np.array(run.poses[: step + 1])[:, :2].T, color=PATH_COLOUR, linewidth=2)
    floor.fill(*pose.to_world([(0.3, 0), (-0.18, 0.18), (-0.18, -0.18)]).T, color=PATH_COLOUR)
    floor.text(0, 1.02, f"{step * STEP_S:.1f} s, {frame.phase}", transform=floor.transAxes)
    if frame.heard:
        draw_field(field, frame.heard)
