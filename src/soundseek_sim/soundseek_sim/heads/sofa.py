"""A head from a SOFA file."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import sofar
from scipy.spatial import KDTree

from soundseek.errors import InputError
from soundseek.geometry import unit_vectors
from soundseek.support.files import within_limit
from soundseek_sim.heads.head import DIRECTIONS, FREQUENCIES_HZ, Head, delayed, tabled_head

MAX_MB = 1024
# The corners of a window round each onset. It keeps the head and the torso, and cuts off the room's echoes.
_KEPT_S = np.array([-0.0006, -0.0003, 0.003, 0.005])
_NEIGHBOURS = 4
_ONSET_SHARE = 0.25  # of a response's peak
_FAR_SHARE = 0.8  # of the largest distance. Where a file has several, only the farthest sources are used


def load_head(path: str | Path) -> Head:
    path = Path(path)
    responses, rate_hz, delays_s, directions, left_first = _read(path)
    if min(directions[:, 1].max(), -directions[:, 1].min()) < 0.5:
        raise InputError(path, "its sources do not reach 30° to each side. Are its angles in degrees?")
    side = directions[:, 1] @ np.log(np.square(responses).sum(axis=2) + 1e-30) @ [1, -1]
    if side < 0:
        # ReceiverPosition alone is not trusted: some tools wrote it with the wrong sign.
        if left_first:
            raise InputError(
                path, "the right ear is louder for sources on the left: ears or azimuths are mirrored"
            )
        responses, delays_s = responses[:, ::-1], delays_s[:, ::-1]
    aligned, onsets_s = _align(responses, rate_hz)
    return tabled_head(path.stem, *_onto_table(directions, aligned, onsets_s + delays_s))


def _read(path: Path) -> tuple[np.ndarray, float, np.ndarray, np.ndarray, bool]:
    try:
        with sofar.SofaStream(str(within_limit(path, MAX_MB))) as sofa:
            if sofa.GLOBAL_DataType != "FIR":
                raise InputError(path, f"it holds {sofa.GLOBAL_DataType} data, not impulse responses (FIR)")
            responses, rate_hz = np.array(sofa.Data_IR[:], np.float32), float(sofa.Data_SamplingRate[:][0])
            if responses.shape[1] != 2:
                raise InputError(path, f"it has {responses.shape[1]} receivers, and a head has two")
            delays_s = np.broadcast_to(np.array(sofa.Data_Delay[:]) / rate_hz, responses.shape[:2])
            offsets_m = _cartesian(sofa.SourcePosition) - _cartesian(sofa.ListenerPosition)
            ahead = _cartesian(sofa.ListenerView)
            left_first = bool(_cartesian(sofa.ReceiverPosition)[0, 1] >= 0)
    except (OSError, AttributeError, ValueError, IndexError) as error:
        raise InputError(path, f"not a SOFA file of a head's impulse responses ({error})") from error
    distances_m = np.linalg.norm(np.broadcast_to(offsets_m, (len(responses), 3)), axis=1)
    if not (np.isfinite(responses).all() and responses.any(axis=(0, 2)).all() and distances_m.min() > 0):
        raise InputError(
            path, "it has a silent ear, samples that are not numbers, or a source inside the head"
        )
    x, y, z = np.moveaxis(offsets_m / distances_m[:, None], 1, 0)
    turned = (x + 1j * y) * np.exp(-1j * np.arctan2(ahead[:, 1], ahead[:, 0]))
    far = distances_m > _FAR_SHARE * distances_m.max()
    if far.sum() < 2 * _NEIGHBOURS:
        raise InputError(path, f"it has {far.sum()} directions, and a head needs {2 * _NEIGHBOURS} or more")
    return responses[far], rate_hz, delays_s[far], np.c_[turned.real, turned.imag, z][far], left_first


def _cartesian(variable: Any) -> np.ndarray:
    values = np.array(variable[:], float).reshape(len(variable), 3, -1)[..., 0]
    if getattr(variable, "Type", "cartesian").lower() == "cartesian":
        return values
    return unit_vectors(*np.radians(values[:, :2].T)) * values[:, 2:]


def _align(responses: np.ndarray, rate_hz: float) -> tuple[np.ndarray, np.ndarray]:
    """Each response's spectrum from its onset, and that onset."""
    rise = np.maximum.accumulate(np.abs(responses), axis=2)
    threshold = _ONSET_SHARE * rise[..., -1:]
    after = np.maximum((rise >= threshold).argmax(axis=2), 1)[..., None]
    low, high = (np.take_along_axis(rise, index, 2) for index in (after - 1, after))
    onsets_s = (after - 1 + np.clip((threshold - low) / (high - low + 1e-30), 0, 1)) / rate_hz
    times_s = np.arange(min(responses.shape[2], int((onsets_s.max() + _KEPT_S[-1]) * rate_hz))) / rate_hz
    windowed = responses[..., : len(times_s)] * np.interp(times_s - onsets_s, _KEPT_S, [0, 1, 1, 0])
    # A transform straight to the table's frequencies needs no resampling.
    transform = np.exp(-1j * math.tau * times_s[:, None] * FREQUENCIES_HZ) * (rate_hz / 2 > FREQUENCIES_HZ)
    spectra = (windowed.reshape(-1, len(times_s)) @ transform).reshape(len(responses), 2, -1)
    return delayed(spectra, -onsets_s[..., 0]), onsets_s[..., 0]


def _onto_table(
    directions: np.ndarray, aligned: np.ndarray, delays_s: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    gaps, near = KDTree(directions).query(DIRECTIONS, _NEIGHBOURS)
    weights = (gaps + 1e-4) ** -2
    weights /= weights.sum(axis=1, keepdims=True)

    def blend(values: np.ndarray) -> np.ndarray:
        return np.einsum("dk,dk...->d...", weights, values[near])

    def trend(vectors: np.ndarray) -> np.ndarray:
        return np.c_[np.ones(len(vectors)), vectors, vectors[:, 1] ** 2, vectors[:, 1] ** 3]

    # Measured directions are sparse at the sides, where a plain blend would flatten the delay.
    fit = np.linalg.lstsq(trend(directions), delays_s, rcond=1e-4)[0]
    table_s = trend(DIRECTIONS) @ fit + blend(delays_s - trend(directions) @ fit)
    return blend(np.abs(aligned)) * np.exp(1j * np.angle(blend(aligned))), table_s
