"""A simulated Stretch in continuous time: velocity in; pose, audio, depth and scans out."""

import math

import numpy as np

from soundseek.geometry import Pose
from soundseek.hearing.features import RATE_HZ
from soundseek.planning.driving import STRETCH, Limits
from soundseek.vision.camera import Camera, DepthImage
from soundseek_sim.acoustics import trace
from soundseek_sim.base import Base
from soundseek_sim.episodes import Episode
from soundseek_sim.heads import Head, parametric_head
from soundseek_sim.noise import robot_noise
from soundseek_sim.scenes import Scene
from soundseek_sim.sounds import ringing_phone
from soundseek_sim.soundscape import Emitter, Soundscape

SCAN_ANGLES_RAD = np.radians(np.arange(-180, 180, 0.5))
MOTOR_DB = -60.0  # at full speed, relative to full scale

_NOISE_LOOP_S = 4
_CAMERA = Camera.level()


class SimulatedRobot:
    SCAN_ANGLES_RAD = SCAN_ANGLES_RAD

    def __init__(
        self,
        scene: Scene,
        soundscape: Soundscape,
        start: Pose,
        limits: Limits = STRETCH,
        drift: float = 0.0,
        seed: int = 0,
    ) -> None:
        self.scene = scene
        self.soundscape = soundscape
        self.base = Base(scene, start, limits.radius_m, drift, seed)
        self.velocity = (0.0, 0.0)
        self._wanted = (0.0, 0.0)
        self._limits = limits
        self._samples = 0
        noise = robot_noise(np.random.default_rng(seed), _NOISE_LOOP_S * RATE_HZ)
        self._noise = noise * np.float32(10 ** (MOTOR_DB / 20) / noise.std())
        self._effort = 0.0

    @classmethod
    def for_episode(
        cls, scene: Scene, episode: Episode, sound: np.ndarray | None = None, head: Head | None = None
    ) -> "SimulatedRobot":
        """By default, the parametric head hears a ringing phone."""
        acoustics = trace(scene, episode.source, episode.seed)
        emitter = Emitter(acoustics, ringing_phone() if sound is None else sound, episode.level_db)
        soundscape = Soundscape(head or parametric_head(), [emitter], episode.seed)
        return cls(scene, soundscape, episode.start, seed=episode.seed)

    @property
    def time_s(self) -> float:
        """Of the last sample heard."""
        return self._samples / RATE_HZ

    @property
    def pose(self) -> Pose:
        """The true one."""
        return self.base.pose

    @property
    def odometry(self) -> Pose:
        return self.base.odometry

    @property
    def collisions(self) -> int:
        return self.base.collisions

    def command(self, speed_m_s: float, turn_rate_rad_s: float) -> None:
        finite = math.isfinite(speed_m_s) and math.isfinite(turn_rate_rad_s)
        self._wanted = (speed_m_s, turn_rate_rad_s) if finite else (0.0, 0.0)

    def advance(self, n_samples: int) -> np.ndarray:
        """Move for as long as a block of audio lasts, and return that block as (2, n)."""
        self.drive(n_samples / RATE_HZ)
        return self.listen(n_samples)

    def drive(self, dt_s: float) -> None:
        """The first half of `advance`. Motion is cheaper than audio, so it can take shorter steps."""
        speed, rate = self._limits.approach(self.velocity, self._wanted, dt_s)
        self.velocity = (speed if self.base.move(speed * dt_s, rate * dt_s) else 0.0, rate)

    def listen(self, n_samples: int) -> np.ndarray:
        """The second half of `advance`: what was heard on the way to the present pose."""
        speed, rate = self.velocity
        effort = max(abs(speed) / self._limits.speed_m_s, 0.5 * abs(rate) / self._limits.turn_rate_rad_s)
        noise = self._noise.take(self._samples + np.arange(n_samples), axis=1, mode="wrap")
        noise *= np.linspace(self._effort, effort, n_samples, dtype=np.float32)
        self._effort = effort
        self._samples += n_samples
        return self.soundscape.advance(self.pose, n_samples) + noise

    def depth(self, camera: Camera = _CAMERA) -> DepthImage:
        return self.scene.depth(self.pose, camera)

    def scan(self, angles_rad: np.ndarray = SCAN_ANGLES_RAD) -> np.ndarray:
        """Ranges in metres."""
        return self.scene.scan(self.pose, angles_rad)
