"""ROS messages and transforms in the core's own types, for the nodes and for bags alike."""
