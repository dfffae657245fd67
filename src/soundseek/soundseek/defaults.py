"""Defaults that the command line shows. This module imports nothing, so that `--help` stays quick."""

DEFAULT_POLICY = "soundseek"
