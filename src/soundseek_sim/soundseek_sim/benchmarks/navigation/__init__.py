"""Agents scored over fixed episodes, and their stops in measured rooms."""
