"""Heads: measured ones from SOFA files, and a parametric family."""

from pathlib import Path

from soundseek_sim.heads.head import Head
from soundseek_sim.heads.parametric import parametric_head

__all__ = ["Head", "load_head", "parametric_head"]

PRESETS = {
    "adult": {},
    "3dio": {"spacing_m": 0.17, "shadow_m": 0.07},
    "printed": {"spacing_m": 0.13, "notch_hz": 9000.0},
}


def load_head(path: str | Path) -> Head:
    """Read a SOFA file, or make one of the PRESETS by its name."""
    if str(path) in PRESETS:
        return parametric_head(**PRESETS[str(path)])
    from soundseek_sim.heads import sofa  # netCDF is slow to import

    return sofa.load_head(path)
