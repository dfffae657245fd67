"""The seek node: it serves the Seek action, by running a policy on `hearing` and sending Drive goals."""

import math
from dataclasses import dataclass
from typing import Annotated

from geometry_msgs.msg import Point
from rclpy.action import ActionClient
from std_msgs.msg import Empty

from soundseek.errors import SoundseekError
from soundseek.geometry import Pose
from soundseek.orders import Command, DriveState, Ending, GoTo, SourceEstimate, Turn
from soundseek.policies import make_policy
from soundseek.policies.seek import Seek
from soundseek.support.parameters import About
from soundseek_msgs.action import Drive
from soundseek_msgs.action import Seek as SeekAction
from soundseek_ros.actions import SentGoal, ServedGoal, serve
from soundseek_ros.node import NEWEST, Health, SoundseekNode, run
from soundseek_ros.parameters import declare
from soundseek_seek import LONGEST_S
from soundseek_seek.display import Display, source_message
from soundseek_seek.inputs import Inputs
from soundseek_seek.rehearsal import rehearse

_TICK_S = 0.1
_REPORT_EVERY_S = 0.45
# The bridge has to hear `seeking` before it gets a goal.
_LEAD_S = 0.3


@dataclass(frozen=True)
class Settings:
    policy: Annotated[str, About("soundseek, afp, or a class of your own as file.py:Class")]
    time_limit_s: Annotated[float, About("How long a seek may take, unless its goal says", (1, LONGEST_S))]
    silence_limit_s: Annotated[
        float, About("How long to stand and hear nothing before giving up", (1, LONGEST_S))
    ]
    ready_limit_s: Annotated[
        float, About("How long a new seek waits for audio, a pose and the base", (1, 600))
    ]


@dataclass
class _Job:
    goal: ServedGoal
    accepted_s: float
    seek: Seek | None = None  # until all is ready
    drive: SentGoal | None = None
    pose: Pose | None = None
    path_m: float = 0.0
    reported_s: float = -math.inf


