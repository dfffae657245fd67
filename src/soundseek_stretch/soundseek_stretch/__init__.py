"""The bridge to the base, by Nav2, cmd_vel or stretch_body."""
