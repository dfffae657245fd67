"""Three Dynamixel servos as one neck. Any fault stops it, and it stays stopped until it is opened again."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from termios import error as TerminalError
from typing import Annotated

import dynamixel_sdk
import numpy as np
from numpy.typing import ArrayLike

from soundseek.errors import InputError, SoundseekError
from soundseek.neck.kinematics import JOINTS, LIMITS_RAD
from soundseek.neck.models import MODEL_NUMBER, MODELS, POSITION_MODE, Register
from soundseek.neck.signals import deferred_signals
from soundseek.support.parameters import About

REACHED_RAD = math.radians(1.5)
HOT_C = 70  # the servos shut down at 80

_TRIES = 3
_SLACK_S = 2.0
# A pause before a second try. The SDK then discards a late answer, which it would take for the next one.
_LATE_S = 0.02
# A servo that holds the end of its turn can read a little beyond it.
_OVERSHOOT_RAD = math.radians(5)
# The same bits serve protocol 1's status and the X series' Hardware Error Status.
_ALARMS = {1: "a wrong voltage", 4: "overheating", 32: "an overload"}
_ALERT = 128


class NeckError(SoundseekError):
    """Why the neck has stopped."""


@dataclass(frozen=True)
class Wiring:
    port: Annotated[str, About("The servos' serial port")] = "/dev/ttyUSB0"
    baud_rate: Annotated[int, About("Their baud rate", (9600, 4_000_000))] = 57600
    servo: Annotated[str, About("Their model", choices=tuple(MODELS))] = "RX-64"
    ids: Annotated[Sequence[int], About("The ids of pan, tilt and roll", (0, 252), length=3)] = (1, 2, 3)
    zeros_rad: Annotated[
        Sequence[float], About("How far each is from its centre when the head looks ahead", (-3, 3), length=3)
    ] = (0.0, 0.0, 0.0)
    reversed: Annotated[
        Sequence[bool],
        About("Whether each counts down to turn left, look up, or lower the right ear", length=3),
    ] = (False, False, False)
    limits_rad: Annotated[
        Sequence[float], About("How far each may go to either side", (0, 3.14), length=3)
    ] = tuple(LIMITS_RAD.tolist())
    speed_rad_s: Annotated[float, About("Their top speed", (0.05, 6))] = 1.5
    latency_s: Annotated[float, About("How long the adapter may hold back an answer", (0.016, 1))] = 0.016


class _Port(dynamixel_sdk.PortHandler):
    def __init__(self, name: str, latency_s: float) -> None:
        super().__init__(name)
        self._more_ms = 1000 * (latency_s - Wiring.latency_s)  # the SDK allows for the usual latency

    def getTimeSinceStart(self) -> float:
        return super().getTimeSinceStart() - self._more_ms

    def getCurrentTime(self) -> float:
        """In milliseconds. The SDK's own timeouts run on the system's clock, which can jump."""
        return time.monotonic() * 1000


class Neck:
    """Opening it holds the head where it is. Closing it holds the head too, which would otherwise drop."""

    def __init__(self, wiring: Wiring) -> None:
        if len(set(wiring.ids)) != len(JOINTS):
            raise InputError("ids", "the three servos need three different ids")
        self.limits_rad = np.array(wiring.limits_rad)
        self.fault = ""
        self.goal_rad = np.zeros(3)
        self._wiring, (self._number, self._model) = wiring, MODELS[wiring.servo]
        self._signs = np.where(wiring.reversed, -1, 1)
        self._due_s = math.inf
        self._turn = 0
        self._packets = dynamixel_sdk.PacketHandler(self._model.protocol)
        self._port = _Port(wiring.port, wiring.latency_s)
        try:
            if not self._port.setBaudRate(wiring.baud_rate):
                raise InputError("baud_rate", f"the Dynamixel SDK cannot use {wiring.baud_rate}")
        except (OSError, TerminalError) as error:
            raise NeckError(
                f"cannot open {wiring.port}: {error}. Plug it in, and join the group dialout"
            ) from error
        try:
            self._ranges = np.array([self._check(joint) for joint in range(len(JOINTS))])
            self._start()
            self.goal_rad = self.read()
        except NeckError:
            self._port.closePort()
            raise

    def close(self) -> None:
        self.stop()
        with suppress(OSError):
            self._port.closePort()

    def read(self) -> np.ndarray:
        """The joints in radians. Call it often: it also watches for heat, and for a move that is blocked."""
        self._turn = (self._turn + 1) % len(JOINTS)
        try:
            steps = np.array([self._position(joint) for joint in range(len(JOINTS))])
            if (degrees := self._read(self._turn, self._model.temperature)) >= HOT_C:
                raise NeckError(f"{self._name(self._turn)} is overheating, at {degrees} °C: let it cool")
            joints_rad = self._joints_at(steps)
            if self.has_reached(joints_rad):
                self._due_s = math.inf
            elif time.monotonic() > self._due_s:
                raise NeckError(
                    f"{self._name(int(np.abs(joints_rad - self.goal_rad).argmax()))} is blocked: free it"
                )
        except NeckError as error:
            self._fail(error)
            raise
        return joints_rad

    def move(self, joints_rad: ArrayLike) -> None:
        """Set off toward these joints, or as near as the limits allow."""
        if self.fault:
            raise NeckError(self.fault)
        if not np.isfinite(joints_rad).all():
            raise InputError("joints", "they are not numbers")
        angles_rad = (
            np.clip(joints_rad, -self.limits_rad, self.limits_rad) * self._signs + self._wiring.zeros_rad
        )
        steps = np.clip(np.rint(angles_rad / self._model.step_rad + self._model.steps / 2), *self._ranges.T)
        start_rad = self.read()
        self.goal_rad = self._joints_at(steps)
        self._due_s = (
            time.monotonic()
            + _SLACK_S
            + 1.5 * np.abs(self.goal_rad - start_rad).max() / self._wiring.speed_rad_s
        )
        try:
            for joint, step in enumerate(steps):
                # A servo that lost power has forgotten its speed, and would go at full speed.
                self._write(joint, self._model.speed, self._speed_steps)
                self._write(joint, self._model.goal, int(step))
        except NeckError as error:
            self._fail(error)
            raise

    def has_reached(self, joints_rad: np.ndarray) -> bool:
        return bool(np.abs(joints_rad - self.goal_rad).max() < REACHED_RAD)

    def move_and_wait(self, joints_rad: ArrayLike) -> None:
        """A signal that ends the program holds the head first."""
        while True:
            with deferred_signals() as caught:
                self.move(joints_rad)
                while not caught and not self.has_reached(self.read()):
                    time.sleep(0.02)
                if not caught:
                    return
                self.stop()

    def stop(self) -> None:
        """Hold each servo that still answers where it is."""
        self._due_s = math.inf
        with deferred_signals():
            for joint in range(len(JOINTS)):
                with suppress(NeckError):
                    self._hold(joint, heed_alarms=False)

    @property
    def _speed_steps(self) -> int:
        # 0 would mean no limit.
        return min(max(int(self._wiring.speed_rad_s / self._model.speed_step_rad_s), 1), 1023)

    def _joints_at(self, steps: np.ndarray) -> np.ndarray:
        return ((steps - self._model.steps / 2) * self._model.step_rad - self._wiring.zeros_rad) * self._signs

    def _fail(self, error: NeckError) -> None:
        if not self.fault:
            self.fault = str(error)
            self.stop()

    def _check(self, joint: int) -> tuple[int, int]:
        """The range of goals that the servo accepts."""
        model, name = self._model, self._name(joint)
        if (number := self._read(joint, MODEL_NUMBER)) != self._number:
            raise NeckError(f"{name} is model {number}, not a {self._wiring.servo}: correct `servo`")
        low, high = (self._read(joint, register) for register in model.range)
        if low >= high or (model.mode and self._read(joint, model.mode) != POSITION_MODE):
            raise NeckError(
                f"{name} is not in position mode, and could turn without end: set it with Dynamixel Wizard"
            )
        if model.torque_limit and not self._read(joint, model.torque_limit):
            raise NeckError(f"{name} is limp after an overload or overheating: switch its power off and on")
        # Switching the torque on renumbers such a position, and the servo would then swing a whole turn.
        if not self._read(joint, model.torque) and not 0 <= self._position(joint) < model.steps:
            raise NeckError(f"{name} is just past the end of its turn: move it toward the middle by hand")
        return low, high

    def _start(self) -> None:
        for joint in range(len(JOINTS)):
            self._write(joint, self._model.speed, self._speed_steps)
            # Before the torque, or the servo would jump to whatever goal it last had.
            self._hold(joint)
            self._write(joint, self._model.torque, 1)

    def _hold(self, joint: int, heed_alarms: bool = True) -> None:
        step = int(np.clip(self._position(joint, heed_alarms), *self._ranges[joint]))
        self._exchange(joint, "write", self._model.goal, (step,), heed_alarms)

    def _position(self, joint: int, heed_alarms: bool = True) -> int:
        model = self._model
        unsigned = self._exchange(joint, "read", model.position, (), heed_alarms)[0]
        step = int.from_bytes(unsigned.to_bytes(model.position[1], "little"), "little", signed=True)
        if max(-step, step - model.steps) * model.step_rad > _OVERSHOOT_RAD:
            raise NeckError(f"{self._name(joint)} is outside its one turn: switch its power off and on")
        return step

    def _read(self, joint: int, register: Register) -> int:
        return self._exchange(joint, "read", register, (), True)[0]

    def _write(self, joint: int, register: Register, value: int) -> None:
        self._exchange(joint, "write", register, (value,), True)

    def _exchange(
        self, joint: int, verb: str, register: Register, values: tuple[int, ...], heed_alarms: bool
    ) -> list[int]:
        call = getattr(self._packets, f"{verb}{register[1]}ByteTxRx")
        for attempt in range(_TRIES):
            if attempt:
                time.sleep(_LATE_S)
            try:
                # An interrupt in here would leave the SDK's port busy for good, and an answer on its way.
                with deferred_signals():
                    *answer, result, error = call(self._port, self._wiring.ids[joint], register[0], *values)
            except IndexError:  # the SDK's way with a status that holds an error and no data
                continue
            except (OSError, TerminalError) as lost:
                self._port.is_using = False
                raise NeckError(f"{self._wiring.port} is gone: check the USB cable") from lost
            # A failed read gives 0, which is a valid position.
            if result == dynamixel_sdk.COMM_SUCCESS:
                if error and heed_alarms:
                    raise NeckError(f"{self._name(joint)} reports {self._alarm(joint, error)}")
                return answer
        raise NeckError(f"{self._name(joint)} does not answer: check its cable, power, id and baud rate")

    def _alarm(self, joint: int, error: int) -> str:
        if self._model.hardware_error:
            if not error & _ALERT:
                return f"error {error}"
            error = self._exchange(joint, "read", self._model.hardware_error, (), False)[0]
        causes = " and ".join(cause for bit, cause in _ALARMS.items() if error & bit) or f"error {error}"
        return f"{causes}: remove the cause, then switch its power off and on"

    def _name(self, joint: int) -> str:
        return f"the {JOINTS[joint]} servo (id {self._wiring.ids[joint]})"
