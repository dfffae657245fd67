"""What surfaces and air do to sound, in each octave band.

Absorption is from the annex of M. Vorlaender's Auralization (2008), as pyroomacoustics tabulates it. A band
that the table lacks repeats the last one.
"""

from typing import NamedTuple

import numpy as np

OCTAVES_HZ = 125.0 * 2 ** np.arange(8)
SPEED_OF_SOUND_M_S = 343.0
# ISO 9613-1 at 20 degrees Celsius and 50% humidity.
AIR_DB_PER_M = np.array([0.44, 1.31, 2.73, 4.66, 9.89, 29.7, 105.0, 364.0]) / 1000


class Material(NamedTuple):
    name: str
    absorption: np.ndarray
    scattering: np.ndarray


def material(name: str, absorption: list[float], scattering: list[float]) -> Material:
    """A material from coefficients that start at 125 Hz."""

    def in_octaves(values: list[float]) -> np.ndarray:
        return np.pad(values, (0, len(OCTAVES_HZ) - len(values)), "edge").astype(np.float32)

    return Material(name, in_octaves(absorption), in_octaves(scattering))


# The same annex: rows of tables and chairs, and an audience. It has no entry for a plain surface, which
# is taken to scatter half as much as the tables do.
_TABLES = [0.2, 0.3, 0.4, 0.5, 0.5, 0.6]
_AUDIENCE = [0.3, 0.5, 0.6, 0.6, 0.7, 0.7]
_PLAIN = [value / 2 for value in _TABLES]

PLASTER = material("plaster", [0.02, 0.02, 0.03, 0.03, 0.04, 0.05], _PLAIN)
PLASTERBOARD = material("plasterboard", [0.15, 0.1, 0.06, 0.04, 0.04, 0.05], _PLAIN)
PANELLING = material("panelling", [0.27, 0.23, 0.22, 0.15, 0.1, 0.07, 0.06], _PLAIN)
GLASS = material("glass", [0.1, 0.05, 0.04, 0.03], _PLAIN)
CURTAIN = material("curtain", [0.3, 0.45, 0.65, 0.56, 0.59, 0.71], _TABLES)
LINOLEUM = material("linoleum", [0.02, 0.03, 0.03, 0.03, 0.03, 0.02], _PLAIN)
BOARDS = material("boards", [0.18, 0.12, 0.1, 0.09, 0.08, 0.07], _PLAIN)
THIN_CARPET = material("thin_carpet", [0.02, 0.04, 0.08, 0.2, 0.35, 0.4], _PLAIN)
DEEP_CARPET = material("deep_carpet", [0.08, 0.08, 0.3, 0.6, 0.75, 0.8], _PLAIN)
BOARD_CEILING = material("board_ceiling", [0.2, 0.15, 0.1, 0.08, 0.04, 0.02], _PLAIN)
CEILING_TILE = material("ceiling_tile", [0.49, 0.53, 0.53, 0.75, 0.92, 0.99], _PLAIN)
UPHOLSTERY = material("upholstery", [0.44, 0.6, 0.77, 0.89, 0.82, 0.7], _AUDIENCE)
WOODEN_FURNITURE = material("wooden_furniture", [0.14, 0.1, 0.06, 0.08, 0.1], _TABLES)


class Finish(NamedTuple):
    """A building's surfaces. Each stretch of wall takes one of `walls`."""

    floor: Material
    ceiling: Material
    walls: tuple[Material, ...]


# For a plan or a scan that names no materials.
LIVED_IN = Finish(THIN_CARPET, BOARD_CEILING, (PLASTERBOARD, PLASTERBOARD, PANELLING, CURTAIN))
