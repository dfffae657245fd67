"""Samples on their way in: recordings, the sound card, windows, and what can be wrong with the ears."""
