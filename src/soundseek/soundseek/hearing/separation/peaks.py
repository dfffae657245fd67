"""How many sources the separator found, and at which lateral angles."""

from typing import NamedTuple

import numpy as np

from soundseek.estimate import LATERALS_RAD

# The values below were tuned on the validation rooms, and on simulated rooms with the validation heads.
# The first source must be surer than a further one, so that a tap on the microphone is not heard.
LEAST_FIRST_PRESENCE, _LEAST_PRESENCE = 0.85, 0.4
_COUNT_POWER = 0.25  # the count's say in a further source's presence. Its own angle's intensity has the rest
_STEPS = np.arange(len(LATERALS_RAD))
# Each row weighs the intensity within about 10 degrees of one angle.
NEAR = np.clip(2.5 - np.abs(_STEPS[:, None] - _STEPS), 0, 1)
_PEAKED = np.exp(-0.5 * (_STEPS[:, None] - _STEPS) ** 2)
_LEAST_APART_STEPS = 3


class Peak(NamedTuple):
    step: int  # in LATERALS_RAD
    presence: float


def find_peaks(intensity: np.ndarray, counts: np.ndarray) -> list[Peak]:
    """From the expected number of sources at each angle, and the probability of each count. Surest first."""
    at_least = np.cumsum(counts[::-1])[-2::-1].tolist()
    peaks: list[Peak] = []
    left, free = intensity.copy(), np.ones(len(intensity), bool)
    for that_many in at_least:
        step = int(((_PEAKED @ left) * free).argmax())
        mass = float(NEAR[step] @ left)
        # One source may be of any doubtful angle, but a second must have an angle of its own.
        presence = that_many**_COUNT_POWER * min(mass, 1) ** (1 - _COUNT_POWER) if peaks else that_many
        if presence < (_LEAST_PRESENCE if peaks else LEAST_FIRST_PRESENCE):
            break
        peaks.append(Peak(step, presence))
        left *= 1 - NEAR[step] / max(mass, 1)
        free &= np.abs(_STEPS - step) >= _LEAST_APART_STEPS
    return peaks


def territories(laterals_rad: np.ndarray) -> np.ndarray:
    """Each source's share (sources, LATERALS_RAD) of each angle. An angle belongs to the nearest source."""
    gaps = np.abs(LATERALS_RAD - laterals_rad[:, None]) / (LATERALS_RAD[1] - LATERALS_RAD[0])
    shares = np.exp(-2 * (gaps - gaps.min(axis=0)))
    return (shares / shares.sum(axis=0)).astype(np.float32)
