"""Depth images, and the camera that took them."""
