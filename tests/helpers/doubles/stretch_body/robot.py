"""A double of stretch_body's Robot. test_stretch_body_double.py holds it to the real package."""

import math
import os
import signal

from rig.wheels import open_wheels


class Base:
    def set_velocity(self, v_m, w_r, a=None, stiffness=None, contact_thresh_N=None, contact_thresh=None):
        self._queued = v_m, w_r


class Head:
    def move_to(self, joint, x_r, v_r=None, a_r=None):
        open_wheels(os.environ["WHEELS"])[joint] = x_r


class Robot:
    def __init__(self):
        self._wheels = open_wheels(os.environ["WHEELS"])
        self.base, self.head = Base(), Head()

    def startup(self, start_non_dxl_thread=True, start_dxl_thread=True, start_sys_mon_thread=True):
        # The real one takes these over too.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: os._exit(1))
        return True

    def stop(self):
        self._wheels["stopped"] = 1

    def get_status(self):
        now = self._wheels
        base = {"timestamp_pc": now["time_s"], "x": now["x"], "y": now["y"], "theta": now["theta"] % math.tau}
        return {
            "base": base,
            "pimu": {"runstop_event": bool(now["runstop"])},
            "arm": {"pos": now["arm_m"]},
            "lift": {"pos": 0.23},
            "head": {"head_pan": {"pos": 0.0}, "head_tilt": {"pos": 0.0}},
        }

    def is_homed(self):
        return True

    def push_command(self):
        self._wheels["speed"], self._wheels["turn_rate"] = self.base._queued
        self._wheels["pushes"] += 1
