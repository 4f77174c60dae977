"""Inputs on which Gaussian-process libraries tend to go wrong."""

import re
import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import fit, predict, refusal, run, wave, write_table

AT = np.linspace(0.5, 5.5, 11)


@pytest.fixture(params=["exact", "vecchia", "sparse", "state-space"])
def method(request):
    return ["--method", request.param]


@pytest.mark.parametrize("rows", [1, 12])
@pytest.mark.parametrize("value", [0, 3.7])
def test_equal_targets(method, rows, value):
    assert fit(*method, x=np.arange(rows), y=[value] * rows)["warnings"]
    table = predict(x=[0, 100])
    assert table["y_mean"] == pytest.approx(value) and np.isfinite(table["y_sd"]).all()


@pytest.mark.parametrize(("y_scale", "x_scale", "shift"), [(1e6, 1, 0), (1e-9, 1000, 0), (1, 1, 1.7e9)])
def test_units_do_not_matter(method, y_scale, x_scale, shift):
    data = wave()
    fit(*method, **data)
    plain = predict(x=AT)
    fit(*method, x=data["x"] * x_scale + shift, y=data["y"] * y_scale + shift)
    table = predict(x=AT * x_scale + shift)
    assert (table["y_mean"] - shift) / y_scale == pytest.approx(plain["y_mean"], abs=1e-4 * data["y"].std())
    assert table["y_sd"] / y_scale == pytest.approx(plain["y_sd"], abs=1e-4 * data["y"].std())


def test_a_constant_column_has_no_effect(method):
    assert "'load'" in fit(*method, "--mean", "linear", load=np.full(60, 7), **wave())["warnings"][0]
    table = predict(load=[7, 700], x=[2, 2])
    assert table["y_mean"][0] == table["y_mean"][1] and table["y_sd"][0] == table["y_sd"][1]
    assert "'load'" in run("gp-predict", "model.json", "query.csv").stderr


@pytest.mark.parametrize("kernel", ["matern12", "matern32", "matern52"])
@pytest.mark.parametrize("gap", [0, 1e-9])
def test_repeated_inputs(method, kernel, gap):
    x = np.concatenate([np.linspace(0, 6, 30), np.linspace(0, 6, 30) + gap])
    result = fit(
        *method, "--kernel", kernel, x=x, y=np.sin(x) + 0.1 * np.random.default_rng(0).normal(size=60)
    )
    assert result["converged"] and 0.05 < result["noise_sd"] < 0.15
    assert (predict(x=x)["y_latent_sd"] > 0).all()


def test_copied_rows_leave_the_intervals_honest(method):
    result = fit(*method, "--cv", 5, **{name: np.tile(column, 4) for name, column in wave(noise=0.3).items()})
    assert 0.2 < result["noise_sd"] < 0.4 and result["cv"]["rmse"] > 0.25
    test = wave(500, noise=0.3, seed=1)
    table = predict(**test)
    assert 0.9 < np.mean(np.abs(table["y_mean"] - test["y"]) < 1.96 * table["y_sd"]) < 0.99


def test_a_coarse_target_repeats_by_chance(method):
    x = np.repeat(np.arange(5.0), 80)
    y = np.round(x + 0.5 * np.random.default_rng(0).normal(size=400))
    assert fit(*method, x=x, y=y)["noise_sd"] == pytest.approx(np.std(y - x), rel=0.1)


@pytest.mark.parametrize("function", [np.sin, lambda x: 3 * x + 1])
def test_noiseless_data_are_interpolated(method, function):
    x = np.linspace(0, 6, 50)
    if "sparse" in method:
        assert "needs noise" in refusal("gp-fit", *method, "--noise-sd", 0, stdin="x,y\n1,2\n", status=2)
        return
    result = fit(*method, "--noise-sd", 0, "--kernel", "matern52", x=x, y=function(x))
    assert result["noise_sd"] == 0 and result["jitter_sd"] < 1e-3
    assert predict(x=x)["y_mean"] == pytest.approx(function(x), abs=1e-4)
    assert predict(x=AT)["y_mean"] == pytest.approx(function(AT), abs=1e-3)


