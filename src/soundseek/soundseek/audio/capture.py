"""Make the frames of a sound card into stamped binaural blocks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from soundseek.audio.windows import Block
from soundseek.errors import InputError

# Each block corrects this share of the stamps' error, but never by more than this share of its own length.
_CLOCK_GAIN = 0.02
_CLOCK_SLEW = 0.01


@dataclass(frozen=True)
class ChannelMap:
    """Which inputs are the left and the right ear, counted from 1 as on the device, and how to match them."""

    inputs: Sequence[int] = (1, 2)
    gains_db: Sequence[float] = (0.0, 0.0)
    inverted: Sequence[bool] = (False, False)

    def __post_init__(self) -> None:
        if self.inputs[0] == self.inputs[1]:
            raise InputError("inputs", f"both ears are on input {self.inputs[0]}")

    def apply(self, frames: np.ndarray) -> np.ndarray:
        """(n, inputs) as (2, n)."""
        if frames.shape[1] < max(self.inputs):
            raise InputError("inputs", f"there is no input {max(self.inputs)}, only {frames.shape[1]}")
        gains = np.where(self.inverted, -1, 1) * 10 ** (np.array(self.gains_db) / 20)
        return frames.T[np.subtract(self.inputs, 1)] * gains[:, None].astype(np.float32)


class SampleClock:
    """Stamps that count samples, and so do not jitter, yet follow the system's clock as the card's drifts."""

    def __init__(self, rate_hz: int, step_s: float = 1.0) -> None:
        """An error of more than `step_s` is a gap."""
        self.rate_hz = rate_hz
        self._step_s = step_s
        self.gaps = 0
        self.lost_samples = 0
        self._next_sample = 0
        self._origin_s: float | None = None

    def stamp(self, samples: np.ndarray, seen_s: float, after_loss: bool = False) -> Block:
        """`seen_s` is roughly when the first sample was taken. A loss shows as a jump in `first_sample`."""
        if self._origin_s is None:
            self._origin_s, after_loss = seen_s, False
        error_s = seen_s - self._origin_s - self._next_sample / self.rate_hz
        if after_loss or abs(error_s) > self._step_s:
            # The device says that samples were lost, but only the clock can say how many.
            lost = max(1, round(error_s * self.rate_hz))
            self.gaps += 1
            self.lost_samples += lost
            self._next_sample += lost
            self._origin_s = seen_s - self._next_sample / self.rate_hz
        else:
            most_s = _CLOCK_SLEW * samples.shape[1] / self.rate_hz
            self._origin_s += max(-most_s, min(most_s, _CLOCK_GAIN * error_s))
        block = Block(
            samples, self.rate_hz, self._next_sample, self._origin_s + self._next_sample / self.rate_hz
        )
        self._next_sample = block.end_sample
        return block
