# A Stretch 4 on Nav2. It has no D435, so only Nav2's lidars see. The radius and the stow ranges are guesses.
/soundseek/bridge:
  ros__parameters:
    backend: nav2
    world_frame: map
    base_frame: base_footprint
    ears_parent_frame: base_footprint
    scan_topic: ""
    depth_topic: ""
    cmd_vel_topic: /cmd_vel
    driver: stretch4
    joint_states_topic: /joint_states
    # Each of the arm's links reports a fifth of its extension.
    stow_joints: [arm_l1_joint, lift_joint]
    stow_lowest: [-0.01, 0.0]
    stow_highest: [0.01, 0.4]
    radius_m: 0.3
