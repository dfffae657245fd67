"""Run a node whose stamps follow a clock that the rig can step: python -m rig.stepping MODULE ARGUMENTS.

The rig's /clock then plays the steady clock, and this one the system's.
"""

import importlib
import os
import sys
from pathlib import Path

from soundseek_ros.node import SoundseekNode

if __name__ == "__main__":
    step, steady_s = Path(os.environ["CLOCK_STEP"]), SoundseekNode.now_s
    SoundseekNode.steady_s = steady_s
    SoundseekNode.now_s = lambda node: steady_s(node) + float(step.read_text())
    importlib.import_module(sys.argv.pop(1)).main()
