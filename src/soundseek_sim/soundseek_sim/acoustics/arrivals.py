"""What reaches one point, before any head hears it. This is the costly part, so data sets store it."""

import numpy as np

from soundseek_sim.materials import OCTAVES_HZ

EARLY_COUNT = 24
SILENT_DB = -200.0
TAIL_STEP_S = 0.004
# In steps from the first arrival.
TAIL_EDGES = np.array([0, 1, 2, 3, 4, 6, 8, 11, 15, 20, 26, 34, 44, 56, 72, 92, 116, 144, 176, 212, 256])
# Twelve sectors within 30 degrees of level, four above and four below, each from an azimuth of -180 degrees.
LEVEL_SECTORS, CAP_SECTORS = 12, 4
SECTORS = LEVEL_SECTORS + 2 * CAP_SECTORS

# Levels are energies relative to the free field at 1 m. Directions point toward the sound, in the world.
ARRIVALS = np.dtype(
    [
        # The direct or diffracted arrival, then the strongest mirror reflections.
        ("early_m", "f4", (EARLY_COUNT,)),
        ("early_directions", "f2", (EARLY_COUNT, 3)),
        ("early_db", "f2", (EARLY_COUNT, len(OCTAVES_HZ))),
        # All the rest, in each span of time.
        ("tail_db", "f2", (len(TAIL_EDGES) - 1, len(OCTAVES_HZ))),
        ("tail_shares", "f2", (len(TAIL_EDGES) - 1, SECTORS)),
    ]
)


def to_db(energy: np.ndarray) -> np.ndarray:
    return 10 * np.log10(np.maximum(energy, 10 ** (SILENT_DB / 10)))


def to_amplitude(level_db: np.ndarray) -> np.ndarray:
    return np.where(level_db > SILENT_DB, 10 ** (level_db.astype(np.float32) / 20), np.float32(0))
