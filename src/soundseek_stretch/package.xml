<?xml version="1.0"?>
<package format="3">
  <name>soundseek_stretch</name>
  <version>0.1.0</version>
  <description>The bridge to the base, by Nav2, cmd_vel or stretch_body</description>
  <maintainer email="maintainers@soundseek.invalid">The soundseek maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- The stretch_body back end uses the library that comes with the robot. -->
  <exec_depend>action_msgs</exec_depend>
  <exec_depend>control_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>lifecycle_msgs</exec_depend>
  <exec_depend>nav2_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>soundseek</exec_depend>
  <exec_depend>soundseek_msgs</exec_depend>
  <exec_depend>soundseek_ros</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>trajectory_msgs</exec_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
