"""Times each option at a small size, a usual one and ten times that, against its program's plain run."""

from __future__ import annotations

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from geometry import write_ply
from harness import Bench, heading, row, run
from planning import cluttered
from records import write_records

SCRIPTS = Path(__file__).parents[1]
FIT = "gp-fit train.csv -x a,b,c -y y"
PLAN = "gpmp-plan problems.jsonl --robot arm.urdf --allow-unsolved"
# The plain run of each program, and the options to add to it.
SWEEP = {
    FIT: [
        "--mean quadratic", "--mean 0.1*a^2", "--kernel rq", "--kernel matern52*periodic(on=[a])", "--kernel auto", "--noise-sd 0.1",
        "--noise varying", "--prior none", "--restarts 2", "--method vecchia", "--neighbors 60", "--method sparse", "--inducing 100",
        "--cv loo --cv-output cv.csv", "--cv 5", "--missing skip", "--plot p.png", "--threads 1",
    ],
    "gp-predict model.json query.csv": ["--mean-only", "--within=0,1", "--level 0.5", "--gradient", "--plot p.png", "--grid k=1,2"],
    "gp-predict model.json some.csv": ["--covariance c.csv"],
    "gp-sample model.json some.csv": ["-n 100", "--with-noise", "--plot p.png"],
    "gp-sample --kernel matern32 --grid x=0:9:{points}": ["-n 100", "--mean x^2", "--grid z=0,1"],
    "gp-sample --gaussian g.json -n {points}": ["--given v0=1", "--keep v1"],
    "tpgmm-train demos.csv --frames frames.csv": ["--cv", "-k 10", "--classic -k 10", "--align dtw", "--align none", "--columns x,y,z", "--plot p.png"],
    "tpgmr-reproduce skill.json --frames today.json --steps {points}": [
        "--covariance", "--velocity", "--order product-first", "--pin none", "--via 0.5:x=0.5", "--samples 5", "--plot p.png",
    ],
    PLAN: [
        "--solver gpmp", "--prior acceleration", "--init straight", "--clearance 0.02", "--rate 1000", "--speed 0.5", "--samples 5",
        "--replan old.csv --at 1", "--plot p.png",
    ],
    "gpmp-plan table.json --robot arm.urdf --link link7 --follow path.csv": ["--prior acceleration", "--plot p.png"],
    "gpmp-plan cloud.json --robot arm.urdf": ["--clearance 0.02", "--plot p.png"],
}  # fmt: skip


def prepare(scale: float) -> None:
    rng = np.random.default_rng(0)
    data = SCRIPTS.parent / "data"
    for name, rows, seed in [("train.csv", 1500, 1), ("query.csv", 20_000, 2), ("some.csv", 300, 3)]:
        write_records(name, round(rows * scale), seed)
    run(*FIT.split(), "-o", "model.json")
    root = rng.normal(size=(20, 20))
    Path("g.json").write_text(
        json.dumps(
            {"names": [f"v{i}" for i in range(20)], "mean": [0] * 20, "covariance": (root @ root.T).tolist()}
        )
    )
    subprocess.run(
        [sys.executable, SCRIPTS / "simulate_pick_place.py", ".", "--demos", str(max(3, round(8 * scale)))],
        check=True,
    )
    for source in ("pick_place/today.json", "planning/table.json"):
        Path(Path(source).name).write_text((data / source).read_text())
    run("tpgmm-train", "demos.csv", "--frames", "frames.csv", "-o", "skill.json")
    run(
        "tpgmr-reproduce",
        "skill.json",
        "--frames",
        "today.json",
        "--covariance",
        "--steps",
        round(500 * scale),
        "-o",
        "path.csv",
    )
    Path("arm.urdf").write_text((data / "planning" / "arm7.urdf").read_text())
    lines = cluttered(7, False, round(100 * scale)).read_text().splitlines()
    plans = run(*PLAN.split()).summary["problems"]
    Path("problems.jsonl").write_text(
        "\n".join(line for line, plan in zip(lines, plans) if plan["status"] == "solved")
    )
    run(*PLAN.split(), "-o", "old.csv")
    write_ply(Path("c.ply"), rng.uniform([0.5, -0.1, 0], [0.6, 0.1, 0.9], (round(300_000 * scale), 3)))
    ends = {"start": [-1, 0.6, 0, 1.2, 0, 0, 0], "goal": [1, 0.6, 0, 1.2, 0, 0, 0]}
    Path("cloud.json").write_text(json.dumps(ends | {"obstacles": [{"type": "points", "file": "c.ply"}]}))


def options(_: Bench) -> None:
    commands = [(plain, option) for plain, own in SWEEP.items() for option in ["", *own]]
    seconds: dict[tuple[str, str], list[float]] = {command: [] for command in commands}
    for scale in (0.1, 1, 10):
        prepare(scale)
        for command in commands:
            words = " ".join(command).format(points=round(5000 * scale)).split()
            seconds[command].append(run(*words, statuses=(0, 3)).seconds)
    heading("command", "small, s", "usual", "ten times", "at worst, times the plain run")
    for (plain, option), times in seconds.items():
        ratio = max(own / base for own, base in zip(times, seconds[plain, ""]))
        row(f"... {option}" if option else plain, *times, f"{ratio:.1f}" if option else "")
