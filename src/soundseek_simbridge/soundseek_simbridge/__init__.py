"""A simulated Stretch on the topics of a real one."""
