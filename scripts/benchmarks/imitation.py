"""Learning from demonstrations: accuracy beside the textbook model, and EM beside NumPy and gmr."""

from __future__ import annotations

import csv
import itertools
import json
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from harness import Array, Bench, Json, heading, row, run, run_peer, save

# The number of components with which the textbook model does best.
BEST_K = {
    "calinon": 7,
    "reach_target": 10,
    "baxter_valve": 8,
    "franka_bolts": 9,
    "franka_pouring": 9,
    "franka_bottle2shelf": 5,
}
PHASES = np.linspace(0, 1, 200)


class Demonstrations:
    def __init__(self, folder: Path) -> None:
        lines = [line for line in (folder / "demos.csv").read_text().splitlines() if not line.startswith("#")]
        self.header, self.columns = lines[0], lines[0].split(",")
        self.rows = np.loadtxt(lines[1:], delimiter=",")
        self.names = [int(name) for name in np.unique(self.rows[:, 0])]
        self.frames = next(folder.glob("frames.*"))
        self.position = [name for name in "xyz" if name in self.columns]

    def at_phases(self, name: int, columns: Sequence[str]) -> Array:
        own = self.rows[self.rows[:, 0] == name]
        values = own[:, [self.columns.index(c) for c in columns]]
        if columns[0] == "qw":
            values[1:] *= np.cumprod(np.sign((values[1:] * values[:-1]).sum(axis=1)))[:, None]
        phase = (own[:, 1] - own[0, 1]) / (own[-1, 1] - own[0, 1])
        return np.column_stack([np.interp(PHASES, phase, column) for column in values.T])

    def held_out(self, training: Sequence[int], *options: object) -> list[Json]:
        """Trains on some demonstrations, and scores each of the others."""
        save(Path("demos.csv"), self.rows[np.isin(self.rows[:, 0], training)], self.header)
        run("tpgmm-train", "demos.csv", "--frames", self.frames, *options, "-o", "skill.json")
        run("tpgmr-reproduce", "skill.json", "--frames", self.frames, "-o", "paths.csv")
        with Path("paths.csv").open() as stream:
            paths = list(csv.DictReader(stream))
        return [
            self.score(name, [r for r in paths if r["demo"] == str(name)])
            for name in self.names
            if name not in training
        ]

    def score(self, name: int, path: list[dict[str, str]]) -> Json:
        def take(columns: Sequence[str]) -> Array:
            return np.array([[r[c] for c in columns] for r in path], float)

        errors = self.at_phases(name, self.position) - take(self.position)
        inside = np.abs(errors) <= 1.96 * take([c + "_sd" for c in self.position]) + 1e-9
        result: Json = {"rmse": np.sqrt((errors**2).sum(axis=1).mean()), "inside": inside.ravel()}
        if "qw" in path[0]:
            actual = self.at_phases(name, ["qw", "qx", "qy", "qz"])
            result |= {
                "angle": angle_rmse(actual, take(["qw", "qx", "qy", "qz"])),
                "slerp": angle_rmse(actual, slerp(actual[0], actual[-1])),
            }
        return result


def angle_rmse(a: Array, b: Array) -> float:
    cosines = np.abs((a * b).sum(axis=1)) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)
    return float(np.sqrt(np.mean((2 * np.arccos(np.minimum(cosines, 1))) ** 2)))


def slerp(first: Array, last: Array) -> Array:
    last = last * np.sign(first @ last)
    angle = max(float(np.arccos(min(float(first @ last), 1.0))), 1e-9)
    return np.outer(np.sin((1 - PHASES) * angle), first) + np.outer(np.sin(PHASES * angle), last)


def folders(bench: Bench) -> dict[str, Path]:
    if bench.data:
        return {name: bench.data / "demonstrations" / name for name in BEST_K}
    Path("generated").mkdir(exist_ok=True)
    subprocess.run(
        [sys.executable, Path(__file__).parents[1] / "simulate_pick_place.py", "generated", "--demos", "8"],
        check=True,
    )
    return {"generated": Path("generated")}


def accuracy(bench: Bench) -> None:
    heading(
        "set",
        "leave-one-out RMSE",
        "classic",
        "ratio",
        "ratio on pairs",
        "within 1.96 sd",
        "angle RMSE",
        "interpolated",
        "training, s",
    )
    ratios, inside = [], []
    for name, folder in folders(bench).items():
        data = Demonstrations(folder)
        classic = ["--classic", "-k", BEST_K.get(name, 10)]
        loo, pairs = (list(itertools.combinations(data.names, size)) for size in (len(data.names) - 1, 2))
        scores = [
            [s for training in splits for s in data.held_out(training, *options)]
            for splits in (loo, pairs)
            for options in ([], classic)
        ]
        ours, theirs, ours_on_pairs, theirs_on_pairs = (
            float(np.mean([s["rmse"] for s in part])) for part in scores
        )
        ratios.append([ours / theirs, ours_on_pairs / theirs_on_pairs])
        inside.append(np.concatenate([s["inside"] for s in scores[0]]))
        angles = [
            float(np.mean([s[key] for s in scores[0]])) if key in scores[0][0] else ""
            for key in ("angle", "slerp")
        ]
        seconds = run("tpgmm-train", folder / "demos.csv", "--frames", data.frames).seconds
        row(name, ours, theirs, *ratios[-1], float(inside[-1].mean()), *angles, seconds)
    row("all", "", "", *np.exp(np.log(ratios).mean(axis=0)), float(np.concatenate(inside).mean()), "", "", "")


