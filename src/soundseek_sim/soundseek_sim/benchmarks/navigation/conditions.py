"""All that a benchmark's results depend on. The command line imports this, so it stays light."""

from dataclasses import dataclass
from pathlib import Path

SCENARIOS = {
    "plain": "one source that loops its sound",
    "noise": "the robot's noise, 5 dB under the sound in every window",
    "intermittent": "the sound is on for 2 s in every 8 s",
    "two-sources": "a second source, at least 6 dB quieter both at 1 m and at the start",
    "moving": "the source walks away from its place, a third as fast as the robot",
    "brief": "the sound ends after 5 s",
}
SENSORS = ("depth", "lidar", "depth+lidar", "map")
MOTIONS = ("steps", "stretch", "habitat")


@dataclass(frozen=True)
class Conditions:
    maps: tuple[str, ...] = ()  # none means generated buildings
    episode_files: tuple[str, ...] = ()  # Habitat's; none means random episodes
    mesh_units: str = "m"
    mesh_up: str = "auto"
    split: str = "test"
    sounds: tuple[str, ...] = ()  # none means the ringing phone
    head: str = "adult"
    acoustics: str = "builtin"
    scenario: str = "plain"
    sensors: str = "depth"
    motion: str = "steps"
    drift: float = 0.0
    seed: int = 0
    weights: Path | None = None  # none means the shipped one
