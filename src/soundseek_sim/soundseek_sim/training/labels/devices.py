"""Synthetic alarms, telephones and doorbells, over the range of pitches and rhythms that real ones have."""

import math

import numpy as np

from soundseek_sim.sounds import log_uniform
from soundseek_sim.training.labels.signals import (
    LENGTH,
    LENGTH_S,
    RATE_HZ,
    TIMES_S,
    Rng,
    arranged,
    convolved,
    decay,
    gate,
    harmonics,
    noise,
    ringing,
    tone,
    unit,
    wander,
    white,
    with_click,
)

_FREE_BAR = np.array([1, 2.76, 5.4, 8.93, 13.3])  # partials, as of a door chime or a glockenspiel
_MALLETS = (_FREE_BAR, np.array([1, 3.95, 9.5]), np.array([1, 2, 3, 4, 5, 6]), np.array([1, 2, 4.1, 6.3]))
_SCALE = np.array([0, 2, 4, 5, 7, 9, 11, 12, 14, 16, 19])  # in semitones
_DOOR_TUNES = ([4, 0, 2, -5], [0, 4, 2, -5], [-5, 2, 4, 0], [7, 4, 0], [4, 0, 4, 0], [0, 4, 7])


def smoke_alarm(rng: Rng) -> np.ndarray:
    on_s, off_s = [(0.5, 0.5), (0.1, 0.1), (0.17, 0.08), (0.3, 0.15), (0.08, 0.05), (0.7, 0.3)][
        rng.integers(6)
    ]
    on_s, off_s = on_s * rng.uniform(0.75, 1.3), off_s * rng.uniform(0.75, 1.3)
    # A piezo disc slides to its pitch as each beep starts.
    slide = np.exp(-(TIMES_S % (on_s + off_s)) / log_uniform(rng, 0.01, 0.3)) * rng.normal(0, 0.025)
    beeps = tone(rng, rng.uniform(2600, 3900) * (1 + slide), harmonics(rng, 1.5, 6)) * gate(rng, on_s, off_s)
    return _fluttering(rng, beeps)


def beeper(rng: Rng) -> np.ndarray:
    """An alarm clock, an oven, a lorry that backs, or a fire horn."""
    pitch_hz = log_uniform(rng, 1700, 4400) if rng.random() < 0.55 else log_uniform(rng, 400, 1700)
    on_s = log_uniform(rng, 0.04, 0.16) if rng.random() < 0.5 else log_uniform(rng, 0.16, 1.0)
    off_s = on_s * log_uniform(rng, 0.4, 1.5)
    steady = tone(rng, np.full(LENGTH, pitch_hz), harmonics(rng, 0, 1.2 if pitch_hz < 900 else 4))
    beeps = steady * gate(rng, on_s, off_s)
    if rng.random() < 0.3:  # a cheap buzzer clicks as its current starts and stops
        edges = np.diff(gate(rng, on_s, off_s) > 0, prepend=False).astype(np.float32)
        beeps += convolved(edges, white(rng, 200) * decay(0.002, 200)) * log_uniform(rng, 0.3, 5)
    if on_s < 0.16 and rng.random() < 0.7:
        beeps *= gate(rng, rng.choice([2, 3, 4, 4, 4, 5]) * (on_s + off_s), rng.uniform(0.2, 0.7))
    return _fluttering(rng, beeps if rng.random() < 0.93 else steady)


