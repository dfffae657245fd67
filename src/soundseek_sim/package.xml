<?xml version="1.0"?>
<package format="3">
  <name>soundseek_sim</name>
  <version>0.1.0</version>
  <description>Buildings, acoustics, data sets, training and benchmarks, without ROS</description>
  <maintainer email="maintainers@soundseek.invalid">The soundseek maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- rosdep has no key for embreex or sofar: `make demo` installs them. Only training needs torch. -->
  <exec_depend>python3-matplotlib</exec_depend>
  <exec_depend>python3-numba</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-shapely</exec_depend>
  <exec_depend>python3-soundfile</exec_depend>
  <exec_depend>python3-tqdm</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>soundseek</exec_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
