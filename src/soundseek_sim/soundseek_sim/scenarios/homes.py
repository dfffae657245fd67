"""The generator of lived-in homes. It writes what a user could: the contents of a scenario file."""

import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from soundseek.errors import InputError
from soundseek.geometry import Pose
from soundseek_sim import materials
from soundseek_sim.acoustics import Source
from soundseek_sim.heads import load_head
from soundseek_sim.household_sounds import MAKERS
from soundseek_sim.people import Person
from soundseek_sim.scenarios.file import VERSION
from soundseek_sim.scenarios.furnishing import Furnisher
from soundseek_sim.scenarios.placing import way_to_walk_m
from soundseek_sim.scenarios.scenario import Box, Scenario
from soundseek_sim.scenarios.starts import choose_start
from soundseek_sim.scenarios.target import Target
from soundseek_sim.scenes import Scene
from soundseek_sim.scenes.generator import SPLITS, Piece
from soundseek_sim.scoring import DETOUR

Entry = dict[str, Any]
WANTED = ("phone", "alarm", "shout")
HOUSEHOLD = ("tv", "fridge", "dishes", "speech")
SEEK_S, IDLE_S = 180.0, 290.0  # 100 idle episodes make eight hours

# dB SPL at 1 m.
_LEVELS_DB = {
    "phone": (65, 75),
    "alarm": (80, 88),
    "shout": (72, 82),
    "tv": (55, 65),
    "fridge": (40, 48),
    "dishes": (55, 65),
    "speech": (55, 62),
}
# Ranges of the seconds for which a sound is on, and then off. The others never stop.
_TURNS_S = {
    "phone": ((2, 2), (4, 4)),
    "shout": ((2, 3), (3, 8)),
    "dishes": ((5, 20), (10, 40)),
    "speech": ((3, 8), (3, 15)),
}
_WOOD = materials.WOODEN_FURNITURE
# What a sound stands on, and its height above the floor.
_STANDS = {
    "phone": (Piece(1.4, 0.8, 0.75, _WOOD, by_a_wall=False), 0.8),
    "shout": (Piece(1.7, 0.45, 0.25, materials.UPHOLSTERY, by_a_wall=False), 0.3),
    "tv": (Piece(1.2, 0.4, 0.5, _WOOD), 1.0),
    "fridge": (Piece(0.6, 0.65, 1.8, _WOOD), 0.4),
    "dishes": (Piece(1.2, 0.6, 0.9, _WOOD), 1.0),
}
_MOUTH_M = 1.55
_FURNISHED_SHARES = (0.12, 0.2)
_HOMES_TRIED = 12


