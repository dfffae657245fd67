<?xml version="1.0"?>
<package format="3">
  <name>soundseek_bringup</name>
  <version>0.1.0</version>
  <description>Launch files, configuration and the checks of a live set-up</description>
  <maintainer email="maintainers@soundseek.invalid">The soundseek maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- stretch.launch.py also starts the Stretch's own packages, and sim.launch.py soundseek_simbridge. -->
  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>soundseek</exec_depend>
  <exec_depend>soundseek_afp</exec_depend>
  <exec_depend>soundseek_head</exec_depend>
  <exec_depend>soundseek_msgs</exec_depend>
  <exec_depend>soundseek_ros</exec_depend>
  <exec_depend>soundseek_seek</exec_depend>
  <exec_depend>soundseek_stretch</exec_depend>
  <exec_depend>tf2_ros</exec_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
