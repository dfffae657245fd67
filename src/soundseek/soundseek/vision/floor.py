"""Find the floor in depth images, for a camera that may be higher than its mount says.

Habitat's agent stands on a navigation mesh, which floats up to 0.2 m over the floor, by an amount that
changes along the way. That amount is called the lift here.
"""

from dataclasses import replace

import numpy as np

from soundseek.vision.camera import DepthImage

# Habitat's 0 to 0.2 m, with a margin. A surface outside this range is furniture, or lies below a drop.
LEAST_LIFT_M, MOST_LIFT_M = -0.1, 0.3

_REACH_M = 4.0  # further off, a slight slope puts the floor at another height
_COLUMNS = 64  # about this many are looked at
# Two rays this far apart meet the foot of a wall 7 cm or more apart in height, and the floor at one height.
_GAP_RAD = 1 / 16
_SAME_HEIGHT_M = 0.03
_LEAST_SHARE = 1 / 16  # of the columns, for a surface to count


class FloorFinder:
    """Follows the floor through the images of one episode."""

    def __init__(self) -> None:
        # Until the floor shows, the middle of the range is the guess that is least far off.
        self.lift_m = (LEAST_LIFT_M + MOST_LIFT_M) / 2
        self._found = False

    def place(self, depth: DepthImage) -> DepthImage:
        """The same image, with its camera at the height where it really is."""
        self.lift_m = self._lift_in(depth)
        mount = depth.camera.mount.astype(float)
        mount[2, 3] += self.lift_m
        return DepthImage(depth.depth_m, replace(depth.camera, mount=mount))

    def _lift_in(self, depth: DepthImage) -> float:
        camera = depth.camera
        stride = max(1, camera.shape[1] // _COLUMNS)
        depth_m = depth.depth_m[::stride, ::stride]
        depth_m = np.where((depth_m > 0) & (depth_m < _REACH_M), depth_m, np.nan)
        # The lift that each pixel would mean if it were floor, from the bottom row up.
        lifts_m = -(camera.mount[2, 3] + camera.rays(stride)[..., 2] * depth_m)[::-1]
        gap = max(1, round(_GAP_RAD * camera.intrinsics[1, 1] / stride))
        lower_m = lifts_m[:-gap]
        flat = np.abs(lower_m - lifts_m[gap:]) < _SAME_HEIGHT_M
        flat &= (lower_m > LEAST_LIFT_M) & (lower_m < MOST_LIFT_M)

        # While the known floor is in view, a low platform or a shallow drop cannot take its place.
        known = flat & (np.abs(lower_m - self.lift_m) < _SAME_HEIGHT_M)
        for surface in (known, flat) if self._found else (flat,):
            columns = np.flatnonzero(surface.any(axis=0))
            if len(columns) >= _LEAST_SHARE * surface.shape[1]:
                self._found = True
                # The surface nearest the robot is the likeliest to be the one that it stands on.
                nearest_m = lower_m[surface.argmax(axis=0)[columns], columns]
                return float(np.quantile(nearest_m, 0.5, method="lower"))

        # No floor shows. It lies no higher than the foot of a wall, unless the view is down a drop.
        foot_m = float(np.nanmax(lifts_m, initial=self.lift_m))
        return foot_m if foot_m < MOST_LIFT_M else self.lift_m
