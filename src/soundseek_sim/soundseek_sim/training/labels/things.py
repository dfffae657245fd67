"""Synthetic knocks, breaking glass, water and machines, and everyday sounds that must not pass for them."""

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


def knocks(rng: Rng) -> np.ndarray:
    modes_hz = np.geomspace(rng.uniform(70, 220), log_uniform(rng, 1000, 4500), 24) * rng.normal(1, 0.05, 24)
    gains = rng.lognormal(0, 0.7, 24) / (1 + (modes_hz / log_uniform(rng, 250, 1600)) ** 2)
    fades_s = log_uniform(rng, 0.007, 0.035) * (modes_hz / 150) ** -rng.uniform(0.2, 0.7)
    body = noise(rng, 100, log_uniform(rng, 300, 1500))[:3000] * decay(log_uniform(rng, 0.006, 0.03), 3000)
    knock = unit(ringing(modes_hz, gains, fades_s))
    knock = arranged([(0, knock / np.abs(knock).max()), (0, body * log_uniform(rng, 0.1, 1))])[:6000]
    return rapped(rng, with_click(rng, knock, log_uniform(rng, 0.005, 0.2), 0.002))


def rapped(rng: Rng, blow: np.ndarray) -> np.ndarray:
    """One blow, in the rhythm of someone at a door."""
    gaps_s = log_uniform(rng, 0.12, 0.33) * rng.normal(1, 0.05, 14)
    gaps_s[rng.integers(2, 8)] += rng.uniform(0.3, 2)
    return arranged((start_s, blow * rng.uniform(0.6, 1)) for start_s in np.cumsum(gaps_s) - gaps_s[0])


def shatter(rng: Rng) -> np.ndarray:
    """A crash, and then shards that tinkle ever more rarely."""
    crash = noise(rng, log_uniform(rng, 400, 3000), 9000) * decay(log_uniform(rng, 0.02, 0.3))
    thud = noise(rng, 60, 300) * decay(0.03) * log_uniform(rng, 0.03, 1)
    shards = [_clink(rng, 1800, log_uniform(rng, 0.005, 0.07)) for _ in range(14)]
    starts_s = rng.exponential(log_uniform(rng, 0.1, 0.5), int(log_uniform(rng, 25, 350)))
    gains = rng.lognormal(0, 0.8, len(starts_s)) * np.exp(-2 * starts_s) * log_uniform(rng, 0.3, 2)
    tinkle = arranged((at_s, shards[n % 14] * gains[n]) for n, at_s in enumerate(starts_s))
    sound = (crash * np.exp(0.6 * wander(rng, 80)) + thud) * log_uniform(rng, 0.3, 1.5) + tinkle
    # On a hard floor in a bare room, the shards blur into one ringing hiss.
    ring = white(rng, RATE_HZ) * decay(log_uniform(rng, 0.03, 0.25), RATE_HZ)
    return unit(sound) + unit(convolved(sound, ring)) * rng.choice([0, log_uniform(rng, 0.3, 2)])


def running_water(rng: Rng) -> np.ndarray:
    """Bubbles, each of which rings and rises in pitch, over the hiss of the spray."""
    middle_hz, count = log_uniform(rng, 600, 3000), int(log_uniform(rng, 80, 1500))
    hz = (middle_hz * rng.lognormal(0, rng.uniform(0.4, 0.9), (count, 1))).clip(200, 7000).astype(np.float32)
    times_s, fade_s = TIMES_S[:480], (rng.uniform(5, 14) / hz).clip(max=0.009)
    bubbles = np.sin(math.tau * hz * times_s * (1 + times_s / fade_s * rng.uniform(0, 0.06)))
    bubbles *= np.exp(-np.minimum(times_s / fade_s, 20)) * rng.lognormal(0, 0.9, (count, 1)).astype(
        np.float32
    )
    places = rng.integers(LENGTH, size=(count, 1)) + np.arange(len(times_s))
    gurgle = unit(np.bincount(places.ravel() % LENGTH, bubbles.ravel(), LENGTH))
    spray = noise(rng, log_uniform(rng, 200, 2000), log_uniform(rng, 2500, 12000))
    spray *= np.exp(rng.uniform(0.3, 0.8) * wander(rng, log_uniform(rng, 60, 1500)))
    return (gurgle + unit(spray) * log_uniform(rng, 0.15, 4)) * np.exp(rng.uniform(0, 0.3) * wander(rng, 7))


def hum(rng: Rng) -> np.ndarray:
    """A fridge, a microwave oven or a fan."""
    gains = harmonics(rng, 0.5, 2) * rng.lognormal(0, 0.7, 80)
    pitch_hz = rng.choice([50, 60, 100, 120, log_uniform(rng, 25, 200)])
    fan = noise(rng, log_uniform(rng, 30, 250), log_uniform(rng, 100, 1500), 5) * log_uniform(rng, 0.05, 6)
    return _throbbing(rng, tone(rng, np.full(LENGTH, pitch_hz), gains) + fan)


def motor(rng: Rng) -> np.ndarray:
    """A vacuum cleaner, a hair dryer or a blender: rushing air, and a whine."""
    pitch_hz = log_uniform(rng, 120, 700) * (1 + log_uniform(rng, 0.0005, 0.02) * wander(rng, 1.5))
    whine = tone(rng, pitch_hz, harmonics(rng, -0.3, 1.2) * rng.lognormal(0, 1.2, 80))
    air = noise(rng, log_uniform(rng, 60, 600), log_uniform(rng, 700, 8000), 5)
    # The case's resonances colour the air much more finely than a loudspeaker would.
    case = np.append(log_uniform(rng, 1, 10), rng.normal(size=60) * decay(0.0015, 60)).astype(np.float32)
    return _throbbing(rng, unit(convolved(air, case)) + whine * log_uniform(rng, 0.1, 1.2))


