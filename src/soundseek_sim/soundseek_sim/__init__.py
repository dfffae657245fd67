"""Buildings, acoustics, data sets, training and benchmarks. Nothing in this package needs ROS."""
