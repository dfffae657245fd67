"""Real face and speech detectors, on a photograph whose mouth is made to move, and on eSpeak's voice."""

import math
import subprocess

import numpy as np
import pytest
import soundfile
import soxr
from sensor_msgs.msg import CameraInfo, Image
from skimage import data
from spherical_head import binaural

from soundseek.audio.windows import Block
from soundseek.calibration.talkers import Talkers
from soundseek.hearing import Hearing
from soundseek.hearing.corrections.loading import load_calibration
from soundseek.vision.camera import Camera
from soundseek_msgs.msg import Audio
from soundseek_ros.convert import audio_message, header, packed
from soundseek_ros.node import AUDIO

CAMERA = Camera.level((240, 320), math.radians(80))
FACE = data.astronaut()[30:200:2, 150:300:2, 1]
MOUTH = np.s_[55:61, 28:46]


@pytest.fixture(scope="module")
def speech(tmp_path_factory):
    file = tmp_path_factory.mktemp("speech") / "speech.wav"
    words = "please come over here and look at all of the things that we have found in this room today"
    subprocess.run(["espeak-ng", "-w", file, words], check=True)
    return soxr.resample(*soundfile.read(file), 48000)


def picture(azimuths_deg, mouth_open):
    image = np.full(CAMERA.shape, 128, np.uint8)
    for azimuth_deg in azimuths_deg:
        left = round(159.5 - CAMERA.intrinsics[0, 0] * math.tan(math.radians(azimuth_deg))) - 37
        face = image[62 : 62 + FACE.shape[0], left : left + FACE.shape[1]]
        face[:] = FACE
        face[MOUTH] //= 1 + mouth_open
    return image


@pytest.mark.parametrize(
    ("faces_deg", "talking", "spoken", "labelled"),
    [([20], 1, True, True), ([20], 0, True, False), ([20], 1, False, False), ([20, -20], 1, True, False)],
    ids=["a talker", "a still face", "no speech", "two faces"],
)
def test_only_one_talking_face_is_a_label(speech, faces_deg, talking, spoken, labelled):
    talkers = Talkers()
    for view in range(5):
        talkers.see(0.1 + view / 5, picture(faces_deg, talking * view % 2), CAMERA)
    audio = binaural(20, sound=speech[:48000] if spoken else None)
    direction = talkers.direction_during(Block(audio.astype("f4"), 48000, 0, 0.0))
    assert (direction is not None) == labelled
    if labelled:
        assert math.degrees(math.atan2(direction[1], direction[0])) == pytest.approx(20, abs=2)


def test_the_afp_node_takes_up_what_the_online_node_learns(listener, speech, tmp_path):
    node, file = listener.node, tmp_path / "ears.safetensors"
    audio, images = (
        node.create_publisher(Audio, "audio", AUDIO),
        node.create_publisher(Image, "/camera/image_raw", 5),
    )
    infos = node.create_publisher(CameraInfo, "/camera/camera_info", 1)
    listener.processes.start_node("afp", {})
    listener.processes.start_node("online", {"file": str(file)})
    listener.wait(lambda: {"afp", "online"} <= listener.health.keys())
    rng = np.random.default_rng(0)

    def say(second, face_deg):
        for view in range(4):
            infos.publish(CameraInfo(height=240, width=320, k=CAMERA.intrinsics.ravel()))
            pixels = packed(picture([face_deg], view % 2), "B")
            stamp = header(2 * second + 0.1 + view / 5, "camera")
            images.publish(
                Image(header=stamp, height=240, width=320, step=320, encoding="mono8", data=pixels)
            )
            listener.session.spin_until(lambda: False, 0.2)
        # The ears are turned 12 degrees to the left of the camera.
        sound = binaural(face_deg - 12, sound=speech[rng.integers(100_000) :][:48000])
        audio.publish(audio_message(Block(sound, 48000, 96000 * second, 2.0 * second)))
        return sound

    for second in range(200):
        say(second, rng.uniform(-28, 28))
        listener.processes.check()
        if "now calibrated" in listener.processes.log("afp"):
            break
    assert file.exists(), listener.health
    turn = load_calibration(file).arrays["turn"]
    assert math.degrees(math.atan2(turn[1, 0], turn[0, 0])) == pytest.approx(12, abs=4)
    listener.processes.stop("online")
    sound = say(201, 10)
    listener.wait(lambda: listener.hearings and listener.hearings[-1].header.stamp.sec == 403)
    expected = Hearing(calibration=file).hear(sound.astype("f4"), 48000)
    assert listener.hearings[-1].azimuth_rad == pytest.approx(expected.azimuth_rad, abs=1e-3)
