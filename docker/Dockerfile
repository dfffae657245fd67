# Build from the repository's root: docker build -f docker/Dockerfile --build-arg DISTRO=jazzy .
ARG DISTRO=humble
FROM ros:${DISTRO}-ros-base

RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        build-essential cmake libportaudio2 python3-dev python3-venv \
        "ros-${ROS_DISTRO}-common-interfaces" "ros-${ROS_DISTRO}-control-msgs" "ros-${ROS_DISTRO}-nav2-msgs" \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /opt/soundseek
COPY . .
# scripts/test-on-ubuntu takes the same steps without Docker.
RUN bash -c '. "/opt/ros/$ROS_DISTRO/setup.bash" && PIP_NO_CACHE_DIR=1 make build' \
    && ln -s /opt/soundseek/.venv/bin/soundseek /usr/local/bin/soundseek

# The container runs as the host's user, who has no home in it. `ros2 launch` needs one for its log.
ENV HOME=/tmp
ENTRYPOINT ["/ros_entrypoint.sh", "/opt/soundseek/scripts/in-workspace"]
CMD ["ros2", "launch", "soundseek_bringup", "listen.launch.py"]
