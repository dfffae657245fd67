"""A simulated Stretch in continuous time: velocity in; pose, audio, depth and scans out."""

import math

import numpy as np

from soundseek.geometry import Pose
from soundseek.hearing.features import RATE_HZ
from soundseek.planning.driving import STRETCH, Limits
from soundseek.vision.camera import Camera, DepthImage
from soundseek_sim.base import Base
from soundseek_sim.noise import robot_noise
from soundseek_sim.scenarios.scenario import MOTOR_DB
from soundseek_sim.scenarios.world import World
from soundseek_sim.scenes import Scene
from soundseek_sim.sensors import SCAN_ANGLES_RAD, Sensors
from soundseek_sim.soundscape import FULL_SCALE_DB_SPL, Soundscape, looped

_NOISE_LOOP_S = 4
_CRAWLING = 0.4  # of the motors' full amplitude, which they reach as soon as they turn at all
_CAMERA = Camera.level()


class SimulatedRobot:
    def __init__(
        self,
        scene: Scene,
        soundscape: Soundscape | World,
        start: Pose,
        limits: Limits = STRETCH,
        drift: float = 0.0,
        seed: int = 0,
        motor_db: float = MOTOR_DB,
        depth_noise: float = 0.0,
    ) -> None:
        self.scene = scene
        self.soundscape = soundscape
        self.base = Base(scene, start, limits.radius_m, drift, seed)
        self.velocity = (0.0, 0.0)
        self._wanted = (0.0, 0.0)
        self._limits = limits
        self._sensors = Sensors(depth_noise, seed)
        self._samples = 0
        noise = robot_noise(np.random.default_rng(seed), _NOISE_LOOP_S * RATE_HZ)
        self._noise = noise * np.float32(10 ** ((motor_db - FULL_SCALE_DB_SPL) / 20) / noise.std())
        self._effort = 0.0
        self._meet_people()

    @classmethod
    def in_world(cls, world: World) -> "SimulatedRobot":
        own = world.scenario
        return cls(own.scene, world, own.start, STRETCH, own.drift, own.seed, own.motor_db, own.depth_noise)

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
        share = max(abs(speed) / self._limits.speed_m_s, 0.5 * abs(rate) / self._limits.turn_rate_rad_s)
        effort = _CRAWLING + (1 - _CRAWLING) * share if share > 1e-3 else 0.0
        audio = self.soundscape.advance(self.pose, n_samples)
        if effort or self._effort:
            ramp = np.arange(n_samples, dtype=np.float32) * np.float32((effort - self._effort) / n_samples)
            audio += looped(self._noise, self._samples, n_samples) * (ramp + np.float32(self._effort))
        self._effort = effort
        self._samples += n_samples
        self._meet_people()
        return audio

    def depth(self, camera: Camera = _CAMERA) -> DepthImage:
        return self._sensors.depth(self._bare_depth(camera), self.pose, self.base.people)

    def scan(self, angles_rad: np.ndarray = SCAN_ANGLES_RAD) -> np.ndarray:
        """Ranges in metres."""
        return self._sensors.scan(self._bare_scan(angles_rad), self.pose, angles_rad, self.base.people)

    def _bare_depth(self, camera: Camera) -> DepthImage:
        """Of the building and its furniture, with no noise."""
        return self.scene.depth(self.pose, camera)

    def _bare_scan(self, angles_rad: np.ndarray) -> np.ndarray:
        return self.scene.scan(self.pose, angles_rad)

    def _meet_people(self) -> None:
        if isinstance(self.soundscape, World):
            self.base.people = self.soundscape.people
