#!/usr/bin/env python3
"""Simulates someone guiding a gripper through a pick-and-place, and writes demos.csv and frames.csv.

The hand leaves its start, comes down on a cup from the cup's side, closes, carries it over and sets it
down at the goal. Speed, rate and path vary from one demonstration to the next.
"""

from __future__ import annotations

import argparse
import csv
import math
import random
from pathlib import Path

Pose = tuple[float, ...]  # x, y, z and the heading.


def hand_down(heading: float) -> list[float]:
    """The quaternion (w, x, y, z) of a hand that points down and is turned about the vertical."""
    return [0.0, math.cos(heading / 2), math.sin(heading / 2), 0.0]


def waypoints(start: Pose, cup: Pose, goal: Pose, rng: random.Random) -> list[Pose]:
    def near(pose: Pose, back: float, up: float) -> Pose:
        x, y, z, heading = pose
        ideal = (x - back * math.cos(heading), y - back * math.sin(heading), z + up, heading)
        return tuple(value + rng.gauss(0, 0.008) for value in ideal)

    return [start, near(cup, 0.08, 0.12), cup, cup, near(cup, 0, 0.2), near(goal, 0, 0.2), goal]


def pose_at(points: list[Pose], phase: float) -> Pose:
    """Overlapping minimum-jerk strokes from each waypoint to the next."""
    pose = list(points[0])
    strokes = len(points) - 1
    for i in range(strokes):
        u = min(max((phase * (strokes + 0.5) - i) / 1.5, 0.0), 1.0)
        for c in range(4):
            pose[c] += (points[i + 1][c] - points[i][c]) * u**3 * (10 - 15 * u + 6 * u * u)
    return tuple(pose)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--demos", type=int, default=5)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    rng = random.Random(args.seed)
    pose_columns = ["x", "y", "z", "qw", "qx", "qy", "qz"]
    demos: list[list[object]] = [["demo", "t", *pose_columns, "gripper"]]
    frames: list[list[object]] = [["demo", "frame", *pose_columns]]

    def cells(pose: Pose) -> list[float]:
        return [round(value, 5) for value in (*pose[:3], *hand_down(pose[3]))]

    for demo in range(1, args.demos + 1):
        start = (rng.uniform(0.28, 0.34), rng.uniform(-0.04, 0.04), rng.uniform(0.4, 0.48), 0.0)
        cup = (rng.uniform(0.42, 0.6), rng.uniform(-0.32, -0.12), 0.12, rng.uniform(-0.7, 0.3))
        goal = (
            rng.uniform(0.36, 0.56),
            rng.uniform(0.18, 0.36),
            rng.uniform(0.12, 0.25),
            rng.uniform(0, 0.8),
        )
        frames += [
            [demo, name, *cells(pose)] for name, pose in [("start", start), ("cup", cup), ("goal", goal)]
        ]
        points = waypoints(start, cup, goal, rng)
        rows, period, haste = rng.randint(110, 150), rng.choice([0.05, 0.06]), rng.gauss(0, 0.015)
        for row in range(rows):
            phase = row / (rows - 1)
            phase += haste * math.sin(math.pi * phase)
            opening = 0.025 - 0.015 * math.tanh((phase - 0.42) / 0.02)
            demos.append([demo, round(row * period, 2), *cells(pose_at(points, phase)), round(opening, 4)])
    for name, table in [("demos", demos), ("frames", frames)]:
        with (args.folder / f"{name}.csv").open("w", newline="") as stream:
            stream.write(f"# Simulated (scripts/simulate_pick_place.py with seed {args.seed})\n")
            csv.writer(stream, lineterminator="\n").writerows(table)


if __name__ == "__main__":
    main()
