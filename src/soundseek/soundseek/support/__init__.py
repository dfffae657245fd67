"""Plumbing that knows nothing of sound: files, figures, tables, parameters and worker processes."""
