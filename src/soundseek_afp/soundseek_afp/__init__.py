"""The node that predicts the acoustic field and the bearing."""
