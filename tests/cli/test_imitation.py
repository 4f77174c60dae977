"""tpgmm-train and tpgmr-reproduce."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    ROOT,
    SHARED,
    columns,
    needs_shared,
    refusal,
    run,
    stack,
    summary,
    write,
    write_json,
    write_table,
)

EXAMPLE = ROOT / "data" / "pick_place"
QUATERNION = ["qw", "qx", "qy", "qz"]


def turn(angle):
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def reaches(count=4, seed=0, shift=0, linear=None):
    """Planar reaches that leave the start and enter the goal along their x axes, and their frames."""
    rng = np.random.default_rng(seed)
    linear = np.eye(2) if linear is None else linear
    rows, frames = [], {}
    for demo in range(1, count + 1):
        start, goal = rng.normal(size=2) * 0.1, rng.normal(size=2) * 0.3 + [2, 1]
        axes = [turn(rng.normal() * 0.3), turn(1 + rng.normal() * 0.5)]
        s = np.linspace(0, 1, 60 + 10 * demo)[:, None]
        path = (
            (1 - s) ** 3 * start
            + 3 * s * (1 - s) ** 2 * (start + axes[0][:, 0])
            + 3 * s**2 * (1 - s) * (goal - axes[1][:, 0])
            + s**3 * goal
        )
        path += np.sin(np.pi * s) ** 2 * rng.normal(size=2) * 0.02
        rows.append(np.hstack([0 * s + demo, s * (1 + demo), path @ linear.T + shift]))
        size = np.sqrt(abs(np.linalg.det(linear)))
        frames[demo] = [
            {"name": n, "A": linear @ a / size, "b": linear @ b + shift}
            for n, a, b in zip(["start", "goal"], axes, [start, goal])
        ]
    return dict(zip(["demo", "t", "x", "y"], np.vstack(rows).T)), frames


def train(table, frames, *options):
    framed = ["--frames", write_json("frames.json", frames)] if frames else []
    return summary("tpgmm-train", write_table("demos.csv", **table), *framed, *options, "-o", "skill.json")


def reproduce(frames, *options):
    return columns(
        run("tpgmr-reproduce", "skill.json", "--frames", write_json("new.json", frames), *options).stdout
    )


def example():
    return columns((EXAMPLE / "demos.csv").read_text().split("\n", 1)[1])


def reproduce_example(table, *options):
    run(
        "tpgmm-train",
        write_table("demos.csv", **table),
        "--frames",
        EXAMPLE / "frames.csv",
        "-o",
        "skill.json",
    )
    return columns(run("tpgmr-reproduce", "skill.json", "--frames", EXAMPLE / "today.json", *options).stdout)


@needs_shared
@pytest.mark.parametrize(
    ("case", "name", "k"), [("calinon_k5", "calinon", 5), ("valve_k6", "baxter_valve", 6)]
)
def test_classic_matches_the_reference(case, name, k):
    data, reference = SHARED / "data" / "demonstrations" / name, SHARED / "reference" / "tpgmm"
    options = ["--classic", "-k", k, "--regularization", 1e-6, "--iterations", 20, "-o", "skill.json"]
    result = summary("tpgmm-train", data / "demos.csv", "--frames", data / "frames.json", *options)
    assert result["log_likelihood"] == pytest.approx(
        json.loads((reference / case / "params.json").read_text())["loglik"][-1], abs=1e-7
    )
    frames = json.loads((data / "frames.json").read_text())
    if name == "calinon":
        frames |= json.loads((reference / "calinon_new_frames.json").read_text())
    for order, file in [("gmr-first", "gmr_then_product.csv"), ("product-first", "product_then_gmr.csv")]:
        found = reproduce(frames, "--duration", 1, "--covariance", "--order", order)
        for column, expected in list(columns((reference / case / file).read_text()).items())[1:]:
            ours = "cov_{}_{}".format(*sorted(column[4:])) if column.startswith("cov_") else column
            assert np.abs(found[ours] - expected).max() <= 1e-7 * np.abs(expected).max(), (order, column)


def test_classic_covariances_move_as_a_sigma_a_transposed_and_fuse_by_precision():
    table, frames = reaches()
    shear = [
        {"name": "start", "A": np.array([[2, 1], [0, -1.0]]), "b": [1, 2]},
        {"name": "goal", "A": turn(1), "b": [3, 0]},
    ]
    plain = [frame | {"A": np.eye(2), "b": [0, 0]} for frame in shear]

    def first_row(situation):
        row = stack(
            reproduce({1: situation}, "--covariance"), ["x", "y", "cov_x_x", "cov_x_y", "cov_x_y", "cov_y_y"]
        )[0]
        return row[:2], row[2:].reshape(2, 2)

    precision, weighted = 0, 0
    for p in (0, 1):  # One component has the same Gaussians alone as together.
        train(table, {demo: [both[p]] for demo, both in frames.items()}, "--classic", "-k", 1)
        mean, covariance = first_row([plain[p]])
        inverse = np.linalg.inv(shear[p]["A"] @ covariance @ shear[p]["A"].T)
        precision, weighted = precision + inverse, weighted + inverse @ (shear[p]["A"] @ mean + shear[p]["b"])
    train(table, frames, "--classic", "-k", 1)
    mean, covariance = first_row(shear)
    assert covariance == pytest.approx(np.linalg.inv(precision)) and mean == pytest.approx(
        np.linalg.solve(precision, weighted)
    )


def test_the_default_beats_the_textbook_and_its_sd_is_honest():
    table, frames = reaches(8)
    default, classic = (
        train(table, frames, "--cv")["cv"],
        train(table, frames, "--cv", "--classic", "-k", 6)["cv"],
    )
    assert (
        default["rmse"] < 0.5 * classic["rmse"]
        and default["end_error"] < 1e-9
        and 0.85 < default["coverage"] <= 1
    )


@pytest.mark.parametrize(
    "linear", [np.eye(2), turn(2), 1000 * np.eye(2)], ids=["moved", "turned", "millimetres"]
)
def test_the_reproduction_moves_with_the_scene(linear):
    train(*reaches())
    plain = reproduce(reaches(1, 5)[1])
    moved = reaches(1, 5, [40, -7], linear)[1]
    size = np.linalg.norm(linear[0])
    expected = stack(plain, "xy") @ linear.T + [40, -7]
    assert stack(
        reproduce({1: [frame | {"A": size * frame["A"]} for frame in moved[1]]}), "xy"
    ) == pytest.approx(expected, abs=1e-7 * size)
    train(*reaches(4, 0, [40, -7], linear))
    found = reproduce(moved)
    assert stack(found, "xy") == pytest.approx(expected, abs=1e-7 * size)
    assert np.hypot(found["x_sd"], found["y_sd"]) == pytest.approx(
        size * np.hypot(plain["x_sd"], plain["y_sd"]), abs=1e-7 * size
    )


def test_quaternion_signs_do_not_matter_and_frames_turn_orientations():
    table = example()
    plain = reproduce_example(table)
    signs = np.random.default_rng(0).choice([-1, 1], len(table["t"]))
    mixed = reproduce_example(table | {c: table[c] * signs for c in QUATERNION})
    q = stack(mixed, QUATERNION)
    assert (q == stack(plain, QUATERNION)).all()
    assert (
        np.linalg.norm(q, axis=1) == pytest.approx(1, abs=1e-12) and np.abs(np.diff(q, axis=0)).max() < 0.03
    )
    _, cup, goal = json.loads((EXAMPLE / "today.json").read_text())["today"]
    grasp = np.argmin(np.abs(mixed["gripper"] - 0.025))
    assert stack(mixed, "xyz")[grasp] == pytest.approx(cup["position"], abs=0.01)
    assert q[grasp] == pytest.approx(cup["quaternion_wxyz"], abs=0.02)
    assert q[-1] == pytest.approx(goal["quaternion_wxyz"] / np.linalg.norm(goal["quaternion_wxyz"]), abs=1e-9)


def test_an_orientation_may_turn_all_the_way_round():
    s = np.linspace(0, 1, 100)
    q = np.column_stack([np.cos(3.5 * s), 0 * s, 0 * s, np.sin(3.5 * s)])
    train({"t": s, "x": s, "y": s, "z": s} | dict(zip(QUATERNION, q.T)), None, "--frames", "none")
    assert stack(
        columns(run("tpgmr-reproduce", "skill.json", "--steps", 100).stdout), QUATERNION
    ) == pytest.approx(q, abs=2e-3)


@pytest.mark.parametrize("count", [1, 2])
def test_few_demonstrations_with_a_pause_and_a_constant_column(count):
    table, frames = reaches(count)
    for column in "xy":
        for own in (table["demo"] == demo for demo in frames):
            phase = np.linspace(0, 1, own.sum())
            table[column][own] = np.interp(1.2 * phase - 0.2, phase, table[column][own])
    train(table | {"grip": 0 * table["t"] + 3}, frames)
    found = reproduce({1: frames[1]}, "--steps", 70)
    assert found["grip"] == pytest.approx(3) and np.isfinite(found["x_sd"]).all()
    assert np.abs(stack(found, "xy") - stack(table, "xy")[:70]).max() < 0.1


def test_a_loop_without_frames_gets_a_warning():
    s = np.linspace(0, 2 * np.pi, 100)
    assert any(
        "no frame marks the object" in w
        for w in train({"t": s, "x": np.cos(s), "y": np.sin(s)}, None)["warnings"]
    )
    found = columns(
        run("tpgmr-reproduce", "skill.json", "--frame", "start:x=1,y=0", "--frame", "goal:x=1,y=0").stdout
    )
    assert np.hypot(found["x"], found["y"]) == pytest.approx(1, abs=0.02)


def test_frames_match_by_name_in_every_format():
    table, frames = reaches()
    train(table, {demo: both[:: 1 if demo % 2 else -1] for demo, both in frames.items()})
    expected = reproduce(
        {
            1: [
                {"name": "start", "position": [0, 0], "angle": 0},
                {"name": "goal", "A": turn(0.5), "b": [2, 1]},
            ]
        }
    )
    train(table, frames)
    for options in [
        ["--frame", "GOAL:x=2,y=1,angle=0.5", "--frame", "start:x=0,y=0,angle=0"],
        ["--frames", write("f.csv", "demo;frame;x;y;angle\n1;goal;2;1;0,5\n1;start;0;0;0\n")],
    ]:
        assert stack(columns(run("tpgmr-reproduce", "skill.json", *options).stdout), "xy") == pytest.approx(
            stack(expected, "xy")
        )
    assert "'goal' was turned in training" in refusal(
        "tpgmr-reproduce", "skill.json", "--frame", "goal:x=2,y=1", "--frame", "start:x=0,y=0,angle=0"
    )
    assert "did you mean 'goal'" in refusal("tpgmr-reproduce", "skill.json", "--frame", "gaol:x=2,y=1")
    assert "did you mean 'angle'" in refusal(
        "tpgmr-reproduce", "skill.json", "--frames", write("f.csv", "frame,x,y,angel\ngoal,1,2,3\n")
    )


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda table, frames: frames[2].pop(), "demonstration '2' lacks the frame 'goal'"),
        (lambda table, frames: frames.pop(3), "demonstration '3.0' has no frames"),
        (lambda table, frames: frames[2][1].update(A=[[1, 2], [2, 4]]), "'goal' of '2': its A is singular"),
        (lambda table, frames: table["t"].put(75, 0), "demonstration '2.0': time runs backwards"),
        (
            lambda table, frames: table.update({c: table["demo"] / 2 for c in QUATERNION}),
            "demonstration '2.0': the quaternion has length 2",
        ),
    ],
)
def test_bad_input_names_the_demonstration(spoil, cause):
    table, frames = reaches()
    spoil(table, frames)
    assert cause in refusal(
        "tpgmm-train", write_table("demos.csv", **table), "--frames", write_json("frames.json", frames)
    )


@pytest.mark.parametrize("options", [[], ["--classic", "-k", 5]])
def test_pins_and_via_points_are_met_smoothly(options):
    train(*reaches(), *options)
    frames = reaches(1, 5)[1]
    wishes = [
        "--pin",
        "start,goal",
        "--via",
        "0.5:x=1,y=2",
        "--via",
        "0.75:y=0.5",
        "--steps",
        2001,
        "--velocity",
    ]
    for found in (reproduce(frames, *wishes), reproduce(frames, *wishes, "--samples", 1)):
        path, velocity = stack(found, "xy"), stack(found, ["x_vel", "y_vel"])
        assert path[[0, 1000, -1]] == pytest.approx(
            np.array([frames[1][0]["b"], [1, 2], frames[1][1]["b"]]), abs=1e-9
        )
        assert (
            path[1500, 1] == pytest.approx(0.5, abs=1e-9) and found["y_sd"][1500] == 0 < found["x_sd"][1500]
        )
        assert np.diff(path, axis=0) / found["t"][1] == pytest.approx(
            (velocity[1:] + velocity[:-1]) / 2, abs=1e-2
        )
        assert np.abs(np.diff(velocity, axis=0)).max() < 0.03 * np.abs(velocity).max()
    assert reproduce(frames, "--pin", "none")["x_sd"][0] > 0


def test_close_via_points_do_not_overshoot():
    train(*reaches())
    frames = reaches(1, 5)[1]
    plain = reproduce(frames, "--steps", 101)["y"]
    assert np.abs(
        reproduce(frames, "--steps", 101, "--via", f"0.99:y={plain[99] + 0.05}")["y"] - plain
    ).max() == pytest.approx(0.05)


def test_a_heading_that_wraps():
    table, frames = reaches()
    train(table | {"yaw": np.angle(np.exp(1j * (3.1 + 0.1 * table["x"] * (table["demo"] - 2))))}, frames)
    assert np.abs(reproduce(frames)["yaw"] - np.pi).max() < 0.4


def test_samples_have_the_stated_spread_and_can_be_trained_on():
    train(*reaches())
    frames = reaches(1, 5)[1]
    mean = reproduce(frames, "--steps", 21)
    drawn = reproduce(frames, "--steps", 21, "--samples", 3000)["x"].reshape(3000, 21)
    assert drawn.std(axis=0) == pytest.approx(mean["x_sd"], rel=0.07, abs=1e-12)
    assert drawn.mean(axis=0) == pytest.approx(mean["x"], abs=0.1 * mean["x_sd"].max())
    text = run(
        "tpgmr-reproduce", "skill.json", "--frames", "new.json", "--samples", 4, "--covariance", "--velocity"
    ).stdout
    again = summary("tpgmm-train", "--frames", "new.json", stdin=text)
    assert again["demos"] == 4 and [group["columns"] for group in again["groups"]] == [["x", "y"]]


def test_a_moving_frame_is_followed():
    t = np.linspace(0, 2, 100)

    def belt(speed):
        return np.column_stack([1 + speed * t, 0.3 * t**2])

    def frames_table(speeds):
        return "demo,frame,t,x,y\n" + "".join(
            f"{d},part,{a},{x},{y}\n" for d, v in enumerate(speeds) for a, (x, y) in zip(t, belt(v))
        )

    orbit = np.column_stack([np.cos(3 * t), np.sin(3 * t)])
    rows = np.vstack(
        [np.column_stack([0 * t + d, t, belt(v) + orbit]) for d, v in enumerate([0.1, 0.5, 0.9])]
    )
    train(
        dict(zip(["demo", "t", "x", "y"], rows.T)),
        None,
        "--frames",
        write("belts.csv", frames_table([0.1, 0.5, 0.9])),
    )
    found = columns(
        run(
            "tpgmr-reproduce", "skill.json", "--frames", write("belt.csv", frames_table([-2])), "--steps", 100
        ).stdout
    )
    assert stack(found, "xy") == pytest.approx(belt(-2) + orbit, abs=0.02)


def test_alignment_sharpens_what_uneven_timing_blurs():
    s = np.linspace(0, 1, 200)
    stages = np.concatenate([s**power for power in (0.7, 1, 1.4)])
    table = {
        "demo": np.repeat([1, 2, 3], 200),
        "t": np.tile(s, 3),
        "x": stages,
        "y": np.exp(-(((stages - 0.5) / 0.07) ** 2)),
    }
    peaks = {}
    for align in ("none", "dtw"):
        train(table, None, "--frames", "none", "--align", align)
        peaks[align] = columns(run("tpgmr-reproduce", "skill.json").stdout)["y"].max()
    assert peaks["none"] < 0.6 and peaks["dtw"] > 0.9


def test_unequal_pauses_keep_the_shape():
    s = np.linspace(0, 1, 200)
    stages = np.concatenate([np.clip((s - start) / 0.35, 0, 1) for start in (0, 0.6, 0.15, 0.65, 0.4)])
    train(
        {
            "demo": np.repeat(range(5), 200),
            "t": np.tile(s, 5),
            "x": stages,
            "y": 0.3 * np.sin(np.pi * stages),
        },
        None,
    )
    found = columns(
        run("tpgmr-reproduce", "skill.json", "--frame", "start:x=0,y=0", "--frame", "goal:x=1,y=0").stdout
    )
    assert found["y"] == pytest.approx(0.3 * np.sin(np.pi * found["x"]), abs=0.03)


def test_files_per_demonstration_renames_and_rostopic():
    table = example()
    names = ["x", "y", "z", *QUATERNION]
    ros = [f"field.pose.position.{c}" for c in "xyz"] + [f"field.pose.orientation.{c}" for c in "wxyz"]
    for demo in (1, 2):
        own = {name: column[table["demo"] == demo] for name, column in table.items()}
        stamps = np.round(own["t"] * 1e9).astype(int) + 1_700_000_000_000_000_000
        write_table(f"plain{demo}.csv", stamp=own["t"], px=own["x"], **{c: own[c] for c in names[1:]})
        header = {
            "%time": stamps + 5,
            "field.header.seq": range(len(stamps)),
            "field.header.stamp": stamps,
            "field.header.frame_id": ["base"] * len(stamps),
        }
        write_table(f"ros{demo}.csv", **header, **{r: own[c] for r, c in zip(ros, names)})
    ends = [
        "--frame",
        "start:x=0,y=0,z=0,qw=0,qx=1,qy=0,qz=0",
        "--frame",
        "goal:x=1,y=0,z=0,qw=0,qx=1,qy=0,qz=0",
    ]
    plain, from_ros = (
        columns(run("tpgmr-reproduce", *ends, stdin=run("tpgmm-train", *files).stdout).stdout)
        for files in (["plain1.csv", "plain2.csv", "--rename", "x=px,t=stamp"], ["ros1.csv", "ros2.csv"])
    )
    assert list(plain) == list(from_ros) and stack(from_ros, plain) == pytest.approx(
        stack(plain, plain), abs=1e-4
    )


def test_given_settings_are_kept_and_threads_do_not_matter():
    table, frames = reaches(30)
    result = train(table, frames, "-k", 7, "--iterations", 3, "--regularization", 1e-4)
    assert (result["components"], result["iterations"], result["frames"]) == (7, 3, ["start", "goal"])
    assert result["log_likelihood"] < train(table, frames, "-k", 7, "--iterations", 3)["log_likelihood"]
    for options in ([], ["--classic", "-k", 5]):
        assert len({run("tpgmm-train", "demos.csv", *options, "--threads", n).stdout for n in (1, 2)}) == 1


def test_the_picture_shows_the_spread_round_the_path():
    run("tpgmm-train", EXAMPLE / "demos.csv", "--frames", EXAMPLE / "frames.csv", "-o", "skill.json")
    run("tpgmr-reproduce", "skill.json", "--frames", EXAMPLE / "today.json", "--steps", 50, "--plot", "p.svg")
    assert Path("p.svg").read_text().count("<polygon") >= 3 * 48  # An ellipse per free step and plane.
