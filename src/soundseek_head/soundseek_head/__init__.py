"""The node that captures binaural audio."""
