cmake_minimum_required(VERSION 3.16)
project(control_msgs)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(action_msgs REQUIRED)
find_package(trajectory_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  action/FollowJointTrajectory.action
  DEPENDENCIES action_msgs trajectory_msgs
)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
