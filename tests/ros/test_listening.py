"""The capture node on a file, the AFP node, and the doctor that looks at both."""

import ipaddress
import json
import signal
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
import soundfile
from rclpy.qos import qos_profile_sensor_data
from read_only import UNPRIVILEGED, locked_home
from visualization_msgs.msg import Marker

from rig.listening import knocks_from
from rig.stack import SOUNDSEEK
from soundseek.audio.windows import Block
from soundseek.hearing import Hearing
from soundseek.messages.convert import seconds
from soundseek_msgs.msg import Audio
from soundseek_ros.convert import audio_message, estimate_of
from soundseek_ros.node import AUDIO


def doctor(listener, *options):
    listener.processes.start("doctor", [*SOUNDSEEK, "doctor", "--json", "--seconds", "3", *options])
    child = listener.processes.running.pop("doctor")
    listener.wait(lambda: child.poll() is not None)
    lines = listener.processes.log("doctor").splitlines()
    findings = defaultdict(str)
    for finding in (json.loads(line) for line in lines if line.startswith("{")):
        findings[finding["check"]] += finding["message"]
    return child.returncode, dict(findings)


def test_the_node_publishes_the_cores_estimate_and_after_a_stall_only_the_newest(listener):
    samples = knocks_from(40, 16_000).T
    blocks = [Block(samples[:, at : at + 800], 16_000, at, 50 + at / 16_000) for at in range(0, 64_000, 800)]
    markers = []
    listener.node.create_subscription(Marker, "field", markers.append, 10)
    publisher = listener.node.create_publisher(Audio, "audio", AUDIO)
    listener.processes.start_node("afp", {})
    listener.wait(lambda: listener.says("afp", "no audio") and publisher.get_subscription_count() == 2)
    for block in blocks[:20]:
        publisher.publish(audio_message(block))
    listener.wait(lambda: listener.hearings and markers)
    got, expected = estimate_of(listener.hearings[0]), Hearing().hear(samples[:, :16_000], 16_000, time_s=51)
    for name, value in (
        vars(expected) | {"refined_rad": (expected.azimuth_rad, expected.elevation_rad)}
    ).items():
        np.testing.assert_allclose(getattr(got, name), value, atol=1e-3, err_msg=name)
    assert listener.hearings[0].azimuth_rad == pytest.approx(expected.azimuth_rad, abs=1e-3)
    assert len(markers[0].points) == 81

    # Few enough blocks for the stopped node's socket to hold them.
    afp = listener.processes.running["afp"]
    afp.send_signal(signal.SIGSTOP)
    for block in blocks[20:40]:
        publisher.publish(audio_message(block))
    afp.send_signal(signal.SIGCONT)
    listener.wait(lambda: seconds(listener.hearings[-1].header.stamp) == 52)
    assert len(listener.hearings) < 5  # a backlog would give all four new windows


def test_a_file_stands_in_for_the_device_and_the_doctor_examines_it(listener, tmp_path):
    ears, file = knocks_from(70, duration_s=2), tmp_path / "it's: 4 #channels.wav"
    soundfile.write(file, np.hstack([ears[:, ::-1] * [-0.5, 1], ears * 0]), 48_000, "FLOAT")
    mapping = {"inputs": [2, 1], "gains_db": [0.0, 6.0206], "inverted": [False, True]}
    listener.processes.start_node("capture", {"file": str(file)} | mapping)
    listener.processes.start_node("afp", {})
    listener.wait(lambda: listener.says("afp", "ready") and len(listener.blocks) > 50)
    first = listener.blocks[0]
    heard = np.concatenate([block.samples for block in listener.blocks], axis=1)
    played = ears.take(first.first_sample + np.arange(heard.shape[1]), axis=0, mode="wrap").T
    np.testing.assert_allclose(heard, played, atol=1e-5)
    assert doctor(listener, "--side", "left") == (0, {None: "No fault found"})

    listener.node.create_publisher(Audio, "audio", qos_profile_sensor_data)
    listener.processes.start_node("bridge", {})
    listener.wait(lambda: "bridge" in listener.health)
    status, findings = doctor(listener, "--side", "right")
    assert status == 1 and {"swapped", "qos", "not_running"} <= findings.keys()
    assert "afp cannot receive /soundseek/audio" in findings["qos"]
    assert "no transform joins odom and base_link" in findings["bridge"]
    assert "nothing comes on /scan_filtered" in findings["bridge"]


def test_a_node_runs_with_a_home_that_cannot_be_written(listener, tmp_path):
    command = [*UNPRIVILEGED, sys.executable, "-m", "soundseek_afp.node"]
    listener.processes.start("afp", command, TMPDIR=str(tmp_path), **locked_home(tmp_path / "home"))
    listener.wait(lambda: listener.says("afp", "no audio"))
    assert list(tmp_path.glob("soundseek-user-*/ros_log_dir/*.log"))


def udp_addresses(pid):
    """The addresses that a process's UDP sockets are bound to."""
    sockets = {str(link.readlink()) for link in Path(f"/proc/{pid}/fd").iterdir()}
    rows = (line.split() for line in Path(f"/proc/{pid}/net/udp").read_text().splitlines()[1:])
    bound = (row[1].partition(":")[0] for row in rows if f"socket:[{row[9]}]" in sockets)
    return {ipaddress.ip_address(bytes.fromhex(address)[::-1]) for address in bound}


def test_the_microphone_stays_on_loopback_and_the_doctor_finds_a_side_door(listener, tmp_path):
    soundfile.write(tmp_path / "ears.wav", knocks_from(0), 48_000)
    listener.processes.start_node(
        "capture", {"file": str(tmp_path / "ears.wav")}, ROS_STATIC_PEERS="127.0.0.1"
    )
    listener.wait(lambda: listener.blocks)
    addresses = udp_addresses(listener.processes.running["capture"].pid)
    assert addresses and all(address.is_loopback or address.is_multicast for address in addresses)
    status, findings = doctor(listener)
    assert status == 1 and "ROS_STATIC_PEERS" in findings["open_to_network"]
