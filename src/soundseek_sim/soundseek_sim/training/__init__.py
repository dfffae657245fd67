"""Training, which alone needs torch."""
