"""Categories, dates, uneven noise, logarithms, classes and several targets."""

import math
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    ROOT,
    SHARED,
    columns,
    fit,
    needs_shared,
    predict,
    refusal,
    run,
    summary,
    wave,
    write,
    write_table,
)

DATA = SHARED / "data" / "regression"
METHODS = ["exact", "vecchia", "sparse", "state-space"]
cdf = np.vectorize(lambda z: 0.5 * math.erfc(-z / math.sqrt(2)))


def stations(rows=150):
    table = wave(rows)
    level = np.random.default_rng(1).choice(["Opéra", "Nord", "=Süd"], rows)
    return {"x": table["x"], "station": level, "y": table["y"] + (level == "Nord")}


def test_category_kernel_matches_its_formula():
    level, y = np.array(["a", "a", "b", "c"]), np.array([1, 2, -1, 0.5])
    fit("--kernel", "category(sd=2, correlation=0.3)", "--noise-sd", 0.5, "--mean", "zero", s=level, y=y)
    query = np.array(["A", "c", "new"])
    found = predict(s=query)
    gram = 4 * np.where(level[:, None] == level, 1, 0.3) + 0.25 * np.eye(4)
    cross = 4 * np.where(np.char.lower(query)[:, None] == level, 1, 0.3)
    np.testing.assert_allclose(found["y_mean"], cross @ np.linalg.solve(gram, y))
    np.testing.assert_allclose(found["y_latent_sd"] ** 2, 4 - np.diag(cross @ np.linalg.solve(gram, cross.T)))


@pytest.mark.parametrize("method", METHODS[:3])
def test_levels_share_a_curve_and_a_new_one_is_wider(method):
    fit("--method", method, **stations())
    write_table("query.csv", x=[2, 2, 2], station=["NORD", "Ope\u0301ra", "Nort"])
    done = run("gp-predict", "model.json", "query.csv")
    found = columns(done.stdout)
    np.testing.assert_allclose(found["y_mean"][:2], np.sin(2) + np.array([1, 0]), atol=0.1)
    assert found["y_latent_sd"][2] > 5 * found["y_latent_sd"][0]
    assert "not seen in training in 1 row" in done.stderr and "did you mean 'Nord'" in done.stderr


def test_numeric_codes_as_categories():
    table = stations()
    fit(**table)
    by_name = predict(x=[1], station=["Nord"])["y_mean"]
    codes = np.unique(table["station"], return_inverse=True)[1]
    fit("--categorical", "station", **table | {"station": codes})
    np.testing.assert_allclose(predict(x=[1], station=[1.0])["y_mean"], by_name)


def days(rows=80):
    dates = np.datetime64("2026-01-01") + np.arange(rows)
    return dates, np.sin(np.arange(rows) / 9) + 0.05 * np.random.default_rng(0).normal(size=rows)


@pytest.mark.parametrize(
    "form, options",
    [
        ("%Y-%m-%d", []),
        ("%Y-%m-%dT02:00:00.000+02:00", []),
        ("%Y-%m-%d 00:00Z", []),
        ("%d/%m/%Y", []),
        ("%m/%d/%Y 12:00 AM", []),
        ("%d.%m.%Y", []),
        ("%d %b %Y", []),
        ("%Y%m%d", []),
        ("%d%m%Y", ["--date-format", "%d%m%Y"]),
    ],
)
def test_dates_are_days(form, options):
    dates, y = days()
    expected = fit(day=dates.astype(int), y=y)["kernel"]
    assert fit(*options, day=[d.strftime(form) for d in dates.tolist()], y=y)["kernel"] == expected
    assert abs(predict(day=["2026-01-15"])["y_mean"][0] - np.sin(14 / 9)) < 0.06


def test_other_numbers_of_eight_digits_stay_numbers():
    fit(**wave() | {"x": 20260101 + np.arange(60)})
    assert np.isfinite(predict(x=[20260150.5])["y_mean"][0])


