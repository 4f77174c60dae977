"""gpmp-plan."""

import json
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import ROOT, SHARED, columns, needs_shared, refusal, run, stack, summary, write, write_json

EXAMPLES = ROOT / "data" / "planning"
ROOMS = json.loads((EXAMPLES / "ball.json").read_text())
PLANAR = json.loads((EXAMPLES / "planar3.json").read_text())
PLANAR_URDF = (EXAMPLES / "planar3.urdf").read_text()


def plan(problems, *options, status=0):
    """The summary's problems, and the table."""
    result = summary("gpmp-plan", write_json("p.json", problems), *options, "-o", "out.csv", status=status)
    return result["problems"], columns(Path("out.csv").read_text())


def densely(rows, times=20):
    places = np.arange((len(rows) - 1) * times + 1) / times
    return np.column_stack([np.interp(places, range(len(rows)), column) for column in rows.T])


def distance(points, obstacle):
    """To an upright box, sphere or capsule."""
    local = np.abs(points - obstacle["position"])
    half = (
        np.array(obstacle["size"]) / 2
        if "size" in obstacle
        else np.array([0, 0, obstacle.get("length", 0) / 2])[: local.shape[-1]]
    )
    return (
        np.linalg.norm(np.maximum(local - half, 0), axis=-1)
        + np.minimum((local - half).max(axis=-1), 0)
        - obstacle.get("radius", 0)
    )


def check_motion(table, joints, problem, velocity=1, acceleration=1):
    q, v, a = (stack(table, [j + suffix for j in joints]) for suffix in ("", "_vel", "_acc"))
    dt = np.diff(table["t"])[:, None]
    assert q[0].tolist() == problem["start"] and q[-1].tolist() == problem["goal"] and (dt > 0).all()
    assert v[0] == pytest.approx(problem.get("start_velocity", 0), abs=1e-12) and not v[-1].any()
    assert np.abs(v).max() <= velocity + 1e-8 and np.abs(a).max() <= acceleration + 1e-8
    assert (np.abs(np.diff(v, axis=0)) <= acceleration * dt + 1e-9).all()
    assert (np.abs(np.diff(q, axis=0) - dt * (v[1:] + v[:-1]) / 2) <= acceleration * dt**2 / 4 + 1e-9).all()
    return q, v, a


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--prior", "acceleration"],
        ["--solver", "gpmp"],
        ["--clearance", 0.3],
        ["--rate", 0.2],
        ["--speed", 0.4],
    ],
    ids=str,
)
def test_a_ball_goes_through_the_rooms(options):
    (result,), table = plan(ROOMS, *options)
    speed = 0.4 if "--speed" in options else 1
    q, v, a = check_motion(table, "xy", ROOMS, speed)
    gap = min(distance(densely(q), obstacle).min() for obstacle in ROOMS["obstacles"]) - 0.2
    assert (
        gap >= (0.3 if "--clearance" in options else 0)
        and (q >= 0.2).all()
        and (q <= [9.8, 5.8]).all()
        and not result["last_resort"]
    )
    if "--rate" not in options:
        assert result["clearance"] == pytest.approx(gap, abs=2e-3) and result["duration"] == table["t"][-1]
        assert result["length"] == pytest.approx(np.linalg.norm(np.diff(q, axis=0), axis=1).sum(), rel=1e-4)
        used = np.maximum(np.abs(v) / speed, np.abs(a)).max(axis=1)
        assert used.max() > 0.97 and ("--prior" in options or np.median(used) > 0.9)
    assert "--prior" not in options or np.abs(np.diff(a, axis=0)).max() < 0.02


@pytest.mark.parametrize("prior", ["velocity", "acceleration"])
@pytest.mark.parametrize(
    "extra",
    [
        {"duration": 60},
        {"start_velocity": [0.8, -0.5]},
        {"start_velocity": [-0.3, 1]},
        {"start_velocity": [0, 0.2], "duration": 60},
    ],
    ids=str,
)
def test_a_given_duration_and_start_velocity(prior, extra):
    _, table = plan(ROOMS | extra, "--prior", prior)
    check_motion(table, "xy", ROOMS | extra)
    assert table["t"][-1] == extra.get("duration", table["t"][-1])


