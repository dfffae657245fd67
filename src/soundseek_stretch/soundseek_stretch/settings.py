"""The bridge's parameters."""

from dataclasses import dataclass
from typing import Annotated

from soundseek.errors import InputError
from soundseek.planning.driving import Limits
from soundseek.support.parameters import About
from soundseek_stretch.backends import BACKENDS


@dataclass(frozen=True)
class Settings:
    backend: Annotated[str, About("What moves the base", choices=tuple(BACKENDS))]
    world_frame: Annotated[str, About("The frame of poses, maps and goals: Nav2's, or else the odometry's")]
    base_frame: Annotated[str, About("The frame on the floor that the base turns about, with x ahead")]
    ears_parent_frame: Annotated[str, About("The frame that the ears are fixed to")]
    ears_xyz_m: Annotated[list[float], About("The point between the ears, in that frame", (-3, 3), length=3)]
    ears_rpy_rad: Annotated[
        list[float],
        About("Their roll, pitch and yaw. A wrong yaw turns every bearing", (-6.3, 6.3), length=3),
    ]
    tf_topic: Annotated[str, About("Where transforms come. Static ones come on this name plus `_static`")]
    scan_topic: Annotated[str, About("The lidar. Empty if there is none")]
    depth_topic: Annotated[
        str, About("The depth image, with `camera_info` beside it. Empty if there is none")
    ]
    only_seen_floor: Annotated[
        bool, About("Enter only floor that the camera sees, and tilt a Stretch's head down to see it")
    ]
    map_topic: Annotated[str, About("The map that Nav2 plans on")]
    cmd_vel_topic: Annotated[
        str, About("Where the base takes velocities. With Nav2, turns and stops go there")
    ]
    cmd_vel_stamped: Annotated[bool, About("Whether that topic takes TwistStamped")]
    nav2_namespace: Annotated[str, About("Nav2's namespace, such as /robot1")]
    driver: Annotated[
        str, About("Whose runstop, homing and mode to heed", choices=("stretch3", "stretch4", "none"))
    ]
    driver_namespace: Annotated[str, About("That driver's namespace")]
    joint_states_topic: Annotated[str, About("That driver's joint states")]
    stow_joints: Annotated[list[str], About("The joints that must be stowed before the base moves")]
    stow_lowest: Annotated[list[float], About("Each one's lowest stowed position, in m or rad", (-10, 10))]
    stow_highest: Annotated[list[float], About("Each one's highest stowed position", (-10, 10))]
    radius_m: Annotated[float, About("The base's radius. Too small, and it hits door frames", (0.05, 1))]
    speed_m_s: Annotated[
        float, About("The top speed. A Nav2 that you start yourself keeps its own", (0.02, 1))
    ]
    acceleration_m_s2: Annotated[
        float, About("How fast the base brakes. Too high, and it brakes late", (0.02, 5))
    ]
    turn_rate_rad_s: Annotated[float, About("The top turn rate, likewise", (0.1, 3))]
    turn_acceleration_rad_s2: Annotated[float, About("How fast the base stops turning", (0.1, 10))]

    def __post_init__(self) -> None:
        if not len(self.stow_joints) == len(self.stow_lowest) == len(self.stow_highest):
            raise InputError("stow_joints", "stow_lowest and stow_highest need one value for each joint")
        if self.backend != "nav2" and not (self.scan_topic or self.depth_topic):
            raise InputError("backend", f"{self.backend} would drive blind: set scan_topic or depth_topic")

    @property
    def checks_floor(self) -> bool:
        return self.only_seen_floor and bool(self.depth_topic)

    @property
    def moves_head(self) -> bool:
        return self.checks_floor and (self.driver == "stretch3" or self.backend == "stretch_body")

    @property
    def limits(self) -> Limits:
        return Limits(
            radius_m=self.radius_m,
            speed_m_s=self.speed_m_s,
            acceleration_m_s2=self.acceleration_m_s2,
            turn_rate_rad_s=self.turn_rate_rad_s,
            turn_acceleration_rad_s2=self.turn_acceleration_rad_s2,
        )

    @property
    def stowed(self) -> dict[str, tuple[float, float]]:
        return dict(zip(self.stow_joints, zip(self.stow_lowest, self.stow_highest, strict=True), strict=True))
