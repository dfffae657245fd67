<?xml version="1.0"?>
<!-- The three axes meet between the ears. The sizes are those of a small head, and only for display. -->
<robot name="pinna_head">
  <link name="neck_base">
    <visual><origin xyz="0 0 -0.14"/><geometry><cylinder radius="0.03" length="0.16"/></geometry></visual>
  </link>
  <link name="neck_pan_link"/>
  <link name="neck_tilt_link"/>
  <link name="pinna_head">
    <visual><geometry><box size="0.1 0.14 0.1"/></geometry></visual>
    <visual><origin xyz="0.05 0 0.02"/><geometry><sphere radius="0.012"/></geometry></visual>
  </link>
  <joint name="neck_pan" type="revolute">
    <parent link="neck_base"/><child link="neck_pan_link"/><axis xyz="0 0 1"/>
    <limit lower="-2.44" upper="2.44" velocity="1.5" effort="5"/>
  </joint>
  <joint name="neck_tilt" type="revolute">
    <parent link="neck_pan_link"/><child link="neck_tilt_link"/><axis xyz="0 -1 0"/>
    <limit lower="-0.78" upper="0.78" velocity="1.5" effort="5"/>
  </joint>
  <joint name="neck_roll" type="revolute">
    <parent link="neck_tilt_link"/><child link="pinna_head"/><axis xyz="1 0 0"/>
    <limit lower="-0.52" upper="0.52" velocity="1.5" effort="5"/>
  </joint>
</robot>
