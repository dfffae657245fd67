"""The real SDK, over a pseudo-terminal."""

import time
from contextlib import closing

import numpy as np
import pytest
from servo_bus import RX, Bus, X

from soundseek.errors import InputError
from soundseek.neck.servos import Neck, NeckError, Wiring


@pytest.fixture(params=["RX-64", "XM430-W350"])
def rig(request):
    bus = Bus(RX if request.param == "RX-64" else X)
    yield bus, lambda **wiring: Neck(Wiring(**{"port": bus.port, "servo": request.param} | wiring))
    bus.unplug()


def test_opening_holds_the_head_where_it_is(rig):
    bus, open_neck = rig
    bus.servos[1].place += 100
    before = bus.degrees
    with closing(open_neck()) as neck:
        time.sleep(0.1)
        np.testing.assert_allclose(np.degrees(neck.read()), before, atol=0.01)
    assert bus.degrees == before and all(servo["torque"] for servo in bus.servos.values())


def test_a_move_heeds_zeros_signs_limits_and_speed(rig):
    bus, open_neck = rig
    with closing(open_neck(zeros_rad=[0.1, 0, 0], reversed=[False, True, False], speed_rad_s=1.0)) as neck:
        started_s = time.monotonic()
        neck.move_and_wait([0.3, 0.2, -2.0])
        assert time.monotonic() - started_s > 0.48
        time.sleep(0.1)
    np.testing.assert_allclose(bus.degrees, np.degrees([0.4, -0.2, -0.52]), atol=0.3)


def test_the_least_speed_is_not_unlimited(rig):
    bus, open_neck = rig
    open_neck(speed_rad_s=0.001).close()
    assert bus.servos[1]["speed"] == 1


def test_one_garbled_answer_is_asked_for_again(rig):
    bus, open_neck = rig
    with closing(open_neck()) as neck:
        bus.servos[2].garbled = 1
        assert not neck.read().any() and not neck.fault


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda servo: setattr(servo, "silent", True), "does not answer"),
        (lambda servo: setattr(servo, "garbled", 1000), "does not answer"),
        (lambda servo: setattr(servo, "alarm", 32), "an overload"),
        (lambda servo: setattr(servo, "alarm", 4), "overheating"),
        (lambda servo: servo.set(celsius=75), "overheating, at 75"),
    ],
    ids=["missing", "garbled", "overload", "overheated", "hot"],
)
def test_a_fault_stops_the_others_and_latches(rig, spoil, words):
    bus, open_neck = rig
    with closing(open_neck(speed_rad_s=0.3)) as neck:
        neck.move([2.0, 0.5, 0.5])
        spoil(bus.servos[2])
        with pytest.raises(NeckError, match=f"neck_tilt.*{words}"):
            for _ in range(3):
                assert neck.read().min() > -0.01
        time.sleep(0.1)
        stopped = bus.degrees
        with pytest.raises(NeckError, match=words):
            neck.move([1, 0, 0])
        time.sleep(0.2)
        assert bus.degrees[::2] == stopped[::2] and stopped[0] < 60


def test_a_blocked_joint_stops_pushing(rig):
    bus, open_neck = rig
    with closing(open_neck()) as neck:
        bus.servos[3].blocked = True
        with pytest.raises(NeckError, match=r"neck_roll.*blocked"):
            neck.move_and_wait([0, 0, 0.3])
        assert bus.servos[3]["goal"] == bus.servos[3].centre


def test_a_pulled_cable_is_no_position(rig):
    bus, open_neck = rig
    with closing(open_neck()) as neck:
        bus.unplug()
        with pytest.raises(NeckError, match="is gone"):
            neck.read()


def test_a_wrong_set_up_is_refused_before_any_torque(rig):
    bus, open_neck = rig
    with pytest.raises(NeckError, match=r"id 7.*does not answer"):
        open_neck(ids=[1, 2, 7])
    with pytest.raises(InputError, match="250000"):
        open_neck(baud_rate=250000)
    with pytest.raises(NeckError, match="cannot open"):
        open_neck(port=f"{bus.port}-missing")
    bus.servos[3].set(**{"high": 0} if bus.servos[3].table is RX else {"mode": 1})
    with pytest.raises(NeckError, match="position mode"):
        open_neck()
    bus.servos[1].set(model=12)
    with pytest.raises(NeckError, match="is model 12"):
        open_neck()
    assert not any(servo["torque"] for servo in bus.servos.values())
