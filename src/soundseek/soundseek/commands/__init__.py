"""The commands that need neither the simulator nor ROS."""
