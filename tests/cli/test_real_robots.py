"""gpmp-plan with meshes, poses, held objects, clouds and limits."""

import json
import struct
from pathlib import Path

import numpy as np
import pytest
from geometry import (
    angle_between,
    link_poses,
    link_spheres,
    quaternion_of,
    read_obj,
    surface_points,
    write_ply,
)
from helpers import (
    SHARED,
    needs_shared,
    refusal,
    run,
    stack,
    summary,
    write,
    write_json,
    write_table,
)
from test_planning import EXAMPLES, check_motion, densely, distance, plan

ARM = EXAMPLES / "arm7.urdf"
JOINTS = [f"joint{j}" for j in range(1, 8)]
SHELF = [json.loads(line) for line in (EXAMPLES / "shelf.jsonl").read_text().splitlines()]
CUBE = np.array(
    [
        np.roll([[s, a, b] for a, b in corners[::s]], axis, axis=1)
        for axis in range(3)
        for s in (1, -1)
        for corners in ([(-1, -1), (1, -1), (1, 1)], [(-1, -1), (1, 1), (-1, 1)])
    ]
) / 2  # fmt: skip
SIZE = np.array([0.3, 0.1, 0.06])


def write_mesh(name, triangles):
    corners, count = triangles.reshape(-1, 3), len(triangles)
    lines = [" ".join(map(str, corner)) for corner in corners]
    if name.endswith("binary.stl"):
        faces = b"".join(struct.pack("<12fH", 0, 0, 0, *t.ravel(), 0) for t in triangles)
        return write(name, b"solid".ljust(80) + struct.pack("<I", count) + faces)
    if name.endswith(".stl"):
        loops = ("".join(f"vertex {line}\n" for line in lines[3 * i : 3 * i + 3]) for i in range(count))
        facets = "".join(f"facet normal 0 0 0\nouter loop\n{loop}endloop\nendfacet\n" for loop in loops)
        return write(name, f"solid s\n{facets}endsolid s\n")
    if name.endswith(".obj"):
        faces = "".join(f"f {3 * i + 1} {3 * i + 2} {3 * i + 3}\n" for i in range(count))
        return write(name, "mtllib absent.mtl\n" + "".join(f"v {line}\n" for line in lines) + faces)
    return write(
        name,
        f"""<?xml version="1.0"?><COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
        <asset><unit meter="0.01"/><up_axis>Z_UP</up_axis></asset><library_geometries><geometry id="g"><mesh>
        <source id="p"><float_array id="a" count="{corners.size}">{" ".join(map(str, 100 * corners.ravel()))}</float_array>
        <technique_common><accessor source="#a" count="{len(corners)}" stride="3"><param name="X" type="float"/>
        <param name="Y" type="float"/><param name="Z" type="float"/></accessor></technique_common></source>
        <vertices id="v"><input semantic="POSITION" source="#p"/></vertices><triangles count="{count}">
        <input semantic="VERTEX" source="#v" offset="0"/><p>{" ".join(map(str, range(len(corners))))}</p></triangles>
        </mesh></geometry></library_geometries><library_visual_scenes><visual_scene id="s"><node id="n">
        <instance_geometry url="#g"/></node></visual_scene></library_visual_scenes>
        <scene><instance_visual_scene url="#s"/></scene></COLLADA>""",
    )


def slider(geometry, name="robot.urdf"):
    return write(
        name,
        f"""<robot name="r"><link name="base"/><link name="body"><visual><geometry><mesh filename="absent.dae"/></geometry></visual>
        <collision><geometry>{geometry}</geometry></collision></link><joint name="x" type="prismatic"><parent link="base"/>
        <child link="body"/><limit lower="-2" upper="2" velocity="1"/></joint></robot>""",
    )


def gaps_to_spheres(points, spheres):
    return (np.linalg.norm(points[:, None] - spheres[:, :3], axis=2) - spheres[:, 3]).min(axis=1)


