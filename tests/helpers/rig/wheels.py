"""The memory that the stretch_body double shares with the rig, as the real one shares a USB line."""

import numpy as np

_FIELDS = ("time_s", "x", "y", "theta", "runstop", "arm_m", "speed", "turn_rate", "pushes", "stopped")
_HEAD = ("head_pan", "head_tilt")  # its goal


def open_wheels(path, mode="r+"):
    return np.memmap(path, [(name, float) for name in _FIELDS + _HEAD], mode, shape=(1,))[0]
