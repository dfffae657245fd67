import pytest

from rig.stack import Stack
from soundseek_ros.node import ros_session
from soundseek_ros.processes import Processes


@pytest.fixture(scope="module")
def stack(own_domain, tmp_path_factory):
    with ros_session([]) as session, Processes(tmp_path_factory.mktemp("stack")) as processes:
        yield Stack(session, processes)
