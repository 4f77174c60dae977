#!/usr/bin/env python3
"""Writes the URDF of a made-up robot whose collision geometry is rows of spheres."""

from __future__ import annotations

import argparse
from collections.abc import Callable

Vector = tuple[float, float, float]
X, Y, Z = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)
ORIGIN = (0.0, 0.0, 0.0)


def words(vector: Vector) -> str:
    return " ".join(f"{value:.4g}" for value in vector)


def link(name: str, first: Vector, last: Vector, radius: float, count: int) -> str:
    """A link with `count` spheres in a row."""
    spheres = ""
    for i in range(count):
        x, y, z = (a + (b - a) * i / max(count - 1, 1) for a, b in zip(first, last))
        spheres += f'    <collision><origin xyz="{words((x, y, z))}"/><geometry><sphere radius="{radius}"/></geometry></collision>\n'
    return f'  <link name="{name}">\n{spheres}  </link>\n'


def joint(
    name: str, parent: str, child: str, at: Vector, axis: Vector, reach: float, kind: str = "revolute"
) -> str:
    return (
        f'  <joint name="{name}" type="{kind}">\n    <parent link="{parent}"/><child link="{child}"/>\n'
        f'    <origin xyz="{words(at)}"/><axis xyz="{words(axis)}"/>\n'
        f'    <limit lower="{-reach}" upper="{reach}" velocity="2" effort="50"/>\n  </joint>\n'
    )


def arm(prefix: str, parent: str, at: Vector, density: int = 1) -> str:
    """Seven joints that alternately twist and bend; it stands upright at 0."""
    text = ""
    for i, (length, radius) in enumerate(
        [(0.15, 0.06), (0.2, 0.055), (0.18, 0.05), (0.18, 0.045), (0.16, 0.04), (0.1, 0.035), (0.1, 0.03)], 1
    ):
        name = f"{prefix}link{i}"
        text += joint(f"{prefix}joint{i}", parent, name, at, Z if i % 2 else Y, 2.9 if i % 2 else 2.1)
        text += link(name, (0, 0, radius / 2), (0, 0, length - radius / 2), radius, 3 * density)
        parent, at = name, (0, 0, length)
    return text


def planar(count: int) -> str:
    """A chain of total length 2 in the plane z = 0, along x at 0."""
    length = 2 / count
    text = link("link0", ORIGIN, ORIGIN, 0, 0)
    for i in range(1, count + 1):
        text += joint(
            f"joint{i}",
            f"link{i - 1}",
            f"link{i}",
            (length * (i > 1), 0, 0),
            Z,
            3.1 if i == 1 else min(2.6, 16 / count),
        )
        text += link(f"link{i}", (0.04, 0, 0), (length - 0.02, 0, 0), 0.04, max(round(length / 0.06), 2))
    return text


def base(top: float) -> str:
    return link("base", (0, 0, 0.08), (0, 0, top - 0.04), 0.08, max(round(top / 0.1), 1))


def on_torso() -> str:
    lift = joint("lift", "base", "torso", (0, 0, 0.6), Z, 0.2, "prismatic")
    return (
        base(0.3) + lift + link("torso", ORIGIN, (0.1, 0, 0), 0.08, 4) + arm("", "torso", (0.1, 0, 0.08), 5)
    )


ROBOTS: dict[str, Callable[[], str]] = {
    "arm7": lambda: base(0.16) + arm("", "base", (0, 0, 0.16)),
    "planar3": lambda: planar(3),
    "planar20": lambda: planar(20),
    "torso": on_torso,
    "two_arms": lambda: (
        base(0.16) + arm("left_", "base", (0, 0.25, 0.16)) + arm("right_", "base", (0, -0.25, 0.16))
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("robot", choices=ROBOTS)
    name = parser.parse_args().robot
    print(
        f'<?xml version="1.0"?>\n<!-- Made up: scripts/make_robot.py {name} -->\n<robot name="{name}">\n{ROBOTS[name]()}</robot>'
    )


if __name__ == "__main__":
    main()
