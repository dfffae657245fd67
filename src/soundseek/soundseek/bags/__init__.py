"""Recorded runs: rosbag2 and ROS 1 bags, read and replayed without ROS."""