def generate_home(
    suite: str, building: Scene, index: int, seed: int, split: str, recordings: Mapping[str, Sequence[Path]]
) -> Entry | None:
    """Episode `index` of a suite, less its map and head, or None if the building is too small for it.

    An even episode needs a detour, if the building has one.
    """
    least_detour, best = DETOUR * (index % 2 == 0), None
    for attempt in range(2 * _HOMES_TRIED):
        cramped = attempt >= _HOMES_TRIED
        if best and (best[1] >= least_detour or cramped):
            break
        rng = np.random.default_rng([SPLITS.index(split), seed, index, attempt, *suite.encode()])
        made = _Home(rng, building, recordings, cramped).make(suite, WANTED[index // 2 % 3], least_detour)
        if made and (best is None or made[1] > best[1]):
            best = made
    return best and best[0]


def recordings_by_kind(files: Iterable[Path]) -> dict[str, list[Path]]:
    """A file is of the kind that its folder is named for, or else of the one that its name starts with."""
    kinds: dict[str, list[Path]] = {}
    for file in files:
        names = (file.parent.name.lower(), *(kind for kind in MAKERS if file.stem.lower().startswith(kind)))
        if not (kind := next((name for name in names if name in _LEVELS_DB), None)):
            advice = f"Put it in a folder named for one of {', '.join(_LEVELS_DB)}, or start its name so"
            raise InputError(file, f"a suite has to know what kind of sound this is. {advice}")
        kinds.setdefault(kind, []).append(file)
    return kinds


class _Home:
    def __init__(
        self,
        rng: np.random.Generator,
        building: Scene,
        recordings: Mapping[str, Sequence[Path]],
        cramped: bool,
    ) -> None:
        """A `cramped` home has room only for what the wanted sound stands on."""
        self._rng, self._building, self._recordings, self._cramped = rng, building, recordings, cramped
        self._furnisher = Furnisher(rng, building)

    def make(self, suite: str, kind: str, least_detour: float) -> tuple[Entry, float] | None:
        """The file's contents, and the detour that its start needs."""
        rng = self._rng
        kind = {"brief": "shout", "moving": "shout", "idle": "shout" if kind == "phone" else kind}.get(
            suite, kind
        )
        begins_s = round(rng.uniform(20, 30) + (IDLE_S - 20) * (suite == "idle"), 1)
        goal_s = round(4 * (begins_s + rng.uniform(1, 3))) / 4
        end_s = goal_s + SEEK_S
        household = HOUSEHOLD if suite == "idle" else rng.permutation(HOUSEHOLD)[: rng.integers(4)].tolist()
        # A named sound is not simply the newest: another begins at about the same time.
        rivals = [str(rng.choice([other for other in WANTED if other != kind]))] if suite == "named" else []
        # Furniture goes first, so that those who stand on the open floor are clear of it.
        standing = [kind] if suite != "moving" else []
        standing += [] if self._cramped else [*rivals, *household]
        stands = {name: self._stand(name) for name in standing}
        if not self._cramped:
            self._furnisher.fill(rng.uniform(*_FURNISHED_SHARES), least=2)
        if None in stands.values():
            return None
        wanted: Entry = self._source(kind, stands.get(kind), begins_s, end_s) | {"wanted": True}
        sources = [wanted]
        sources += [
            self._source(name, stands.get(name), begins_s + rng.uniform(-2, 1), end_s) for name in rivals
        ]
        sources += [self._source(name, stands.get(name), rng.uniform(0, 5), end_s) for name in household]
        if suite == "brief":
            wanted |= {"on_s": [[begins_s, begins_s + 3]], "answers": True}
        if suite == "moving":
            wanted["walks"] = self._walk(wanted["xyz_m"][:2], begins_s)
        if not (start := self._start(sources, least_detour)):
            return None
        goals = {"named": {"at_s": goal_s, "for": kind}, "idle": {"watch": ["alarm", "shout"]}}
        document = {
            "version": VERSION,
            "seed": int(rng.integers(2**31)),
            "robot": start[0] | {"motor_db": self._about(38, 48), "drift": 0.02, "depth_noise": 0.01},
            "room_tone_db": self._about(30, 50),
            "time_limit_s": end_s,
            "goal": goals.get(suite, {"at_s": goal_s}),
            "sources": sources,
            "furniture": [_entry_of(box) for box in self._furnisher.boxes],
        }
        return document, start[1]

    def _about(self, low: float, high: float) -> float:
        return round(self._rng.uniform(low, high), 1)

    def _stand(self, kind: str) -> Entry | None:
        """Place what a sound stands on. The keys that this gives its source, or None if there is no room."""
        if kind not in _STANDS:
            return {}
        piece, z_m = _STANDS[kind]
        if self._cramped or (kind == "phone" and self._rng.random() < 0.6):
            piece = piece._replace(by_a_wall=True)
        if not (placed := self._furnisher.add(piece, person=kind == "shout")):
            return None
        box, facing_rad = placed
        shares = self._rng.uniform(0.1, 0.9, 2) if kind in ("phone", "dishes") else np.full(2, 0.5)
        if kind == "shout":  # the head is at one end
            shares[int(np.ptp(box.y_m) > np.ptp(box.x_m))] = self._rng.choice([0.08, 0.92])
        x_m, y_m = (
            round(float(low + share * (high - low)), 2)
            for (low, high), share in zip((box.x_m, box.y_m), shares, strict=True)
        )
        return {"xyz_m": [x_m, y_m, z_m]} | ({"facing_deg": math.degrees(facing_rad)} if kind == "tv" else {})

    def _source(self, kind: str, stand: Entry | None, from_s: float, end_s: float) -> Entry:
        files = self._recordings.get(kind)
        sound = (
            str(files[int(self._rng.integers(len(files)))])
            if files
            else f"{kind}-{self._rng.integers(10**6)}"
        )
        source: Entry = {"name": kind, "sound": sound, "level_db": self._about(*_LEVELS_DB[kind])}
        if stand:
            source |= stand
        elif kind == "alarm":
            source["xyz_m"] = [
                *self._furnisher.open_place_m().tolist(),
                round(float(self._building.ceiling_m) - 0.05, 2),
            ]
        elif kind not in ("shout", "speech"):
            source["xyz_m"] = [*self._furnisher.open_place_m().tolist(), _STANDS[kind][1]]
        else:
            source["xyz_m"] = [*self._furnisher.open_place_m().tolist(), _MOUTH_M]
            source |= {"person": True, "facing_deg": round(self._rng.uniform(-180, 180))}
        if kind in _TURNS_S:
            source["on_s"], time_s = [], round(from_s, 1)
            while time_s < end_s:
                on_s, off_s = (self._about(*span) for span in _TURNS_S[kind])
                source["on_s"].append([time_s, round(time_s + on_s, 1)])
                time_s = round(time_s + on_s + off_s, 1)
        elif kind == "alarm":  # its pauses are in the sound
            source["on_s"] = [[round(from_s, 1), end_s]]
        return source

    def _walk(self, from_m: list[float], at_s: float) -> Entry:
        """To a place about 4 m off, more slowly than the robot drives."""
        places_m = [self._furnisher.open_place_m().tolist() for _ in range(10)]
        to_m = min(places_m, key=lambda place_m: abs(math.dist(place_m, from_m) - 4))
        return {"to_m": to_m, "speed_m_s": round(self._rng.uniform(0.1, 0.2), 2), "at_s": at_s}

    def _start(self, sources: list[Entry], least_detour: float) -> tuple[Entry, float] | None:
        boxes = tuple(self._furnisher.boxes)
        furnished = Scenario("", self._building, load_head("adult"), Pose(0, 0), (), boxes)
        if walks := sources[0].get("walks"):
            from_m, to_m = np.array([sources[0]["xyz_m"][:2], walks["to_m"]])
            if way_to_walk_m(furnished.scene, from_m, to_m) is None:
                return None
        people = [box.outline for box in boxes if box.person]
        people += [Person(*source["xyz_m"]).outline for source in sources if source.get("person")]
        target = Target(furnished, Source(*sources[0]["xyz_m"]), sources[0].get("person", False))
        if not (found := choose_start(self._rng, furnished.scene, target, people, least_detour)):
            return None
        start, detour = found
        return {"x_m": start.x_m, "y_m": start.y_m, "yaw_deg": round(math.degrees(start.yaw_rad))}, detour


def _entry_of(box: Box) -> Entry:
    entry = {"x_m": list(box.x_m), "y_m": list(box.y_m), "height_m": box.height_m}
    return entry | {key: True for key in ("person", "soft") if getattr(box, key)}
