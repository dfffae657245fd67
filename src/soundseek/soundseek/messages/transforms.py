"""A tree of frames over time, as on /tf. It needs no ROS, so that a recording can use it too."""

import bisect
import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.transform import Rotation

from soundseek.errors import SoundseekError
from soundseek.geometry import Pose

KEPT_S = 10.0
_MOST_KEPT = 2000
_SET_BACK_S = (
    0.5  # a stamp this far before the newest is from a clock that was set back, and is not just late
)


class TransformError(SoundseekError):
    """Two frames that nothing joins."""


def matrix_of(xyz_m: Sequence[float], rpy_rad: Sequence[float]) -> np.ndarray:
    """A 4 x 4 transform from an origin as URDF writes it."""
    return _matrix(xyz_m, Rotation.from_euler("xyz", rpy_rad))


def matrix_of_pose(pose: Pose) -> np.ndarray:
    return matrix_of((pose.x_m, pose.y_m, 0), (0, 0, pose.yaw_rad))


def floor_pose(matrix: np.ndarray) -> Pose:
    """Where a frame stands on the floor, and which way its x axis points."""
    return Pose(float(matrix[0, 3]), float(matrix[1, 3]), math.atan2(matrix[1, 0], matrix[0, 0]))


@dataclass
class _Link:
    parent: str
    static: bool
    times_s: deque[float] = field(default_factory=lambda: deque(maxlen=_MOST_KEPT))
    rows: deque[Sequence[float]] = field(default_factory=lambda: deque(maxlen=_MOST_KEPT))

    def at(self, time_s: float) -> np.ndarray:
        after = bisect.bisect_left(self.times_s, time_s)
        row = np.array(self.rows[min(after, len(self.rows) - 1)], float)
        if 0 < after < len(self.rows):
            before = np.array(self.rows[after - 1], float)
            # q and -q are one rotation. Links come so often that a straight blend serves as a slerp.
            before[3:] *= math.copysign(1, before[3:] @ row[3:])
            row += (
                (before - row)
                * (self.times_s[after] - time_s)
                / (self.times_s[after] - self.times_s[after - 1])
            )
        return _matrix(row[:3], Rotation.from_quat(row[3:]))


class TransformTree:
    def __init__(self) -> None:
        self._links: dict[str, _Link] = {}

    def add(
        self, parent: str, child: str, time_s: float, xyz_xyzw: Sequence[float], static: bool = False
    ) -> bool:
        """Add a translation and a quaternion. False if it tells nothing new, or is no transform."""
        if not math.isfinite(sum(xyz_xyzw)) or not any(xyz_xyzw[3:]):
            return False
        link = self._links.get(child)
        if (
            link is None
            or static
            or link.static
            or link.parent != parent
            or time_s < link.times_s[-1] - _SET_BACK_S
        ):
            link = self._links[child] = _Link(parent, static)
        elif time_s <= link.times_s[-1]:
            return False
        link.times_s.append(time_s)
        link.rows.append(xyz_xyzw)
        while link.times_s[0] < time_s - KEPT_S:
            link.times_s.popleft()
            link.rows.popleft()
        return True

    def lookup(self, target: str, source: str, time_s: float) -> np.ndarray:
        """The 4 x 4 transform of points from `source` to `target`. Beyond its stamps a link holds still."""
        from_source, from_target = np.eye(4), np.eye(4)
        up, down = self._chain(target, source)
        for frame in up:
            from_source = self._links[frame].at(time_s) @ from_source
        for frame in down:
            from_target = self._links[frame].at(time_s) @ from_target
        return np.linalg.solve(from_target, from_source)

    def moving_links(self, target: str, source: str) -> dict[str, float]:
        """The newest stamp of each moving link between two frames, by its child, from `source` on."""
        up, down = self._chain(target, source)
        links = {frame: self._links[frame] for frame in [*up, *reversed(down)]}
        return {frame: link.times_s[-1] for frame, link in links.items() if not link.static}

    def parent_of(self, frame: str) -> str:
        return self._links[frame].parent

    def root_of(self, frame: str) -> str:
        return self._ancestry(frame)[-1]

    def _chain(self, target: str, source: str) -> tuple[list[str], list[str]]:
        up, down = self._ancestry(source), self._ancestry(target)
        if up[-1] != down[-1]:
            raise TransformError(f"no transform joins {target} and {source}")
        while up and down and up[-1] == down[-1]:
            up.pop()
            down.pop()
        return up, down

    def _ancestry(self, frame: str) -> list[str]:
        frames = [frame]
        while link := self._links.get(frames[-1]):
            if link.parent in frames:
                raise TransformError(f"the transforms above {frame} form a loop")
            frames.append(link.parent)
        return frames


def _matrix(xyz_m: Sequence[float] | np.ndarray, rotation: Rotation) -> np.ndarray:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = rotation.as_matrix(), xyz_m
    return matrix
