"""Dynamixel servos behind a pseudo-terminal, packet by packet, from ROBOTIS's manuals. No soundseek code."""

import os
import pty
import select
import struct
import threading
import time
import tty

# These servos answer from a thread, which a busy machine can hold up for far longer than any real adapter.
LATENCY_S = 0.3

# Address and bytes.
RX = {"model": (0, 2), "low": (6, 2), "high": (8, 2), "torque": (24, 1), "goal": (30, 2), "speed": (32, 2)}
RX |= {"torque_limit": (34, 2), "position": (36, 2), "celsius": (43, 1)}
X = {"model": (0, 2), "mode": (11, 1), "high": (48, 4), "low": (52, 4), "torque": (64, 1), "error": (70, 1)}
X |= {"speed": (112, 4), "goal": (116, 4), "position": (132, 4), "celsius": (146, 1)}


class Servo:
    def __init__(self, series):
        self.table, self.memory = series, bytearray(256)
        self.step_deg, rpm, self.centre = (
            (300 / 1023, 0.111, 512) if series is RX else (360 / 4096, 0.229, 2048)
        )
        self._steps_per_s = rpm * 6 / self.step_deg
        self.place, self._moved_s = float(self.centre), time.monotonic()
        self.alarm, self.blocked, self.silent, self.garbled = 0, False, False, 0
        self.set(model=64 if series is RX else 1020, high=2 * self.centre - 1, celsius=35)
        self.set(**{"torque_limit": 1023} if series is RX else {"mode": 3})

    def __getitem__(self, name):
        address, size = self.table[name]
        return int.from_bytes(self.memory[address : address + size], "little")

    def set(self, **values):
        for name, value in values.items():
            address, size = self.table[name]
            self.memory[address : address + size] = (value % 256**size).to_bytes(size, "little")

    @property
    def degrees(self):
        self.run()
        return (self.place - self.centre) * self.step_deg

    def run(self):
        now_s = time.monotonic()
        if self["torque"] and not (self.blocked or self.alarm):
            reach = (now_s - self._moved_s) * (self["speed"] or 1e6) * self._steps_per_s
            self.place += max(-reach, min(reach, self["goal"] - self.place))
        self._moved_s = now_s
        self.set(position=round(self.place), **{"error": self.alarm} if self.table is X else {})

    def obey(self, instruction, address, rest):
        self.run()
        if instruction == 2:
            return bytes(self.memory[address : address + int.from_bytes(rest, "little")])
        if self.table is X and address == X["torque"][0] and rest[0] and not self["torque"]:
            self.place %= 4096  # without torque, it counts on past the ends of its turn
        self.memory[address : address + len(rest)] = rest
        if self.table is RX and address == RX["goal"][0]:
            self.set(torque=1)
        return b""


def crc16(data):
    crc = 0
    for byte in data:
        crc ^= byte << 8
        for _ in range(8):
            crc = (crc << 1 ^ 0x8005 * (crc >> 15)) & 0xFFFF
    return struct.pack("<H", crc)


class Bus:
    def __init__(self, series, latency_s=0.0):
        """A USB adapter holds each answer back for up to 16 ms."""
        self.latency_s, self.on_request = latency_s, lambda: None
        self.servos = {number: Servo(series) for number in (1, 2, 3)}
        self._master, self._slave = pty.openpty()
        tty.setraw(self._slave)
        self.port = os.ttyname(self._slave)
        self._answer = self._protocol_1 if series is RX else self._protocol_2
        self._plugged = True
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    @property
    def degrees(self):
        return [servo.degrees for servo in self.servos.values()]

    @property
    def goals_deg(self):
        return [(servo["goal"] - servo.centre) * servo.step_deg for servo in self.servos.values()]

    def unplug(self):
        if self._plugged:
            self._plugged = False
            self._thread.join()
            os.close(self._master)
            os.close(self._slave)

    def _serve(self):
        while self._plugged:
            if select.select([self._master], [], [], 0.02)[0]:
                waiting = os.read(self._master, 4096)
                while waiting:
                    size = 4 + waiting[3] if self._answer == self._protocol_1 else 7 + waiting[5]
                    self._reply(waiting[:size])
                    waiting = waiting[size:]

    def _reply(self, packet):
        servo = self.servos.get(packet[2 if self._answer == self._protocol_1 else 4])
        if servo and not servo.silent:
            reply = bytearray(self._answer(servo, packet))
            if servo.garbled:
                servo.garbled -= 1
                reply[-1] ^= 0x55
            self.on_request()
            time.sleep(self.latency_s)
            os.write(self._master, reply)

    def _protocol_1(self, servo, packet):
        assert packet[:2] == b"\xff\xff" and packet[-1] == ~sum(packet[2:-1]) & 255
        data = servo.obey(packet[4], packet[5], packet[6:-1])
        body = bytes([packet[2], len(data) + 2, servo.alarm]) + data
        return b"\xff\xff" + body + bytes([~sum(body) & 255])

    def _protocol_2(self, servo, packet):
        assert packet[:4] == b"\xff\xff\xfd\x00" and packet[-2:] == crc16(packet[:-2])
        data = servo.obey(packet[7], int.from_bytes(packet[8:10], "little"), packet[10:-2])
        reply = packet[:5] + struct.pack("<HBB", len(data) + 4, 0x55, 128 * bool(servo.alarm)) + data
        return reply + crc16(reply)
