"""Fit hearing to one pair of ears: from labelled recordings, from known turns, or from faces that speak.

This also measures the band errors (`gap`). What applies a fitted calibration is in `hearing.corrections`.
"""