def test_day_and_month_that_could_be_swapped():
    table = {"day": [f"{d:02}/03/2026" for d in range(1, 13)], "y": np.arange(12.0) ** 2}
    assert "--date-format" in refusal("gp-fit", write_table("t.csv", **table))
    assert "strptime" in refusal("gp-fit", "t.csv", "--date-format", "DD/MM/YYYY", status=2)
    assert "line 2" in refusal("gp-fit", "t.csv", "--date-format", "%Y.%m.%d")
    fit("--date-format", "%d/%m/%Y", **table)
    found = predict(day=["05/03/2026", "2026-03-05"])["y_mean"]
    assert found[0] == found[1]
    assert "line 2" in refusal("gp-predict", "model.json", write_table("q.csv", day=["03/25/2026"]))
    assert "not a date" in refusal("gp-predict", "model.json", write_table("q.csv", day=["2026-02-30"]))


def test_dates_in_grids_and_plots():
    dates, y = days()
    fit(day=dates.astype(str), y=y)

    def grid(text, *options):
        return list(columns(run("gp-predict", "model.json", "--grid", text, *options).stdout)["day"])

    assert grid("day=2026-02-27:2026-03-03:3", "--plot", "p.svg") == [
        "2026-02-27",
        "2026-03-01",
        "2026-03-03",
    ]
    assert "2026-02-" in Path("p.svg").read_text()
    assert grid("day=2026-01-01T01:00+01:00:2026-01-01T12:00Z:2") == [
        "2026-01-01T00:00:00Z",
        "2026-01-01T12:00:00Z",
    ]
    assert grid("day=2026-01-01T08:00:00") == ["2026-01-01T08:00:00"]


def test_a_word_among_measurements_is_no_category():
    table = wave(40)
    x = ["n.d." if i % 3 else str(value) for i, value in enumerate(table["x"])]
    assert "text among numbers" in refusal("gp-fit", write_table("t.csv", x=x, y=table["y"]))


@pytest.mark.parametrize("method", METHODS)
def test_noise_follows_the_inputs_where_it_varies(method):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 6, 500)
    assert fit("--method", method, x=x, y=np.sin(x) + 0.1 * x * rng.normal(size=500))["noise"] == "varying"
    np.testing.assert_allclose(predict(x=[1, 3, 5])["y_sd"], [0.1, 0.3, 0.5], rtol=0.25)
    draws = columns(run("gp-sample", "model.json", "query.csv", "-n", 400, "--with-noise").stdout)
    np.testing.assert_allclose(
        np.std([draws[f"sample_{j + 1}"] for j in range(400)], axis=0), [0.1, 0.3, 0.5], rtol=0.3
    )
    for options in (["--kernel", "matern52"], ["--noise", "constant"]):
        assert summary("gp-fit", "train.csv", *options)["targets"][0]["noise"] == "constant"


def test_constant_noise_stays_constant():
    assert {fit(**wave(rows, seed=rows))["noise"] for rows in range(20, 400, 20)} == {"constant"}
    assert fit("--noise", "varying", **wave())["noise"] == "varying"


def test_known_noise_weighs_rows():
    y, sd = np.array([1, 2, 4]), np.array([0.1, 1, 2])
    found = fit(
        "--noise-sd-column", "sd", "--kernel", "constant(sd=3)", "--mean", "zero", x=[1, 2, 3], y=y, sd=sd
    )
    assert found["inputs"] == ["x"]
    precision = 1 / 9 + np.sum(sd**-2.0)
    found = predict(x=[0], sd=[0.5])
    np.testing.assert_allclose(found["y_mean"], np.sum(y / sd**2) / precision)
    np.testing.assert_allclose(found["y_sd"] ** 2, 1 / precision + 0.25)
    assert list(predict(x=[0])) == ["x", "y_mean", "y_latent_sd"]
    assert "'sd'" in refusal("gp-predict", "model.json", "query.csv", "--within=0,1")
    assert "negative" in refusal("gp-predict", "model.json", write_table("q.csv", x=[0], sd=[-1]))


