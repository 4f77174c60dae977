"""Exact regression beside scikit-learn and GPyTorch: Matérn 5/2, a length per column, one L-BFGS-B start."""

from __future__ import annotations

import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from harness import (
    Array,
    Bench,
    Json,
    Split,
    gaussian_scores,
    header_of,
    heading,
    load,
    row,
    run,
    run_peer,
    save,
)

SETS = [("yacht", 277, 6), ("concrete", 927, 8), ("kin8nm", 2000, 8)]
MATERN = ["--method", "exact", "--kernel", "matern52", "--prior", "none"]


class Standardised:
    def __init__(self, split: Split) -> None:
        train, test = load(split.train), load(split.test)
        self.centre, self.scale = train.mean(axis=0), train.std(axis=0)
        scaled = (train - self.centre) / self.scale
        self.x, self.y = scaled[:, :-1].copy(), scaled[:, -1].copy()  # GPBoost misreads a strided array.
        self.test_x, self.actual = ((test - self.centre) / self.scale)[:, :-1].copy(), test[:, -1]

    def scores(self, mean: Array, sd: Array) -> Json:
        return gaussian_scores(self.actual, self.centre[-1] + self.scale[-1] * mean, self.scale[-1] * sd)

    def likelihood(self, standardised: float) -> float:
        return float(standardised - len(self.y) * np.log(self.scale[-1]))


def sklearn_model(inputs: int) -> Any:
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels

    warnings.simplefilter("ignore")
    return GaussianProcessRegressor(
        kernels.ConstantKernel() * kernels.Matern(np.ones(inputs), nu=2.5) + kernels.WhiteKernel(0.1)
    )


def sklearn_fit(split: Split) -> Json:
    data = Standardised(split)
    model = sklearn_model(data.x.shape[1])
    start = time.perf_counter()
    model.fit(data.x, data.y)
    seconds = time.perf_counter() - start
    scores = data.scores(*model.predict(data.test_x, return_std=True))
    return {"seconds": seconds, "likelihood": data.likelihood(model.log_marginal_likelihood_value_), **scores}


def gpytorch_model(data: Standardised, inducing: int = 0) -> Any:
    import gpytorch
    import torch

    torch.set_default_dtype(torch.float64)
    x, y = torch.tensor(data.x), torch.tensor(data.y)

    class Model(gpytorch.models.ExactGP):
        def __init__(self) -> None:
            super().__init__(x, y, gpytorch.likelihoods.GaussianLikelihood())
            self.mean = gpytorch.means.ZeroMean()
            self.kernel = gpytorch.kernels.ScaleKernel(
                gpytorch.kernels.MaternKernel(2.5, ard_num_dims=x.shape[1])
            )
            self.kernel.base_kernel.lengthscale, self.kernel.outputscale, self.likelihood.noise = (
                1.0,
                1.0,
                0.1,
            )
            if inducing:
                self.kernel = gpytorch.kernels.InducingPointKernel(
                    self.kernel, x[:inducing].clone(), self.likelihood
                )

        def forward(self, points: Any) -> Any:
            return gpytorch.distributions.MultivariateNormal(self.mean(points), self.kernel(points))

    return Model()


def gpytorch_fit(split: Split, inducing: int = 0) -> Json:
    import gpytorch
    import torch
    from scipy.optimize import minimize
    from torch.nn.utils import parameters_to_vector, vector_to_parameters

    warnings.simplefilter("ignore")
    data = Standardised(split)
    model = gpytorch_model(data, inducing)
    per_row = gpytorch.mlls.ExactMarginalLogLikelihood(model.likelihood, model)
    parameters = list(model.parameters())

    def loss(vector: Array) -> tuple[float, Array]:
        vector_to_parameters(torch.tensor(vector), parameters)
        value = -per_row(model(*model.train_inputs), model.train_targets) * len(data.y)
        return value.item(), parameters_to_vector(torch.autograd.grad(value, parameters)).numpy()

    # Cholesky for the exact model; with inducing points the default solves use their low rank.
    with gpytorch.settings.fast_computations(*[bool(inducing)] * 3):
        first = parameters_to_vector(parameters).detach().numpy()
        loss(first)  # The first call loads code.
        start = time.perf_counter()
        best = minimize(
            loss, first, jac=True, method="L-BFGS-B", options={"maxiter": 50 if inducing else 15000}
        )
        seconds = time.perf_counter() - start
        vector_to_parameters(torch.tensor(best.x), parameters)
        with torch.no_grad():
            predicted = model.eval().likelihood(model(torch.tensor(data.test_x)))
            scores = data.scores(predicted.mean.numpy(), predicted.stddev.numpy())
    return {
        "seconds": seconds,
        "with prediction": time.perf_counter() - start,
        "likelihood": data.likelihood(-best.fun),
        **scores,
    }