def test_jitter_is_reported_and_only_used_where_needed():
    x = np.linspace(0, 6, 50)
    assert fit("--noise-sd", 0, "--kernel", "matern12(sd=1, length=1)", x=x, y=np.sin(x))["jitter_sd"] == 0
    assert 0 < fit("--noise-sd", 0, "--kernel", "rbf", x=x, y=np.sin(x))["jitter_sd"] < 1e-5
    assert predict(x=AT)["y_mean"] == pytest.approx(np.sin(AT), abs=1e-5)


def test_conflicting_noiseless_rows_are_named(method):
    assert "lines 2 and 4" in refusal("gp-fit", *method, "--noise-sd", 0, stdin="x,y\n1,2\n2,3\n1,5\n")


@pytest.mark.parametrize(("rows", "frequency"), [(60, 20), (1200, 900)])
def test_a_fast_signal_is_not_taken_for_noise(method, rows, frequency):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 1, rows)
    assert fit(*method, x=x, y=np.sin(frequency * x) + 0.1 * rng.normal(size=rows))["noise_sd"] < 0.2


@pytest.mark.parametrize("seed", range(3))
def test_a_period_is_found(method, seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 60, 120)
    y = np.sin(2 * np.pi * x / 5) + 0.6 * seed * np.cos(4 * np.pi * x / 5) + 0.2 * rng.normal(size=120)
    kernel = fit(*method, "--kernel", "periodic", x=x, y=y)["kernel"]
    assert float(re.search(r"period=([\d.]+)", kernel)[1]) == pytest.approx(5, abs=0.03)


def test_a_period_shorter_than_the_mean_spacing():
    x = np.random.default_rng(0).uniform(0, 1000, 150)
    assert (
        fit("--kernel", "periodic", x=x, y=np.sin(2 * np.pi * x / 5) + 0.1 * wave(150, noise=1)["y"])[
            "noise_sd"
        ]
        < 0.2
    )


def test_clusters_far_apart(method):
    data = wave(80, noise=0.05)
    assert fit(*method, x=data["x"] + 1e6 * (np.arange(80) % 2), y=data["y"])["noise_sd"] < 0.1


def test_a_second_term_finds_the_detail_on_a_trend():
    data = wave(200)
    assert (
        fit("--kernel", "rbf + rbf", x=data["x"], y=data["y"] + 30 * data["x"] ** 2 + np.sin(12 * data["x"]))[
            "noise_sd"
        ]
        < 0.15
    )


def test_a_kernel_too_smooth_to_interpolate():
    assert (
        "cannot pass through"
        in fit("--kernel", "rbf(sd=10, length=3)", "--noise-sd", 0, **wave())["warnings"][0]
    )


def test_a_periodic_kernel_on_two_columns_is_a_covariance():
    rng = np.random.default_rng(0)
    fit("--kernel", "periodic(sd=1, length=0.5, period=1)", "--noise-sd", 0.1, a=[0, 1], b=[0, 0.3], y=[1, 2])
    predict("--covariance", "c.csv", a=rng.uniform(0, 3, 80), b=rng.uniform(0, 3, 80))
    assert np.linalg.eigvalsh(np.loadtxt("c.csv", delimiter=",")).min() > -1e-10


def test_noise_belongs_to_rows(method):
    data = wave()
    fit(*method, **data)
    on, beside = predict(x=data["x"]), predict(x=data["x"] + 1e-9)
    assert on["y_mean"] == pytest.approx(beside["y_mean"], abs=1e-6)
    assert on["y_sd"] == pytest.approx(beside["y_sd"], abs=1e-6)


