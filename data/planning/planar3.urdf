<?xml version="1.0"?>
<!-- Made up: scripts/make_robot.py planar3 -->
<robot name="planar3">
  <link name="link0">
  </link>
  <joint name="joint1" type="revolute">
    <parent link="link0"/><child link="link1"/>
    <origin xyz="0 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-3.1" upper="3.1" velocity="2" effort="50"/>
  </joint>
  <link name="link1">
    <collision><origin xyz="0.04 0 0"/><geometry><sphere radius="0.04"/></geometry></collision>
    <collision><origin xyz="0.1007 0 0"/><geometry><sphere radius="0.04"/></geometry></collision>
    <collision><origin xyz="0.1613 0 0"/><geometry><sphere radius="0.04"/></geometry></collision>
    <collision><origin xyz="0.222 0 0"/><geometry><sphere radius="0.04"/></geometry></collision>
    <collision><origin xyz="0.2827 0 0"/><geometry><sphere radius="0.04"/></geometry></collision>
    <collision><origin xyz="0.3433 0 0"/><geometry><sphere radius="0.04"/></geometry></collision>
    <collision><origin xyz="0.404 0 0"/><geometry><sphere radius="0.04"/></geometry></collision>
    <collision><origin xyz="0.4647 0 0"/><geometry><sphere radius="0.04"/></geometry></collision>
    <collision><origin xyz="0.5253 0 0"/><geometry><sphere radius="0.04"/></geometry></collision>
    <collision><origin xyz="0.586 0 0"/><geometry><sphere radius="0.04"/></geometry></collision>
    <collision><origin xyz="0.6467 0 0"/><geometry><sphere radius="0.04"/></geometry></collision>
  </link>
  <joint name="joint2" type="revolute">
    <parent link="link1"/><child link="link2"/>
    <origin xyz="0.6667 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-2.6" upper="2.6" velocity="2" effort="50"/>
  </joint>
  <link name="link2">
    <collision><origin xyz="0.04 0 0"/><geometry><sphere radius="0.04"/></geometry></collision>
    <collision><origin xyz="0.1007 0 0"/><geometry><sphere radius="0.04"/></geometry></collision>
    <collision><origin xyz="0.1613 0 0"/><geometry><sphere radius="0.04"/></geometry></collision>
    <collision><origin xyz="0.222 0 0"/><geometry><sphere radius="0.04"/></geometry></collision>
    <collision><origin xyz="0.2827 0 0"/><geometry><sphere radius="0.04"/></geometry></collision>
    <collision><origin xyz="0.3433 0 0"/><geometry><sphere radius="0.04"/></geometry></collision>
    <collision><origin xyz="0.404 0 0"/><geometry><sphere radius="0.04"/></geometry></collision>
    <collision><origin xyz="0.4647 0 0"/><geometry><sphere radius="0.04"/></geometry></collision>
    <collision><origin xyz="0.5253 0 0"/><geometry><sphere radius="0.04"/></geometry></collision>
    <collision><origin xyz="0.586 0 0"/><geometry><sphere radius="0.04"/></geometry></collision>
    <collision><origin xyz="0.6467 0 0"/><geometry><sphere radius="0.04"/></geometry></collision>
  </link>
  <joint name="joint3" type="revolute">
    <parent link="link2"/><child link="link3"/>
    <origin xyz="0.6667 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-2.6" upper="2.6" velocity="2" effort="50"/>
  </joint>
  <link name="link3">
    <collision><origin xyz="0.04 0 0"/><geometry><sphere radius="0.04"/></geometry></collision>
    <collision><origin xyz="0.1007 0 0"/><geometry><sphere radius="0.04"/></geometry></collision>
    <collision><origin xyz="0.1613 0 0"/><geometry><sphere radius="0.04"/></geometry></collision>
    <collision><origin xyz="0.222 0 0"/><geometry><sphere radius="0.04"/></geometry></collision>
    <collision><origin xyz="0.2827 0 0"/><geometry><sphere radius="0.04"/></geometry></collision>
    <collision><origin xyz="0.3433 0 0"/><geometry><sphere radius="0.04"/></geometry></collision>
    <collision><origin xyz="0.404 0 0"/><geometry><sphere radius="0.04"/></geometry></collision>
    <collision><origin xyz="0.4647 0 0"/><geometry><sphere radius="0.04"/></geometry></collision>
    <collision><origin xyz="0.5253 0 0"/><geometry><sphere radius="0.04"/></geometry></collision>
    <collision><origin xyz="0.586 0 0"/><geometry><sphere radius="0.04"/></geometry></collision>
    <collision><origin xyz="0.6467 0 0"/><geometry><sphere radius="0.04"/></geometry></collision>
  </link>
</robot>