def fit(bench: Bench) -> None:
    heading(
        "data", "fit", "seconds", "MB", "log likelihood", "test RMSE", "test NLPD", "times the faster peer"
    )
    for shape in SETS:
        split = bench.split(*shape)
        peers = {"scikit-learn": run_peer(sklearn_fit, split), "GPyTorch": run_peer(gpytorch_fit, split)}
        for name, peer in peers.items():
            row(
                split.name,
                name,
                peer["seconds"],
                round(peer["megabytes"]),
                f"{peer['likelihood']:.2f}",
                peer["rmse"],
                peer["nlpd"],
                "",
            )
        fastest = min(peer["seconds"] for peer in peers.values())
        for name, options in [("gp-fit, the same model", MATERN), ("gp-fit, defaults", [])]:
            ours = run("gp-fit", split.train, *options, "-o", "model.json", repeats=5)
            scores = run("gp-predict", "model.json", split.test).summary["targets"][0]
            likelihood = ours.summary["targets"][0]["log_marginal_likelihood"]
            row(
                split.name,
                name,
                ours.seconds,
                round(ours.megabytes),
                f"{likelihood:.2f}",
                scores["rmse"],
                scores["nlpd"],
                f"{fastest / ours.seconds:.1f}",
            )


def sklearn_predict(split: Split) -> Json:
    """Seconds with and without sd, each in one call and in the blocks that suit its caches best."""
    data = Standardised(split)
    model = sklearn_model(data.x.shape[1]).fit(data.x, data.y)

    def seconds(points: Array, block: int, with_sd: bool) -> float:
        start = time.perf_counter()
        for first in range(0, len(points), block):
            model.predict(points[first : first + block], return_std=with_sd)
        return time.perf_counter() - start

    def both(with_sd: bool) -> tuple[float, float]:
        block = min([100, 500, 2000], key=lambda size: seconds(data.test_x[:10000], size, with_sd))
        return seconds(data.test_x, len(data.test_x), with_sd), seconds(data.test_x, block, with_sd)

    return {"with sd": both(True), "mean only": both(False)}


def predict(bench: Bench) -> None:
    split = bench.split(*SETS[1])
    train = load(split.train)
    rng = np.random.default_rng(0)
    rows = np.round(
        train[rng.integers(len(train), size=200_000)]
        + 0.1 * train.std(axis=0) * rng.normal(size=(200_000, 9)),
        3,
    )
    inputs = header_of(split.train).rsplit(",", 1)[0]
    query, one = save(Path("query.csv"), rows[:, :-1], inputs), save(Path("one.csv"), rows[:1, :-1], inputs)
    peer = run_peer(sklearn_predict, Split(split.name, split.train, save(Path("rows.csv"), rows)))
    run("gp-fit", split.train, *MATERN, "-o", "model.json")
    heading(
        f"200,000 rows from {split.name}",
        "scikit-learn, s",
        "in its best blocks, s",
        "gp-predict, s",
        "MB",
        "ratios",
        "one row, ms",
    )
    for name, options in [("with sd", []), ("mean only", ["--mean-only"])]:
        ours = run("gp-predict", "model.json", query, *options, "-o", "out.csv", repeats=3)
        cold = run("gp-predict", "model.json", one, *options, repeats=9)
        ratios = " and ".join(f"{seconds / ours.seconds:.1f}" for seconds in peer[name])
        row(name, *peer[name], ours.seconds, round(ours.megabytes), ratios, 1000 * cold.seconds)


def small_samples(bench: Bench) -> None:
    split = bench.split(*SETS[1])
    train = load(split.train)
    rng = np.random.default_rng(0)
    heading(f"rows of {split.name}, 100 draws", "mean test NLPD", "coverage of 95% intervals")
    for size in (15, 30):
        scores = []
        for _ in range(100):
            run(
                "gp-fit",
                save(
                    Path("few.csv"),
                    train[rng.choice(len(train), size, replace=False)],
                    header_of(split.train),
                ),
                "-o",
                "model.json",
            )
            scores.append(run("gp-predict", "model.json", split.test).summary["targets"][0])
        row(
            size, float(np.mean([s["nlpd"] for s in scores])), float(np.mean([s["coverage"] for s in scores]))
        )
