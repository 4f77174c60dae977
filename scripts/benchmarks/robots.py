"""Meshes, poses, clouds, replanning and following, on the Panda's problems, which need --data."""

from __future__ import annotations

import csv
import functools
import importlib.util
import itertools
import json
import sysconfig
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from geometry import (
    angle_between,
    link_poses,
    origin_of,
    quaternion_of,
    read_obj,
    rotation_of,
    surface_points,
    write_ply,
)
from harness import Array, Bench, Json, heading, row, run, run_peer

JOINTS = [f"panda_joint{j}" for j in range(1, 8)]
ARMS = {
    "Universal Robots UR10": "ur_description/urdf/ur10_robot.urdf",
    "Kinova Jaco": "kinova_description/robots/kinova.urdf",
    "UFactory xArm 7": "xarm_description/urdf/xarm7.urdf",
    "Unitree Z1": "z1_description/urdf/z1.urdf",
    "The Robot Studio SO-100": "so_arm_description/urdf/so100.urdf",
}


class Panda:
    def __init__(self, data: Path, model: str = "panda") -> None:
        self.data = data
        self.urdf = data / "planning" / "robots" / model / "panda.urdf"
        files = sorted((data / "planning" / "problems" / "panda").glob("*.jsonl"))
        self.problems: list[Json] = [
            json.loads(line) for file in files for line in file.read_text().splitlines()
        ]

    def plan(self, problems: list[Json], *options: object, output: str = "out.csv") -> Json:
        Path("p.json").write_text(json.dumps(problems))
        robot = ["--robot", self.urdf, "--srdf", self.urdf.with_suffix(".srdf")]
        done = run("gpmp-plan", "p.json", *robot, *options, "--threads", 1, "-o", output, statuses=(0, 3))
        return done.summary | {"whole": done.seconds}

    def hand(self, rows: Array) -> Array:
        return link_poses(self.urdf, JOINTS, rows)["panda_hand"]


def trajectories(path: str = "out.csv", columns: list[str] = JOINTS) -> dict[str, Array]:
    rows = defaultdict(list)
    with open(path) as stream:
        for line in csv.DictReader(stream):
            rows[line["problem"]].append([float(line[name]) for name in columns])
    return {name: np.array(values) for name, values in rows.items()}


def report(what: str, summary: Json, note: str = "") -> float:
    valid = [plan for plan in summary["problems"] if not plan["status"].startswith("invalid")]
    solved = [plan for plan in valid if plan["status"] == "solved"]
    ms = 1000 * np.array([plan["seconds"] for plan in solved])
    length = float(np.mean([plan["length"] for plan in solved]))
    row(what, f"{len(solved)} of {len(valid)}", float(np.median(ms)), float(ms.mean()), length, note)
    return float(np.median(ms))


def on_panda(suite: Callable[[Path], None]) -> Callable[[Bench], None]:
    @functools.wraps(suite)
    def guarded(bench: Bench) -> None:
        if bench.data is None:
            print("This suite needs --data.")
            return
        heading("what", "solved", "median, ms", "mean", "mean length", "")
        suite(bench.data)

    return guarded


