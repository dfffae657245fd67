"""Lived-in homes: what stands and sounds where, and when. From a file, a generator or a name."""
