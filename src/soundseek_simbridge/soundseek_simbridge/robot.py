"""The simulated robot node: a Stretch with ears, in real time or slower. It publishes /clock."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from geometry_msgs.msg import PoseStamped
from rosgraph_msgs.msg import Clock
from std_srvs.srv import Trigger

from soundseek.audio.windows import BLOCK_S, Block
from soundseek.hearing.features import RATE_HZ
from soundseek.policies import DEFAULT_POLICY
from soundseek.support.parameters import About
from soundseek_msgs.msg import Audio
from soundseek_ros.convert import audio_message, header, pose_message
from soundseek_ros.node import AUDIO, Health, SoundseekNode, run
from soundseek_ros.parameters import declare
from soundseek_ros.processes import Processes
from soundseek_sim.episodes import demo_episode
from soundseek_sim.robot import SimulatedRobot
from soundseek_sim.scenes import Scene, generate_scene, load_scene
from soundseek_sim.sounds import load_sound
from soundseek_simbridge.gazebo import GazeboRobot, gazebo_environment
from soundseek_simbridge.gazebo_world import VIEWS_HZ
from soundseek_simbridge.stretch_topics import CAMERA, SCAN_ANGLES_RAD, StretchTopics

# For whoever scores a run. No node of the robot reads it.
TRUE_POSE_TOPIC = "/simulator/true_pose"
RESET_SERVICE = "/simulator/reset"
_BLOCK = round(BLOCK_S * RATE_HZ)
_STEPS_A_VIEW = round(1 / VIEWS_HZ / BLOCK_S)


@dataclass(frozen=True)
class Settings:
    map: Annotated[str, About("A ROS map's YAML or a HouseExpo JSON. Empty generates a building")]
    sound: Annotated[str, About("A recording for the source to play. Empty is a ringing phone")]
    seed: Annotated[int, About("Chooses the building, the source and the start", (0, 2**32 - 1))]
    gazebo: Annotated[str, About("The conda prefix of a Gazebo to be the body. `make demo-gazebo` sets it")]


def scene_for(map_file: str, seed: int) -> Scene:
    """The user's map, or a home of the kind that training never sees."""
    return load_scene(map_file) if map_file else generate_scene(seed, "test", "home")


class RobotNode(SoundseekNode):
    def __init__(self) -> None:
        super().__init__("robot")
        settings = declare(self, Settings, "robot")
        scene = scene_for(settings.map, settings.seed)
        sound = load_sound(settings.sound) if settings.sound else None
        kind = GazeboRobot if settings.gazebo else SimulatedRobot
        self._robot = kind.for_episode(scene, demo_episode(scene, settings.seed), sound)
        self._gazebo = ExitStack()
        if isinstance(self._robot, GazeboRobot):
            folder = Path(self._gazebo.enter_context(TemporaryDirectory(prefix="soundseek-")))
            self._robot.start(Path(settings.gazebo), self._gazebo.enter_context(Processes(folder)))
        self._start = self._robot.pose
        self._steps = 0
        self._topics = StretchTopics(self)
        self._clock_publisher = self.create_publisher(Clock, "/clock", 10)
        self._audio_publisher = self.create_publisher(Audio, "audio", AUDIO)
        self._truth_publisher = self.create_publisher(PoseStamped, TRUE_POSE_TOPIC, 10)
        self.create_service(Trigger, RESET_SERVICE, self._on_reset)
        self.every(BLOCK_S, self._step)

    def health(self) -> Health:
        return Health([], {"collisions": self._robot.collisions})

    def close(self) -> bool:
        self._gazebo.close()
        return True

    def _on_reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._robot.base.pose = self._robot.base.odometry = self._start
        response.success = True
        return response

    def _step(self) -> None:
        robot, started_s = self._robot, self._robot.time_s
        robot.command(*self._topics.wanted)
        block = Block(robot.advance(_BLOCK), RATE_HZ, self._steps * _BLOCK, started_s)
        self._steps += 1
        self._clock_publisher.publish(Clock(clock=header(robot.time_s, "").stamp))
        self._topics.publish_state(robot.time_s, robot.odometry, robot.velocity)
        self._audio_publisher.publish(audio_message(block))
        self._truth_publisher.publish(pose_message(robot.pose, robot.time_s, "world"))
        if self._steps % _STEPS_A_VIEW == 0:
            self._topics.publish_depth(robot.time_s, robot.depth(CAMERA))
            self._topics.publish_scan(robot.time_s, robot.scan(SCAN_ANGLES_RAD))


def start_simulation(processes: Processes, robot: dict[str, object], policy: str = DEFAULT_POLICY) -> None:
    """This node, and the robot's own on its time."""
    gazebo = robot.get("gazebo")
    processes.start_node("robot", robot, **gazebo_environment(Path(str(gazebo))) if gazebo else {})
    processes.start_node("seek", {"use_sim_time": True, "policy": policy})
    for name in ("afp", "bridge", "guard"):
        processes.start_node(name, {"use_sim_time": True})


def main() -> None:
    run(RobotNode)


if __name__ == "__main__":
    main()
