"""The node that serves the Seek action, and the command that calls it."""

LONGEST_S = 86_400.0  # of a seek