def siren(rng: Rng) -> np.ndarray:
    kind = rng.choice(["wail", "yelp", "two tones", "piezo", "rotor"], p=[0.27, 0.2, 0.2, 0.17, 0.16])
    low_hz, ratio, rate_hz = {
        "wail": (rng.uniform(500, 850), rng.uniform(1.7, 2.5), log_uniform(rng, 0.12, 1)),
        "yelp": (rng.uniform(500, 900), rng.uniform(1.6, 2.5), log_uniform(rng, 1.2, 12)),
        "two tones": (rng.uniform(380, 1000), rng.uniform(1.12, 1.4), log_uniform(rng, 0.35, 3)),
        "piezo": (rng.uniform(1200, 3000), rng.uniform(1.15, 1.8), log_uniform(rng, 1, 10)),
        "rotor": (rng.uniform(200, 600), rng.uniform(1.05, 1.6), log_uniform(rng, 0.08, 0.25)),
    }[kind]
    cycle, rise = (TIMES_S * rate_hz + rng.random()) % 1, rng.choice([0.3, 0.5, 0.5, 0.97])
    sweep = np.minimum(cycle / rise, (1 - cycle) / (1 - rise))
    sweep = cycle < 0.5 if kind == "two tones" else 1 - (1 - sweep) ** rng.uniform(1, 2.2)
    pitch_hz, gains = low_hz * (1 + (ratio - 1) * sweep), harmonics(rng, 0.2, 3)
    second = tone(rng, rng.uniform(1.15, 1.5) * pitch_hz, gains) if kind == "rotor" else 0
    sound = tone(rng, pitch_hz, gains) + second
    if kind == "piezo" or rng.random() < 0.3:
        return sound
    # In a street, it echoes for seconds and competes with the traffic.
    echoes = unit(convolved(sound, white(rng, RATE_HZ) * decay(log_uniform(rng, 0.05, 0.5), RATE_HZ)))
    return (
        sound * rng.random()
        + echoes
        + noise(rng, 60, log_uniform(rng, 200, 2000)) * log_uniform(rng, 0.05, 1)
    )


def alarm_bell(rng: Rng) -> np.ndarray:
    """A wind-up clock, which is smaller than a telephone's bells and never pauses."""
    rattle = noise(rng, log_uniform(rng, 500, 3000), 8000, 5) * log_uniform(rng, 0.05, 1.2)
    rattle *= np.exp(-(TIMES_S * rng.uniform(14, 40) % 1) * rng.uniform(0.5, 3))
    return _clapper(rng, rng.uniform(2000, 4500), LENGTH_S, 0) + rattle


def telephone_bell(rng: Rng) -> np.ndarray:
    on_s, off_s = (0.4, 0.2) if rng.random() < 0.2 else (rng.uniform(0.8, 2), rng.uniform(1, 3))
    return _clapper(rng, log_uniform(rng, 700, 1900), on_s, off_s)


def warble(rng: Rng) -> np.ndarray:
    """An electronic ringer, which trills between two or three pitches."""
    pitches_hz = log_uniform(rng, 450, 2400) * rng.uniform(1.1, 1.4) ** np.arange(rng.choice([2, 2, 3]))
    steps = (TIMES_S * log_uniform(rng, 14, 60)).astype(int)
    trill = tone(rng, pitches_hz[steps % len(pitches_hz)], harmonics(rng, 0.3, 2.5))
    if rng.random() < 0.25:  # or it chops two pitches at once
        trill = steps % 2 * sum(np.sin(math.tau * hz * TIMES_S) for hz in pitches_hz)
    return trill * gate(rng, rng.choice([0.4, 1, 1.5]) * rng.uniform(0.8, 1.3), log_uniform(rng, 0.2, 2))


def ringtone(rng: Rng) -> np.ndarray:
    """A quick tune, of beeps or struck notes."""
    note_s, lowest_hz = log_uniform(rng, 0.07, 0.24), log_uniform(rng, 300, 1400)
    gains, partials, fade_s = harmonics(rng), _MALLETS[rng.integers(4)], log_uniform(rng, 0.04, 0.35)
    partial_gains = partials ** -rng.uniform(0.5, 2.5) * rng.lognormal(0, 0.5, len(partials))
    beeps, length = rng.random() < 0.3, int(note_s * rng.uniform(0.7, 1) * RATE_HZ)
    notes = [
        tone(rng, np.full(length, hz), gains)
        if beeps
        else with_click(rng, ringing(hz * partials, partial_gains, fade_s / partials**0.7), 0.05)
        for hz in lowest_hz * 2 ** (rng.choice(_SCALE, rng.integers(3, 7), replace=False) / 12)
    ]
    starts_s = note_s * np.cumsum(np.append(0, rng.choice([1, 2, 4], 36, p=[0.75, 0.2, 0.05])))
    return arranged((start_s, notes[rng.integers(len(notes))]) for start_s in starts_s)


