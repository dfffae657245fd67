"""The head's nodes: audio from a sound card or a bag, the neck, and online calibration."""