def test_long_moves_and_tight_durations_use_the_limits():
    line = {"start": [0, 0], "goal": [10, 0], "start_velocity": [0.5, 0], "duration": 11}
    results, table = plan([line, {"start": [0, 0], "goal": [100, 0]}])
    check_motion({name: column[table["problem"] == 1] for name, column in table.items()}, "xy", line)
    assert results[0]["duration"] == 11 and 101 <= results[1]["duration"] < 102.5


def test_too_short_a_duration_is_unsolved():
    (result,), _ = plan(ROOMS | {"duration": 3}, status=3)
    assert result["status"] == "not_found" and "more than the duration" in result["reason"]


def test_no_solved_trajectory_collides():
    rng = np.random.default_rng(0)
    problems = []
    for _ in range(150):
        walls = [
            {"type": "box", "size": rng.permutation([1e-4, 1.5, 1.5]), "position": rng.uniform(-1, 1, 3)}
            for _ in range(5)
        ]
        rods = [
            {"type": "capsule", "radius": 0.05, "length": 2, "position": rng.uniform(-1, 1, 3)}
            for _ in range(5)
        ]
        problems.append(
            {
                "start": [-1.5, *rng.uniform(-1, 1, 2)],
                "goal": [1.5, *rng.uniform(-1, 1, 2)],
                "radius": 0.002,
                "obstacles": walls + rods,
            }
        )
    results, table = plan(problems)
    assert sum(result["last_resort"] for result in results) < 8
    for number, problem in enumerate(problems, 1):
        path = densely(
            stack(table, "xyz")[table["problem"] == number], 10
        )  # Steps of under the ball's diameter.
        assert min(distance(path, obstacle).min() for obstacle in problem["obstacles"]) >= 0.002


def test_a_point_never_crosses_a_thin_wall():
    wall = {"type": "box", "size": [1e-6, 2], "position": [0.123, 0]}
    _, table = plan({"start": [-5, 0], "goal": [5, 0], "obstacles": [wall]})
    assert abs(np.interp(0.123, table["x"], table["y"])) > 1


def test_an_optimiser_stuck_in_collision_is_not_a_solution():
    cup = [
        {"type": "box", "size": size, "position": at}
        for size, at in [([0.2, 6], [0, 0]), ([4, 0.2], [-2, 3]), ([4, 0.2], [-2, -3])]
    ]
    problem = {"start": [-1, 0], "goal": [1, 0], "radius": 0.1, "obstacles": cup}
    (result,), table = plan(problem, "--init", "straight", status=3)
    assert result["status"] == "not_found" and len(table["t"]) == 0
    assert plan(problem)[0][0]["status"] == "solved"


def test_ends_beside_obstacles_past_limits_and_equal():
    wall = {"type": "box", "size": [1, 4], "position": [0, 0]}
    near = {"start": [-0.601, 0], "goal": [0.602, 0], "radius": 0.1, "obstacles": [wall]}
    past = {"start": [-1e-5, 0.5], "goal": [1 + 1e-5, 0.5], "bounds": [[0, 1], [0, 1]]}
    results, table = plan(
        [near, past, {"start": [1, 2], "goal": [1, 2]}, past | {"goal": [1.01, 0.5]}], "--allow-unsolved"
    )
    assert [r["status"] for r in results] == ["solved"] * 3 + [
        "invalid_goal"
    ] and "'x' is 0.01 past its upper limit" in results[3]["reason"]
    assert (stack(table, "xy")[table["problem"] == 3] == [1, 2]).all()


def test_blocked_goals_are_explained_and_the_rest_is_written():
    ring = [
        {"type": "box", "size": [2.2, 0.2][::s], "position": [0, side][::s]}
        for s in (1, -1)
        for side in (1, -1)
    ]
    results, table = plan(
        [
            ROOMS | {"name": "a", "goal": [5, 3.5]},
            {"start": [3, 0], "goal": [0, 0], "obstacles": ring},
            ROOMS,
        ],
        status=3,
    )
    assert [r["status"] for r in results] == ["invalid_goal", "not_found", "solved"]
    assert results[0]["reason"] == "link 'ball' is 0.4 m inside obstacle 'pillar'" and set(
        table["problem"]
    ) == {"two rooms"}


