"""The online calibration node: `audio` and a camera's faces, to a file that the AFP node loads."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import String

from soundseek.audio.windows import Block, Windower
from soundseek.calibration.online import Learner
from soundseek.calibration.storage import keep_old, save_calibration
from soundseek.errors import SoundseekError
from soundseek.hearing.corrections.loading import load_calibration
from soundseek.messages.convert import block_of, seconds
from soundseek.messages.sensors import decode_grey, info_topic_of
from soundseek.messages.transforms import matrix_of
from soundseek.planning.safety import SLOW_LOST_AFTER_S, Watchdog
from soundseek.support.parameters import About
from soundseek.vision.camera import Camera
from soundseek_msgs.msg import Audio
from soundseek_ros.node import AUDIO, LATCHED, SENSOR, Health, SoundseekNode, run
from soundseek_ros.parameters import declare


@dataclass(frozen=True)
class Settings:
    file: Annotated[str, About("The calibration to improve, or to make. The one from before the run is kept")]
    image_topic: Annotated[str, About("An upright camera on the head, with `camera_info` beside it")]
    camera_rpy_rad: Annotated[list[float], About("Its roll, pitch and yaw on the head", (-1, 1), length=3)]


class OnlineNode(SoundseekNode):
    def __init__(self) -> None:
        from soundseek.calibration.talkers import VIEW_EVERY_S, Talkers  # an extra

        super().__init__("online")
        self._settings = settings = declare(self, Settings, "online")
        self._file, self._kept_old = Path(settings.file).expanduser().absolute(), False
        self._learner = Learner(load_calibration(self._file) if self._file.exists() else None)
        self._talkers, self._view_every_s, self._windower = Talkers(), VIEW_EVERY_S, Windower()
        self._mount = matrix_of((0, 0, 0), settings.camera_rpy_rad) @ Camera.level().mount
        self._watchdog = Watchdog(self.steady_s)
        self._camera: Camera | None = None
        self._used_s = -math.inf
        self._problem = ""
        self._publisher = self.create_publisher(String, "calibration", LATCHED)
        if self._learner.calibration:
            self._publisher.publish(String(data=str(self._file)))
        self.create_subscription(Audio, "audio", self._on_audio, AUDIO)
        self.create_subscription(Image, settings.image_topic, self._on_image, SENSOR)
        info_topic = info_topic_of(settings.image_topic)
        self.create_subscription(CameraInfo, info_topic, self._on_info, SENSOR)

    def health(self) -> Health:
        problems = [self._problem] if self._problem else []
        if not self._watchdog.alive("view", SLOW_LOST_AFTER_S):
            problems.append(
                f"no image on {self._settings.image_topic}, or no calibrated camera_info beside it"
            )
        return Health(problems, {"labels": self._learner.labels, "last_fit": self._learner.verdict})

    def _on_info(self, info: CameraInfo) -> None:
        if info.k[0] > 0 and info.k[4] > 0:
            self._camera = Camera((info.height, info.width), np.reshape(info.k, (3, 3)), self._mount)

    def _on_image(self, image: Image) -> None:
        if self._camera and not self._watchdog.alive("view", self._view_every_s):
            self._watchdog.feed("view")
            try:
                grey = decode_grey(image.data, (image.height, image.width), image.step, image.encoding)
                self._talkers.see(seconds(image.header.stamp), grey, self._camera)
            except SoundseekError as error:
                self._problem = str(error)

    def _on_audio(self, message: Audio) -> None:
        try:
            for window in self._windower.add(block_of(message)):
                self._learn(window)
        except (SoundseekError, OSError) as error:
            self._problem = str(error)

    def _learn(self, window: Block) -> None:
        # Windows that overlap would put the same audio into the fit and into its test.
        if (
            abs(window.time_s - self._used_s) < 0.99
            or (direction := self._talkers.direction_during(window)) is None
        ):
            return
        self._used_s, self._problem = window.time_s, ""
        if fit := self._learner.add(window.samples, window.rate_hz, direction):
            if not self._kept_old:
                keep_old(self._file)
                self._kept_old = True
            save_calibration(
                self._file, fit.calibration, {"online": self._learner.labels, "after": fit.after._asdict()}
            )
            self._publisher.publish(String(data=str(self._file)))


def main() -> None:
    run(OnlineNode)


if __name__ == "__main__":
    main()
