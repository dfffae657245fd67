"""What the ROS tests stand the real nodes on."""

import os

# Humble always checks a message's fields. Jazzy reads this as each message is imported.
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"
