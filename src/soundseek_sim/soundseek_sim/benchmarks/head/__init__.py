"""The pinna head in simulation: calibration, and turning to a talker."""
