"""A scenario as time passes: its sources sound, walk, ride along and answer."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from soundseek.geometry import Pose
from soundseek.hearing.features import RATE_HZ
from soundseek_sim.acoustics import EAR_HEIGHT_M, Acoustics, Parts, Source
from soundseek_sim.heads import Head
from soundseek_sim.household_sounds import household_sound
from soundseek_sim.noise import robot_noise, room_tone
from soundseek_sim.people import Person
from soundseek_sim.scenarios.scenario import Scenario, ScenarioSource, Walk
from soundseek_sim.soundscape import FULL_SCALE_DB_SPL, Emitter, Soundscape

QUESTION_S, QUESTION_DB = 1.2, 72.0
ANSWER_AFTER_S = (1.0, 2.0)

_SPEAKER_HEIGHT_M = EAR_HEIGHT_M - 0.3
_FAINTEST_HEARD_DB = 25.0  # in a house with no room tone
_RETRACE_M = 0.3
_WAITS_WITHIN_M = 0.7  # of the robot's centre, so that any nearer approach is the robot's doing
_TONE_LOOP = 5 * RATE_HZ


@dataclass
class _Carried:
    """A source on the robot. It turns with the ears, so they always hear it as they did at one pose."""

    source: Source
    fixed: Acoustics
    pose: Pose

    def response(self, pose: Pose, head: Head) -> np.ndarray:
        return self.fixed.response(self.pose, head)

    def follow(self, head: Head) -> Callable[[Pose], Parts]:
        parts = self.fixed.follow(head)(self.pose)
        return lambda _: parts

    def levels_db(self, xy_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.fixed.levels_db(xy_m)


class World:
    """Each agent gets a World of its own. `places` is where each of the scenario's sources is now."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.time_s = 0.0
        self.places = [source.place for source in scenario.sources]
        self._rng = np.random.default_rng(scenario.seed)
        self._walked_m = [0.0] * len(self.places)
        self._emitters = [self._emitter(source, scenario.start) for source in scenario.sources]
        self._question: Emitter | None = None
        tone = None
        if scenario.room_tone_db is not None:
            gain = 10 ** ((scenario.room_tone_db - FULL_SCALE_DB_SPL) / 20)
            tone = (gain * room_tone(self._rng, _TONE_LOOP, scenario.head)).astype(np.float32)
        self.soundscape = Soundscape(scenario.head, self._emitters, scenario.seed, ambience=tone)

    @property
    def people(self) -> list[Person]:
        return self.scenario.people(self.places)

    @property
    def sounding(self) -> list[bool]:
        """Whether each source is in one of its turns."""
        now = round(self.time_s * RATE_HZ)
        return [bool(emitter.turns_between(now - 1, now)) for emitter in self._emitters]

    def advance(self, pose: Pose, n_samples: int) -> np.ndarray:
        """The next block of audio, during which the robot moves on to `pose`."""
        self.move_on(self.time_s + n_samples / RATE_HZ, pose)
        return self.soundscape.advance(pose, n_samples)

    def window(self, pose: Pose, end_s: float) -> np.ndarray:
        """The second before `end_s`, heard standing at a pose."""
        self.move_on(end_s, pose)
        return self.masked(self.soundscape.window(pose, end_s))

    def masked(self, window: np.ndarray) -> np.ndarray:
        if self.scenario.noise_under_db is None:
            return window
        noise = robot_noise(self._rng, window.shape[1])
        gain = window.std() / noise.std() * 10 ** (-self.scenario.noise_under_db / 20)
        return window + noise * np.float32(gain)

    def ask(self, pose: Pose) -> None:
        """The robot calls out, and hears itself do so. Whoever answers, and heard it, sounds again."""
        if self._question:
            assert self._question.on_s
            if self.time_s < self._question.on_s[0][1]:
                return
            self.soundscape.emitters.remove(self._question)
        end_s, place = self.time_s + QUESTION_S, Source(pose.x_m, pose.y_m, _SPEAKER_HEIGHT_M)
        voice = ScenarioSource(
            "question", household_sound("speech"), place, QUESTION_DB, ((self.time_s, end_s),), rides=True
        )
        self._question = self._emitter(voice, pose)
        self.soundscape.emitters.append(self._question)
        floor_db = max(self.scenario.room_tone_db or 0, _FAINTEST_HEARD_DB)
        for source, place, emitter in zip(self.scenario.sources, self.places, self._emitters, strict=True):
            if source.answers and source.on_s and emitter.on_s:
                # Sound loses as much from the robot to the source as it does the other way.
                loss_db = self.scenario.acoustics(place).levels_db(pose.xy_m[None])[0][0]
                if QUESTION_DB + loss_db >= floor_db:
                    start_s = end_s + self._rng.uniform(*ANSWER_AFTER_S)
                    turn = start_s, start_s + source.on_s[0][1] - source.on_s[0][0]
                    if not any(on < turn[1] and turn[0] < off for on, off in emitter.on_s):
                        emitter.on_s = sorted([*emitter.on_s, turn])

    def _emitter(self, source: ScenarioSource, pose: Pose) -> Emitter:
        acoustics = self.scenario.acoustics(source.place)
        if source.rides:
            acoustics = _Carried(acoustics.source, acoustics, pose)
        return Emitter(acoustics, source.sound, source.level_db - FULL_SCALE_DB_SPL, source.on_s)

    def move_on(self, time_s: float, pose: Pose) -> None:
        """Let the time pass, with the robot at `pose`."""
        for index, source in enumerate(self.scenario.sources):
            if source.rides:
                x_m, y_m = pose.to_world(self.scenario.start.to_local(source.place[:2])).tolist()
                self.places[index] = source.place._replace(x_m=x_m, y_m=y_m)
            elif source.walk:
                self._walk(index, source.walk, time_s, pose)
        self.time_s = time_s

    def _walk(self, index: int, walk: Walk, time_s: float, pose: Pose) -> None:
        source, emitter = self.scenario.sources[index], self._emitters[index]
        marks_m = np.append(0, np.cumsum(np.linalg.norm(np.diff(walk.path_m, axis=0), axis=1)))

        def place_after(along_m: float) -> Source:
            x_m, y_m = (float(np.interp(along_m, marks_m, column)) for column in walk.path_m.T)
            return source.place._replace(x_m=x_m, y_m=y_m)

        step_m = walk.speed_m_s * max(time_s - max(self.time_s, walk.at_s), 0)
        ahead = place_after(self._walked_m[index] + step_m)
        gap_m, old_gap_m = (Person(*place[:3]).gap_m(pose.xy_m) for place in (ahead, self.places[index]))
        if not (source.person and gap_m < min(_WAITS_WITHIN_M, old_gap_m)):
            self._walked_m[index] += step_m
            self.places[index] = ahead
        if emitter.turns_between(round(self.time_s * RATE_HZ), round(time_s * RATE_HZ)):
            traced_m = _RETRACE_M * math.floor(self._walked_m[index] / _RETRACE_M + 0.5)
            emitter.acoustics = self.scenario.acoustics(place_after(traced_m))