class SeekNode(SoundseekNode):
    def __init__(self) -> None:
        super().__init__("seek")
        self._settings = declare(self, Settings, "seek")
        rehearse(policy := make_policy(self._settings.policy))
        self._job: _Job | None = None
        self._inputs = Inputs(self, self._tick, policy.wants_raw)
        self._display = Display(self)
        self._seeking = self.create_publisher(Empty, "seeking", NEWEST)
        self._drive = ActionClient(self, Drive, "drive")
        self._server = serve(self, SeekAction, "seek", self._accept, self._start)
        self.every(_TICK_S, self._tick)

    def health(self) -> Health:
        return Health([], {"policy": self._settings.policy, "seeking": self._job is not None})

    def close(self) -> bool:
        self._finish(SeekAction.Result.FAULT, "the seek node was shut down")
        return True

    def _accept(self, request: SeekAction.Goal) -> bool:
        valid = 0 <= request.time_limit_s <= LONGEST_S and math.isfinite(request.direction_rad)
        return valid and self._job is None and not self.closing

    def _start(self, goal: ServedGoal) -> None:
        if self._job is None:
            self._job = _Job(goal, self.steady_s())
        else:
            # Two goals came so close together that both were accepted.
            result = SeekAction.Result(ending=SeekAction.Result.FAULT, message="another seek is running")
            goal.finish(result, succeeded=False)

    def _tick(self) -> None:
        self.inbox.empty()
        job = self._job
        if job is None:
            return
        self._seeking.publish(Empty())
        problems = self._inputs.problems()
        reason = "; ".join(problem.reason for problem in problems)
        waited_s = self.steady_s() - job.accepted_s
        if job.goal.handle.is_cancel_requested:
            self._finish(SeekAction.Result.CANCELLED, "the seek was cancelled")
        elif problems and (job.seek or any(problem.needs_person for problem in problems)):
            self._finish(SeekAction.Result.FAULT, reason)
        elif job.seek:
            self._step(job, job.seek)
        elif not problems and waited_s > _LEAD_S and self._drive.server_is_ready():
            job.seek = self._new_seek(job.goal.handle.request)
        elif waited_s > self._settings.ready_limit_s:
            self._finish(SeekAction.Result.FAULT, reason or "the bridge does not serve Drive")
        if self._job and abs(self.steady_s() - job.reported_s) > _REPORT_EVERY_S:
            self._report(job)

    def _new_seek(self, request: SeekAction.Goal) -> Seek:
        toward_rad = self._inputs.pose.yaw_rad + request.direction_rad if request.has_direction else None
        time_limit_s = request.time_limit_s or self._settings.time_limit_s
        return Seek(
            make_policy(self._settings.policy, toward_rad), time_limit_s, self._settings.silence_limit_s
        )

    def _step(self, job: _Job, seek: Seek) -> None:
        state = DriveState.DONE
        if job.drive and job.drive.lost:
            self._finish(SeekAction.Result.FAULT, "the bridge did not answer a Drive goal")
            return
        if job.drive and not job.drive.done:
            state = DriveState.BUSY
        elif job.drive:
            result, job.drive = job.drive.result, None
            if result is None or result.ending not in (Drive.Result.REACHED, Drive.Result.BLOCKED):
                self._finish(
                    SeekAction.Result.FAULT, (result and result.message) or "somebody else stopped the drive"
                )
                return
            state = DriveState.DONE if result.ending == Drive.Result.REACHED else DriveState.BLOCKED
        observation = self._inputs.observe(state)
        job.path_m += math.dist((job.pose or observation.pose).xy_m, observation.pose.xy_m)
        job.pose = observation.pose
        try:
            command = seek.step(observation)
        except SoundseekError as error:
            self._finish(SeekAction.Result.FAULT, str(error))
            return
        if seek.result:
            self._finish(_code(seek.result.ending), seek.result.reason)
        elif command is not None:
            self._send(job, command)

    def _send(self, job: _Job, command: Command) -> None:
        if isinstance(command, GoTo):
            job.drive = SentGoal(
                self._drive, Drive.Goal(target=Point(x=float(command.x_m), y=float(command.y_m)))
            )
        elif isinstance(command, Turn):
            job.drive = SentGoal(self._drive, Drive.Goal(turn=True, turn_rad=float(command.angle_rad)))
        elif job.drive:
            job.drive.cancel()
            job.drive = None

    def _report(self, job: _Job) -> None:
        job.reported_s = self.steady_s()
        feedback = SeekAction.Feedback(
            phase=job.seek.phase.value if job.seek else "starting",
            elapsed_s=job.reported_s - job.accepted_s,
            path_m=job.path_m,
            heard=self._inputs.heard,
            pose=self._inputs.pose_message,
        )
        self._add_source(job, feedback)
        job.goal.handle.publish_feedback(feedback)

    def _finish(self, ending: int, message: str) -> None:
        job, self._job = self._job, None
        if job is None:
            return
        if job.drive:
            job.drive.cancel()
        result = SeekAction.Result(
            ending=ending, message=message, stopped_at=self._inputs.pose_message, path_m=job.path_m
        )
        self._add_source(job, result)
        job.goal.finish(result, ending == SeekAction.Result.ARRIVED)
        self.get_logger().info(f"the seek ended: {message}")

    def _add_source(self, job: _Job, message: SeekAction.Feedback | SeekAction.Result) -> None:
        if job.seek is None:
            return
        source: SourceEstimate | None = job.seek.result.source if job.seek.result else job.seek.policy.source
        frame = self._inputs.pose_message.header.frame_id
        self._display.show(job.seek, source, frame)
        if source:
            message.has_source, message.source = True, source_message(source, self.now_s(), frame)


def _code(ending: Ending) -> int:
    return getattr(SeekAction.Result, ending.name)


def main() -> None:
    run(SeekNode)


if __name__ == "__main__":
    main()
