"""Plumbing that knows nothing of sound: files, tables, parameters and worker processes."""
