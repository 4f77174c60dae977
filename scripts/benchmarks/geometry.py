"""Kinematics and shapes in NumPy, independent of gausskit's, for checking its results."""

from __future__ import annotations

from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]


def turn(axis: ArrayLike, angles: ArrayLike) -> Array:
    """Rodrigues' formula, for one angle or many."""
    cross = np.cross(np.eye(3), np.asarray(axis, float) / np.linalg.norm(np.asarray(axis, float)))
    angle = np.asarray(angles, float)[..., None, None]
    return np.asarray(np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross)


def rotation_of(xyzw: ArrayLike) -> Array:
    q = np.asarray(xyzw, float)
    return turn(q[:3], 2 * np.arctan2(np.linalg.norm(q[:3]), q[3])) if q[:3].any() else np.eye(3)


def quaternion_of(r: Array) -> Array:
    """As x, y, z, w: the leading eigenvector of Bar-Itzhack's matrix."""
    skew = np.array([r[2, 1] - r[1, 2], r[0, 2] - r[2, 0], r[1, 0] - r[0, 1]])
    matrix = np.block([[r + r.T - np.trace(r) * np.eye(3), skew[:, None]], [skew, np.trace(r)]])
    return np.asarray(np.linalg.eigh(matrix)[1][:, -1], float)


def angle_between(a: Array, b: Array) -> Array:
    return np.asarray(2 * np.arcsin(np.minimum(np.linalg.norm(a - b, axis=(-2, -1)) / np.sqrt(8), 1)))


def numbers(element: ElementTree.Element | None, attribute: str, absent: str = "0 0 0") -> Array:
    return np.array((absent if element is None else element.get(attribute, absent)).split(), float)


def origin_of(element: ElementTree.Element) -> Array:
    roll, pitch, yaw = numbers(element.find("origin"), "rpy")
    pose = np.eye(4)
    pose[:3, :3] = turn([0, 0, 1], yaw) @ turn([0, 1, 0], pitch) @ turn([1, 0, 0], roll)
    pose[:3, 3] = numbers(element.find("origin"), "xyz")
    return pose


def link_poses(urdf: Path, joints: list[str], rows: Array) -> dict[str, Array]:
    """For each link, a 4 x 4 matrix per row. Joints that are not listed stand at 0."""
    robot = ElementTree.parse(urdf).getroot()
    above = {joint.findall("child")[0].attrib["link"]: joint for joint in robot.findall("joint")}
    poses: dict[str, Array] = {}

    def pose(link: str) -> Array:
        if link not in poses:
            motion = np.tile(np.eye(4), (len(rows), 1, 1))
            if (joint := above.get(link)) is not None:
                if (name := joint.attrib["name"]) in joints:
                    axis, values = numbers(joint.find("axis"), "xyz", "1 0 0"), rows[:, joints.index(name)]
                    if joint.get("type") == "prismatic":
                        motion[:, :3, 3] = values[:, None] * axis
                    else:
                        motion[:, :3, :3] = turn(axis, values)
                motion = pose(joint.findall("parent")[0].attrib["link"]) @ origin_of(joint) @ motion
            poses[link] = motion
        return poses[link]

    return {link.attrib["name"]: pose(link.attrib["name"]) for link in robot.findall("link")}


def link_spheres(urdf: Path) -> dict[str, Array]:
    """Rows of x, y, z and radius, for each link that has any."""
    spheres = {
        link.attrib["name"]: np.array(
            [
                [*origin_of(c)[:3, 3], *numbers(c.find("geometry/sphere"), "radius")]
                for c in link.findall("collision")
            ]
        )
        for link in ElementTree.parse(urdf).getroot().findall("link")
    }
    return {name: rows for name, rows in spheres.items() if len(rows)}


def read_obj(path: Path) -> Array:
    """Triangles, as an array of n x 3 x 3."""
    lines = [line.split() for line in path.read_text().splitlines() if line.strip()]
    vertices = np.array([line[1:4] for line in lines if line[0] == "v"], float)
    faces = np.array([[int(word.split("/")[0]) - 1 for word in line[1:]] for line in lines if line[0] == "f"])
    return np.asarray(vertices[faces], float)


def surface_points(obstacles: list[dict[str, Any]], count: int, rng: np.random.Generator) -> Array:
    """The same number on each box or cylinder, evenly over its surface."""
    clouds = []
    for obstacle, part in zip(obstacles, np.array_split(np.arange(count), len(obstacles))):
        points = rng.uniform(-0.5, 0.5, (len(part), 3))
        if obstacle["type"] == "box":
            size = np.array(obstacle["size"])
            face = rng.choice(3, len(part), p=1 / size / np.sum(1 / size))
            points[np.arange(len(part)), face] = rng.choice([-0.5, 0.5], len(part))
            points *= size
        else:
            radius, length = obstacle["radius"], obstacle["length"]
            cap = rng.random(len(part)) < radius / (radius + length)
            reach, angle = radius * np.where(cap, np.sqrt(points[:, 0] + 0.5), 1), 2 * np.pi * points[:, 1]
            height = length * np.where(cap, np.sign(points[:, 2]) / 2, points[:, 2])
            points = np.column_stack([reach * np.cos(angle), reach * np.sin(angle), height])
        clouds.append(
            points @ rotation_of(obstacle.get("quaternion_xyzw", [0, 0, 0, 1])).T + obstacle["position"]
        )
    return np.vstack(clouds)


def write_ply(path: Path, points: Array) -> Path:
    properties = "".join(f"property float {axis}\n" for axis in "xyz")
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex {len(points)}\n{properties}end_header\n"
    path.write_bytes(header.encode() + points.astype("<f4").tobytes())
    return path
