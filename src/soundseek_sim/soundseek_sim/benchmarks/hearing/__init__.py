"""The hearing benchmark: measured rooms and heads, beside classical methods."""
