"""Fit hearing to one pair of ears: from labelled recordings, from known turns, or from faces that speak."""
