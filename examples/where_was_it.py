"""python where_was_it.py recording.wav"""

import math
import sys

from soundseek.recordings import hear_file

estimate = hear_file(sys.argv[1])
print(f"{math.degrees(estimate.azimuth_rad):+.0f} degrees" if estimate.heard else "nothing heard")