@pytest.mark.parametrize("method", METHODS)
def test_a_slip_is_named_and_its_neighbours_are_not(method):
    table = wave(200)
    assert fit("--method", method, **table)["slips"] == []
    table["y"][40] *= 100
    table["y"][[90, 150]] = 25
    found = fit("--method", method, **table)
    assert {slip["line"] for slip in found["slips"]} == {42, 92, 152} and found["noise"] == "constant"
    assert "spoils the fit" in found["warnings"][-1]


def test_inputs_are_ranked_and_a_copy_of_the_target_is_named():
    rng = np.random.default_rng(0)
    a, b, c = rng.normal(size=(3, 300))
    y = 2 * b + a + 0.3 * rng.normal(size=300)
    found = fit(a=a, b=b, c=c, y=y)
    assert [entry["input"] for entry in found["importance"]] == ["b", "a", "c"] and not found["determined_by"]
    np.testing.assert_allclose([entry["share"] for entry in found["importance"]], [0.8, 0.2, 0], atol=0.1)
    assert fit(a=a, y_cm=np.round(100 * y), y=y)["determined_by"] == ["y_cm"]


def test_log_transform_is_log_normal_in_the_original_units():
    table = wave(noise=0.3)
    plain = fit(**table)
    on_logs = predict(x=[1, 4], y=[0.5, -1])
    found = fit("--transform", "log", x=table["x"], y=np.exp(table["y"]))
    assert found["log_marginal_likelihood"] == pytest.approx(
        plain["log_marginal_likelihood"] - table["y"].sum()
    )
    actual = np.exp([0.5, -1])
    found = predict("--within=-1,2", "--covariance", "c.csv", x=[1, 4], y=actual)
    mu, sd = on_logs["y_mean"], on_logs["y_sd"]
    mean = np.exp(mu + sd**2 / 2)
    np.testing.assert_allclose(
        [found["y_mean"], found["y_sd"]], [mean, mean * np.sqrt(np.expm1(sd**2))], rtol=1e-6
    )
    np.testing.assert_allclose(found["y_upper"], np.exp(on_logs["y_upper"]), rtol=1e-6)
    np.testing.assert_allclose(found["y_p_within"], cdf((np.log(2) - mu) / sd), rtol=1e-6)
    np.testing.assert_allclose(np.diag(np.loadtxt("c.csv", delimiter=",")), found["y_latent_sd"] ** 2)
    assert list(predict("--mean-only", x=[1, 4], y=actual)["y_mean"]) == list(found["y_mean"])
    scores = summary("gp-predict", "model.json", "query.csv")["targets"][0]
    grid = np.linspace(1e-9, 30, 300_001)[:, None]
    crps = np.mean(np.sum((cdf((np.log(grid) - mu) / sd) - (grid >= actual)) ** 2, axis=0) * 1e-4)
    assert scores["crps"] == pytest.approx(crps, rel=1e-3)
    z = (np.log(actual) - mu) / sd
    assert scores["nlpd"] == pytest.approx(
        np.mean(z**2 / 2 + np.log(actual * sd * np.sqrt(2 * np.pi))), rel=1e-6
    )
    assert "line" in refusal("gp-fit", write_table("t.csv", **table), "--transform", "log")


def test_several_targets_equal_one_at_a_time():
    table = wave() | {"z": np.cos(wave()["x"]) + wave(seed=1)["y"] / 5}
    both = fit("-y", "y,z", "--cv", 3, "--cv-output", "cv.csv", **table)
    assert [target["name"] for target in both["targets"]] == ["y", "z"] and "cv" in both["targets"][1]
    assert "z_upper" in columns(Path("cv.csv").read_text())
    together = predict(x=[1, 2])
    assert list(columns(run("gp-sample", "model.json", "query.csv").stdout)) == [
        "x",
        "y_sample_1",
        "z_sample_1",
    ]
    assert "-y" in refusal("gp-predict", "model.json", "query.csv", "--covariance", "c.csv", status=2)
    assert "y_mean" not in predict("-y", "z", "--covariance", "c.csv", x=[1, 2])
    fit("-y", "z", "-x", "x", **table)
    assert list(predict(x=[1, 2])["z_sd"]) == list(together["z_sd"])