def door_chime(rng: Rng) -> np.ndarray:
    """Ding-dong or a slow tune, on metal bars or from a chip."""
    plain = rng.random() < 0.75
    tune = [0, -rng.choice([3, 4, 4, 5]) + rng.normal(0, 0.25)] if plain else _DOOR_TUNES[rng.integers(6)]
    first_hz, fade_s = log_uniform(rng, 480, 1150), log_uniform(rng, 0.2, 1.1)
    gap_s = log_uniform(rng, 0.22, 1.1) if plain else rng.uniform(0.35, 0.7)
    from_chip, gains, click = rng.random() < 0.35, harmonics(rng, 0.5, 2.5), log_uniform(rng, 0.01, 0.5)
    partials = _FREE_BAR * np.append(1, rng.normal(1, 0.015, 4))
    bar_gains = partials ** -rng.uniform(-0.3, 1.5) * rng.lognormal(0, 0.9, len(partials))
    fades_s = fade_s / partials ** rng.uniform(0.1, 1)

    def note(hz: float) -> np.ndarray:
        if from_chip:
            return tone(rng, np.full(LENGTH, hz), gains) * decay(fade_s)
        bar = ringing(hz * partials, bar_gains * rng.lognormal(0, 0.4, len(partials)), fades_s)
        return with_click(rng, bar, click, log_uniform(rng, 0.002, 0.02))

    return arranged((beat * gap_s, note(first_hz * 2 ** (step / 12))) for beat, step in enumerate(tune))


def door_buzzer(rng: Rng) -> np.ndarray:
    orders, pitch_hz = np.arange(1, 150), rng.choice([50, 60, 100, 120, 120, 240])
    peak = np.exp(-(np.log(orders * pitch_hz / log_uniform(rng, 600, 3000)) ** 2))
    buzz = tone(rng, np.full(LENGTH, pitch_hz), peak * rng.lognormal(0, 0.8, len(orders)))
    return (buzz + log_uniform(rng, 0.01, 0.2) * white(rng)) * gate(
        rng, rng.uniform(0.3, 0.9), rng.uniform(0.2, 2)
    )


def _clapper(rng: Rng, lowest_hz: float, on_s: float, off_s: float) -> np.ndarray:
    """One or two gongs, which a clapper strikes in turn."""
    rate_hz, fade_s, gongs = rng.uniform(14, 30), log_uniform(rng, 0.08, 0.6), []
    for gong in range(rng.choice([1, 2, 2])):
        partials = np.append(1, np.sort(rng.uniform(1.3, 7, 7))) * rng.uniform(1.05, 1.3) ** gong
        gains = rng.lognormal(0, 0.9, 8)
        strike = ringing(lowest_hz * partials, gains, fade_s / partials ** rng.uniform(0.3, 1))
        starts_s = np.arange(gong / 2 / rate_hz, LENGTH_S, 1 / rate_hz)
        starts_s = starts_s[starts_s % (on_s + off_s) < on_s]
        blows = np.zeros(LENGTH, np.float32)
        places = (starts_s * RATE_HZ + rng.uniform(0, 30, len(starts_s))).astype(int) % LENGTH
        blows[places] = rng.uniform(0.6, 1, len(places))
        gongs.append(convolved(blows, with_click(rng, strike, log_uniform(rng, 0.05, 0.8), 0.005)[:20000]))
    return unit(np.sum(gongs, axis=0))


def _fluttering(rng: Rng, sound: np.ndarray) -> np.ndarray:
    """A tone wavers as people move near it, and some buzzers chop theirs."""
    if rng.random() < 0.2:
        sound = sound * (1 + rng.uniform(0.3, 1) * np.sin(math.tau * rng.uniform(40, 250) * TIMES_S))
    return sound * np.exp(rng.uniform(0, 0.3) * wander(rng, 4))
