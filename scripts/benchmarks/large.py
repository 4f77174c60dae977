"""Large data: fit plus prediction with sd, beside GPBoost, GPyTorch's inducing points and celerite2."""

from __future__ import annotations

import time
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

import numpy as np
from exact import Standardised, gpytorch_fit
from harness import Array, Bench, Json, Split, generate, heading, row, run, run_peer, save

SETS = [
    ("power", 8611, 4),
    ("argo2016", 29193, 3),
    ("heaton_satellite", 105569, 2),
    ("elevators", 14940, 18),
    ("kin40k", 36000, 8),
]
COLUMNS = ["data", "program", "seconds", "MB", "test RMSE", "NLPD", "CRPS", "coverage", "times the peer"]


def ours(split: Split, *options: object) -> Json:
    fitted = run("gp-fit", split.train, *options, "-o", "model.json")
    predicted = run("gp-predict", "model.json", split.test, "-o", "out.csv")
    costs = {
        "seconds": fitted.seconds + predicted.seconds,
        "megabytes": max(fitted.megabytes, predicted.megabytes),
    }
    return {**predicted.summary["targets"][0], **costs, "method": fitted.summary["method"]}


def show(split: Split, program: str, result: Json, own: Json | None = None) -> None:
    scores = [result.get(key, "") for key in ("rmse", "nlpd", "crps", "coverage")]
    row(
        split.name,
        program,
        result["seconds"],
        round(result["megabytes"]),
        *scores,
        f"{result['seconds'] / own['seconds']:.1f}" if own else "",
    )


def gpboost_fit(split: Split) -> Json:
    """Vecchia with a Matérn 3/2 of one length per column, and otherwise its defaults."""
    import gpboost

    data = Standardised(split)
    start = time.perf_counter()
    model = gpboost.GPModel(
        gp_coords=data.x, cov_function="matern_ard", cov_fct_shape=1.5, gp_approx="vecchia"
    )
    model.fit(y=data.y)
    predicted = model.predict(gp_coords_pred=data.test_x, predict_var=True)
    return {"seconds": time.perf_counter() - start, **data.scores(predicted["mu"], np.sqrt(predicted["var"]))}


def inducing_fit(split: Split) -> Json:
    result = gpytorch_fit(split, 512)
    return result | {"seconds": result["with prediction"]}


def tables(bench: Bench) -> None:
    heading(*COLUMNS)
    for shape in SETS:
        split = bench.split(*shape)
        own = ours(split)
        show(split, f"gausskit, {own['method']}", own)
        for name, peer in [("GPBoost", gpboost_fit), ("GPyTorch, 512 inducing", inducing_fit)][
            : 2 if shape == SETS[0] else 1
        ]:
            try:
                show(split, name, run_peer(peer, split, limit=bench.peer_seconds), own)
            except BrokenProcessPool:
                row(split.name, name, f"stopped after {bench.peer_seconds}", *[""] * 6)


def celerite_fit(split: Split) -> Json:
    from celerite2 import GaussianProcess, terms
    from celerite2.driver import LinAlgError
    from scipy.optimize import minimize

    data = Standardised(split)
    order = np.argsort(data.x[:, 0])
    times, y = data.x[order, 0], data.y[order]

    def process(logs: Array) -> GaussianProcess:
        sd, length, noise = np.exp(logs)
        return GaussianProcess(terms.Matern32Term(sigma=sd, rho=length, eps=1e-5), t=times, diag=noise**2)

    def loss(logs: Array) -> float:
        try:
            return float(-process(logs).log_likelihood(y) / len(y))
        except LinAlgError:
            return 1e3

    start = time.perf_counter()
    best = minimize(
        loss,
        np.log([1, 100 / len(y), 0.1]),
        method="L-BFGS-B",
        bounds=[(-14, 4)] * 3,
    )
    fitted = process(best.x)
    # Its variances take a matrix of training rows by query rows, so the queries go in blocks.
    parts = [
        fitted.predict(y, t=block, return_var=True)
        for block in np.array_split(data.test_x[:, 0], 1 + len(y) * len(data.actual) // 20_000_000)
    ]
    mean, variance = (np.concatenate(part) for part in zip(*parts))
    return {
        "seconds": time.perf_counter() - start,
        **data.scores(mean, np.sqrt(variance + np.exp(2 * best.x[2]))),
    }


def generated(name: str, rows: Array, queries: int) -> Split:
    return Split(
        name,
        save(Path("train.csv"), rows[queries:]),
        save(Path("test.csv"), rows[:queries][np.argsort(rows[:queries, 0])]),
    )


def series(bench: Bench) -> None:
    heading(*COLUMNS)
    rng = np.random.default_rng(0)
    times = rng.uniform(0, 1e5, 1_000_100)
    signal = sum(np.sin(times * f + rng.uniform(0, 7)) for f in rng.uniform(0.01, 1, 20)) / np.sqrt(10)
    million = np.column_stack([times, signal + 0.1 * rng.normal(size=len(times))])
    for split in (
        bench.split("groundwater_germany", 5359, 1),
        generated("a million points, 100 queries", million, 100),
    ):
        own = ours(split, "--method", "state-space", "--kernel", "matern32")
        show(split, "gausskit", own)
        show(split, "celerite2", run_peer(celerite_fit, split), own)


def scale(bench: Bench) -> None:
    heading(*COLUMNS)
    for rows in (100_000, 1_000_000):
        split = generated(
            f"{rows:,} x 4, {rows // 10:,} queries", generate(rows + rows // 10, 4, 1, noise=0.02), rows // 10
        )
        own = ours(split)
        show(split, own["method"], own)
    # The test rows have no noise, so the RMSE is the latent error.
    noisy = np.vstack([generate(2000, 2, 2, noise=0), generate(50_000, 2, 1, noise=2)])
    for method in ("auto", "vecchia", "sparse"):
        split = generated("smooth and very noisy", noisy, 2000)
        own = ours(split, "--method", method)
        show(split, f"{method}: {own['method']}", {key: own[key] for key in ("seconds", "megabytes", "rmse")})
    for rows in (3000, 3001, 6000, 6001):
        split = bench.split("kin8nm", rows, 8)
        own = ours(split)
        show(split, own["method"], own)
