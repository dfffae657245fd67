"""Run the comparison, and draw it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from soundseek.support.figures import save_figure
from soundseek_sim.benchmarks.simulator.fields import Window, agreement, compare_fields
from soundseek_sim.benchmarks.simulator.responses import response_speeds
from soundseek_sim.heads import parametric_head
from soundseek_sim.scenes import Scene
from soundseek_sim.sounds import ringing_phone

_FAR_M = 4.0


def bench_simulator(
    scenes: Sequence[Scene], sources: int, windows: int, seed: int
) -> tuple[dict[str, Any], list[Window]]:
    """`sources` in each scene, and `windows` of the engine's for each source."""
    head, sound, rng = parametric_head(), ringing_phone(), np.random.default_rng(seed)
    with threadpool_limits(1):
        speeds = response_speeds(head, sound, rng)  # first, so that compiling is not timed
        list(compare_fields(scenes[0], head, sound, rng, 0))
        each = (
            w
            for scene in scenes
            for _ in range(sources)
            for w in compare_fields(scene, head, sound, rng, windows)
        )
        results = list(tqdm(each, "bench simulator", len(scenes) * sources * windows, unit=" windows"))

    ours_s, engine_s = np.mean([(w.our_sample_s, w.engine_sample_s) for w in results], axis=0)
    figures: dict[str, Any] = {
        "speedup": round(engine_s / ours_s),
        "sample_ms": round(1000 * ours_s, 2),
        "engine_sample_ms": round(1000 * engine_s),
        "windows": len(results),
    }
    far = np.array([window.path_m >= _FAR_M for window in results])
    for prefix, other in (("", "ours_db"), ("engine_", "engine_again_db")):
        for label, name in enumerate(("field", "peak")):
            correlations, gaps_db = np.transpose(
                [agreement(getattr(w, other)[label], w.engine_db[label]) for w in results]
            )
            figures[f"{prefix}{name}_correlation"] = round(correlations.mean(), 3)
            figures[f"{prefix}{name}_correlation_far"] = (
                round(correlations[far].mean(), 3) if far.any() else None
            )
            figures[f"{prefix}{name}_gap_db"] = round(gaps_db.mean(), 2)
    return figures | speeds, results


def draw_windows(path: Path, windows: Sequence[Window], count: int = 6) -> None:
    """Energy fields side by side, at even steps from the nearest window to the farthest."""
    ordered = sorted(windows, key=lambda window: window.path_m)
    shown = [
        ordered[index] for index in np.unique(np.linspace(0, len(ordered) - 1, count).round().astype(int))
    ]
    figure = Figure((2 * len(shown) + 0.5, 6.4), layout="constrained")
    panels = figure.subplots(3, len(shown), squeeze=False)
    for column, window in zip(panels.T, shown, strict=True):
        fields_db = window.ours_db[0], window.engine_db[0], window.engine_again_db[0]
        low_db, high_db = np.nanpercentile(fields_db, [2, 100])
        for axes, field_db in zip(column, fields_db, strict=True):
            image = axes.imshow(field_db[::-1, ::-1], vmin=low_db, vmax=high_db, cmap="magma")
            axes.set(xticks=[], yticks=[])
        column[0].set_title(
            f"{window.path_m:.1f} m away, r = {agreement(*fields_db[:2])[0]:.2f}", fontsize=10
        )
        figure.colorbar(image, ax=column, location="bottom", label="dB", pad=0.01)
    for axes, name in zip(panels[:, 0], ("soundseek", "engine", "engine again"), strict=True):
        axes.set_ylabel(name)
    save_figure(figure, path)
