# soundseek's nodes in a container, beside the robot's driver and Nav2 on the host. docs/stretch.md has the steps.
name: soundseek

services:
  soundseek:
    build:
      context: ..
      dockerfile: docker/Dockerfile
      args:
        DISTRO: ${ROS_DISTRO:-humble}
    command:
      - ros2
      - launch
      - soundseek_bringup
      - robot.launch.py
      - robot:=${ROBOT:-stretch3}
      - microphone:=${MICROPHONE:-3dio_solo3}
      - config:=/config/mine.yaml
      - network:=host
    # The host's loopback and shared memory carry the ROS traffic, a live microphone among it.
    # network:=host keeps discovery there, and no port is published.
    network_mode: host
    ipc: host
    environment:
      ROS_DOMAIN_ID: ${ROS_DOMAIN_ID:-0}
    # Fast DDS shares memory only between processes of one user.
    user: ${HOST_USER:-1000:1000}
    group_add: [audio, dialout]
    # A volume, since `devices` would lose a sound card that is plugged in again. 116 is ALSA.
    volumes:
      - /dev/snd:/dev/snd
      - ${CONFIG:-../config/mine.example.yaml}:/config/mine.yaml:ro
    device_cgroup_rules:
      - c 116:* rw
    devices:
      - ${SERIAL_DEVICE:-/dev/null}:/dev/soundseek-serial
    init: true
    stop_signal: SIGINT
