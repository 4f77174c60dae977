"""The methods for large data, and the choice between them."""

import numpy as np
import pytest
from helpers import (
    SHARED,
    columns,
    fit,
    needs_shared,
    predict,
    refusal,
    run,
    stack,
    summary,
    wave,
    write_table,
)


def surface(rows, frequency, noise, seed=0):
    rng = np.random.default_rng(seed)
    a, b = rng.uniform(0, 1, (2, rows))
    return {
        "a": a,
        "b": b,
        "y": np.sin(frequency * a) * np.cos(frequency * b) + noise * rng.normal(size=rows),
    }


@pytest.mark.parametrize(
    ("table", "method", "kind"),
    [
        (wave(300), "exact", "exact"),
        (wave(4000), "state-space", "exact"),
        (surface(7000, 60, 0.02), "vecchia", "approximation"),
        (surface(7000, 3, 1), "sparse", "lower bound"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_auto_chooses_and_says_why(table, method, kind):
    result = fit("--cv", "loo", **table)
    assert (result["method"], result["likelihood_is"]) == (method, kind) and result["method_reason"]
    assert 0.92 < result["cv"]["coverage"] < 0.98
    scores = summary("gp-predict", "model.json", "train.csv", "-o", "/dev/null")["targets"][0]
    assert scores["rmse"] < result["cv"]["rmse"] < 0.8 * np.std(table["y"]) + result["noise_sd"] / 3


@pytest.mark.parametrize(
    ("options", "rows"),
    [(["--method", "state-space"], 2000), (["--neighbors", 150], 150), (["--inducing", 150], 150)],
    ids=str,
)
def test_every_output_equals_the_exact_method(options, rows):
    def outputs(*method):
        result = fit(
            *method,
            "--kernel",
            "matern32(sd=1, length=0.3)",
            "--noise-sd",
            0.1,
            "--mean",
            "quadratic",
            "--cv",
            3,
            **wave(rows),
        )
        table = predict("--covariance", "c.csv", "--within", "0,1", x=np.linspace(-1, 7, 40))
        draws = np.loadtxt(
            run("gp-sample", "model.json", "query.csv", "-n", 2, "--no-header").stdout.splitlines(),
            delimiter=",",
        )
        mean_only = predict("--mean-only", x=table["x"])["y_mean"]
        return np.hstack(
            [
                result["log_marginal_likelihood"],
                result["cv"]["nlpd"],
                *table.values(),
                mean_only,
                *np.loadtxt("c.csv", delimiter=","),
                *draws,
            ]
        )

    assert outputs(*options) == pytest.approx(outputs("--method", "exact"), rel=1e-7, abs=1e-7)


@pytest.mark.parametrize("method", ["vecchia", "sparse", "state-space"])
def test_a_composite_kernel_is_learned(method):
    x = np.random.default_rng(0).uniform(0, 40, 1600)
    y = np.sin(2 * np.pi * x / 3) ** 3 + np.sin(x / 9) + 0.1 * np.random.default_rng(1).normal(size=1600)
    assert fit("--method", method, "--kernel", "periodic + matern52", x=x, y=y)["noise_sd"] == pytest.approx(
        0.1, rel=0.1
    )


def test_what_cannot_work_is_refused_by_name():
    write_table("two.csv", **surface(20, 1, 0.1))
    assert "one input" in refusal("gp-fit", "two.csv", "--method", "state-space")
    assert "the term rq" in refusal(
        "gp-fit", "two.csv", "-x", "a", "--method", "state-space", "--kernel", "rq"
    )
    assert "--neighbors goes with" in refusal(
        "gp-fit", "two.csv", "--method", "exact", "--neighbors", 5, status=2
    )


@pytest.mark.parametrize("method", ["exact", "vecchia", "sparse", "state-space", "prior"])
def test_joint_samples_at_100000_points(method):
    source = ["--kernel", "matern52"] if method == "prior" else ["model.json"]
    if method != "prior":
        fit(
            "--method",
            method,
            "--kernel",
            "matern52",
            *["--neighbors", 9][: 2 * (method == "vecchia")],
            **wave(50),
        )
    draws = np.loadtxt(
        run("gp-sample", *source, "--grid", "x=0:6:100000", "-n", 8, "--no-header").stdout.splitlines(),
        delimiter=",",
    )[:, 1:]
    assert np.abs(np.diff(draws, axis=0)).max() < 2e-3
    expected = (
        {"y_mean": 0, "y_latent_sd": 1}
        if method == "prior"
        else predict(x=np.linspace(0, 6, 100_000)[::1000])
    )
    assert 0.6 < np.std((draws[::1000].T - expected["y_mean"]) / expected["y_latent_sd"]) < 1.4


@pytest.mark.parametrize("method", ["exact", "vecchia"])
def test_many_joint_samples_in_many_inputs_have_the_stated_sd(method):
    rng = np.random.default_rng(0)
    train, query = ({f"x{c}": rng.uniform(size=rows) for c in range(8)} for rows in (300, 5100))
    kernel = ["--kernel", "rbf(sd=1, length=2)", "--noise-sd", 0.01]
    fit("--method", method, *kernel, **train, y=np.sin(sum(train.values())))
    stated = predict(**query)
    draws = columns(run("gp-sample", "model.json", "query.csv", "-n", 40).stdout)
    errors = (stack(draws, list(draws)[8:]).T - stated["y_mean"]) / stated["y_latent_sd"]
    assert errors.std() == pytest.approx(1, abs=0.04)


def test_vecchia_with_all_rows_gives_the_exact_slopes():
    rng = np.random.default_rng(0)
    train, query = ({name: rng.uniform(size=rows) for name in "abc"} for rows in (50, 20))
    found = []
    for method in (["exact"], ["vecchia", "--neighbors", 50]):
        model = ["--kernel", "matern52(sd=1, length=0.7)", "--noise-sd", 0.1, "--mean", "linear"]
        fit("--method", *method, *model, **train, y=np.sin(4 * train["a"] * train["b"]) + train["c"])
        found.append(predict("--gradient", **query))
    assert {"y_d_a", "y_d_c_sd"} <= set(found[0])
    for name, exact in found[0].items():
        np.testing.assert_allclose(found[1][name], exact, atol=1e-6)


@needs_shared
@pytest.mark.parametrize(
    ("name", "rmse"), [("power", 3.1), ("kin40k", 0.095), ("elevators", 0.095), ("heaton_satellite", 1.52)]
)
def test_public_sets(name, rmse):
    folder = SHARED / "data" / "regression"
    run("gp-fit", folder / f"{name}_train.csv", "-o", "model.json")
    scores = summary("gp-predict", "model.json", folder / f"{name}_test.csv", "-o", "/dev/null")["targets"][0]
    assert scores["rmse"] <= rmse and 0.92 <= scores["coverage"] <= 0.98
