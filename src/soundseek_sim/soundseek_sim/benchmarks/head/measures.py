"""The head benchmark's measures. Each yields records that name their `measure`."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from soundseek.calibration.base import Example
from soundseek.calibration.fitting import Errors, directions_by, fit_and_judge
from soundseek.calibration.online import Learner
from soundseek.calibration.ridge import fit_ridge
from soundseek.calibration.sweep import RATE_HZ as SWEEP_RATE_HZ
from soundseek.calibration.sweep import probe_signal
from soundseek.calibration.takes import ExampleMaker
from soundseek.calibration.templates import fit_templates
from soundseek.calibration.turns import label_by_turns
from soundseek.geometry import angles_of, unit_vectors, wrap_angle
from soundseek.hearing import Hearing
from soundseek.hearing.corrections import Calibration
from soundseek.hearing.corrections.delay import WEIGHTINGS
from soundseek.hearing.corrections.ridge import Ridge
from soundseek.hearing.corrections.templates import Templates
from soundseek.hearing.features import RATE_HZ, ModelWindow, at_model_rate
from soundseek.neck.kinematics import LIMITS_RAD, paper_angles, rotation_of, sweep
from soundseek.neck.orienting import Orienter
from soundseek_sim.benchmarks.head.room import LOUDSPEAKERS_DEG, Place
from soundseek_sim.heads import Head

Record = dict[str, Any]
Take = tuple[np.ndarray, np.ndarray]  # a second of audio, and its direction

_TEST_PLACES_DEG = [(35, 5), (-70, -8), (160, 14), (-170, -15), (85, 0)]
_FIT_SECONDS, _ONLINE_SECONDS = 600, 120
# For online learning: how the ears are changed, and what the camera gives. Its view is to either side.
_MOUNT_RAD, _MISMATCH_DB = math.radians(10), 3.0
_VIEW_RAD, _LABEL_NOISE_RAD, _WRONG_LABELS = np.radians([35, 15]), math.radians(3), 0.2


class HeadBenchmark:
    """A calibration is fitted on the sweep's test signal, and tested on `sounds` from other places."""

    def __init__(self, sounds: Sequence[np.ndarray], clips: int, seed: int) -> None:
        self._sounds, self._clips, self._rng = sounds, clips, np.random.default_rng(seed)
        self._probe = [at_model_rate(probe_signal([], 2.0)[None, : 2 * SWEEP_RATE_HZ], SWEEP_RATE_HZ)[0]]
        self._loudspeakers = [Place(*angles) for angles in LOUDSPEAKERS_DEG]
        self._places = [Place(*angles) for angles in _TEST_PLACES_DEG]

    def calibration(self, head: Head) -> Iterator[Record]:
        poses = [(place, pose) for place in self._loudspeakers for pose in sweep()]
        chosen = [poses[index] for index in self._rng.permutation(len(poses))[:_FIT_SECONDS]]
        fits = [self._take(head, place, rotation_of(pose), self._probe) for place, pose in chosen]
        tests = {"sounds": self._tests(head, self._sounds), "noise": self._tests(head, [self._noise()])}
        started_s = time.perf_counter()
        examples = _examples(Templates, fits)
        fit_and_judge(Templates, examples)
        calibration, fit_s = fit_templates(examples), round(time.perf_counter() - started_s, 1)
        by_turns = fit_templates(self._by_turns(examples, chosen))
        for signal, takes in tests.items():
            heard = _examples(Templates, takes)
            for method, one in (
                ("uncalibrated", None),
                ("network", calibration),
                ("network, no labels", by_turns),
            ):
                figures = {"heard": len(heard), **_errors(one, heard)._asdict(), "fit_s": one and fit_s}
                yield {"measure": "sphere", "head": head.name, "signal": signal, "method": method, **figures}
        yield from self._ridge(head, fits, tests)
        for name, one in (("uncalibrated", None), ("network", calibration)):
            yield {"measure": "orienting", "head": head.name, "method": name, **self._orienting(head, one)}

    def online(self, before: Head, after: Head) -> Iterator[Record]:
        """The ears change to another head's, with one gain off and the mount turned."""
        gains = np.array([[10 ** (_MISMATCH_DB / 20)], [1]], np.float32)
        changed, mount = replace(after, aligned=after.aligned * gains), Rotation.from_euler("z", _MOUNT_RAD)
        learner = Learner()
        for _ in range(_ONLINE_SECONDS):
            # The camera sees a face. Sometimes the sound is really a radio's, which may be out of view.
            face, radio = (unit_vectors(*self._rng.uniform(-1, 1, 2) * _VIEW_RAD * (k, 1)) for k in (1, 3))
            place = self._loudspeakers[self._rng.integers(len(self._loudspeakers))]
            turn = _turn_for(place, radio if self._rng.random() < _WRONG_LABELS else face)
            label = face + self._rng.normal(0, _LABEL_NOISE_RAD, 3)
            learner.add(
                place.hear(self._rng, changed, turn * mount, self._sounds[::2]),
                RATE_HZ,
                label / np.linalg.norm(label),
            )
        sounds = self._sounds[1::2] or self._sounds
        old, new = (
            _examples(Templates, self._tests(h, sounds, m)) for h, m in ((before, None), (changed, mount))
        )
        for where, ahead in (("sphere", -1.0), ("camera's view", math.cos(_VIEW_RAD[0]))):
            runs = {
                "before_deg": (None, old),
                "changed_deg": (None, new),
                "learnt_deg": (learner.calibration, new),
            }
            errors = {
                name: _errors(one, [e for e in examples if e.direction[0] >= ahead]).lateral_deg
                for name, (one, examples) in runs.items()
            }
            removed = (errors["changed_deg"] - errors["learnt_deg"]) / (
                errors["changed_deg"] - errors["before_deg"]
            )
            labels = {"measure": "online", "heads": [before.name, after.name], "over": where}
            yield labels | errors | {"removed": round(removed, 2)}

    def _noise(self) -> np.ndarray:
        return self._rng.standard_normal(2 * RATE_HZ, np.float32)

    def _take(self, head: Head, place: Place, turn: Rotation, sounds: Sequence[np.ndarray]) -> Take:
        return place.hear(self._rng, head, turn, sounds), turn.inv().apply(place.direction)

    def _tests(self, head: Head, sounds: Sequence[np.ndarray], mount: Rotation | None = None) -> list[Take]:
        takes = []
        for number in range(self._clips):
            place = self._places[number % len(self._places)]
            turn = rotation_of(self._rng.uniform(-1, 1, 3) * (math.pi, *LIMITS_RAD[1:]) * (1, 0.7, 0.7))
            audio = place.hear(self._rng, head, turn * mount if mount is not None else turn, sounds)
            takes.append((audio, turn.inv().apply(place.direction)))
        return takes

    def _by_turns(
        self, examples: Sequence[Example], chosen: Sequence[tuple[Place, np.ndarray]]
    ) -> list[Example]:
        labelled = []
        for place in self._loudspeakers:
            own = [example for example in examples if chosen[example.take][0] is place]
            labelled += label_by_turns(own, rotation_of([chosen[example.take][1] for example in own]))
        return labelled

    def _ridge(self, head: Head, fits: Sequence[Take], tests: dict[str, list[Take]]) -> Iterator[Record]:
        """As the paper scores it: alpha and beta, over the front half."""
        examples = _examples(Ridge, fits)
        for signal, takes in tests.items():
            front = _examples(Ridge, [take for take in takes if take[1][0] > 0])
            true = np.transpose(paper_angles(np.array([example.direction for example in front])))
            for weighting in WEIGHTINGS:
                ridge = fit_ridge(examples, weighting)
                misses = np.abs([ridge.angles_rad(example.measured[Ridge]) for example in front] - true)
                alpha_deg, beta_deg = np.degrees(misses.mean(axis=0)).round(2).tolist()
                labels = {"measure": "ridge", "head": head.name, "signal": signal, "weighting": weighting}
                yield labels | {"alpha_deg": alpha_deg, "beta_deg": beta_deg}

    def _orienting(self, head: Head, calibration: Calibration | None) -> Record:
        """How far the neck points from a talker that it can face, two moves after a random pan."""
        hearing, misses_rad = Hearing(), []
        reachable = [place for place in self._places if abs(angles_of(place.direction)[0]) < LIMITS_RAD[0]]
        for trial in range(self._clips // 4):
            place, orienter = reachable[trial % len(reachable)], Orienter(seed=trial)
            joints_rad: Any = self._rng.uniform(-1, 1, 3) * LIMITS_RAD * (1, 0, 0)
            for move in range(2):
                orienter.add_joints(3.0 * move, joints_rad)
                audio = place.hear(self._rng, head, rotation_of(joints_rad), self._sounds)
                estimate = hearing.hear(audio, RATE_HZ, time_s=3.0 * move + 2.1)
                if calibration and estimate.heard:
                    window = ModelWindow(audio, Hearing.limit_hz(RATE_HZ))
                    estimate = calibration.correct(estimate, calibration.measure(window))
                joints_rad = orienter.decide(estimate)
            misses_rad.append(wrap_angle(joints_rad[:2] - angles_of(place.direction)))
        pan_deg, tilt_deg = np.degrees(np.abs(misses_rad)).T
        medians = {"median_pan_deg": np.median(pan_deg), "median_tilt_deg": np.median(tilt_deg)}
        return {
            name: round(float(value), 2)
            for name, value in (medians | {"within_3_deg": np.mean(pan_deg < 3)}).items()
        }


def _turn_for(place: Place, direction: np.ndarray) -> Rotation:
    """A pose of the head from which the place lies in this direction."""
    toward, own = (rotation_of(np.append(angles_of(vector), 0)) for vector in (place.direction, direction))
    return toward * own.inv()


def _examples(kind: type[Calibration], takes: Sequence[Take]) -> list[Example]:
    maker = ExampleMaker([kind])
    found = (
        maker.example(number, audio, RATE_HZ, direction) for number, (audio, direction) in enumerate(takes)
    )
    return [example for example in found if example]


def _errors(calibration: Calibration | None, examples: Sequence[Example]) -> Errors:
    return Errors.of(
        directions_by(calibration, examples), np.array([example.direction for example in examples])
    )
