# A Stretch 2 or 3 on Nav2. The defaults already name its topics and joints.
/soundseek/bridge:
  ros__parameters:
    backend: nav2
    world_frame: map
