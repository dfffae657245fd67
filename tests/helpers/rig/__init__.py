"""What the ROS tests stand the real nodes on."""
