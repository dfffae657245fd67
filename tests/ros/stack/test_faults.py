"""Each fault, injected while the robot drives. Delays are in the world's time."""

import signal

import pytest
from action_msgs.msg import GoalStatus

from rig.stack import SOUNDSEEK
from soundseek_msgs.action import Seek

QUICK_S, LOST_S = 0.5, 2.0
FAR = ("go", 3, 0)


def cancel(stack):
    goal = stack.send(FAR)
    stack.get_moving()
    goal.cancel()
    assert stack.stop_delay_s() <= QUICK_S
    assert (goal.status, goal.result.ending) == (GoalStatus.STATUS_CANCELED, Seek.Result.CANCELLED)


def runstop(stack):
    goal = stack.send(FAR)
    stack.get_moving()
    stack.world.topics.runstopped = True
    assert stack.stop_delay_s(mend=lambda: setattr(stack.world.topics, "runstopped", False)) <= QUICK_S
    assert goal.result.ending == Seek.Result.FAULT and "runstop" in goal.result.message


def mode_change(stack):
    goal = stack.send(FAR)
    stack.get_moving()
    stack.world.topics.mode = "position"
    assert stack.stop_delay_s() <= QUICK_S
    assert "position mode" in goal.result.message and stack.world.topics.mode == "position"


def ctrl_c_on_the_command(stack):
    stack.plan(FAR)
    stack.processes.start("command", [*SOUNDSEEK, "seek"])
    stack.get_moving()
    (command,) = stack.signal(signal.SIGINT, "command")
    assert stack.stop_delay_s() <= QUICK_S
    assert command.wait(20) == 130 and "Cancelled" in stack.processes.log("command")


def ctrl_c_on_the_launch(stack):
    stack.send(FAR)
    stack.get_moving()
    nodes = stack.signal(signal.SIGINT, "seek", "bridge", "guard")
    assert stack.stop_delay_s() <= QUICK_S
    assert [node.wait(20) for node in nodes] == [0, 0, 0]


def stall_the_bridge(stack):
    goal = stack.send(FAR)
    stack.get_moving()
    bridge = stack.processes.running["bridge"]
    bridge.send_signal(signal.SIGSTOP)
    assert stack.stop_delay_s(mend=lambda: bridge.send_signal(signal.SIGCONT)) <= LOST_S
    assert goal.result.ending == Seek.Result.FAULT


def lose(name):
    def inject(stack):
        goal = stack.send(FAR)
        stack.get_moving()
        stack.world.silent.add(name)
        assert stack.stop_delay_s(mend=stack.world.silent.clear) <= LOST_S
        assert goal.result.ending == Seek.Result.FAULT

    inject.__name__ = f"lose_{name}"
    return inject


def kill(name):
    def inject(stack):
        goal = stack.send(FAR)
        stack.get_moving()
        (node,) = stack.signal(signal.SIGKILL, name)
        node.wait()
        assert stack.stop_delay_s() <= LOST_S
        assert name == "seek" or goal.result.ending == Seek.Result.FAULT

    inject.__name__ = f"kill_{name}"
    return inject


def kill_in_nav2(name):
    def inject(stack):
        goal = stack.send(FAR)
        stack.get_moving()
        fault_s = stack.world.time_s
        stack.nav2_behaves(f"dead {name}")
        stack.run_until(lambda: goal.done, LOST_S)
        assert stack.world.time_s - fault_s + stack.stop_delay_s() <= LOST_S
        assert goal.result.ending == Seek.Result.FAULT and name in goal.result.message

    inject.__name__ = f"kill_{name}"
    return inject


def look_away(stack):
    goal = stack.send(FAR)
    stack.get_moving()
    down_rad = stack.world.topics.head_rad
    stack.world.aim_head(0.0, 0.0)
    assert stack.stop_delay_s(mend=lambda: stack.world.aim_head(*down_rad)) <= LOST_S
    assert "no longer sees the floor" in goal.result.message


_SERVERS = ("bt_navigator", "controller_server", "planner_server", "behavior_server")
_EVERYWHERE = [cancel, runstop, lose("audio"), lose("pose"), kill("seek"), ctrl_c_on_the_launch]
FAULTS = {
    "cmd_vel": [
        mode_change,
        look_away,
        stall_the_bridge,
        lose("scan"),
        ctrl_c_on_the_command,
        kill("bridge"),
        *_EVERYWHERE,
    ],
    "nav2_jazzy": [
        *map(kill_in_nav2, _SERVERS),
        lose("slam"),
        lose("depth"),
        kill("guard"),
        kill("bridge"),
        *_EVERYWHERE,
    ],
    "nav2_humble": [kill("bridge")],
    "stretch_body": [runstop, lose("pose"), ctrl_c_on_the_launch],
}


@pytest.mark.parametrize(
    ("backend", "fault"),
    [(backend, fault) for backend, faults in FAULTS.items() for fault in faults],
    ids=lambda value: getattr(value, "__name__", value),
)
def test_the_base_is_told_to_stop_in_time_and_stays_stopped(stack, backend, fault):
    fault(stack.use(backend))
