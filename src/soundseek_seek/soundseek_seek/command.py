"""`soundseek seek`."""

import argparse
import math
import os
import sys

from soundseek.commands.base import Commands, bounded, report
from soundseek.errors import SoundseekError, complain
from soundseek_seek import LONGEST_S

_SERVER_WAIT_S = 10.0
# After an arrival, the sound that is still going is the one that was answered.
_QUIET_S = 3.0


def register(commands: Commands) -> None:
    parser = commands.add("seek", "Make the running robot find a sound and drive to it.", run)
    parser.add_argument(
        "--time-limit",
        type=bounded(float, 1, LONGEST_S),
        default=0.0,
        metavar="S",
        help="(default: the node's)",
    )
    parser.add_argument(
        "--toward",
        type=bounded(float, -360, 360),
        metavar="DEG",
        help="roughly where the sound is: 0 ahead, 90 left",
    )
    parser.add_argument(
        "--every-sound", action="store_true", help="answer each new sound, until Ctrl-C or a fault"
    )
    parser.add_argument("--namespace", default="soundseek", help="that of the nodes (default: %(default)s)")


def run(args: argparse.Namespace) -> int:
    from soundseek_msgs.action import Seek
    from soundseek_ros.node import ros_session
    from soundseek_seek.client import Progress, SeekClient, result_record
    from soundseek_seek.listener import Listener

    goal = Seek.Goal(
        time_limit_s=args.time_limit,
        has_direction=args.toward is not None,
        direction_rad=math.radians(args.toward or 0),
    )
    with ros_session([]) as session:
        node = session.add_node(f"seek_command_{os.getpid()}", args.namespace)
        client, listener, interrupted = SeekClient(session, node), Listener(node), session.interrupted.is_set
        if not session.spin_until(lambda: client.ready() or interrupted(), _SERVER_WAIT_S):
            raise SoundseekError(
                f"no seek node runs in {node.get_namespace()}: launch it, or run `soundseek doctor`"
            )
        while True:
            if args.every_sound:
                print("Waiting for a sound.", file=sys.stderr, flush=True)
                session.spin_until(lambda: listener.heard_within(0.5) or listener.refusal or interrupted())
                if listener.refusal:
                    complain(listener.refusal)
                    return 1
            if interrupted():
                return 130
            result = client.seek(goal, Progress())
            record = result_record(result)
            report(args, record, _text(record))
            if interrupted():
                return 130
            # A robot that was stopped must not set off again at the next sound.
            if not args.every_sound or result.ending in (Seek.Result.FAULT, Seek.Result.CANCELLED):
                return 0 if result.ending == Seek.Result.ARRIVED else 1
            session.spin_until(
                lambda: not listener.heard_within(_QUIET_S) or listener.refusal or interrupted()
            )


def _text(record: dict) -> str:
    text = f"{record['ending'].replace('_', ' ').capitalize()}: {record['message']}."
    if record["source_xy_m"]:
        x_m, y_m = record["source_xy_m"]
        spread_m, frame = record["source_spread_m"], record["frame"]
        text += f" The source is at ({x_m:.1f}, {y_m:.1f}) +/- {spread_m:.1f} m in {frame}."
    return text