def fcl_collisions(panda: Panda, found: dict[str, Array]) -> int:
    """The trajectories with a row, of every third, at which a mesh touches an obstacle or another link."""
    import fcl

    links = {}
    for link in ElementTree.parse(panda.urdf).getroot().findall("link"):
        for collision in link.findall("collision"):
            name = collision.findall("geometry/mesh")[0].attrib["filename"].removeprefix("package://")
            origin = origin_of(collision)
            corners = read_obj(panda.urdf.parent / name).reshape(-1, 3) @ origin[:3, :3].T + origin[:3, 3]
            model = fcl.BVHModel()
            model.beginModel(len(corners), len(corners) // 3)
            model.addSubModel(corners, np.arange(len(corners)).reshape(-1, 3))
            model.endModel()
            links[link.attrib["name"]] = fcl.CollisionObject(model)
    rules = ElementTree.parse(panda.urdf.with_suffix(".srdf")).getroot().findall("disable_collisions")
    exempt = {frozenset((rule.attrib["link1"], rule.attrib["link2"])) for rule in rules}
    pairs = [(links[a], links[b]) for a, b in itertools.combinations(links, 2) if {a, b} not in exempt]
    colliding = 0
    for problem in (p for p in panda.problems if p["name"] in found):
        scene = fcl.DynamicAABBTreeCollisionManager()
        obstacles = [
            fcl.CollisionObject(
                fcl.Box(*o["size"]) if o["type"] == "box" else fcl.Cylinder(o["radius"], o["length"]),
                fcl.Transform(rotation_of(o["quaternion_xyzw"]), o["position"]),
            )
            for o in problem["obstacles"]
        ]
        scene.registerObjects(obstacles)
        scene.setup()
        rows = found[problem["name"]][::-3]
        poses = link_poses(panda.urdf, JOINTS, rows)
        contacts = fcl.CollisionData()
        touches = 0
        for i in range(len(rows)):
            for name, body in links.items():
                body.setTransform(fcl.Transform(poses[name][i, :3, :3], poses[name][i, :3, 3]))
                scene.collide(body, contacts, fcl.defaultCollisionCallback)
            touches += sum(fcl.collide(a, b) for a, b in pairs)
        colliding += bool(touches or contacts.result.is_collision)
    return colliding


@on_panda
def meshes(data: Path) -> None:
    panda = Panda(data, "panda_mesh")
    result = panda.plan(panda.problems)
    colliding = fcl_collisions(panda, trajectories())
    report(
        "Panda",
        result,
        f"FCL finds {colliding} in collision; one problem takes {panda.plan(panda.problems[:1])['whole']:.2f} s in all",
    )
    folder = Path(sysconfig.get_path("purelib")) / "cmeel.prefix" / "share" / "example-robot-data" / "robots"
    for name, path in ARMS.items():
        rng = np.random.default_rng(0)
        joints = [
            j
            for j in ElementTree.parse(folder / path).findall("joint")
            if j.get("type") != "fixed" and j.find("mimic") is None
        ]
        limits = np.array(
            [
                [float(j.findall("limit")[0].get(end, side)) for end, side in (("lower", -3), ("upper", 3))]
                for j in joints
            ]
        )
        problems = [
            {
                "start": rng.uniform(*limits.clip(-3, 3).T).tolist(),
                "goal": rng.uniform(*limits.clip(-3, 3).T).tolist(),
                "obstacles": [
                    {"type": "box", "size": [0.15] * 3, "position": rng.uniform(-0.7, 0.7, 3).tolist()}
                    for _ in range(6)
                ],
            }
            for _ in range(60)
        ]
        Path("p.json").write_text(json.dumps(problems))
        done = run("gpmp-plan", "p.json", "--robot", folder / path, statuses=(0, 3))
        loaded = run("gpmp-plan", "--robot", folder / path, "--save-spheres", "spheres.urdf")
        spheres = Path("spheres.urdf").read_text().count("<collision>")
        report(
            name,
            done.summary,
            f"{spheres} spheres in {loaded.seconds:.2f} s; all 60 take {done.seconds:.1f} s",
        )


@on_panda
def poses(data: Path) -> None:
    panda = Panda(data)
    plain = panda.plan(panda.problems)
    valid = [p for p, plan in zip(panda.problems, plain["problems"]) if plan["status"] == "solved"]
    base = report("joint goals", plain)
    wanted = panda.hand(np.array([p["goal"] for p in valid]))
    posed = [
        p
        | {
            "goal": None,
            "goal_pose": {
                "link": "panda_hand",
                "position": w[:3, 3].tolist(),
                "quaternion_xyzw": quaternion_of(w[:3, :3]).tolist(),
            },
        }
        for p, w in zip(valid, wanted)
    ]
    result = panda.plan(posed)
    found = trajectories()
    solved = [p["name"] in found for p in valid]
    reached = panda.hand(np.array([rows[-1] for rows in found.values()]))
    metres = np.linalg.norm(reached[:, :3, 3] - wanted[solved, :3, 3], axis=1).max()
    radians = angle_between(reached[:, :3, :3], wanted[solved, :3, :3]).max()
    ratio = 1000 * np.median([plan["seconds"] for plan in result["problems"]]) / base
    report(
        "goal_pose",
        result,
        f"of {len(valid)}; {ratio:.1f} times as long; within {1000 * metres:.2f} mm and {radians:.4f} rad",
    )
    level = [p | {"keep_orientation": {"link": "panda_hand", "tolerance": 0.15}} for p in valid]
    report("keep_orientation, where the goal allows", panda.plan(level))
    held = [
        {"type": "cylinder", "link": "panda_hand", "radius": 0.02, "length": 0.06, "position": [0, 0, 0.09]}
    ]
    report(
        "attached, without the cans",
        panda.plan(
            [
                p | {"attached": held, "obstacles": [o for o in p["obstacles"] if o["type"] == "box"]}
                for p in valid
            ]
        ),
    )
    sampled = panda.plan(valid[::7], "--samples", 10)
    report("--samples 10", sampled)


def vamp_in_clouds(problems: list[Json]) -> Json:
    import vamp

    module, plan, settings, simplification = vamp.configure_robot_and_planner_with_kwargs("panda", "rrtc")
    origin, reach = np.array(vamp.ROBOT_FIRST_JOINT_LOCATIONS["panda"]), vamp.ROBOT_MAX_RADII["panda"]
    sampler, times = module.halton(), []
    for problem in problems:
        points = np.load(problem["obstacles"][0]["file"] + ".npy").tolist()
        kept, filtering = vamp.filter_pointcloud(
            points, 0.02, reach, origin, origin - reach, origin + reach, True
        )
        environment = vamp.Environment()
        building = environment.add_pointcloud(kept, *module.min_max_radii(), vamp.POINT_RADIUS)
        if module.validate(problem["start"], environment) and module.validate(problem["goal"], environment):
            sampler.reset()
            found = plan(problem["start"], [problem["goal"]], environment, settings, sampler)
            short = module.simplify(found.path, environment, simplification, sampler)
            times.append([filtering + building, found.nanoseconds + short.nanoseconds])
    return {"ms": np.array(times) / 1e6}


@on_panda
def clouds(data: Path) -> None:
    panda, rng = Panda(data), np.random.default_rng(0)
    problems = []
    for i, problem in enumerate(panda.problems[::4]):
        points = surface_points(problem["obstacles"], 100_000, rng)
        np.save(f"{i}.ply.npy", points.astype(np.float32))
        cloud = {"type": "points", "file": str(write_ply(Path(f"{i}.ply"), points)), "radius": 0.0025}
        problems.append(problem | {"obstacles": [cloud]})
    result = panda.plan(problems)
    setup = 1000 * result["tree_seconds"] / len(problems)
    ours = setup + report("100,000 points", result, f"set-up {setup:.2f} ms")
    if importlib.util.find_spec("vamp"):
        ms = run_peer(vamp_in_clouds, problems)["ms"]
        note = f"set-up {np.median(ms[:, 0]):.2f} ms; the sum is {np.median(ms.sum(axis=1)) / ours:.1f} times ours"
        row("VAMP, filtered to 2 cm", len(ms), float(np.median(ms[:, 1])), float(ms[:, 1].mean()), "", note)


@on_panda
def replanning(data: Path) -> None:
    panda, rng = Panda(data), np.random.default_rng(0)
    panda.plan(panda.problems, output="old.csv")
    old = trajectories("old.csv", JOINTS + [f"{joint}_vel" for joint in JOINTS])
    for time in (0.5, 1.0, 1.5, 2.0):
        moved = []
        for problem in (p for p in panda.problems if len(old.get(p["name"], [])) > 100 * time + 50):
            state, shift = old[problem["name"]][round(100 * time)], rng.normal(size=7)
            goal = problem["goal"] + 0.2 * shift / np.linalg.norm(shift)
            moved.append(
                problem
                | {"start": state[:7].tolist(), "start_velocity": state[7:].tolist(), "goal": goal.tolist()}
            )
        afresh = report(f"afresh at {time} s", panda.plan(moved))
        again = panda.plan(moved, "--replan", "old.csv", "--at", time)
        ratio = afresh / np.median(
            [1000 * p["seconds"] for p in again["problems"] if p["status"] == "solved"]
        )
        report(f"--replan at {time} s", again, f"{ratio:.1f} times as fast")


@on_panda
def following(data: Path) -> None:
    panda = Panda(data)
    start = {"start": panda.problems[0]["start"]}
    for name in ("franka_pouring", "franka_bottle2shelf"):
        folder = data / "demonstrations" / name
        run("tpgmm-train", folder / "demos.csv", "--frames", folder / "frames.json", "-o", "skill.json")
        free, blocked = [], []
        for key, frames in json.loads((folder / "frames.json").read_text()).items():
            Path("frames.json").write_text(json.dumps({key: frames}))
            run("tpgmr-reproduce", "skill.json", "--frames", "frames.json", "--covariance", "-o", "path.csv")
            path = np.loadtxt("path.csv", delimiter=",", skiprows=1, usecols=(2, 3, 4))
            middle = path[
                np.argmax(np.minimum(*(np.linalg.norm(path - path[end], axis=1) for end in (0, -1))))
            ]
            ball = {"obstacles": [{"type": "sphere", "radius": 0.04, "position": middle.tolist()}]}
            one, other = panda.plan([start, start | ball], "--follow", "path.csv", "--link", "panda_hand")[
                "problems"
            ]
            free.append(one)
            blocked.append(other)
        for what, plans in (("", free), (", a ball on the path", blocked)):
            sds, metres = (max(plan.get(key, 0) for plan in plans) for key in ("deviation_sd", "deviation"))
            report(
                name + what, {"problems": plans}, f"of {len(plans)}; at most {sds:.2f} sd and {metres:.3f} m"
            )