@pytest.mark.parametrize(
    "kind", ["box", "cylinder", "m.stl", "binary.stl", "m.obj", "m.dae", "inside_out.obj"]
)
def test_spheres_enclose_a_shape_as_tightly_as_stated(kind):
    shape = {"type": "box", "size": SIZE, "position": [0, 0, 0]}
    geometry = '<box size="0.3 0.1 0.06"/>'
    if kind == "cylinder":
        shape, geometry = (
            {"type": kind, "radius": 0.05, "length": 0.2, "position": [0, 0, 0]},
            '<cylinder radius="0.05" length="0.2"/>',
        )
    elif kind != "box":
        Path("kit/meshes").mkdir(parents=True)
        write_mesh(f"kit/meshes/{kind}", CUBE[:, :: -1 if "out" in kind else 1] * [3, 2, 1])
        geometry = f'<mesh filename="package://kit/meshes/{kind}" scale="0.1 0.05 0.06"/>'
    run("gpmp-plan", "--robot", slider(geometry), "--tightness", 0.004, "--save-spheres", "s.urdf")
    spheres, rng = link_spheres(Path("s.urdf"))["body"], np.random.default_rng(0)
    surface = surface_points([shape], 5000, rng)
    assert (
        gaps_to_spheres(np.vstack([surface, surface * rng.random((5000, 1))]), spheres).max() <= 0
        and len(spheres) < 1500
    )
    centres = spheres[:, :3]
    depths = (
        np.minimum(0.05 - np.hypot(*centres.T[:2]), 0.1 - np.abs(centres[:, 2]))
        if kind == "cylinder"
        else -distance(centres, shape)
    )
    assert (spheres[:, 3] - depths).max() <= 0.004 + 1e-6
    plan({"start": [0], "goal": [1]}, "--robot", "s.urdf")


def test_spheres_are_refined_near_contact():
    wall = {"type": "box", "size": [0.1, 1, 1], "position": [1.2, 0, 0]}
    problems = [{"start": [0], "goal": [goal], "obstacles": [wall]} for goal in (0.9, 0.997, 0.999, 1.001)]
    results, _ = plan(problems, "--robot", slider('<box size="0.3 0.1 0.06"/>'), status=3)
    assert [r["status"] for r in results] == ["solved"] * 3 + ["invalid_goal"]
    assert [r["tightness"] for r in results[:3]] == pytest.approx([0.005, 0.005 / 3, 0.005 / 9])


def test_missing_meshes_and_xacro_say_what_to_do():
    problem = write_json("p.json", {"start": [0], "goal": [1]})
    robot = slider('<mesh filename="package://kit/m.obj"/>')
    assert (
        "link 'body'" in (error := refusal("gpmp-plan", problem, "--robot", robot))
        and "--package-path" in error
    )
    Path("far/kit").mkdir(parents=True)
    write_mesh("far/kit/m.obj", CUBE)
    run("gpmp-plan", problem, "--robot", robot, "--package-path", "far")
    assert "also an input" in refusal(
        "gpmp-plan", problem, "--robot", robot, "--package-path", "far", "-o", "far/kit/m.obj", status=2
    )
    assert "xacro" in refusal("gpmp-plan", problem, "--robot", slider('<box size="${a} 1 1"/>'))


WALL = {"type": "box", "size": [0.1, 1, 1], "position": [0, 0, 0]}


@pytest.mark.parametrize("kind", ["mesh", "ply", "ascii", "csv", "listed", "grid", "cells"])
def test_a_ball_goes_round_a_wall_of_any_kind(kind):
    points = surface_points([WALL], 3000 if kind == "listed" else 30_000, np.random.default_rng(0))
    cells = np.argwhere(np.ones((1, 10, 10)))
    grid = {"type": "grid", "resolution": 0.1, "position": [-0.05, -0.5, -0.5]}
    if kind == "ascii":
        header = f"ply\r\nformat ascii 1.0\r\nelement vertex {len(points) + 1}\r\nproperty uchar red\r\n"
        header += "".join(f"property double {axis}\r\n" for axis in "xyz") + "end_header\r\n9 nan nan nan\r\n"
        write("a.ply", header + "".join("9 {} {} {}\r\n".format(*point) for point in 1000 * points))
    obstacle = {
        "mesh": lambda: {
            "type": "mesh",
            "file": write_mesh("m.stl", CUBE),
            "scale": [1, 0.1, 1],
            "angle": np.pi / 2,
        },
        "ply": lambda: {"type": "points", "file": str(write_ply(Path("c.ply"), points))},
        "ascii": lambda: {"type": "points", "file": "a.ply", "scale": 0.001},
        "csv": lambda: {"type": "points", "file": write_table("c.csv", **dict(zip("xyz", points.T)))},
        "listed": lambda: {"type": "points", "points": points},
        "grid": lambda: grid | {"file": write_table("g.csv", **dict(zip("xyz", cells.T)))},
        "cells": lambda: grid | {"cells": np.ones((10, 10, 1))},
    }[kind]()
    problem = {"start": [-1, 0.1, 0], "goal": [1, 0, 0.1], "radius": 0.1, "obstacles": [obstacle]}
    (result,), table = plan(problem, "--clearance", 0.02, "--plot", "p.svg")
    q = densely(check_motion(table, "xyz", problem)[0], 3)
    exact = kind in ("mesh", "grid", "cells")
    gap = (
        distance(q, WALL).min() if exact else min(np.linalg.norm(points - row, axis=1).min() for row in q)
    ) - 0.1
    assert gap >= 0.02 and result["clearance"] == pytest.approx(gap, abs=1e-3) and result["length"] < 2.7