def test_a_bound_is_reported_unless_an_input_does_not_matter():
    x = np.linspace(0, 6, 30)
    assert (
        "noise_sd ended on its lower bound"
        in fit("--kernel", "rbf", "--prior", "none", x=x, y=np.sin(x))["warnings"][0]
    )
    data = {name: np.tile(column, 2) for name, column in wave().items()}
    assert not fit(
        "--kernel", "rbf", "--prior", "none", "--noise-sd", 0.1, idle=np.repeat([0, 1], 60), **data
    )["warnings"]


def limited(megabytes):
    return lambda: resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20, megabytes << 20))


@pytest.mark.slow
def test_queries_stream_in_constant_memory():
    fit(**wave(50))
    command = "gp-predict model.json --grid x=0:6:3000000 --threads 1 | gp-predict model.json --threads 1 --mean-only"
    command = command.replace("|", "| cut -d, -f1 |") + " | wc -l"
    done = subprocess.run(command, shell=True, capture_output=True, text=True, preexec_fn=limited(200))
    assert int(done.stdout) == 3_000_001


@pytest.mark.slow
@pytest.mark.parametrize(
    "command, text",
    [
        (["gp-fit", "in"], lambda: "x,y\n" + "1" * 9_000_000 + ",1\n"),
        (["gp-fit", "in"], lambda: ",".join(["1"] * 100_001)),
        (["gp-fit", "in"], lambda: "x,y\n1,1e71\n"),
        (["gp-predict", "in", "--grid", "x=1"], lambda: '{"a":' * 1_000_000),
        (["gpmp-plan", "in"], lambda: "[" * 1_000_000),
        (["gpmp-plan", "in"], lambda: '{"start":[0,0],"goal":[1,1],"obstacles":[' + "{}," * 100_001 + "{}]}"),
        (
            ["gpmp-plan", "-", "--robot", "in"],
            lambda: "<robot>" + "".join(f'<link name="{i}"/>' for i in range(2001)) + "</robot>",
        ),
        (["gp-sample", "--grid", "x=1", "--kernel", "+".join(["rbf"] * 65)], str),
        (["gp-sample", "--kernel", "rbf", "--grid", "x=0:1:1e6", "--grid", "y=0:1:1e6"], str),
    ],
)
def test_input_past_a_limit_is_refused_in_little_memory(command, text):
    Path("in").write_text(text())
    done = subprocess.run(
        [*command, "--threads", "1"], input="", capture_output=True, text=True, preexec_fn=limited(300)
    )
    assert done.returncode in (1, 2) and "limit of" in done.stderr


@pytest.mark.slow
def test_too_large_a_problem_is_refused():
    write_table("big.csv", **wave(40_000))
    assert " GB " in refusal(
        "gp-fit", "big.csv", "--method", "exact", "--threads", 1, preexec_fn=limited(1000)
    )


def test_row_order_does_not_matter_and_is_kept(method):
    data = wave()
    fit(*method, **data)
    shuffled = predict(x=AT[::-1])
    order = np.argsort(data["x"])
    fit(*method, x=data["x"][order], y=data["y"][order])
    assert (shuffled["x"] == AT[::-1]).all()
    assert shuffled["y_mean"][::-1] == pytest.approx(
        predict(x=AT)["y_mean"], abs=0.01 if "vecchia" in method else 1e-3
    )


def test_results_do_not_depend_on_threads_or_other_rows(method):
    write_table("train.csv", **wave(700))
    models = {
        run("gp-fit", "train.csv", *method, "--mean", "linear", "--threads", n).stdout for n in (1, 2, 3)
    }
    assert len(models) == 1
    model, x = models.pop(), wave(4000, seed=1)["x"]

    def lines(rows, threads):
        return run(
            "gp-predict", "-", write_table("q.csv", x=rows), "--no-header", "--threads", threads, stdin=model
        ).stdout

    assert lines(x, 2) == lines(x[:1], 1) + lines(x[1:1234], 3) + lines(x[1234:], 1)
