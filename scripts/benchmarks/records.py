"""The features for real records: a classifier beside scikit-learn's, and each feature at three sizes."""

from __future__ import annotations

import time
from pathlib import Path

import numpy as np
from harness import Array, Bench, Json, Split, generate, heading, load, row, run, run_peer, save


def sklearn_classifier(split: Split) -> Json:
    from sklearn.gaussian_process import GaussianProcessClassifier
    from sklearn.gaussian_process.kernels import RBF

    train, test = load(split.train), load(split.test)
    start = time.perf_counter()
    model = GaussianProcessClassifier(1.0 * RBF(1.0)).fit(train[:, :-1], train[:, -1])
    chances = model.predict_proba(test[:, :-1])[np.arange(len(test)), test[:, -1].astype(int)]
    return {
        "seconds": time.perf_counter() - start,
        "log_loss": float(-np.log(chances).mean()),
        "accuracy": float(np.mean(chances > 0.5)),
    }


def classes(bench: Bench) -> None:
    split = bench.split("ionosphere", 200, 34)
    for path in (split.train, split.test) if bench.data is None else ():
        rows = load(path)
        save(path, np.column_stack([rows[:, :-1], rows[:, -1] > 0]))
    heading("program", "seconds", "log loss", "accuracy", "times as fast")
    peer = min((run_peer(sklearn_classifier, split) for _ in range(3)), key=lambda result: result["seconds"])
    row("scikit-learn", peer["seconds"], peer["log_loss"], peer["accuracy"], "")
    for name, options in [
        ("gausskit, same kernel", ["--kernel", "rbf(length~1)"]),
        ("gausskit, default", []),
    ]:
        fitted = run(
            "gp-fit", split.train, "--likelihood", "bernoulli", *options, "-o", "model.json", repeats=5
        )
        predicted = run("gp-predict", "model.json", split.test, repeats=5)
        scores, seconds = predicted.summary["targets"][0], fitted.seconds + predicted.seconds
        row(name, seconds, scores["log_loss"], scores["accuracy"], peer["seconds"] / seconds)


def write_records(path: str, rows: int, seed: int) -> None:
    rng = np.random.default_rng(seed)
    base = generate(rows, 3, seed, noise=0)
    level, day = rng.integers(0, 8, rows), rng.integers(0, 1500, rows)
    noise, sd = rng.normal(size=rows), 0.1 * np.exp(base[:, 0])
    y = base[:, 3] + 0.1 * noise
    table: dict[str, Array | np.ndarray] = {
        **dict(zip("abc", base.T.round(5))),
        "station": np.char.add("s", level.astype(str)),
        "date": np.datetime64("2024-01-01") + day,
        "sd": sd,
        "y": y,
        "by_station": y + 0.2 * level,
        "uneven": base[:, 3] + sd * noise,
        "positive": np.exp(y),
        "label": np.where(base[:, 3] + 0.5 * noise > 0, "pass", "fail"),
        "seasonal": day / 700 + np.sin(2 * np.pi * day / 365.25) + 0.2 * noise,
    }
    lines = map(",".join, zip(*(column.astype(str) for column in table.values())))
    Path(path).write_text("\n".join([",".join(table), *lines]))


FEATURES = {
    "none": "gp-fit train.csv -x a,b,c -y y -o plain.json",
    "a category": "gp-fit train.csv -x a,b,c,station -y by_station",
    "a date": "gp-fit train.csv -x a,b,c,date -y y",
    "varying noise": "gp-fit train.csv -x a,b,c -y uneven",
    "`--noise-sd-column`": "gp-fit train.csv -x a,b,c -y uneven --noise-sd-column sd",
    "`--transform log`": "gp-fit train.csv -x a,b,c -y positive --transform log",
    "two targets": "gp-fit train.csv -x a,b,c -y y,seasonal",
    "classes": "gp-fit train.csv -x a,b,c -y label",
    "`--kernel auto`, one input": "gp-fit train.csv -x date -y seasonal --kernel auto",
    "`--kernel auto`, three inputs": "gp-fit train.csv -x a,b,c -y y --kernel auto",
    "`--update` with 1,000 rows": "gp-fit query.csv --update plain.json",
    "`--cv-group`, 8 folds": "gp-fit train.csv -x a,b,c -y y --cv-group station",
    "`--cv-forward`, 5 folds": "gp-fit train.csv -x a,b,c -y y --cv-forward date",
    "predicting 1,000 rows": "gp-predict plain.json query.csv",
    "the same with `--gradient`": "gp-predict plain.json query.csv --gradient",
}


def features(_: Bench) -> None:
    sizes = (300, 3000, 100_000)
    write_records("query.csv", 1000, 2)
    seconds = []
    for rows in sizes:
        write_records("train.csv", rows, 1)
        seconds.append([run(*command.split()).seconds for command in FEATURES.values()])
    heading("feature", *(f"{rows:,} rows" for rows in sizes))
    for name, *times in zip(FEATURES, *seconds):
        row(name, *times)