def engine(rng: Rng) -> np.ndarray:
    """Pistons or a pump, which tick over a rumble."""
    rate_hz = log_uniform(rng, 6, 40)
    ticks = noise(rng, log_uniform(rng, 100, 1500), log_uniform(rng, 1000, 7000), 6)
    ticks *= np.exp(-(TIMES_S * rate_hz % 1) * rng.uniform(1, 7))
    return unit(ticks) + unit(hum(rng)) * log_uniform(rng, 0.5, 8)


def clatter(rng: Rng) -> np.ndarray:
    """Cups, cutlery, keys or switches, none of which breaks."""
    lowest_hz, fade_s = log_uniform(rng, 500, 3000), log_uniform(rng, 0.002, 0.09)
    things = [_clink(rng, lowest_hz, fade_s * rng.lognormal(0, 0.4)) for _ in range(rng.integers(1, 5))]
    starts_s = rng.uniform(0, LENGTH_S - 0.2, rng.integers(2, 16))
    return arranged(
        (at_s, things[n % len(things)] * rng.lognormal(0, 0.6)) for n, at_s in enumerate(starts_s)
    )


def crockery(rng: Rng) -> np.ndarray:
    """Plates and glasses that ring at one main pitch. Unlike a beep, each ring starts to fade at once."""
    things = []
    for _ in range(rng.integers(1, 5)):
        partials = np.append(1, rng.uniform(1.1, 4, 4))
        gains = partials ** -rng.uniform(0.5, 3) * rng.lognormal(0, 0.5, len(partials))
        ring = ringing(
            rng.uniform(1200, 5000) * partials, gains, log_uniform(rng, 0.02, 0.15) / partials**0.5
        )
        things.append(with_click(rng, ring, log_uniform(rng, 0.05, 0.8)))
    starts_s = rng.uniform(0, LENGTH_S - 0.2, rng.integers(2, 12))
    return arranged((at_s, things[n % len(things)] * rng.uniform(0.2, 1)) for n, at_s in enumerate(starts_s))


def rustle(rng: Rng) -> np.ndarray:
    """Breath, cloth, a brush or clapping: noise that comes and goes."""
    band = noise(rng, log_uniform(rng, 200, 2500), log_uniform(rng, 1000, 8000), 7)
    period_s = log_uniform(rng, 0.15, 1.5)
    if rng.random() < 0.35:
        return band * np.exp(-np.minimum(TIMES_S % period_s / log_uniform(rng, 0.004, 0.03), 20))
    swell = np.abs(np.sin(math.pi * TIMES_S / period_s)) ** rng.uniform(2, 6)
    return band * swell * np.exp(0.5 * wander(rng, 10))


def applause(rng: Rng) -> np.ndarray:
    hands = [noise(rng, 500, 3000, 8)[:500] * decay(rng.uniform(0.003, 0.008), 500) for _ in range(4)]
    starts_s = rng.uniform(0, LENGTH_S, int(log_uniform(rng, 15, 900)))
    return arranged((at_s, hands[n % 4] * rng.lognormal(0, 0.7)) for n, at_s in enumerate(starts_s))


def creak(rng: Rng) -> np.ndarray:
    """Wood or a hinge, which sticks and slips at a restless rate."""
    drift = 0.35 * wander(rng, 3) + log_uniform(rng, 0.01, 0.1) * wander(rng, 50)
    slips = np.diff(np.cumsum(log_uniform(rng, 25, 700) * np.exp(drift)) // RATE_HZ, prepend=0)
    wood = ringing(rng.uniform(200, 5000, 12), rng.lognormal(0, 0.8, 12), rng.uniform(0.001, 0.008, 12))
    return convolved(slips.astype(np.float32), wood) * np.exp(0.7 * wander(rng, 6))


def chirps(rng: Rng) -> np.ndarray:
    """A bird, whose pitch is never as steady as an alarm's."""
    pitch_hz = log_uniform(rng, 1500, 5000) * np.exp(
        rng.uniform(0.06, 0.2) * wander(rng, log_uniform(rng, 8, 50))
    )
    calls = gate(rng, log_uniform(rng, 0.04, 0.4), log_uniform(rng, 0.03, 0.5)) * np.exp(wander(rng, 14))
    return tone(rng, pitch_hz.clip(max=RATE_HZ / 2), harmonics(rng, 2, 5)) * calls


def _clink(rng: Rng, lowest_hz: float, fade_s: float) -> np.ndarray:
    partials_hz = rng.uniform(lowest_hz, 7700, 5)
    clink = ringing(partials_hz, rng.lognormal(0, 0.7, 5) / 3, fade_s * rng.uniform(0.4, 1, 5))
    return with_click(rng, clink, log_uniform(rng, 0.1, 1), 0.002)


def _throbbing(rng: Rng, sound: np.ndarray) -> np.ndarray:
    depth = rng.uniform(0, 0.5) * (rng.random() < 0.3)
    return sound * (1 + depth * np.sin(math.tau * log_uniform(rng, 0.7, 25) * TIMES_S))