def numpy_em(views: Array, components: int, iterations: int) -> Json:
    """The textbook EM on an array (frame, sample, coordinate), vectorised over everything."""
    count, size = views.shape[1:]
    weights = np.eye(components)[np.minimum((views[0, :, 0] * components).astype(int), components - 1)].T
    points = np.ascontiguousarray(views.transpose(0, 2, 1))
    start = time.perf_counter()
    for _ in range(iterations):
        totals = weights.sum(axis=1)
        gaps = points[:, None] - (weights @ views / totals[:, None])[..., None]
        covariances = (gaps * weights[:, None]) @ gaps.swapaxes(2, 3) / totals[:, None, None] + 1e-6 * np.eye(
            size
        )
        factors = np.linalg.cholesky(covariances)
        white = np.linalg.inv(factors) @ gaps
        constants = np.log(totals / count) - np.log(np.diagonal(factors, axis1=2, axis2=3)).sum(axis=(0, 2))
        scores = constants[:, None] - 0.5 * np.einsum("pkin,pkin->kn", white, white)
        weights = np.exp(scores - scores.max(axis=0))
        weights /= weights.sum(axis=0)
    return {"seconds": (time.perf_counter() - start) / iterations}


def gmr_em(views: Array, components: int, iterations: int) -> Json:
    from gmr import GMM

    start = time.perf_counter()
    GMM(n_components=components, random_state=0).from_samples(views[0], R_diff=0, n_iter=iterations)
    return {"seconds": (time.perf_counter() - start) / iterations}


def wandering(demos: int, samples: int) -> Path:
    rng = np.random.default_rng(0)
    phase = np.linspace(0, 1, samples)
    waves = np.sin(np.pi * np.outer(phase, range(1, 5)))
    shape = rng.normal(size=(4, 3))
    paths = [
        np.outer(phase, 2 + rng.normal(size=3)) + waves @ (shape + 0.1 * rng.normal(size=(4, 3)))
        for _ in range(demos)
    ]
    rows = np.vstack(
        [np.column_stack([np.full(samples, d + 1), phase, path]) for d, path in enumerate(paths)]
    )
    folder = Path(f"{demos} x {samples}")
    folder.mkdir(exist_ok=True)
    save(folder / "demos.csv", rows, "demo,t,x,y,z")
    frames = {
        d + 1: [
            {"name": n, "A": np.eye(3).tolist(), "b": path[i].tolist()}
            for n, i in [("start", 0), ("goal", -1)]
        ]
        for d, path in enumerate(paths)
    }
    (folder / "frames.json").write_text(json.dumps(frames))
    return folder


def speed(bench: Bench) -> None:
    heading("EM with K = 6", "peer", "its ms per iteration", "ours", "ratio")
    small = bench.data / "demonstrations" / "baxter_valve" if bench.data else wandering(8, 200)
    for folder, iterations in [(small, 500), (wandering(100, 1000), 20)]:
        data = Demonstrations(folder)
        frames = json.loads(data.frames.read_text())
        parts = []
        for name in data.names:
            own = data.rows[data.rows[:, 0] == name]
            phase = (own[:, 1] - own[0, 1]) / (own[-1, 1] - own[0, 1])
            parts.append(
                [
                    np.column_stack([phase, (own[:, 2:5] - f["b"]) @ np.linalg.inv(f["A"]).T])
                    for f in frames[str(name)]
                ]
            )
        for label, peer, framed in [("NumPy", numpy_em, data.frames), ("gmr, one frame", gmr_em, "none")]:
            theirs = run_peer(peer, np.concatenate(parts, axis=1), 6, iterations)["seconds"]
            command = [
                "tpgmm-train",
                folder / "demos.csv",
                "--frames",
                framed,
                "--classic",
                "-k",
                6,
                "--iterations",
            ]
            ours = (
                run(*command, 20 * iterations, repeats=3).seconds - run(*command, 0, repeats=3).seconds
            ) / (20 * iterations)
            row(folder.name, label, 1000 * theirs, 1000 * ours, f"{theirs / ours:.1f}")
    print()
    heading("job", "seconds", "MB")
    trained = run("tpgmm-train", folder / "demos.csv", "--frames", data.frames, "-o", "skill.json")
    row(f"default training on {folder.name}", trained.seconds, round(trained.megabytes))
    many = run(
        "tpgmr-reproduce",
        "skill.json",
        "--frames",
        wandering(1000, 2) / "frames.json",
        "-o",
        "paths.csv",
        repeats=3,
    )
    row("1,000 reproductions of 200 rows", many.seconds, round(many.megabytes))
    Path("gaussian.json").write_text(json.dumps({"mean": [0] * 7, "covariance": np.eye(7).tolist()}))
    floor = run("gp-sample", "--gaussian", "gaussian.json", "-n", 200_000, "-o", "paths.csv", repeats=3)
    row("writing as many random numbers", floor.seconds, round(floor.megabytes))
