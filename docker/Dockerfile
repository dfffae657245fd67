# Build from the repository's root: docker build -f docker/Dockerfile --build-arg DISTRO=jazzy .
ARG DISTRO=humble
FROM ros:${DISTRO}-ros-base

RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        build-essential cmake libportaudio2 python3-dev python3-venv \
        "ros-${ROS_DISTRO}-common-interfaces" "ros-${ROS_DISTRO}-nav2-msgs" \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /opt/soundseek
COPY . .
RUN bash -c '. "/opt/ros/$ROS_DISTRO/setup.bash" && PIP_NO_CACHE_DIR=1 make build' \
    && ln -s /opt/soundseek/.venv/bin/soundseek /usr/local/bin/soundseek

# The container runs as the host's user, who has no home in it and cannot write here.
ENV HOME=/tmp NUMBA_CACHE_DIR=/tmp/numba
ENTRYPOINT ["/ros_entrypoint.sh", "/opt/soundseek/scripts/in-workspace"]
CMD ["ros2", "launch", "soundseek_bringup", "listen.launch.py"]