def test_a_start_inside_a_mesh_is_invalid_and_a_flat_grid_has_no_top():
    solid = {"type": "mesh", "file": write_mesh("m.obj", CUBE)}
    door = {"type": "grid", "resolution": 1, "cells": [[0, 1, 0], [0, -1, 0], [0, 0, 0]]}
    problems = [{"start": [0, 0, 0], "goal": [0.1, 0, 0], "obstacles": [solid]}]
    problems += [
        {
            "start": [0.5, 0.5],
            "goal": [2.5, 0.5],
            "radius": 0.1,
            "bounds": [[0, 3], [0, 3]],
            "obstacles": [door],
        }
    ]
    results, table = plan(problems, status=3)
    assert results[0]["status"] == "invalid_start" and table["y"].max() > 2.1


PLY = "ply\nformat {} 1.0\nelement vertex {}\nproperty float x\nproperty float y\nproperty float z\nend_header\n"


@pytest.mark.parametrize(
    "name, content, cause",
    [
        ("a.ply", PLY.format("ascii", 3) + "0.5 0.5 0.5\n1.5 1.5", "cut short"),
        ("a.ply", PLY.format("ascii", 1) + "0 0 x\n", "not numbers"),
        ("a.ply", PLY.format("binary_little_endian", 9_000_000) + "abc", "cut short"),
        ("a.ply", PLY.format("ascii", 10**12), "limit"),
        ("a.ply", PLY.format("ascii", 1).replace("float z", "float w") + "0 0 0", "'z'"),
        ("a.ply", "x,y,z\n", "not a PLY"),
        ("a.csv", "x,y\n1,2\n", "'z'"),
        ("a.csv", "x,y,z\n1,2,1e30\n", "limit"),
        ("a.stl", b"\0" * 80 + struct.pack("<I", 2**32 - 1) + b"\1" * 50, "not a readable"),
        ("a.stl", "solid s\nfacet normal 0 0 0\nouter loop\nvertex 0 0 0\n", "cut short"),
        ("a.stl", "", "empty"),
        ("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 9\n", "not a readable"),
        ("a.obj", "v 0 0 0\nv 1e9 0 0\nv 0 1 0\nf 1 2 3\n", "limit"),
        ("a.obj", "v 0 0 0\nv nan 0 0\nv 0 1 0\nf 1 2 3\n", "not finite"),
        ("a.dae", "<COLLADA><library_geometries>", "not a readable"),
        ("a.step", "ISO", "convert"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_damaged_and_oversized_shapes(name, content, cause):
    obstacle = {"type": "points" if name[-3:] in ("ply", "csv") else "mesh", "file": write(name, content)}
    error = refusal(
        "gpmp-plan", write_json("p.json", {"start": [5, 0, 0], "goal": [6, 0, 0], "obstacles": [obstacle]})
    )
    assert name in error and cause in error


def hand(table):
    return link_poses(ARM, JOINTS, stack(table, JOINTS))["link7"]


@pytest.mark.parametrize("oriented", [True, False])
@pytest.mark.parametrize("options", [[], ["--prior", "acceleration"], ["--solver", "gpmp"]], ids=str)
def test_a_goal_pose_is_reached(oriented, options):
    for problem in SHELF:
        wanted = link_poses(ARM, JOINTS, np.array([problem["goal"]]))["link7"][0]
        pose = {"link": "link7", "offset": [0, 0, 0.05], "position": (wanted @ [0, 0, 0.05, 1])[:3]}
        pose |= {"quaternion_xyzw": quaternion_of(wanted[:3, :3])} if oriented else {}
        _, table = plan(problem | {"goal": None, "goal_pose": pose}, "--robot", ARM, *options)
        reached = hand(table)[-1]
        assert (
            np.linalg.norm((reached @ [0, 0, 0.05, 1])[:3] - pose["position"]) < 3e-4
            and table["joint2_vel"][-1] == 0
        )
        assert not oriented or angle_between(reached[:3, :3], wanted[:3, :3]) < 3e-3


def test_poses_out_of_reach_or_in_an_obstacle():
    ball = {"type": "sphere", "name": "lamp", "radius": 0.1, "position": [0.3, -0.5, 0.6]}
    problems = [
        {"start": [0] * 7, "obstacles": [ball], "goal_pose": {"link": "link7", "position": position}}
        for position in ([3, 0, 0], ball["position"])
    ]
    far, blocked = plan(problems, "--robot", ARM, status=3)[0]
    assert far["status"] == blocked["status"] == "invalid_goal"
    assert "out of reach" in far["reason"] and "'lamp'" in blocked["reason"]


def test_a_cup_stays_level_and_clear():
    start, goal = [-1, 0.6, 0, 1.2, 0, -0.23, 0], [1, 0.6, 0, 1.2, 0, -0.23, 0]
    post = {"type": "box", "size": [0.1, 0.1, 0.9], "position": [0.72, 0, 0.3]}
    cup = {"type": "sphere", "name": "cup", "link": "link7", "radius": 0.08, "position": [0, 0, 0.2]}
    free = {"start": start, "goal": goal, "obstacles": [post]}

    def measure(problem):
        poses = hand(plan(problem, "--robot", ARM)[1])
        up = poses[:, 2, :3] @ poses[0, 2, :3]
        return np.arccos(min(up.min(), 1)), distance((poses @ [0, 0, 0.2, 1])[:, :3], post).min()

    tilt, gap = measure(free)
    assert tilt > 0.03 and gap < 0.08
    tilt, gap = measure(free | {"attached": [cup], "keep_orientation": {"link": "link7", "tolerance": 0.03}})
    assert tilt <= 0.03 and gap >= 0.08
    tipped = free | {"goal": [1, 0.6, 0, 1.2, 0, 1, 0], "keep_orientation": {"link": "link7"}}
    assert "keep_orientation" in plan(tipped, "--robot", ARM, status=3)[0][0]["reason"]


LIMITS = """default_velocity_scaling_factor: 0.1
joint_limits:
  x: {has_velocity_limits: true, max_velocity: 0.5, has_acceleration_limits: true, max_acceleration: 4}
"""


def test_moveit_limits():
    problem, robot = {"start": [0], "goal": [1]}, ["--robot", slider('<sphere radius="0.1"/>')]
    for velocity in ["0.5", "'0.5'", "!!float 0.5", "!millimeters 500", f"!degrees {np.degrees(0.5)}"]:
        _, table = plan(problem, *robot, "--limits", write("l.yaml", LIMITS.replace("0.5", velocity)))
        _, v, a = check_motion(table, "x", problem, 0.5, 4)
        assert v.max() > 0.49 and a.max() > 3
    for text, cause in [
        (LIMITS.replace("0.5", "!rpm 5"), "unknown unit '!rpm'"),
        (LIMITS.replace("max_velocity", "max_velocty"), "did you mean"),
        (LIMITS.replace("0.5", "-1"), "max_velocity"),
        (LIMITS.replace("x:", "y:"), "none of this robot's joints"),
        (LIMITS[:-3], "not valid YAML"),
        ("[" * 100_000, "l.yaml"),
        (LIMITS + "#" * 2_000_000, "limit"),
    ]:
        assert cause in refusal("gpmp-plan", "p.json", *robot, "--limits", write("l.yaml", text))


@pytest.mark.parametrize(("upper", "goal", "solved"), [(0.5, 0.4, True), (0.5, 1, False), (1000, 999, False)])
def test_moveit_position_limits_only_narrow(upper, goal, solved):
    limits = write_json("l.yaml", {"joint_limits": {"x": {"max_position": upper}}})
    robot = ["--robot", slider('<sphere radius="0.1"/>'), "--limits", limits]
    problem = write_json("p.json", {"start": [0], "goal": [goal]})
    done = run("gpmp-plan", problem, *robot, status=0 if solved else 3)
    assert ("past the URDF's limits" in done.stderr) == (upper == 1000)


@needs_shared
def test_the_panda_with_its_meshes():
    folder = SHARED / "data" / "planning"
    urdf = folder / "robots" / "panda_mesh" / "panda.urdf"
    options = [
        "--robot",
        urdf,
        "--srdf",
        urdf.with_suffix(".srdf"),
        "--save-spheres",
        "s.urdf",
        "--allow-unsolved",
    ]
    results = summary("gpmp-plan", *folder.glob("problems/panda/*.jsonl"), *options, "-o", "/dev/null")[
        "problems"
    ]
    assert sum(result["status"] == "solved" for result in results) >= 0.99 * 700
    spheres, rng = link_spheres(Path("s.urdf")), np.random.default_rng(0)
    for name in [*(f"link{i}" for i in range(8)), "hand"]:
        triangles = read_obj(urdf.parent / "meshes" / "collision" / f"{name}.obj")
        weights = np.vstack([np.eye(3), rng.dirichlet([1, 1, 1], 20)])
        assert gaps_to_spheres((weights @ triangles).reshape(-1, 3), spheres[f"panda_{name}"]).max() <= 0
