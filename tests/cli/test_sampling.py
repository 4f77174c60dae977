import json

import numpy as np
import pytest
from helpers import columns, fit, predict, refusal, run, stack, summary, wave, write, write_json

DRAWS = 20_000
X = np.linspace(-5, 4.8, 50)
GAP = X[:, None] - X


def check_moments(draws, mean, covariance):
    """Rows are draws. Each moment is within five standard errors."""
    variance = np.diag(covariance)
    assert (np.abs(draws.mean(axis=0) - mean) <= 5 * np.sqrt(variance / len(draws)) + 1e-9).all()
    error = np.sqrt((np.outer(variance, variance) + np.square(covariance)) / len(draws))
    assert (np.abs(np.cov(draws.T) - covariance) <= 5 * error + 1e-9).all()


def functions(*options):
    return np.loadtxt(run("gp-sample", *options, "--no-header").stdout.splitlines(), delimiter=",")[:, 1:].T


@pytest.mark.parametrize(
    ("kernel", "covariance"),
    [
        ("rbf(sd=1, length=1)", np.exp(-(GAP**2) / 2)),
        ("periodic(period=3)", np.exp(-2 * np.sin(np.pi * GAP / 3) ** 2)),
        (
            "local_periodic(sd=2, length=0.7, period=3, decay=4)",
            4 * np.exp(-2 * np.sin(np.pi * GAP / 3) ** 2 / 0.49 - GAP**2 / 32),
        ),
    ],
    ids=["rbf", "periodic", "local_periodic"],
)
def test_prior_moments(kernel, covariance):
    check_moments(
        functions("--kernel", kernel, "--mean", "0.25*x^2", "--grid", "x=-5:4.8:50", "-n", DRAWS),
        0.25 * X**2,
        covariance,
    )


def test_close_points_give_smooth_samples():
    draws = functions("--kernel", "rbf", "--grid", "x=0:1:1000", "-n", 5)
    assert draws.std() > 0.1 and np.abs(np.diff(draws, 2)).max() < 2e-5


@pytest.mark.parametrize("with_noise", [False, True])
def test_posterior_moments(with_noise):
    noise_sd = fit("--mean", "linear", **wave(15))["noise_sd"]
    mean = predict("--covariance", "c.csv", x=np.linspace(-1, 7, 9))["y_mean"]
    draws = functions("model.json", "query.csv", "-n", DRAWS, *["--with-noise"][:with_noise])
    check_moments(draws, mean, np.loadtxt("c.csv", delimiter=",") + with_noise * noise_sd**2 * np.eye(9))


def gaussian(covariance):
    return write_json("g.json", {"names": ["a", "b"], "mean": [5, 10], "covariance": covariance})


@pytest.mark.parametrize("cross", [30, 51])
def test_gaussian_moments(cross):
    covariance = [[289, cross], [cross, 9]]
    draws = stack(columns(run("gp-sample", "--gaussian", gaussian(covariance), "-n", DRAWS).stdout), "ab")
    check_moments(draws, [5, 10], covariance)
    assert np.linalg.matrix_rank(draws - [5, 10], tol=1e-8) == (1 if cross == 51 else 2)
    result = summary("gp-sample", "--gaussian", "g.json", "--given", "b=12", "-n", DRAWS, "-o", "a.csv")
    assert [*result["mean"], *result["covariance"][0]] == pytest.approx(
        [5 + 2 * cross / 9, 289 - cross**2 / 9]
    )
    check_moments(np.loadtxt("a.csv", skiprows=1, ndmin=2), result["mean"], result["covariance"])


def test_marginal_density():
    table = columns(
        run(
            "gp-sample",
            "--gaussian",
            gaussian([[289, 30], [30, 9]]),
            "--keep",
            "b",
            "--density",
            write("p.csv", "b\n13\n"),
        ).stdout
    )
    assert table["log_density"] == pytest.approx(-0.5 - np.log(3 * np.sqrt(2 * np.pi)))


@pytest.mark.parametrize(
    ("covariance", "cause"),
    [
        ([[1, 2], [2, 1]], "semi-definite"),
        ([[1, 0.5], [0, 1]], "symmetric"),
        ([[1, 0], [0]], "covariance[1]"),
        ([[-1, 0], [0, 1]], "negative"),
    ],
)
def test_impossible_covariances(covariance, cause):
    assert cause in refusal("gp-sample", "--gaussian", gaussian(covariance))


def test_a_misspelt_key():
    assert "did you mean 'covariance'" in refusal(
        "gp-sample", "--gaussian", "-", stdin=json.dumps({"mean": [0], "covarience": [[1]]})
    )


def test_the_seed_decides_the_draws():
    def draws(*options):
        return run("gp-sample", "--kernel", "matern32", "--grid", "x=0:9:300", "-n", 600, *options).stdout

    assert draws("--threads", 1) == draws("--threads", 2) != draws("--seed", 1)
