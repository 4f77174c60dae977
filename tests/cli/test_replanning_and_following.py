"""gpmp-plan with samples, replanning and paths to follow."""

from pathlib import Path

import numpy as np
import pytest
from geometry import (
    angle_between,
    rotation_of,
)
from helpers import (
    ROOT,
    SHARED,
    columns,
    needs_shared,
    refusal,
    run,
    stack,
    write,
    write_json,
    write_table,
)
from test_planning import ROOMS, check_motion, densely, distance, plan
from test_real_robots import ARM, hand


@pytest.mark.parametrize(
    "problem", [ROOMS, ROOMS | {"start_velocity": [0.3, 0.2]}, ROOMS | {"goal": [1.5, 1.5]}]
)
def test_samples_differ_and_are_each_free(problem):
    _, table = plan(problem, "--samples", 12)
    middles = []
    for sample in range(1, 13):
        q, _, _ = check_motion({k: v[table["sample"] == sample] for k, v in table.items()}, "xy", problem)
        assert min(distance(densely(q), obstacle).min() for obstacle in ROOMS["obstacles"]) >= 0.2
        middles.append(tuple(q[len(q) // 2]))
    assert len(set(middles)) == 12 and np.std(middles, axis=0).max() > 0.005


@pytest.mark.parametrize("prior", ["velocity", "acceleration"])
@pytest.mark.parametrize("time", [0, 3.2, 3.205, 999])
def test_replanning_continues_the_motion(time, prior):
    _, old = plan(ROOMS, "--prior", prior)
    Path("out.csv").rename("old.csv")
    moved = ROOMS | {"goal": [ROOMS["goal"][0] - 0.2, ROOMS["goal"][1]]}
    _, table = plan(moved | {"start": None}, "--replan", "old.csv", "--at", time, "--prior", prior)
    state = [np.interp(time, old["t"], old[name]) for name in ("x", "y", "x_vel", "y_vel")]
    first = [table[name][0] for name in ("x", "y", "x_vel", "y_vel")]
    assert first == pytest.approx(state, abs=2e-5)
    q, _, _ = check_motion(table, "xy", moved | {"start": first[:2], "start_velocity": first[2:]})
    assert min(distance(densely(q), obstacle).min() for obstacle in ROOMS["obstacles"]) >= 0.2


@needs_shared
@pytest.mark.parametrize("prior", ["velocity", "acceleration"])
def test_replanning_for_the_same_goal_succeeds(prior):
    folder = SHARED / "data" / "planning"
    command = [
        "gpmp-plan",
        folder / "problems/panda/cage.jsonl",
        "--robot",
        folder / "robots/panda/panda.urdf",
        "--prior",
        prior,
    ]
    command += ["--srdf", folder / "robots/panda/panda.srdf"]
    run(*command, "-o", "old.csv")
    for time in (2.5, 3.5):
        table = columns(run(*command, "--replan", "old.csv", "--at", time).stdout)
        assert np.abs(stack(table, [f"panda_joint{j}_acc" for j in range(1, 8)])).max() <= 1 + 1e-6


def test_damaged_trajectories_and_paths():
    write_json("p.json", ROOMS)
    for option, text, cause in [
        ("--replan", "t,x,y\n0,1,1\n1,2,2\n", "x_vel"),
        ("--replan", "t,x,y,x_vel,y_vel\n1,1,1,0,0\n0,2,2,0,0\n", "must rise"),
        ("--replan", "t,x,y,x_vel,y_vel\n0,1,1,0,0\n1,1e20,2,0,0\n", "limit"),
        ("--follow", "demo,t,x,y\n1,0,1,1\n2,1,2,2\n", "second path"),
        ("--follow", "t,x,y\n0,1,1\n0,2,2\n", "must rise"),
        ("--follow", "t,x,y,cov_x_x\n0,1,1,-1\n1,2,2,1\n", "semi-definite"),
        ("--follow", "t,x,y\n" + "0,1,1\n" * 1_000_001, "limit"),
    ]:
        at = ["--at", 0.5] * (option == "--replan")
        assert cause in refusal("gpmp-plan", "p.json", option, write("t.csv", text), *at)


def line_path(sds, seconds=8):
    u = np.linspace(0, 1, 101)
    along = u * u * (3 - 2 * u)
    return write_table(
        "path.csv", t=seconds * u, x=2 * along, y=0 * u, x_sd=sds(along), y_sd=sds(along), grip=along
    )


def test_following_keeps_the_timing_where_the_limits_allow_and_carries_columns():
    ball = {"start": [-1, 1], "radius": 0.05}
    for seconds, taken in [(8, 8), (1, 3)]:
        (result,), table = plan(ball, "--follow", line_path(lambda s: 0.01 + 0 * s, seconds))
        check_motion(table, "xy", ball | {"goal": [table["x"][-1], table["y"][-1]]})
        assert result["duration"] - result["approach_duration"] == pytest.approx(taken, rel=0.04)
        after = table["t"] > result["approach_duration"]
        np.testing.assert_allclose(table["grip"], np.where(after, table["x"] / 2, 0), atol=2e-3)
        assert result["deviation_sd"] < 0.5 and table["x"][-1] == pytest.approx(2, abs=1e-4)


@pytest.mark.parametrize("prior", ["velocity", "acceleration"])
def test_following_uses_the_slack_where_the_demonstrations_varied(prior):
    problem = {
        "start": [0, 0],
        "radius": 0.05,
        "obstacles": [{"type": "sphere", "radius": 0.1, "position": [1, 0]}],
    }
    (result,), table = plan(
        problem, "--follow", line_path(lambda s: np.where(s < 0.35, 1e-3, 1)), "--prior", prior
    )
    assert np.hypot(table["x"] - 1, table["y"]).min() >= 0.15 and 0.14 < result["deviation"] < 0.3
    assert np.abs(table["y"][table["x"] < 0.65]).max() < 1e-3
    assert (
        "--max-deviation"
        in plan(problem, "--follow", "path.csv", "--max-deviation", 0.1, status=3)[0][0]["reason"]
    )


def test_an_arm_follows_a_learned_motion_with_a_tool():
    folder = ROOT / "data" / "pick_place"
    run("tpgmm-train", folder / "demos.csv", "--frames", folder / "frames.csv", "-o", "skill.json")
    path = columns(
        run("tpgmr-reproduce", "skill.json", "--frames", folder / "today.json", "--covariance").stdout
    )
    write_table("path.csv", **path)
    options = ["--robot", ARM, "--follow", "path.csv", "--link", "link7", "--tool-offset", "0,0,0.1"]
    (result,), table = plan({"start": [0] * 7}, *options, "--path-frame", "z=0.1")
    poses = hand(table)[table["t"] >= result["approach_duration"]]
    tool, wanted = (poses @ [0, 0, 0.1, 1])[:, :3], stack(path, "xyz") + [0, 0, 0.1]
    assert (
        np.linalg.norm(tool[:, None] - wanted, axis=2).min(axis=0).max() < 0.004
        and result["deviation_sd"] < 1
    )
    assert np.linalg.norm(tool[-1] - wanted[-1]) < 3e-4
    assert angle_between(poses[-1, :3, :3], rotation_of(stack(path, ["qx", "qy", "qz", "qw"])[-1])) < 3e-3


def test_a_path_that_leaves_the_workspace_is_refused_with_the_time():
    t = np.linspace(0, 10, 101)
    write_table("path.csv", t=t, x=t / 2, y=0 * t)
    (result,), _ = plan({"start": [0, 0], "bounds": [[-1, 3], [-1, 1]]}, "--follow", "path.csv", status=3)
    assert "leaves the workspace" in result["reason"] and float(result["reason"].split()[3]) == pytest.approx(
        6.1, abs=0.11
    )
