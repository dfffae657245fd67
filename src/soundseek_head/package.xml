<?xml version="1.0"?>
<package format="3">
  <name>soundseek_head</name>
  <version>0.1.0</version>
  <description>Audio from a sound card or a bag, the neck, and online calibration</description>
  <maintainer email="maintainers@soundseek.invalid">The soundseek maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>portaudio</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-sounddevice-pip</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>soundseek</exec_depend>
  <exec_depend>soundseek_msgs</exec_depend>
  <exec_depend>soundseek_ros</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
