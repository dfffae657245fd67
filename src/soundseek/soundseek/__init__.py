"""Hear a sound with two ears and find the way to it. Nothing in this package needs ROS."""
