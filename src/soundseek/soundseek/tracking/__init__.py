"""Where on the map a source is, from all that was heard of it."""
