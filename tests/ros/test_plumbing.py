"""What the nodes ask of rclpy, where its versions differ or it promises nothing."""

import sys
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
from action_msgs.msg import GoalStatus
from ament_index_python.packages import get_package_share_path
from geometry_msgs.msg import Point, Twist
from packaging.version import Version
from rclpy.action import ActionClient
from rclpy.qos import QoSProfile
from rclpy.serialization import deserialize_message
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Empty, String

from rig.stack import ROOT
from soundseek_bringup.checks import velocity_findings
from soundseek_msgs.action import Drive
from soundseek_msgs.msg import Lease
from soundseek_ros.actions import SentGoal, serve
from soundseek_ros.inbox import Inbox
from soundseek_ros.node import LATCHED, SoundseekNode

_STAMPED_SMOOTHER = """
from geometry_msgs.msg import TwistStamped
from soundseek_ros.node import ros_session
with ros_session([]) as session:
    session.add_node("velocity_smoother", "/").create_publisher(TwistStamped, "/stretch/cmd_vel", 1)
    session.spin_until(session.interrupted.is_set)
"""


def test_fields_are_checked_as_on_humble():
    with pytest.raises(AssertionError):
        Point(x=1)


def test_a_replaced_goal_may_expire_as_soon_as_its_status_is_final(listener):
    """Humble counts a result's lifetime from the goal's acceptance, and then forgets it at its next wait."""
    goals, late = [], []

    def start(goal):
        if goals:
            goals[-1].finish(Drive.Result(ending=Drive.Result.REPLACED), succeeded=False)
        goals.append(goal)

    def expire():
        for goal in goals:
            result = server._result_futures[bytes(goal.handle.goal_id.uuid)]
            late.append(not goal.handle.is_active and not result.done())

    server = serve(listener.node, Drive, "drive", lambda _: True, start)
    client = ActionClient(listener.node, Drive, "drive")
    listener.wait(client.server_is_ready)
    first = SentGoal(client, Drive.Goal())
    listener.wait(lambda: goals and first.accepted)
    SentGoal(client, Drive.Goal())
    listener.wait(lambda: expire() or first.done)
    assert not any(late)
    assert (first.status, first.result.ending) == (GoalStatus.STATUS_ABORTED, Drive.Result.REPLACED)


@pytest.mark.parametrize("raw", [False, True])
def test_the_inbox_keeps_messages_in_order_until_it_is_emptied(listener, raw):
    inbox, kept, heard = Inbox(listener.node), [], []
    inbox.collect(String, "words", kept.append, QoSProfile(depth=5), raw)
    listener.node.create_subscription(String, "words", heard.append, 5)
    publisher = listener.node.create_publisher(String, "words", 5)
    listener.wait(lambda: publisher.get_subscription_count() == 2)
    for word in "abc":
        publisher.publish(String(data=word))
    listener.wait(lambda: len(heard) == 3)
    assert not kept
    listener.wait(lambda: inbox.empty() or len(kept) == 3)
    assert [deserialize_message(message, String) if raw else message for message in kept] == heard


def test_this_rclpy_is_one_whose_internals_the_inbox_knows():
    (bounds,) = (
        e for e in ElementTree.parse(ROOT / "src/soundseek_ros/package.xml").iter() if e.text == "rclpy"
    )
    installed = ElementTree.parse(get_package_share_path("rclpy") / "package.xml").findtext("version")
    assert Version(bounds.get("version_gte")) <= Version(installed) < Version(bounds.get("version_lt"))


def test_the_steady_clock_ignores_a_step_of_the_systems(listener, monkeypatch):
    node = SoundseekNode("stepped")
    listener.session.executor.add_node(node)
    before_s = node.steady_s()
    monkeypatch.setattr(node, "get_clock", lambda: SimpleNamespace(now=lambda: Time(seconds=5)))
    assert node.now_s() == 5 and 0 <= node.steady_s() - before_s < 60


def test_the_guard_is_not_ready_until_simulated_time_runs(listener):
    beats = []
    listener.node.create_subscription(Empty, "guarding", beats.append, 1)
    listener.node.create_publisher(Lease, "lease", LATCHED).publish(Lease(cmd_vel_topic="/wheels"))
    listener.processes.start_node("guard", {"use_sim_time": True})
    listener.wait(
        lambda: listener.node.count_publishers("/wheels") and listener.node.count_publishers("guarding")
    )
    assert not listener.session.spin_until(lambda: beats, 1.0)
    clock = listener.node.create_publisher(Clock, "/clock", 1)
    listener.wait(lambda: clock.publish(Clock(clock=Time(seconds=100).to_msg())) or beats)


def test_the_doctor_names_velocities_that_do_not_reach_the_wheels(listener):
    listener.node.create_subscription(Twist, "/stretch/cmd_vel", print, 1)
    listener.session.add_node("controller_server", "/").create_publisher(Twist, "/stretch/cmd_vel", 1)
    assert not list(velocity_findings(listener.node))
    listener.session.add_node("behavior_server", "/").create_publisher(Twist, "/cmd_vel", 1)
    # One process cannot have two types on a topic.
    listener.processes.start("smoother", [sys.executable, "-c", _STAMPED_SMOOTHER])
    listener.wait(lambda: len([f for f in velocity_findings(listener.node) if "smoother" in f.message]))
    unheard, mismatched = sorted(finding.message for finding in velocity_findings(listener.node))
    assert "behavior_server sends Twist on /cmd_vel, where nothing listens" in unheard
    assert "sends TwistStamped on /stretch/cmd_vel, which takes Twist" in mismatched
