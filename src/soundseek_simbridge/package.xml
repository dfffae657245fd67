<?xml version="1.0"?>
<package format="3">
  <name>soundseek_simbridge</name>
  <version>0.1.0</version>
  <description>A simulated Stretch on the topics of a real one</description>
  <maintainer email="maintainers@soundseek.invalid">The soundseek maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>control_msgs</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-soundfile</exec_depend>
  <exec_depend>python3-tqdm</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>soundseek</exec_depend>
  <exec_depend>soundseek_afp</exec_depend>
  <exec_depend>soundseek_msgs</exec_depend>
  <exec_depend>soundseek_ros</exec_depend>
  <exec_depend>soundseek_seek</exec_depend>
  <exec_depend>soundseek_sim</exec_depend>
  <exec_depend>soundseek_stretch</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
