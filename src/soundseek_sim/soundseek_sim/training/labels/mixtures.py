"""What Hearing gives the label network: sounds that play together, parted again by the real separator."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import fft

from soundseek.estimate import LATERALS_RAD
from soundseek.hearing.features import RATE_HZ, ModelWindow
from soundseek.hearing.labels.spectra import TOP_HZ, band_powers
from soundseek.hearing.parts import parts_of
from soundseek.hearing.predictors import Networks
from soundseek.hearing.separation import Separation
from soundseek.hearing.separation.voices import Voices
from soundseek.hearing.stft import long_spectrogram
from soundseek_sim.sounds import log_uniform, random_colour
from soundseek_sim.training.labels.rooms import ECHO_SAMPLES, TRANSFORM_SAMPLES, Place
from soundseek_sim.training.labels.signals import Rng, white
from soundseek_sim.training.noises import Noises, amplitude

_HZ = fft.rfftfreq(TRANSFORM_SAMPLES // 2, 2 / RATE_HZ).astype(np.float32)
_SMALL_SPEAKER_ODDS, _NARROW_ODDS, _HISS_ODDS = 0.25, 0.1, 0.35
_HISS_DB, _NOISE_DB = (-40, -8), (-40, -8)  # of a recording's own noise, and of the room's
_LEVEL_RANGES_DB, _LEVEL_ODDS = [7, 20], [0.75, 0.25]
_OWNED_WITHIN_RAD = math.radians(15)
# A voice is the sound's that lies in its direction, until another that leaks in is this much louder.
_OWNER_LEAD_DB = 9.0


class Played(NamedTuple):
    """A second of one sound at the ears, of unit power."""

    lateral_rad: float
    audio: np.ndarray
    bands: np.ndarray


class Voice(NamedTuple):
    """One source that the separator found."""

    bands: np.ndarray
    mixture: np.ndarray  # the whole window's bands
    owner: int  # of the sounds that played
    leads_db: np.ndarray  # of each of them over the owner, in this voice


def played(rng: Rng, piece: np.ndarray, place: Place) -> Played:
    """The end of a piece at the training sounds' rate, from a random loudspeaker at this place."""
    spectrum = fft.rfft(piece, TRANSFORM_SAMPLES // 2)
    if rng.random() < _HISS_ODDS:
        hiss = white(rng, 2 * len(_HZ)).view(np.complex64) * (1 + _HZ / 150) ** -np.float32(rng.random())
        spectrum += hiss * (spectrum.std() / hiss.std() * amplitude(rng.uniform(*_HISS_DB)))
    spectrum *= random_colour(rng, _HZ, 3)
    if rng.random() < _SMALL_SPEAKER_ODDS:
        spectrum *= _HZ**2 / (_HZ**2 + np.float32(log_uniform(rng, 100, 600)) ** 2)
    if rng.random() < _NARROW_ODDS:
        spectrum[rng.uniform(3300, 5500) < _HZ] = 0
    audio = fft.irfft(spectrum * place.response[:, : len(_HZ)], TRANSFORM_SAMPLES)[:, ECHO_SAMPLES:]
    audio /= audio.std() + np.float32(1e-20)
    return Played(place.lateral_rad, audio, band_powers((np.abs(long_spectrogram(audio)) ** 2).sum(axis=0)))


def separated(rng: Rng, networks: Networks, sounds: Sequence[Played], noises: Noises) -> Iterator[Voice]:
    """The voices that Hearing finds when these sounds play together."""
    gains = [amplitude(-rng.uniform(0, rng.choice(_LEVEL_RANGES_DB, p=_LEVEL_ODDS))) for _ in sounds]
    audio = noises.steady(rng.uniform(*_NOISE_DB)) * max(gains)
    for gain, sound in zip(gains, sounds, strict=True):
        audio += gain * sound.audio
    # The sounds hold nothing above TOP_HZ, so the separator is told to expect nothing there.
    window = ModelWindow(audio / audio.std(), TOP_HZ)
    separation = Separation.of(networks.separator, window.spectra, (0.0, TOP_HZ))
    if not separation.peaks:
        return
    parts = parts_of(window, separation, networks.beeps)
    masks = np.array([part.mask for part in parts])
    tone = parts[0].beeper.long_bins if parts[0].beeper else None
    voices, mixture = map(band_powers, Voices(window.samples, masks, tone).powers)
    shares = np.array([gain**2 * sound.bands for gain, sound in zip(gains, sounds, strict=True)])
    shares /= shares.sum(axis=0) + 1e-20
    laterals_rad = np.array([sound.lateral_rad for sound in sounds])
    for bands, part in zip(voices, parts, strict=True):
        lateral_rad = LATERALS_RAD[part.laterals.argmax()]
        levels_db = 10 * np.log10((shares * bands).sum(axis=(1, 2)) + 1e-20)
        levels_db += _OWNER_LEAD_DB * (np.abs(laterals_rad - lateral_rad) < _OWNED_WITHIN_RAD)
        yield Voice(bands, mixture, int(levels_db.argmax()), levels_db - levels_db.max())
