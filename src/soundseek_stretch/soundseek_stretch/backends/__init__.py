"""What moves the base. Each is imported only when it is chosen, since each needs other packages."""

BACKENDS = {
    "cmd_vel": "soundseek_stretch.backends.cmd_vel:CmdVelBackend",
    "nav2": "soundseek_stretch.backends.nav2:Nav2Backend",
    "stretch_body": "soundseek_stretch.backends.body:BodyBackend",
}
