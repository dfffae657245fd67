"""The real SDK, over a pseudo-terminal."""

import itertools
import os
import signal
import subprocess
import sys
import time
from contextlib import closing

import numpy as np
import pytest
from servo_bus import LATENCY_S, RX, Bus, X

from soundseek.errors import InputError
from soundseek.neck.servos import Neck, NeckError, Wiring


@pytest.fixture(params=["RX-64", "XM430-W350"])
def rig(request):
    bus = Bus(RX if request.param == "RX-64" else X)
    yield (
        bus,
        lambda **wiring: Neck(
            Wiring(**{"port": bus.port, "latency_s": LATENCY_S, "servo": request.param} | wiring)
        ),
    )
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


def test_an_interrupt_in_mid_read_does_not_keep_the_neck_from_holding(rig):
    bus, open_neck = rig
    with pytest.raises(KeyboardInterrupt), closing(open_neck(speed_rad_s=0.3)) as neck:
        neck.move([2.0, 0.7, 0.5])
        # Ctrl-C is pressed again and again, each time while an answer is on its way.
        bus.latency_s, bus.on_request = 0.01, lambda: os.kill(os.getpid(), signal.SIGINT)
        try:
            neck.read()
        finally:
            presses = itertools.count()
            bus.on_request = lambda: next(presses) < 3 and os.kill(os.getpid(), signal.SIGINT)
    assert bus.goals_deg == pytest.approx(bus.degrees, abs=3) and max(bus.goals_deg) < 25


_SWEEP = """
import sys, types
# The sound card is never reached, since the first move is interrupted.
sys.modules["sounddevice"] = types.SimpleNamespace(check_input_settings=lambda *_, **__: None)
from soundseek.cli import main
sys.exit(main(sys.argv[1:]))
"""


@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, -15), (signal.SIGHUP, -1)]
)
def test_a_signal_during_calibrate_record_holds_the_neck(tmp_path, number, status):
    bus = Bus(RX, latency_s=0.01)
    command = [sys.executable, "-c", _SWEEP, "calibrate", "record", tmp_path, "--port", bus.port]
    with subprocess.Popen(command) as child:
        bus.on_request = lambda: abs(bus.degrees[0]) > 10 and child.send_signal(number)
        # A later signal may find Python already on its way out.
        assert child.wait(60) in (status, -number)
    bus.unplug()
    assert 10 < abs(bus.goals_deg[0]) < 70  # the first pose is at 140 degrees


def test_a_jump_of_the_system_clock_is_no_timeout(rig, monkeypatch):
    bus, open_neck = rig
    with closing(open_neck()) as neck:
        bus.latency_s = 0.002
        monkeypatch.setattr(time, "time", itertools.count(0, 3600).__next__)
        assert not neck.read().any()


@pytest.mark.parametrize("place", [-1, 4096])
def test_one_tick_past_the_end_of_the_turn(place):
    bus = Bus(X)
    wiring, servo = Wiring(bus.port, latency_s=LATENCY_S, servo="XM430-W350"), bus.servos[1]
    servo.place = place
    with pytest.raises(NeckError, match="by hand"):
        Neck(wiring)
    assert not servo["torque"]
    servo.place = end = min(max(place, 0), 4095)
    with closing(Neck(wiring)) as neck:
        servo.blocked, servo.place = True, place
        assert np.degrees(neck.read()[0]) == pytest.approx(np.sign(place) * 180, abs=0.1)
    Neck(wiring).close()
    assert servo["goal"] == end and servo.place == place
    servo.place = place + np.sign(place) * 500
    with pytest.raises(NeckError, match="outside its one turn"):
        Neck(wiring)
    bus.unplug()
