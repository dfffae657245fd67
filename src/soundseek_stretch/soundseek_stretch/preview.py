"""A scan for RViz while there is no pose, without which RViz cannot place the lidar's own."""

from sensor_msgs.msg import LaserScan

from soundseek.messages.transforms import TransformError, floor_pose
from soundseek_ros.convert import header
from soundseek_ros.node import NEWEST, SoundseekNode
from soundseek_stretch.frames import Frames


class ScanPreview:
    """It is drawn as if the base stood at the map's origin, so that the user can recognise the room."""

    def __init__(self, node: SoundseekNode, frames: Frames) -> None:
        self._node, self._frames = node, frames
        self._publisher = node.create_publisher(LaserScan, "unplaced_scan", NEWEST)
        self._shown = False

    def show(self, scan: LaserScan) -> None:
        try:
            yaw_rad = floor_pose(self._frames.in_base(scan.header.frame_id.lstrip("/"), 0.0)).yaw_rad
        except TransformError:
            return
        scan.header.frame_id = self._frames.world_frame
        scan.angle_min, scan.angle_max = scan.angle_min + yaw_rad, scan.angle_max + yaw_rad
        self._publisher.publish(scan)
        self._shown = True

    def hide(self) -> None:
        if self._shown:
            self._shown = False
            self._publisher.publish(LaserScan(header=header(self._node.now_s(), self._frames.world_frame)))
