"""Fixtures that tests/ros and tests/system share."""

import pytest

from rig.listening import Listener
from soundseek_ros.node import ros_session
from soundseek_ros.processes import Processes, private_domain


@pytest.fixture(scope="module", autouse=True)
def own_domain():
    with private_domain():
        yield


@pytest.fixture
def listener(tmp_path):
    with ros_session([]) as session, Processes(tmp_path) as processes:
        yield Listener(session, processes)
