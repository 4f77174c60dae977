<?xml version="1.0"?>
<!-- Made up: scripts/make_robot.py arm7 -->
<robot name="arm7">
  <link name="base">
    <collision><origin xyz="0 0 0.08"/><geometry><sphere radius="0.08"/></geometry></collision>
    <collision><origin xyz="0 0 0.12"/><geometry><sphere radius="0.08"/></geometry></collision>
  </link>
  <joint name="joint1" type="revolute">
    <parent link="base"/><child link="link1"/>
    <origin xyz="0 0 0.16"/><axis xyz="0 0 1"/>
    <limit lower="-2.9" upper="2.9" velocity="2" effort="50"/>
  </joint>
  <link name="link1">
    <collision><origin xyz="0 0 0.03"/><geometry><sphere radius="0.06"/></geometry></collision>
    <collision><origin xyz="0 0 0.075"/><geometry><sphere radius="0.06"/></geometry></collision>
    <collision><origin xyz="0 0 0.12"/><geometry><sphere radius="0.06"/></geometry></collision>
  </link>
  <joint name="joint2" type="revolute">
    <parent link="link1"/><child link="link2"/>
    <origin xyz="0 0 0.15"/><axis xyz="0 1 0"/>
    <limit lower="-2.1" upper="2.1" velocity="2" effort="50"/>
  </joint>
  <link name="link2">
    <collision><origin xyz="0 0 0.0275"/><geometry><sphere radius="0.055"/></geometry></collision>
    <collision><origin xyz="0 0 0.1"/><geometry><sphere radius="0.055"/></geometry></collision>
    <collision><origin xyz="0 0 0.1725"/><geometry><sphere radius="0.055"/></geometry></collision>
  </link>
  <joint name="joint3" type="revolute">
    <parent link="link2"/><child link="link3"/>
    <origin xyz="0 0 0.2"/><axis xyz="0 0 1"/>
    <limit lower="-2.9" upper="2.9" velocity="2" effort="50"/>
  </joint>
  <link name="link3">
    <collision><origin xyz="0 0 0.025"/><geometry><sphere radius="0.05"/></geometry></collision>
    <collision><origin xyz="0 0 0.09"/><geometry><sphere radius="0.05"/></geometry></collision>
    <collision><origin xyz="0 0 0.155"/><geometry><sphere radius="0.05"/></geometry></collision>
  </link>
  <joint name="joint4" type="revolute">
    <parent link="link3"/><child link="link4"/>
    <origin xyz="0 0 0.18"/><axis xyz="0 1 0"/>
    <limit lower="-2.1" upper="2.1" velocity="2" effort="50"/>
  </joint>
  <link name="link4">
    <collision><origin xyz="0 0 0.0225"/><geometry><sphere radius="0.045"/></geometry></collision>
    <collision><origin xyz="0 0 0.09"/><geometry><sphere radius="0.045"/></geometry></collision>
    <collision><origin xyz="0 0 0.1575"/><geometry><sphere radius="0.045"/></geometry></collision>
  </link>
  <joint name="joint5" type="revolute">
    <parent link="link4"/><child link="link5"/>
    <origin xyz="0 0 0.18"/><axis xyz="0 0 1"/>
    <limit lower="-2.9" upper="2.9" velocity="2" effort="50"/>
  </joint>
  <link name="link5">
    <collision><origin xyz="0 0 0.02"/><geometry><sphere radius="0.04"/></geometry></collision>
    <collision><origin xyz="0 0 0.08"/><geometry><sphere radius="0.04"/></geometry></collision>
    <collision><origin xyz="0 0 0.14"/><geometry><sphere radius="0.04"/></geometry></collision>
  </link>
  <joint name="joint6" type="revolute">
    <parent link="link5"/><child link="link6"/>
    <origin xyz="0 0 0.16"/><axis xyz="0 1 0"/>
    <limit lower="-2.1" upper="2.1" velocity="2" effort="50"/>
  </joint>
  <link name="link6">
    <collision><origin xyz="0 0 0.0175"/><geometry><sphere radius="0.035"/></geometry></collision>
    <collision><origin xyz="0 0 0.05"/><geometry><sphere radius="0.035"/></geometry></collision>
    <collision><origin xyz="0 0 0.0825"/><geometry><sphere radius="0.035"/></geometry></collision>
  </link>
  <joint name="joint7" type="revolute">
    <parent link="link6"/><child link="link7"/>
    <origin xyz="0 0 0.1"/><axis xyz="0 0 1"/>
    <limit lower="-2.9" upper="2.9" velocity="2" effort="50"/>
  </joint>
  <link name="link7">
    <collision><origin xyz="0 0 0.015"/><geometry><sphere radius="0.03"/></geometry></collision>
    <collision><origin xyz="0 0 0.05"/><geometry><sphere radius="0.03"/></geometry></collision>
    <collision><origin xyz="0 0 0.085"/><geometry><sphere radius="0.03"/></geometry></collision>
  </link>
</robot>
