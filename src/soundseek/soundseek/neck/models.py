"""Each servo's control table. To add one, add a row to MODELS."""

import math
from typing import NamedTuple

Register = tuple[int, int]  # its address and its bytes


class Model(NamedTuple):
    protocol: float
    steps: int
    step_rad: float
    speed_step_rad_s: float
    torque: Register
    goal: Register
    speed: Register
    position: Register
    temperature: Register
    range: tuple[Register, Register]  # the lowest and highest goal
    mode: Register | None = None  # which must be POSITION_MODE
    hardware_error: Register | None = None
    torque_limit: Register | None = None  # which an overload sets to 0


POSITION_MODE = 3
MODEL_NUMBER: Register = (0, 2)

_RPM = math.tau / 60
_RX = Model(
    protocol=1.0,
    steps=1024,
    step_rad=math.radians(300) / 1023,
    speed_step_rad_s=0.111 * _RPM,
    torque=(24, 1),
    goal=(30, 2),
    speed=(32, 2),
    position=(36, 2),
    temperature=(43, 1),
    range=((6, 2), (8, 2)),
    torque_limit=(34, 2),
)
_X = Model(
    protocol=2.0,
    steps=4096,
    step_rad=math.tau / 4096,
    speed_step_rad_s=0.229 * _RPM,
    torque=(64, 1),
    goal=(116, 4),
    speed=(112, 4),
    position=(132, 4),
    temperature=(146, 1),
    range=((52, 4), (48, 4)),
    mode=(11, 1),
    hardware_error=(70, 1),
)
# By name: the model's number, and its table.
MODELS = {
    "RX-64": (64, _RX),
    "XL430-W250": (1060, _X),
    "XM430-W210": (1030, _X),
    "XM430-W350": (1020, _X),
    "XM540-W270": (1120, _X),
}
