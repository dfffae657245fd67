"""Binaural sound from textbook formulas, sharing no code with the simulator that trained the model."""

import numpy as np

RADIUS_M, SOUND_M_S = 0.0875, 343.0


def binaural(azimuth_deg, rate_hz=48000, seconds=1.0, seed=0, top_hz=7000, sound=None):
    """Bursts of noise, or a sound, through Brown and Duda's head: Woodworth's delay and a one-pole shadow."""
    rng = np.random.default_rng(seed)
    count = round(seconds * rate_hz)
    bursts = rng.standard_normal(count) * np.exp(-((np.arange(count) / rate_hz + 0.07) % 0.2) / 0.04)
    bursts = bursts if sound is None else 0.3 * sound / sound.std()
    frequencies_hz = np.fft.rfftfreq(count, 1 / rate_hz)
    ratio = 1j * np.pi * frequencies_hz * RADIUS_M / SOUND_M_S
    ears = []
    for ear_deg in (90, -90):
        angle = np.radians(abs((azimuth_deg - ear_deg + 180) % 360 - 180))
        delay_s = RADIUS_M / SOUND_M_S * (-np.cos(angle) if angle < np.pi / 2 else angle - np.pi / 2)
        shadow = (1 + (1.05 + 0.95 * np.cos(angle * 1.2)) * ratio) / (1 + ratio)
        spectrum = np.fft.rfft(bursts) * shadow * np.exp(-2j * np.pi * frequencies_hz * delay_s)
        ears.append(
            np.fft.irfft(
                (spectrum + 0.3 * np.fft.rfft(rng.standard_normal(count)) / 30) * (frequencies_hz < top_hz),
                count,
            )
        )
    return 0.1 * np.array(ears)


def lateral_deg(azimuth_deg, elevation_deg=0.0):
    return np.degrees(np.arcsin(np.sin(np.radians(azimuth_deg)) * np.cos(np.radians(elevation_deg))))
