"""For the tests of the capture and AFP nodes, which run on the system's clock."""

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from scipy import signal

from soundseek.messages.convert import block_of
from soundseek_msgs.msg import Audio, Hearing
from soundseek_ros.node import AUDIO


class Listener:
    """Keeps all that the nodes publish."""

    def __init__(self, session, processes):
        self.session, self.processes = session, processes
        self.blocks, self.hearings, self.health = [], [], {}
        self.node = session.add_node("listener")
        self.node.create_subscription(Audio, "audio", lambda m: self.blocks.append(block_of(m)), AUDIO)
        self.node.create_subscription(Hearing, "hearing", self.hearings.append, 100)
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10)

    def wait(self, done, timeout_s=120):
        assert self.session.spin_until(lambda: self.processes.check() or done(), timeout_s), self.health

    def says(self, node, words):
        return words in self.health.get(node, {}).get("message", "")

    def _on_diagnostics(self, message):
        for status in message.status:
            values = {item.key: item.value for item in status.values}
            self.health[status.name.rpartition("/")[2]] = values | {"message": status.message}


def knocks_from(azimuth_deg, rate_hz=48_000, duration_s=4):
    """Bursts of noise at a sphere's ears, by Woodworth's delay and Brown and Duda's shadow, as (n, 2)."""
    rng = np.random.default_rng(0)
    count, radius_s = duration_s * rate_hz, 0.0875 / 343
    sound = signal.lfilter([1], [1, -0.7], rng.normal(size=count)) * np.exp(
        -(np.arange(count) / rate_hz % 0.25) / 0.04
    )
    omega = 2 * np.pi * np.fft.rfftfreq(count, 1 / rate_hz)
    ears = []
    for ear_deg in (90, -90):
        off = np.radians(abs((azimuth_deg - ear_deg + 180) % 360 - 180))
        delay_s = radius_s * (-np.cos(off) if off < np.pi / 2 else off - np.pi / 2)
        alpha = 1.05 + 0.95 * np.cos(off * 180 / 150)
        shadow = (1 + 0.5j * alpha * omega * radius_s) / (1 + 0.5j * omega * radius_s)
        ears.append(np.fft.irfft(np.fft.rfft(sound) * shadow * np.exp(-1j * omega * delay_s), count))
    return (0.05 * np.stack(ears, axis=1) + rng.normal(0, 1e-4, (count, 2))).astype(np.float32)
