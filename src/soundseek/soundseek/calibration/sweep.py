"""The paper's recordings: a test signal at each of the neck's 125 poses, for one loudspeaker position."""

import csv
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import soundfile
import soxr
from scipy.spatial.transform import Rotation
from tqdm import tqdm

from soundseek.audio.reading import Recording
from soundseek.calibration.takes import JOINT_COLUMNS
from soundseek.errors import InputError
from soundseek.geometry import angles_of
from soundseek.neck.kinematics import rotation_of, sweep
from soundseek.neck.servos import Neck
from soundseek.support.files import replacing
from soundseek.support.tables import read_index

RATE_HZ = 48000
COLUMNS = ("file", "azimuth_deg", "elevation_deg", "source", *JOINT_COLUMNS, "time_s")
MOCAP_COLUMNS = (
    *("time_s", "head_x_m", "head_y_m", "head_z_m", "head_qx", "head_qy", "head_qz", "head_qw"),
    *("source_x_m", "source_y_m", "source_z_m"),
)

_SETTLE_S = 0.3
_MOCAP_WITHIN_S = 0.5

Index = dict[str, dict[str, str]]


def probe_signal(sounds: Sequence[Path], each_s: float) -> np.ndarray:
    """Bursts of white noise, each of the sounds, and a second with one click for the impulse response."""
    count = round(each_s * RATE_HZ)
    parts = [np.random.default_rng(0).normal(size=count) * (np.arange(count) / RATE_HZ % 0.2 < 0.08)]
    for recording in map(Recording, sounds):
        mono = soxr.resample(next(recording.blocks(each_s)).mean(axis=0), recording.rate_hz, RATE_HZ)
        parts.append(np.resize(mono, count))
    parts.append(np.arange(RATE_HZ) == RATE_HZ // 10)
    return np.concatenate(
        [0.5 * part / max(float(np.abs(part).max()), 1e-9) for part in parts], dtype=np.float32
    )


def read_sweeps(folder: Path) -> Index:
    """The rows so far, by their file."""
    index = folder / "index.csv"
    rows = read_index(index, COLUMNS) if index.exists() else []
    return {row.text("file"): {column: row.text(column) for column in COLUMNS} for row in rows}


def missing_poses(folder: Path, source: int, limits_rad: np.ndarray) -> dict[str, np.ndarray]:
    done = read_sweeps(folder)
    poses = {
        f"source{source:02}-pose{number:03}.flac": pose for number, pose in enumerate(sweep(limits_rad), 1)
    }
    return {name: pose for name, pose in poses.items() if name not in done or not (folder / name).exists()}


def record_sweep(
    folder: Path, source: int, loudspeaker: np.ndarray | None, neck: Neck, listen: Callable[[], np.ndarray]
) -> None:
    """Record what the folder lacks. `loudspeaker` is its direction from the neck's base, if that is known."""
    rows = read_sweeps(folder)
    for name, pose in tqdm(missing_poses(folder, source, neck.limits_rad).items(), "record", unit=" poses"):
        neck.move_and_wait(pose)
        time.sleep(_SETTLE_S)
        started_s, audio = time.time(), listen()
        joints_rad, time_s = neck.read(), (started_s + time.time()) / 2
        with replacing(folder / name) as partial:
            soundfile.write(partial, audio, RATE_HZ, "PCM_24")
        joints = {
            column: f"{deg:.2f}" for column, deg in zip(JOINT_COLUMNS, np.degrees(joints_rad), strict=True)
        }
        rows[name] = {"file": name, "source": str(source), "time_s": f"{time_s:.3f}", **joints}
        if loudspeaker is not None:
            rows[name] |= _label(rotation_of(joints_rad), loudspeaker)
        _write(folder, rows)


def label_from_mocap(folder: Path, source: int, mocap: Path) -> None:
    """Give one source's rows the directions that motion capture saw in the middle of each recording."""
    # A marker that is hidden leaves its cells empty.
    seen = [row for row in read_index(mocap, MOCAP_COLUMNS, 500) if all(map(row.text, MOCAP_COLUMNS))]
    times_s = np.array([row.number("time_s") for row in seen])
    rows = read_sweeps(folder)
    for row in rows.values():
        if row["source"] == str(source):
            gaps_s = np.abs(times_s - float(row["time_s"]))
            if gaps_s.min(initial=np.inf) > _MOCAP_WITHIN_S:
                raise InputError(mocap, f"it has no whole row at time_s {row['time_s']}, which is Unix time")
            values = np.array([seen[gaps_s.argmin()].number(column) for column in MOCAP_COLUMNS])
            if not values[4:8].any():
                raise InputError(mocap, f"its quaternion at time_s {values[0]} is zero")
            row |= _label(Rotation.from_quat(values[4:8]), values[8:] - values[1:4])
    _write(folder, rows)


def _label(head: Rotation, toward: np.ndarray) -> dict[str, str]:
    azimuth_deg, elevation_deg = np.degrees(angles_of(head.inv().apply(toward)))
    return {"azimuth_deg": f"{azimuth_deg:.2f}", "elevation_deg": f"{elevation_deg:.2f}"}


def _write(folder: Path, rows: Index) -> None:
    with replacing(folder / "index.csv") as partial, partial.open("w", newline="") as file:
        writer = csv.DictWriter(file, COLUMNS)
        writer.writeheader()
        writer.writerows(rows.values())
