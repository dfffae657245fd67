"""What a head hears of several sources, standing or on the move."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import fft

from soundseek.estimate import WINDOW_S
from soundseek.geometry import Pose
from soundseek.hearing.features import RATE_HZ
from soundseek_sim.acoustics import Acoustics
from soundseek_sim.heads import Head

WINDOW_SAMPLES = round(WINDOW_S * RATE_HZ)


@dataclass(eq=False)
class Emitter:
    """A source that loops a sound. To move it, give it new `acoustics` between two blocks."""

    acoustics: Acoustics
    sound: np.ndarray  # mono at RATE_HZ
    level_db: float = -26.0  # its mean power at 1 m in the open, relative to full scale


class Soundscape:
    def __init__(
        self, head: Head, emitters: Sequence[Emitter], seed: int = 0, hiss_db: float = -90.0
    ) -> None:
        """`hiss_db` is the microphones' own noise."""
        self.head, self.emitters = head, list(emitters)
        self._rng, self._hiss = np.random.default_rng(seed), 10 ** (hiss_db / 20)
        self._sample = 0
        self._latest: dict[Emitter, tuple[Pose, Acoustics, np.ndarray]] = {}

    def window(self, pose: Pose, end_s: float) -> np.ndarray:
        """The second that ends at `end_s`, heard standing at `pose`."""
        audio, end = self._noise(WINDOW_SAMPLES), round(end_s * RATE_HZ)
        for emitter in self.emitters:
            audio += _play(emitter, self._response(emitter, pose), end, WINDOW_SAMPLES)
        return audio

    def advance(self, pose: Pose, n_samples: int) -> np.ndarray:
        """The next block of a continuous stream, during which the head moves on to `pose`."""
        audio = self._noise(n_samples)
        self._sample += n_samples
        for emitter in self.emitters:
            before = self._latest.get(emitter)
            response = self._response(emitter, pose)
            block = _play(emitter, response, self._sample, n_samples)
            if before and before[2] is not response:
                fade = np.linspace(1, 0, n_samples, dtype=np.float32)
                block += fade * (_play(emitter, before[2], self._sample, n_samples) - block)
            audio += block
        return audio

    def _response(self, emitter: Emitter, pose: Pose) -> np.ndarray:
        if self._latest.get(emitter, ())[:2] != (pose, emitter.acoustics):
            self._latest[emitter] = pose, emitter.acoustics, emitter.acoustics.response(pose, self.head)
        return self._latest[emitter][2]

    def _noise(self, n_samples: int) -> np.ndarray:
        # Uniform noise is as white as Gaussian, and three times as quick to draw.
        return (self._rng.random((2, n_samples), np.float32) - 0.5) * np.float32(self._hiss * 12**0.5)


def _play(emitter: Emitter, response: np.ndarray, end: int, n_samples: int) -> np.ndarray:
    sound = emitter.sound
    gain = 10 ** (emitter.level_db / 20) / max(float(np.sqrt(sound @ sound / len(sound))), 1e-12)
    return play_looped(sound, response, end, n_samples) * np.float32(gain)


def play_looped(sound: np.ndarray, response: np.ndarray, end: int, n_samples: int) -> np.ndarray:
    """The `n_samples` before sample `end`, of a sound that has always looped through `response`."""
    size = fft.next_fast_len(-(-(n_samples + response.shape[1]) // 4096) * 4096, real=True)
    start = (end - size) % len(sound)
    dry = sound[start : start + size]
    dry = np.concatenate([dry, np.resize(sound[:size], size - len(dry))])
    return fft.irfft(fft.rfft(response, size) * fft.rfft(dry), size)[:, size - n_samples :]