def planar_spheres(angles):
    """The centres of planar3.urdf's spheres, by its own kinematics."""
    headings = np.cumsum(angles, axis=1)
    directions = np.stack([np.cos(headings), np.sin(headings), 0 * headings], axis=-1)
    elbows = 0.6667 * (np.cumsum(directions, axis=1) - directions)
    return elbows[:, :, None] + directions[:, :, None] * np.linspace(0.04, 0.6467, 11)[:, None]


@pytest.mark.parametrize("kind", ["plain", "reordered", "continuous", "mimic", "fixed", "soft", "malformed"])
def test_joints_of_every_kind(kind):
    urdf, problem, joints = PLANAR_URDF, dict(PLANAR), ["joint1", "joint2", "joint3"]
    if kind == "reordered":
        joints = joints[::-1]
        problem |= {"joints": joints, "goal": PLANAR["goal"][::-1]}
    if kind in ("mimic", "fixed"):
        joints = joints[:2]
        problem |= {"start": [0, 0], "goal": [2.2, 0.3]} | (
            {"fixed_joints": {"joint3": 0.4}} if kind == "fixed" else {}
        )
    urdf = {
        "continuous": urdf.replace("revolute", "continuous"),
        "mimic": urdf.replace(
            '<child link="link3"/>',
            '<child link="link3"/><mimic joint="joint2" multiplier="0.5" offset="0.1"/>',
        ),
        "soft": urdf.replace(
            '<child link="link3"/>',
            '<child link="link3"/><safety_controller soft_lower_limit="-0.1" soft_upper_limit="0.1"/>',
        ),
        "malformed": urdf.replace(
            '<link name="link3">', '<link name="link3"><inertial><mass value="x"/></inertial><visual/>'
        ),
    }.get(kind, urdf)
    _, table = plan(problem, "--robot", write("r.urdf", urdf))
    check_motion(table, joints, problem, 2)
    third = {"mimic": 0.5 * table["joint2"] + 0.1, "fixed": 0 * table["t"] + 0.4}.get(
        kind, table.get("joint3")
    )
    centres = planar_spheres(np.column_stack([table["joint1"], table["joint2"], third]))
    post = {"position": [0.7, 1.2, 0], "radius": 0.15}
    assert min(distance(centres, post).min(), distance(centres, PLANAR["obstacles"][1]).min()) > 0.04
    assert kind != "soft" or (third.min() >= -0.1 and third.max() <= 0.3)


def test_a_planar_base():
    urdf = PLANAR_URDF.replace('name="joint1" type="revolute"', 'name="base" type="planar"')
    problem = {"start": [0, 0, 0, 0, 0], "goal": [0, 2.5, 0, 0, 0], "obstacles": PLANAR["obstacles"]}
    _, table = plan(problem, "--robot", write("r.urdf", urdf))
    centres = (
        planar_spheres(stack(table, ["base/theta", "joint2", "joint3"]))[..., :2]
        + stack(table, ["base/x", "base/y"])[:, None, None]
    )
    assert np.linalg.norm(centres - [0.7, 1.2], axis=-1).min() > 0.19


def test_self_collision_and_the_srdf():
    folded = {"start": [0, 0, 0], "goal": [0, 2.5, 2.5]}
    (result,), _ = plan(folded, "--robot", EXAMPLES / "planar3.urdf", status=3)
    assert "link 'link3' is" in result["reason"] and "inside link 'link1'" in result["reason"]
    rules = "".join(
        f'<disable_collisions link1="link{a}" link2="link{b}"/>' for a, b in [(1, 2), (2, 3), (3, 1)]
    )
    plan(folded, "--robot", EXAMPLES / "planar3.urdf", "--srdf", write("r.srdf", f"<robot>{rules}</robot>"))


