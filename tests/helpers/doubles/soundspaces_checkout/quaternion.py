"""Stands in for numpy-quaternion, which SoundSpaces installs."""
