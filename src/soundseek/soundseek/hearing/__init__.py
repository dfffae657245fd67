"""From one window of binaural audio to an estimate of each source in it."""

import math
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import soxr
from scipy.special import expit, softmax

from soundseek.errors import InputError
from soundseek.estimate import (
    AZIMUTHS_RAD,
    DISTANCES_M,
    ELEVATIONS_RAD,
    FIELD_SIZE,
    Estimate,
)
from soundseek.hearing.bands import DEFAULT_BAND_ERRORS, DEFAULT_STRATEGY, STRATEGIES, Band, BandErrors
from soundseek.hearing.channels import SILENT_DB, Channels
from soundseek.hearing.features import FULL_BAND_HZ, RATE_HZ, ModelWindow, at_model_rate, bin_powers
from soundseek.hearing.joining import by_the_second, steered
from soundseek.hearing.labels import Labeller
from soundseek.hearing.parts import is_a_note, parts_of
from soundseek.hearing.predictors import CuePredictor, load_networks
from soundseek.hearing.separation import Separation, masked, rivals_removed
from soundseek.hearing.separation.patches import BANDS
from soundseek.hearing.separation.voices import Voices
from soundseek.vision.camera import DepthImage

if TYPE_CHECKING:
    from soundseek.hearing.corrections import Calibration

# Resamplers and converters spoil the top of their band.
_USABLE_SHARE = 0.94
# A predictor that works with no separator must find a source twice as likely as noise alone.
_LEAST_UNSEPARATED_PRESENCE = 2 / 3