@pytest.mark.parametrize(
    ("urdf", "change", "cause"),
    [
        (PLANAR_URDF.replace('radius="0.04"', 'radius="big"', 1), {}, "link 'link1': radius"),
        (PLANAR_URDF.replace('<sphere radius="0.04"/>', "", 1), {}, "link 'link1'"),
        (PLANAR_URDF[:900], {}, "not valid XML"),
        (PLANAR_URDF.replace("</robot>", "<xacro:include/></robot>"), {}, "xacro"),
        (PLANAR_URDF, {"joints": ["joint1"], "start": [0], "goal": [1]}, "'joint2' moves the link"),
        (PLANAR_URDF, {"joints": ["joint1", "joint2", "jiont3"]}, "did you mean 'joint3'"),
        (PLANAR_URDF, {"obstacle": []}, "did you mean 'obstacles'"),
        (
            PLANAR_URDF,
            {"obstacles": [{"type": "box", "size": [1, 1], "position": [0, 0, 0]}]},
            "obstacles[0].size",
        ),
        (PLANAR_URDF, {"goal": [1, 2]}, "goal: expected 3 numbers"),
    ],
    ids=range(9),
)
def test_bad_input_is_named(urdf, change, cause):
    assert cause in refusal(
        "gpmp-plan", write_json("p.json", PLANAR | change), "--robot", write("r.urdf", urdf)
    )


def test_results_depend_on_neither_threads_nor_the_batch():
    lines = (EXAMPLES / "shelf.jsonl").read_text().splitlines()

    def rows(problems, threads):
        return run(
            "gpmp-plan",
            "--robot",
            EXAMPLES / "arm7.urdf",
            "--no-header",
            "--threads",
            threads,
            stdin="\n".join(problems),
        ).stdout

    assert rows(lines, 2) == "".join(rows([line], 1) for line in lines)


def checked(urdf, files, *srdf):
    """Plans, and passes the result through the independent checker."""
    results = summary("gpmp-plan", *files, "--robot", urdf, *srdf, "--allow-unsolved", "-o", "out.csv")[
        "problems"
    ]
    checker = [
        sys.executable,
        "-B",
        SHARED / "tools" / "check_trajectory.py",
        "--urdf",
        urdf,
        *srdf,
        "--problems",
        *files,
    ]
    assert json.loads(run(*checker, "--trajectory", "out.csv").stdout)["valid"] == sum(
        r["status"] == "solved" for r in results
    )
    return results


@needs_shared
@pytest.mark.parametrize(
    "name", ["panda", "ur5", "gpmp2_point", "gpmp2_two_link", "gpmp2_three_link", "gpmp2_wam"]
)
def test_public_problems_are_solved_and_pass_the_checker(name):
    folder = SHARED / "data" / "planning"
    robot = folder / "robots" / name / name
    results = checked(
        robot.with_suffix(".urdf"),
        sorted((folder / "problems" / name).glob("*.jsonl")),
        "--srdf",
        robot.with_suffix(".srdf"),
    )
    unsolved = [r for r in results if r["status"] != "solved"]
    assert sorted(r["name"] for r in unsolved) == sorted(
        json.loads((folder / "invalid_problems.json").read_text()).get(name, [])
    )
    assert all(r["status"].startswith("invalid") and "link '" in r["reason"] for r in unsolved)
    assert sum(r["last_resort"] for r in results) <= len(results) // 100
    assert np.mean([r["length"] for r in results if r["status"] == "solved"]) <= {
        "panda": 4.65,
        "ur5": 6.0,
    }.get(name, 50)


@needs_shared
@pytest.mark.parametrize("name", ["torso", "two_arms", "planar20"])
def test_other_robots_pass_the_checker(name):
    urdf = write("r.urdf", run(sys.executable, ROOT / "scripts" / "make_robot.py", name).stdout)
    joints = ElementTree.parse(urdf).findall("joint")
    reach = 0.6 * np.array([float(joint.find("limit").get("upper")) for joint in joints])
    rng = np.random.default_rng(1)
    lines = []
    for number in range(60):
        # Far enough out that no ball pens in the first links, which would leave no way at all.
        places = (
            rng.uniform(0.8, 1.4, 6) * np.exp(1j * rng.uniform(0, 7, 6)) * (1 if name == "planar20" else 0.6)
        )
        balls = [
            {"type": "sphere", "radius": 0.1, "position": [p.real, p.imag, 0.8 * (name != "planar20")]}
            for p in places
        ]
        start, goal = rng.uniform(-reach, reach, (2, len(joints))).tolist()
        lines.append(
            json.dumps(
                {
                    "name": str(number),
                    "joints": [j.get("name") for j in joints],
                    "start": start,
                    "goal": goal,
                    "obstacles": balls,
                }
            )
        )
    statuses = [r["status"] for r in checked(urdf, [write("p.jsonl", "\n".join(lines))])]
    assert statuses.count("solved") >= 15 and "not_found" not in statuses
