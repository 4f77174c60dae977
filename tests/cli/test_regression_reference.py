"""Against scikit-learn's numbers and closed forms."""

import json
from statistics import NormalDist

import numpy as np
import pytest
from helpers import SHARED, columns, fit, needs_shared, predict, run, summary, wave, write_table


@needs_shared
def test_reference_cases():
    folder = SHARED / "reference" / "regression"
    cases = json.loads((folder / "cases.json").read_text())
    assert len(cases) == 13
    for name, case in cases.items():
        options = [
            "--kernel",
            case["kernel"],
            "--noise-sd",
            case["noise_sd"],
            "--mean",
            "zero",
            "--cv",
            "loo",
        ]
        target = summary("gp-fit", folder / case["train"], *options, "-o", "m.json")["targets"][0]
        found = [target["log_marginal_likelihood"], target["cv"]["rmse"], target["cv"]["nlpd"]]
        expected = [case["log_marginal_likelihood"], case["loo_rmse"], case["loo_nlpd"]]
        assert found == pytest.approx(expected, rel=1e-7, abs=1e-7), name
        table = columns(run("gp-predict", "m.json", folder / case["at"]).stdout)
        reference = columns((folder / case["expected"]).read_text())
        for column in ("mean", "latent_sd"):
            gap = np.abs(table[f"{target['name']}_{column}"] - reference[column]).max()
            assert gap < 1e-7 * np.abs(reference[column]).max(), name


@needs_shared
@pytest.mark.parametrize(("name", "peer"), [("yacht", -219.46), ("concrete", -2894.99)])
def test_maximum_likelihood_reaches_the_peers(name, peer):
    train = SHARED / "data" / "regression" / f"{name}_train.csv"
    target = summary("gp-fit", train, "--method", "exact", "--kernel", "matern52", "--prior", "none")[
        "targets"
    ][0]
    assert target["converged"] and target["log_marginal_likelihood"] > peer - 0.5


@pytest.mark.parametrize(("mean", "degree"), [("constant", 0), ("linear", 1), ("quadratic", 2)])
def test_a_mean_without_a_kernel_is_least_squares(mean, degree):
    data = wave(25)
    result = fit("--mean", mean, "--kernel", "constant(sd=1e-9)", "--noise-sd", 0.5, **data)
    at = np.array([-3.0, 2, 9])
    basis, query = np.vander(data["x"], degree + 1), np.vander(at, degree + 1)
    expected = query @ np.linalg.lstsq(basis, data["y"], rcond=None)[0]
    table = predict(x=at)
    assert table["y_mean"] == pytest.approx(expected)
    assert table["y_latent_sd"] ** 2 == pytest.approx(
        0.25 * np.diag(query @ np.linalg.inv(basis.T @ basis) @ query.T)
    )
    fit("--mean", result["fitted_mean"], "--kernel", "constant(sd=1e-9)", "--noise-sd", 0.5, **data)
    assert predict(x=at)["y_mean"] == pytest.approx(expected)


def test_one_row_with_a_fixed_kernel_and_known_mean():
    fit("--kernel", "rbf(sd=2, length=3)", "--noise-sd", 1, "--mean", '0.25*"X"^2', x=[2], y=[6])
    table = predict("--level", 0.8, "--within=5,7", "--covariance", "c.csv", x=[2, 5])
    cross = 4 * np.exp([0, -0.5])
    covariance = 4 * np.exp([[0, -0.5], [-0.5, 0]]) - np.outer(cross, cross) / 5
    assert table["y_mean"] == pytest.approx([1, 6.25] + cross)
    assert np.loadtxt("c.csv", delimiter=",") == pytest.approx(covariance)
    last = NormalDist(6.25 + cross[1], np.sqrt(covariance[1, 1] + 1))
    assert [table[f"y_{c}"][1] for c in ("sd", "lower", "upper", "p_within")] == pytest.approx(
        [last.stdev, last.inv_cdf(0.1), last.inv_cdf(0.9), last.cdf(7) - last.cdf(5)]
    )


def test_scores_follow_their_definitions():
    fit(**wave())
    test = wave(40, seed=1)
    scores = summary("gp-predict", "model.json", write_table("test.csv", **test))["targets"][0]
    table = predict(**test)
    error, sd = test["y"] - table["y_mean"], table["y_sd"]
    grid = np.linspace(-2, 2, 8001)
    cdf = np.vectorize(NormalDist().cdf)(grid / sd[:, None])
    assert scores["rmse"] == pytest.approx(np.sqrt(np.mean(error**2)))
    assert scores["mae"] == pytest.approx(np.mean(np.abs(error)))
    assert scores["nlpd"] == pytest.approx(np.mean(0.5 * (error / sd) ** 2 + np.log(sd * np.sqrt(2 * np.pi))))
    assert scores["crps"] == pytest.approx(((cdf - (grid > error[:, None])) ** 2).mean() * 4, rel=2e-3)
    assert scores["coverage"] == np.mean((table["y_lower"] <= test["y"]) & (test["y"] <= table["y_upper"]))


def test_folds_of_one_row_equal_leave_one_out():
    options = ["--kernel", "matern32(sd=1, length=2)", "--noise-sd", 0.1, "--mean", "linear"]
    data = wave(20)
    loo = fit(*options, "--cv", "loo", **data)["cv"]
    folds = fit(*options, "--cv", 20, "--cv-output", "held.csv", **data)["cv"]
    assert [folds["rmse"], folds["nlpd"]] == pytest.approx([loo["rmse"], loo["nlpd"]])
    with open("held.csv") as stream:
        held = columns(stream.read())
    assert np.sqrt(np.mean((held["y_mean"] - data["y"]) ** 2)) == pytest.approx(loo["rmse"])


def test_the_reported_kernel_can_be_pasted_back():
    data = {"top speed": np.arange(60.0) % 7, "same": np.ones(60), **wave()}
    first = fit("--kernel", 'rbf(on=[x, same]) * matern32(on=["top speed"]) + linear', **data)
    at = {"top speed": [1, 9], "same": [1, 4], "x": [0.5, 7]}
    before = predict(**at)
    second = fit("--kernel", first["kernel"], "--noise-sd", first["noise_sd"], **data)
    assert second["log_marginal_likelihood"] == pytest.approx(first["log_marginal_likelihood"], abs=1e-9)
    assert predict(**at)["y_mean"] == pytest.approx(before["y_mean"])


def test_shared_lengths_stay_shared_and_restarts_never_lose():
    data = {"w": np.arange(60.0) % 7, **wave()}
    assert "length=[" not in fit("--kernel", "rbf(length~2)", **data)["kernel"]
    plain, restarted = fit("--prior", "none", **data), fit("--prior", "none", "--restarts", 3, **data)
    assert restarted["evaluations"] > plain["evaluations"]
    assert restarted["log_marginal_likelihood"] >= plain["log_marginal_likelihood"]


def test_the_default_kernel_follows_the_roughness():
    rng = np.random.default_rng(0)
    x = np.linspace(0, 6, 400)
    walk = np.cumsum(rng.normal(size=400))
    assert fit(x=x, y=walk)["kernel"].startswith("matern12")
    assert fit(**wave(400))["kernel"].count("matern") == 1
    assert "+ matern12" in fit(x=x, y=np.sin(2 * x) + 0.005 * walk)["kernel"]