class Hearing:
    def __init__(
        self,
        weights: Path | None = None,
        strategy: str = DEFAULT_STRATEGY,
        band_errors: Path | None = None,
        calibration: Path | None = None,
        examples: Path | None = None,
    ) -> None:
        """The shipped weights and band errors, unless others are given. `examples` teaches labels."""
        if strategy not in STRATEGIES:
            raise InputError(strategy, f"no such strategy; choose from {', '.join(STRATEGIES)}")
        self.strategy = strategy
        self._predict, self._separator, self._beeps, labels = load_networks(
            Path(weights) if weights else None
        )
        self.labeller = Labeller(Path(examples) if examples else None, labels)
        if strategy != "all" or band_errors:
            self._band_errors = BandErrors.load(Path(band_errors or DEFAULT_BAND_ERRORS))
        self._calibration: Calibration | None = None
        if calibration:
            self.calibrate(Path(calibration))

    @property
    def names(self) -> tuple[str, ...]:
        """Every label, built in or taught."""
        return self.labeller.names

    def check_label(self, label: str) -> None:
        if label not in self.names:
            choices = ", ".join(self.names)
            raise InputError(label, f"no such label; choose from {choices}, or teach it with examples")

    def calibrate(self, path: Path) -> None:
        """Correct all later estimates with a file from `soundseek calibrate`."""
        from soundseek.hearing.corrections.loading import (
            load_calibration,  # its parts of scipy are slow to import
        )

        self._calibration = load_calibration(path)

    @staticmethod
    def limit_hz(rate_hz: float) -> float:
        """The highest frequency that is used of audio at this rate."""
        return min(_USABLE_SHARE * rate_hz / 2, FULL_BAND_HZ[1])

    def hear(
        self,
        samples: np.ndarray,
        rate_hz: float,
        depth: DepthImage | None = None,
        time_s: float = 0.0,
        band_hz: Band | None = None,
        with_audio: bool = False,
    ) -> Estimate:
        """From about a second of (2, n) samples, left ear first. `band_hz` overrules the strategy."""
        channels, limit_hz = Channels.of(samples, rate_hz), self.limit_hz(rate_hz)
        if band_hz and band_hz[0] >= limit_hz:
            raise InputError("audio", f"at {rate_hz:g} Hz it has no band above {band_hz[0]:g} Hz")
        nothing = nothing_heard(time_s, channels.level_db, (0.0, limit_hz))
        if channels.samples is None:
            return nothing
        window = ModelWindow(at_model_rate(channels.samples, rate_hz), limit_hz)

        if isinstance(self._predict, CuePredictor):
            separation = Separation.of(self._separator, window.spectra, (0.0, limit_hz))
            if not separation.peaks:
                under_db = None if separation.failed_ear else separation.under_threshold_db
                return replace(nothing, under_threshold_db=under_db, failed_ear=separation.failed_ear)
            parts = parts_of(window, separation, self._beeps)
            beeper = parts[0].beeper
            masks = np.array([part.mask for part in parts])
            placed = [
                steered(self._place(nothing, masked(window.spectra, gains), depth, band_hz), part)
                for part, gains in zip(parts, rivals_removed(masks), strict=True)
            ]
        else:
            # Other networks were trained on whole windows, and tell by themselves whether there is a source.
            masks, beeper = np.ones((1, 1, BANDS), np.float32), None
            placed = [self._place(nothing, window.spectra, depth, band_hz)]
        if not any(source.heard for source in placed):
            return replace(nothing, under_threshold_db=0.0)
        channels.refuse_mono()

        voices = Voices(window.samples, masks, beeper.long_bins if beeper else None)
        sources = self._described(placed, voices, window, channels.level_db)
        if beeper and is_a_note(sources):
            sources[0] = replace(sources[0], heard=False)
        if with_audio:
            gain = np.float32(10 ** (channels.level_db / 20))
            sources = [
                replace(source, audio=gain * _as_given(voices.audio(mask), rate_hz, samples.shape[1]))
                for source, mask in zip(sources, voices.masks, strict=True)
            ]
        main, *others = sorted((source for source in sources if source.heard), key=lambda s: -s.level_db)
        return replace(main, others=tuple(others))

    def _place(
        self, nothing: Estimate, spectra: np.ndarray, depth: DepthImage | None, band_hz: Band | None
    ) -> Estimate:
        """One source's field, bearing and distance, from the band that the strategy chooses for it."""
        weights, limit_hz = np.zeros(0), nothing.band_hz[1]
        if band_hz is None and self.strategy != "all":
            weights = self._band_errors.weights(self.strategy, bin_powers(spectra).sum(axis=0), limit_hz)
            band_hz = self._band_errors.bands_hz[weights.argmax()] if weights.any() else None
        low_hz, high_hz = band_hz or FULL_BAND_HZ
        band_hz = low_hz, min(high_hz, limit_hz)
        field_db, bearings, distances, heard_logit, _ = by_the_second(self._predict, spectra, band_hz, depth)
        presence = float(expit(heard_logit[0]))
        return replace(
            nothing,
            heard=presence > _LEAST_UNSEPARATED_PRESENCE,
            presence=presence,
            field_db=field_db.reshape(FIELD_SIZE, FIELD_SIZE),
            bearings=softmax(bearings).reshape(len(AZIMUTHS_RAD), -1),
            distances=softmax(distances),
            band_hz=band_hz,
            band_weights=tuple(weights.tolist()),
        )

    def _described(
        self, placed: list[Estimate], voices: Voices, window: ModelWindow, window_db: float
    ) -> list[Estimate]:
        """The sources with their own levels and labels, and corrected by the calibration if there is one."""
        powers, mixture = voices.powers
        probabilities, timbres = self.labeller.label(powers, window.limit_hz, mixture)
        levels_db, spectra_db, envelopes_db = voices.levels_db(window_db)
        sources = []
        for index, source in enumerate(placed):
            source = replace(
                source,
                level_db=float(levels_db[index]),
                spectrum_db=spectra_db[index],
                envelope_db=envelopes_db[index],
                labels=dict(zip(self.names, probabilities[index].tolist(), strict=True)),
                timbre=timbres[index],
            )
            if self._calibration:
                own = window
                if len(placed) > 1:
                    own = ModelWindow(voices.audio(rivals_removed(voices.masks)[index]), window.limit_hz)
                source = self._calibration.correct(source, self._calibration.measure(own))
            sources.append(source)
        return sources


def _as_given(audio: np.ndarray, rate_hz: float, n_samples: int) -> np.ndarray:
    """Audio at the model's rate, back at the window's own rate and length."""
    return soxr.resample(np.pad(audio, [(0, 0), (0, 8)]).T, RATE_HZ, rate_hz).T[:, :n_samples]


def level_db_of(samples: np.ndarray) -> float:
    """A window's mean power, relative to full scale."""
    return max(10 * math.log10(samples.var() + 1e-30), SILENT_DB)


def nothing_heard(time_s: float, level_db: float, band_hz: Band) -> Estimate:
    """An estimate with a flat field, in which every bearing and distance is as likely."""
    bearings = softmax(np.zeros((len(AZIMUTHS_RAD), len(ELEVATIONS_RAD))))
    field_db = np.zeros((FIELD_SIZE, FIELD_SIZE))
    return Estimate(time_s, False, level_db, field_db, bearings, softmax(0 * DISTANCES_M), band_hz)
