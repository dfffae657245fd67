"""Guide a user through the paper's recordings: nine points for each position of a loudspeaker."""

import csv
import sys
from pathlib import Path

import soundfile

from soundseek.audio.sound_card import SoundCard
from soundseek.calibration.gap import GRID_POINTS_M, GRID_STEP_M
from soundseek.errors import InputError
from soundseek.support.files import replacing

RATE_HZ, RECORDING_S = 48000, 3.0
# Eight directions, and two places close by.
POSITIONS = (
    *(f"2 m {way}" for way in ("ahead", "ahead left", "left", "behind left")),
    *(f"2 m {way}" for way in ("behind", "behind right", "right", "ahead right")),
    "0.5 m ahead",
    "0.5 m behind",
)


def record_grid(folder: Path, positions: int, device: str | None, channels: tuple[int, int]) -> None:
    """Record what the folder lacks. Ctrl-C keeps what is done."""
    index = folder / "index.csv"
    header = ["file", "position", "x_m", "y_m"]
    if index.exists() and not index.read_bytes().startswith(",".join(header).encode()):
        raise InputError(index, "it lists other recordings. Give a new folder")
    _say(f"Mark 3 x 3 points on the floor, {GRID_STEP_M} m apart. Never turn the head, or change a gain.")
    rows, card = [], SoundCard(device, channels, RATE_HZ)
    for number, position in enumerate(POSITIONS, 1):
        for point, (x_m, y_m) in enumerate(GRID_POINTS_M, 1):
            path = folder / f"position{number:02}-point{point}.flac"
            if not path.exists():
                if number > positions:
                    continue
                _say(f"Loudspeaker: {position}, of the centre, with white noise. Head: {x_m:+g} m ahead and")
                _say(f"{y_m:+g} m left of the centre. Press Enter, then keep quiet for {RECORDING_S:g} s.")
                if not sys.stdin.readline():
                    raise InputError(folder, "the input ended. Run the command again to go on from here")
                audio = card.record(RECORDING_S)
                with replacing(path) as partial:
                    soundfile.write(partial, audio, RATE_HZ, "PCM_24")
            rows.append([path.name, number, x_m, y_m])
    with replacing(index) as partial, partial.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def _say(text: str) -> None:
    print(text, file=sys.stderr)
