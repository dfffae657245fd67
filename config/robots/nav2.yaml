# Any robot that runs Nav2. Set its size, its limits and the ears' mount in a file of your own.
/soundseek/bridge:
  ros__parameters:
    backend: nav2
    world_frame: map
    scan_topic: ""
    depth_topic: ""
    cmd_vel_topic: /cmd_vel
    driver: none
