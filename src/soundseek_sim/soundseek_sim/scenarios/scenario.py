"""One episode's ingredients, loaded and checked. Nothing here changes as the episode runs."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import shapely

from soundseek.geometry import Pose
from soundseek.policies.seek import TIME_LIMIT_S
from soundseek_sim.acoustics import Acoustics, Source, trace
from soundseek_sim.heads import Head
from soundseek_sim.materials import UPHOLSTERY, WOODEN_FURNITURE
from soundseek_sim.people import Person
from soundseek_sim.scenes import Scene
from soundseek_sim.scenes.plan import Block, with_blocks

MOTOR_DB = 36.0
_TRACES_KEPT = 16  # of places along a walk. Each holds about 15 MB
_MOUTH_UNDER_TOP_M = 0.12

Places = Sequence[Source] | np.ndarray  # for each source, x, y and z first


@dataclass(frozen=True)
class Box:
    """A piece of furniture, or a person who sits or lies still."""

    x_m: tuple[float, float]
    y_m: tuple[float, float]
    height_m: float
    person: bool = False
    soft: bool = False

    @property
    def outline(self) -> shapely.Polygon:
        return shapely.box(self.x_m[0], self.y_m[0], self.x_m[1], self.y_m[1])

    @property
    def block(self) -> Block:
        return Block(
            self.outline, self.height_m, UPHOLSTERY if self.person or self.soft else WOODEN_FURNITURE
        )

    def is_under(self, place: Source) -> bool:
        return self.x_m[0] <= place.x_m <= self.x_m[1] and self.y_m[0] <= place.y_m <= self.y_m[1]


@dataclass(frozen=True, eq=False)
class Walk:
    path_m: np.ndarray  # (n, 2), from the source's place
    speed_m_s: float
    at_s: float = 0.0


@dataclass(frozen=True, eq=False)
class ScenarioSource:
    name: str
    sound: np.ndarray  # mono at RATE_HZ
    place: Source  # at time 0
    level_db: float  # SPL at 1 m, while it sounds
    on_s: tuple[tuple[float, float], ...] | None = None  # None: it never stops
    wanted: bool = False
    answers: bool = False
    rides: bool = False  # on the robot
    person: bool = False  # who stands or walks there
    walk: Walk | None = None


@dataclass(frozen=True)
class Goal:
    at_s: float = 0.0
    labels: tuple[str, ...] = ()  # of the sounds to go to. With none, the robot chooses
    ask: bool = False  # the robot may call out
    watch: bool = False  # it is to stand by until such a sound comes


@dataclass(frozen=True, eq=False)
class Scenario:
    name: str
    building: Scene  # without the boxes
    head: Head
    start: Pose
    sources: tuple[ScenarioSource, ...]
    boxes: tuple[Box, ...] = ()
    goal: Goal = field(default_factory=Goal)
    time_limit_s: float = TIME_LIMIT_S
    room_tone_db: float | None = None
    motor_db: float = MOTOR_DB  # SPL at the ears, at full speed
    drift: float = 0.0
    depth_noise: float = 0.0
    seed: int = 0
    backend: str = "builtin"
    audiogoal: bool = False  # that task's camera, limit on steps and rule of success hold
    noise_under_db: float | None = None  # robot noise that keeps this far under each window's level

    @cached_property
    def scene(self) -> Scene:
        return with_blocks(self.building, [box.block for box in self.boxes])

    def with_cast(self, start: Pose, sources: Sequence[ScenarioSource]) -> "Scenario":
        """The same furnished building, which is not built again, with another start and other sources."""
        scenario = replace(self, start=start, sources=tuple(sources))
        vars(scenario)["scene"] = self.scene
        return scenario

    def people(self, places: Places) -> list[Person]:
        """Those who stand or walk, when the sources are at these places."""
        pairs = zip(self.sources, places, strict=True)
        return [Person(at[0], at[1], at[2] + _MOUTH_UNDER_TOP_M) for source, at in pairs if source.person]

    def bodies(self, places: Places) -> list[shapely.Geometry]:
        """Everybody's outline on the floor, those who lie or sit included."""
        return [box.outline for box in self.boxes if box.person] + [
            one.outline for one in self.people(places)
        ]

    def scene_for(self, place: Source) -> Scene:
        """A source inside a box is that box's own sound, as a fridge's is, and the box does not screen it."""
        others = [box for box in self.boxes if not (box.is_under(place) and place.z_m < box.height_m)]
        return (
            self.scene
            if len(others) == len(self.boxes)
            else with_blocks(self.building, [b.block for b in others])
        )

    def acoustics(self, place: Source) -> Acoustics:
        """How a source at a place sounds. Agents that run the same scenario share the tracing."""
        if self.backend == "soundspaces":  # whose sources sound the same all round
            place = place._replace(directivity=0.0)
        # The most recently used go last. An lru_cache would make a cycle, which keeps the memory too long.
        traced = self._traced.pop(place, None) or trace(self.scene_for(place), place, self.seed, self.backend)
        self._traced[place] = traced
        if len(self._traced) > _TRACES_KEPT + len(self.sources):
            del self._traced[next(iter(self._traced))]
        return traced

    @cached_property
    def _traced(self) -> dict[Source, Acoustics]:
        return {}
