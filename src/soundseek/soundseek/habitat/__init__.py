"""soundseek as an agent in Habitat: in this process, or behind a pipe with `python -m soundseek.habitat`."""

from soundseek.habitat.agent import DEPTH_RANGE_M, STEP_S, SoundseekAgent

__all__ = ["DEPTH_RANGE_M", "STEP_S", "SoundseekAgent"]
