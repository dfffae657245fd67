"""Hear a sound with two ears and find the way to it. Nothing in this package needs ROS."""

from soundseek.support.caches import redirect_unwritable_caches

# Here, since every command and node comes this way before it compiles, draws or starts ROS.
redirect_unwritable_caches()
