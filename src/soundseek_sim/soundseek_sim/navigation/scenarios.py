"""What sounds during an episode, and where."""

import math
from collections.abc import Callable

import numpy as np

from soundseek.geometry import Pose
from soundseek.hearing import level_db_of
from soundseek.hearing.features import RATE_HZ
from soundseek.planning.occupancy import OCCUPIED, OccupancyMap
from soundseek.planning.paths import plan
from soundseek_sim.acoustics import Acoustics, Source, trace
from soundseek_sim.episodes import START_RANGE_M, Episode, open_floor
from soundseek_sim.heads import Head
from soundseek_sim.noise import robot_noise
from soundseek_sim.scenes import Scene
from soundseek_sim.soundscape import Emitter, Soundscape, play_looped

_NOISE_UNDER_DB = 5.0
_ON_S, _PERIOD_S = 2, 8
_BRIEF_S = 5
_QUIETER_DB = 6.0
_WALK_M = 6.0
_RETRACE_POINTS = 4  # about 0.5 m


def true_map(scene: Scene) -> OccupancyMap:
    """What a robot that has mapped the building beforehand holds."""
    return OccupancyMap(scene.grid, (~scene.free * OCCUPIED).astype(np.int8))


class Stage:
    """One episode under one scenario. Each agent gets its own Show of it, and they share the tracing."""

    def __init__(
        self,
        scene: Scene,
        episode: Episode,
        head: Head,
        sound: np.ndarray,
        scenario: str = "plain",
        backend: str = "builtin",
        other_sound: Callable[[], np.ndarray] | None = None,
    ) -> None:
        self.scene, self.episode, self.head, self.scenario = scene, episode, head, scenario
        self._backend = backend
        self._traced: dict[Source, Acoustics] = {}
        self.sound, self.level_db = sound, episode.level_db
        self.walk_m = episode.source.xyz_m[None, :2]
        self.others: list[Emitter] = []
        if scenario in ("intermittent", "brief"):
            on_s = _ON_S if scenario == "intermittent" else _BRIEF_S
            self.sound = np.pad(_loudest(sound, on_s * RATE_HZ), (0, (_PERIOD_S - on_s) * RATE_HZ))
            self.level_db += 10 * math.log10(on_s / _PERIOD_S)  # an emitter's level is over its whole loop
        elif scenario == "moving":
            path_m = plan(true_map(scene), self.walk_m[0], self._elsewhere_m(_WALK_M))
            self.walk_m = path_m[::_RETRACE_POINTS]
        elif scenario == "two-sources":
            assert other_sound
            other = self.acoustics(self._elsewhere_m(START_RANGE_M[1])), other_sound()
            lead_db = self._gain_db(self.acoustics(self.walk_m[0]), sound) - self._gain_db(*other)
            self.others = [Emitter(*other, self.level_db - _QUIETER_DB + min(lead_db, 0))]

    def acoustics(self, xy_m: np.ndarray) -> Acoustics:
        source = self.episode.source._replace(x_m=float(xy_m[0]), y_m=float(xy_m[1]))
        if source not in self._traced:
            self._traced[source] = trace(self.scene, source, self.episode.seed, self._backend)
        return self._traced[source]

    def _elsewhere_m(self, within_m: float) -> np.ndarray:
        """A place on the open floor, 3 m or more from the source if there is one."""
        places_m = self.scene.grid.centres_of(*np.nonzero(open_floor(self.scene)))
        away_m = np.linalg.norm(places_m - self.walk_m[0], axis=1)
        fitting = (away_m >= min(START_RANGE_M[0], away_m.max())) & (away_m <= within_m)
        return np.random.default_rng(self.episode.seed).choice(places_m[fitting])

    def _gain_db(self, acoustics: Acoustics, sound: np.ndarray) -> float:
        """From 1 m to the start. It depends on the sound, since ears and walls favour some frequencies."""
        heard = play_looped(sound, acoustics.response(self.episode.start, self.head), 0, len(sound))
        return level_db_of(heard) - level_db_of(sound)


class Show:
    """A Stage as time passes, for a robot whose top speed is `speed_m_s`."""

    def __init__(self, stage: Stage, speed_m_s: float) -> None:
        self._stage = stage
        self._emitter = Emitter(stage.acoustics(stage.walk_m[0]), stage.sound, stage.level_db)
        self.soundscape = Soundscape(stage.head, [self._emitter, *stage.others], stage.episode.seed)
        legs_m = np.linalg.norm(np.diff(stage.walk_m, axis=0), axis=1)
        self._walk_s = np.cumsum(legs_m) / (speed_m_s / 3)
        self._rng = np.random.default_rng(stage.episode.seed)

    @property
    def source(self) -> Source:
        return self._emitter.acoustics.source

    def set_time(self, time_s: float) -> None:
        self._emitter.acoustics = self._stage.acoustics(
            self._stage.walk_m[np.searchsorted(self._walk_s, time_s)]
        )
        if self._stage.scenario == "brief" and time_s > _PERIOD_S - 1:
            self._emitter.level_db = -math.inf

    def window(self, pose: Pose, end_s: float) -> np.ndarray:
        """The second before `end_s`, heard standing at a pose."""
        self.set_time(end_s)
        return self.disturbed(self.soundscape.window(pose, end_s))

    def disturbed(self, window: np.ndarray) -> np.ndarray:
        if self._stage.scenario != "noise":
            return window
        noise = robot_noise(self._rng, window.shape[1])
        return window + noise * np.float32(window.std() / noise.std() * 10 ** (-_NOISE_UNDER_DB / 20))


def _loudest(sound: np.ndarray, n_samples: int) -> np.ndarray:
    """The loudest stretch of a loop, so that a clip's own silence does not take the whole of its turn."""
    looped = np.resize(sound, len(sound) + n_samples)
    energy = np.cumsum(np.square(looped, dtype=float))
    start = (energy[n_samples:] - energy[:-n_samples]).argmax()
    return looped[start : start + n_samples]