@pytest.mark.parametrize("method", ["exact", "sparse", "state-space"])
def test_class_probabilities_are_the_true_ones(method):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 6, 900)
    found = fit(
        "--method",
        method,
        "--cv",
        "loo",
        x=x,
        ok=np.where(rng.random(900) < cdf(1.5 * np.sin(x)), "pass", "fail"),
    )
    assert 0.75 < found["cv"]["accuracy"] < 0.87 and 0.35 < found["cv"]["log_loss"] < 0.48
    query = np.array([0.5, 1.5, 3.5, 4.7])
    found = predict(x=query)
    assert list(found) == ["x", "ok_class", "ok_p_fail", "ok_p_pass"]
    assert list(found["ok_class"]) == ["pass", "pass", "fail", "fail"]
    np.testing.assert_allclose(found["ok_p_pass"], cdf(1.5 * np.sin(query)), atol=0.08)
    np.testing.assert_allclose(found["ok_p_pass"] + found["ok_p_fail"], 1)
    assert set(columns(run("gp-sample", "model.json", "train.csv", "--with-noise").stdout)["sample_1"]) == {
        "pass",
        "fail",
    }


@pytest.mark.parametrize(
    "options, cause, status",
    [
        (["-y", "three"], "exactly two classes", 1),
        (["--method", "vecchia"], "--method sparse", 2),
        (["--transform", "log"], "--transform log", 1),
        (["--noise-sd", 1], "noise", 2),
        (["--mean", "linear"], "--mean", 2),
        (["--kernel", "auto", "--method", "state-space"], "state-space", 2),
        (["--kernel", "rbf(on=[three])"], "category", 1),
    ],
)
def test_combinations_that_cannot_work_are_named(options, cause, status):
    write_table("t.csv", x=range(12), three=list("abc") * 4, two=list("ab") * 6)
    assert cause in refusal("gp-fit", "t.csv", *options, status=status)


@pytest.mark.slow
def test_stated_chances_of_a_good_stop_are_calibrated():
    run("gp-fit", ROOT / "data" / "stops.csv", "-y", "error_m", "-o", "model.json")
    write(
        "fresh.csv",
        run(sys.executable, ROOT / "scripts" / "simulate_stops.py", "--rows", 10_000, "--seed", 7).stdout,
    )
    found = columns(run("gp-predict", "model.json", "fresh.csv", "--within=-0.3,0.3").stdout)
    stated, good, rain = (
        found["error_m_p_within"],
        np.abs(found["error_m"]) <= 0.3,
        found["weather"] == "rain",
    )
    for tenth in np.split(np.argsort(stated), 10):
        assert abs(stated[tenth].mean() - good[tenth].mean()) < 0.05
    assert stated[rain].mean() < stated[~rain].mean() - 0.1


@needs_shared
def test_public_data():
    assert summary("gp-fit", DATA / "mcycle.csv", "--cv", 10)["targets"][0]["cv"]["nlpd"] <= 4.35
    run("gp-fit", DATA / "ionosphere_train.csv", "--likelihood", "bernoulli", "-o", "model.json")
    scores = summary("gp-predict", "model.json", DATA / "ionosphere_test.csv")["targets"][0]
    assert scores["log_loss"] <= 0.213 and scores["accuracy"] >= 0.96  # scikit-learn's.
    run("gp-fit", DATA / "train_brake_tables.csv", "--transform", "log", "--cv", 10, "--cv-output", "cv.csv")
    found = columns(Path("cv.csv").read_text())
    assert np.median(np.abs(found["stopping_distance_m_mean"] / found["stopping_distance_m"] - 1)) < 0.002
