"""Motion planning beside VAMP (RRT-Connect and simplification, as shipped), on one thread."""

from __future__ import annotations

import importlib.util
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from harness import Bench, Json, heading, row, run, run_peer

VARIANTS = [[], ["--init", "straight"], ["--solver", "gpmp"], ["--prior", "acceleration"]]


def vamp_plans(robot: str, problems: list[Json]) -> Json:
    import vamp
    from scipy.spatial.transform import Rotation

    module, plan, settings, simplification = vamp.configure_robot_and_planner_with_kwargs(robot, "rrtc")
    sampler = module.halton()
    solved = []
    for problem in problems:
        scene: Json = {"problem": problem["name"].split("/")[1], "sphere": [], "cylinder": [], "box": []}
        for obstacle in problem["obstacles"]:
            euler = Rotation.from_quat(obstacle["quaternion_xyzw"]).as_euler("xyz").tolist()
            half = [side / 2 for side in obstacle.get("size", [])]
            scene[obstacle["type"]].append(
                obstacle | {"name": "", "orientation_euler_xyz": euler, "half_extents": half}
            )
        environment = vamp.problem_dict_to_vamp(scene)
        if not (
            module.validate(problem["start"], environment) and module.validate(problem["goal"], environment)
        ):
            continue
        sampler.reset()
        found = plan(problem["start"], [problem["goal"]], environment, settings, sampler)
        if found.solved:
            short = module.simplify(found.path, environment, simplification, sampler)
            solved.append(
                {"seconds": (found.nanoseconds + short.nanoseconds) / 1e9, "length": short.path.cost()}
            )
    return {"solved": solved}


def report(robot: str, planner: str, solved: list[Json], of: int) -> float:
    ms = 1000 * np.array([plan["seconds"] for plan in solved])
    resorts = sum(plan.get("last_resort", 0) for plan in solved)
    median = float(np.median(ms))
    row(
        robot,
        planner,
        f"{len(solved)} of {of}",
        resorts,
        median,
        float(ms.mean()),
        float(np.percentile(ms, 95)),
        float(np.mean([plan["length"] for plan in solved])),
    )
    return median


def ours(name: str, files: list[Path], robot: list[object], options: list[str]) -> float:
    plans = run("gpmp-plan", *files, *robot, *options, "--threads", 1, statuses=(0, 3)).summary["problems"]
    valid = [plan for plan in plans if not plan["status"].startswith("invalid")]
    return report(
        name,
        " ".join(["gpmp-plan", *options]),
        [plan for plan in valid if plan["status"] == "solved"],
        len(valid),
    )


def cluttered(joints: int, flat: bool, count: int) -> Path:
    """Random starts and goals among random boxes; those in collision are reported as invalid and not counted."""
    rng = np.random.default_rng(joints)
    lines = []
    for _ in range(count):
        angles, radii = rng.uniform(0, 7, 8), rng.uniform(0.9, 1.9, 8) if flat else rng.uniform(0.45, 0.9, 8)
        places = np.column_stack(
            [radii * np.cos(angles), radii * np.sin(angles), rng.uniform(0.2, 1.3, 8) * (not flat)]
        )
        boxes = [
            {"type": "box", "size": rng.uniform(0.05, 0.35, 3).tolist(), "position": place.tolist()}
            for place in places
        ]
        ends = rng.uniform(-1, 1, (2, joints)) * (0.5 if flat else 1.8)
        ends[:, 0] *= {8: 0.1, 20: 5}.get(joints, 1)
        lines.append(json.dumps({"start": ends[0].tolist(), "goal": ends[1].tolist(), "obstacles": boxes}))
    Path("problems.jsonl").write_text("\n".join(lines))
    return Path("problems.jsonl")


def run_suite(bench: Bench) -> None:
    heading(
        "robot", "planner", "solved", "last resorts", "median, ms", "mean", "95th percentile", "mean length"
    )
    notes = []
    for name in ("panda", "ur5") if bench.data else ():
        folder = Path(str(bench.data)) / "planning"
        files = sorted((folder / "problems" / name).glob("*.jsonl"))
        robot: list[object] = [
            "--robot",
            folder / "robots" / name / f"{name}.urdf",
            "--srdf",
            folder / "robots" / name / f"{name}.srdf",
        ]
        medians = [ours(name, files, robot, options) for options in VARIANTS]
        if importlib.util.find_spec("vamp"):
            solved = run_peer(
                vamp_plans,
                name,
                [json.loads(line) for file in files for line in file.read_text().splitlines()],
            )["solved"]
            notes.append(
                f"{name}: our median is {medians[0] / report(name, 'VAMP', solved, len(solved)):.2f} times VAMP's"
            )
        else:
            notes.append(f"{name}: vamp-planner is not installed")
        whole = run("gpmp-plan", files[0], *robot, "-o", "out.csv", repeats=5, statuses=(0, 3))
        notes.append(
            f"{name}: the whole process on {files[0].name}, on all threads, takes {1000 * whole.seconds:.0f} ms and {whole.megabytes:.0f} MB"
        )
    for name, joints in [("arm7", 7), ("torso", 8), ("two_arms", 14), ("planar20", 20)]:
        Path("robot.urdf").write_bytes(
            subprocess.check_output([sys.executable, Path(__file__).parents[1] / "make_robot.py", name])
        )
        ours(name, [cluttered(joints, name == "planar20", 500)], ["--robot", "robot.urdf"], [])
    print("", *notes, sep="\n")
