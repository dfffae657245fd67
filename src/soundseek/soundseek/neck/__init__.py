"""The pinna head's neck: three Dynamixel servos, their geometry, and where to look."""
