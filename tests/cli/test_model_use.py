"""Updates, folds, gradients and the kernel search."""

from pathlib import Path

import numpy as np
import pytest
from helpers import SHARED, columns, fit, needs_shared, predict, refusal, run, summary, wave, write_table


def part(table, rows):
    return {name: np.asarray(values)[rows] for name, values in table.items()}


def update(table, **options):
    return summary(
        "gp-fit", write_table("more.csv", **table), "--update", "model.json", "-o", "model.json", **options
    )


@pytest.mark.parametrize(
    "options",
    [["--method", m] for m in ("exact", "vecchia", "sparse", "state-space")]
    + [["--transform", "log", "--mean", "linear"]],
)
def test_an_update_equals_a_fit_of_all_rows(options):
    table = wave(120)
    table["y"] += 3
    first = fit(*options, **part(table, slice(80)))
    foreseen = summary("gp-predict", "model.json", write_table("q.csv", **part(table, slice(80, None))))
    found = update(part(table, slice(80, None)))
    assert found["targets"][0]["new_rows"]["nlpd"] == pytest.approx(foreseen["targets"][0]["nlpd"])
    updated = predict(x=[0.5, 3, 7])
    fit(*options, "--kernel", first["kernel"], "--noise-sd", first["noise_sd"], **table)
    for name, values in predict(x=[0.5, 3, 7]).items():
        np.testing.assert_allclose(updated[name], values, atol=1e-7)


def test_an_updated_classifier_with_a_new_level_equals_a_fit_of_all_rows():
    table = wave(90, 0.5)
    table = {
        "x": table["x"],
        "line": ["a", "b"] * 35 + ["c"] * 20,
        "y": np.where(table["y"] > 0, "up", "down"),
    }
    first = fit(**part(table, slice(70)))
    update(table)
    updated = predict(x=[1, 3], line=["c", "a"])["y_p_up"]
    fit("--kernel", first["kernel"], **table)
    np.testing.assert_allclose(predict(x=[1, 3], line=["c", "a"])["y_p_up"], updated, atol=1e-7)


def test_a_growing_file_adds_only_its_new_rows():
    table = wave(100)
    fit(**part(table, slice(50)))
    for rows, new, total in [
        (slice(60), 10, 60),
        (slice(60), 0, 60),
        (slice(69, None, -1), 10, 70),
        (slice(30, 80), 10, 80),
    ]:
        found = update(part(table, rows))
        assert (found["new_rows"], found["rows"]) == (new, total)
    before = Path("model.json").read_bytes()
    table["y"][20] += 1
    write_table("more.csv", **table)
    assert "line 22 has changed" in refusal(
        "gp-fit", "more.csv", "--update", "model.json", "-o", "model.json"
    )
    assert "input" in refusal(
        "gp-fit", "more.csv", "--update", "model.json", "--summary", "model.json", status=2
    )
    assert Path("model.json").read_bytes() == before


def test_rewritten_rows_are_not_counted_twice():
    table = wave(60)
    fit(**part(table, slice(50)))
    for y, line in [(table["y"].round(3), 2), (table["y"] + (np.arange(60) == 49), 51)]:
        write_table("more.csv", x=table["x"], y=y)
        assert f"line {line} has changed" in refusal("gp-fit", "more.csv", "--update", "model.json")
    assert (
        update({"x": table["x"], "y": np.sin(table["x"]) + 0.1 * np.cos(99 * table["x"])})["new_rows"] == 60
    )


@pytest.mark.parametrize("first", [0, 30])
@pytest.mark.parametrize(
    "rewrite",
    [
        lambda table: table | {"y": 100 * table["y"] + 5},
        lambda table: table | {"y": table["y"].round(2)},
        lambda table: {name: values.round(2) for name, values in table.items()},
        lambda table: table | {"y": table["y"] + 9 * (np.arange(80) == 59)},
        lambda table: table | {"sd": table["sd"] + (np.arange(80) == 40)},
    ],
)
def test_rewritten_rows_are_noticed_in_a_window(first, rewrite):
    table = wave(80) | {"sd": np.full(80, 0.1)}
    fit("-y", "y", "--noise-sd-column", "sd", **part(table, slice(60)))
    write_table("more.csv", **part(rewrite(table), slice(first, None)))
    assert "has changed" in refusal("gp-fit", "more.csv", "--update", "model.json")


def test_ten_rounded_rows_are_noticed():
    table = wave(10)
    fit(**table)
    write_table("more.csv", x=table["x"], y=table["y"].round(3))
    assert "line 2 has changed" in refusal("gp-fit", "more.csv", "--update", "model.json")


def test_the_same_settings_measured_again_are_new():
    x, rng = np.linspace(0, 6, 15), np.random.default_rng(0)
    fit(x=x, y=np.sin(x) + 0.1 * rng.normal(size=15))
    for _ in range(5):
        assert update({"x": x, "y": np.sin(x) + 0.1 * rng.normal(size=15)})["new_rows"] == 15
    assert summary("gp-fit", "more.csv", "--update", "model.json", "--all-new")["new_rows"] == 15


@pytest.mark.parametrize("values", [["north", "south"], [1, 2]])
def test_an_input_that_begins_to_vary_needs_a_fresh_fit(values):
    table = {"site": np.repeat(values, [50, 10])} | wave()
    fit(**part(table, slice(40)))
    assert update(part(table, slice(50)))["new_rows"] == 10
    assert "'site' was" in refusal("gp-fit", write_table("more.csv", **table), "--update", "model.json")


def test_rows_that_repeat_by_chance_are_new():
    rng = np.random.default_rng(0)
    table = {"x": rng.integers(0, 4, 150), "y": rng.integers(0, 3, 150)}
    fit(**part(table, slice(100)))
    assert update(part(table, slice(100, 120)))["new_rows"] == 20
    assert update(table)["new_rows"] == 30


FIXED = ["--kernel", "rbf(on=[x], sd=1, length=1)", "--noise-sd", 0.1]


def held_out(table, *options):
    fit(*FIXED, "-x", "x", "-y", "y", *options, "--cv-output", "cv.csv", **table)
    return columns(Path("cv.csv").read_text())["y_mean"]


def predicted_from(table, training, rows):
    fit(*FIXED, "-x", "x", "-y", "y", **part(table, training))
    return predict(x=table["x"][rows])["y_mean"]


def test_grouped_folds_hold_out_whole_groups():
    table = wave() | {"run": np.array(list("abc") * 20)}
    own = table["run"] == "b"
    np.testing.assert_allclose(held_out(table, "--cv-group", "run")[own], predicted_from(table, ~own, own))


def test_forward_folds_see_only_earlier_rows():
    day = np.random.default_rng(0).permutation(60)
    table = wave() | {"day": (np.datetime64("2026-01-01") + day).astype(str)}
    found = held_out(table, "--cv-forward", "day", "--cv", 2)
    assert set(found[day < 20]) == {""}
    middle = (day >= 20) & (day < 40)
    np.testing.assert_allclose(found[middle].astype(float), predicted_from(table, day < 20, middle))


@pytest.mark.parametrize(
    "options",
    [
        ["--method", m, "--kernel", "matern32 + periodic(period=2)"]
        for m in ("exact", "vecchia", "sparse", "state-space")
    ]
    + [
        ["--mean", "quadratic"],
        ["--mean", "x^2/9"],
        ["--transform", "log", "--noise", "varying"],
        ["--likelihood", "bernoulli"],
    ],
)
def test_gradients_match_finite_differences(options):
    table = wave(noise=0.3)
    classes = "bernoulli" in options
    fit(*options, x=table["x"], y=table["y"] > 0 if classes else table["y"] + 3)
    x, name = np.array([0.7, 3.1, 6.5]), "y_p_True" if classes else "y_mean"
    expected = (predict(x=x + 1e-5)[name] - predict(x=x - 1e-5)[name]) / 2e-5
    np.testing.assert_allclose(predict("--gradient", x=x)["y_d_x"], expected, atol=1e-5)


def test_the_sd_of_a_gradient_matches_the_covariance():
    fit("--kernel", "matern52", "--mean", "linear", **wave())
    found = predict("--gradient", "--covariance", "c.csv", x=[2 - 1e-3, 2, 2 + 1e-3])
    difference = np.array([-1, 0, 1]) / 2e-3
    assert found["y_d_x_sd"][1] ** 2 == pytest.approx(
        difference @ np.loadtxt("c.csv", delimiter=",") @ difference, rel=1e-3
    )


def test_terms_without_a_derivative_are_left_out():
    table, query = wave(), np.array([1.0, 2.5])
    fit(
        "--kernel",
        "rbf(sd=1, length=1) + matern12(sd=0.3, length=1)",
        "--noise-sd",
        0.1,
        "--mean",
        "zero",
        **table,
    )
    done = run("gp-predict", "model.json", write_table("q.csv", x=query), "--gradient")
    assert "leaves out the term matern12" in done.stderr
    d, ahead = table["x"][:, None] - table["x"], query[:, None] - table["x"]
    weights = np.linalg.solve(np.exp(-(d**2) / 2) + 0.09 * np.exp(-np.abs(d)) + 0.01 * np.eye(60), table["y"])
    np.testing.assert_allclose(columns(done.stdout)["y_d_x"], -ahead * np.exp(-(ahead**2) / 2) @ weights)
    for kernel in ["matern12", "matern12 * linear"]:
        fit("--kernel", kernel, **table)
        assert "no derivative" in refusal("gp-predict", "model.json", "q.csv", "--gradient")
    fit("--kernel", "rbf(on=[x]) + matern12(on=[z])", z=table["x"] ** 2 % 1, **table)
    assert [name for name in predict("--gradient", x=query, z=query) if "_d_" in name] == [
        "y_d_x",
        "y_d_x_sd",
    ]


def test_a_rough_factor_counts_as_constant_in_the_sd_of_a_gradient():
    kernel = "rbf(sd=3, length=1) + matern12(sd=1, length=1) * linear(sd=4, offset=0)"
    fit("--kernel", kernel, "--noise-sd", 0.1, "--mean", "zero", **wave())
    assert predict("--gradient", x=[100])["y_d_x_sd"] == pytest.approx([5], rel=1e-4)


def test_the_search_finds_a_trend_and_a_weekly_cycle():
    day = np.arange(200)
    y = 0.02 * day + np.sin(2 * np.pi * day / 7) + 0.2 * np.random.default_rng(0).normal(size=200)
    found = fit("--kernel", "auto", date=(np.datetime64("2026-01-01") + day).astype(str), y=y)
    assert found["structure"] == "a linear trend plus a cycle of 7.00 days"
    assert predict(date=["2026-09-10"])["y_mean"][0] == pytest.approx(0.02 * 252, abs=0.3)


def test_the_search_finds_a_slow_cycle_beside_a_fast_one():
    x = np.linspace(0, 78, 300)
    y = (
        np.sin(2 * np.pi * x / 5)
        + np.sin(2 * np.pi * x / 13.7)
        + 0.2 * np.random.default_rng(0).normal(size=300)
    )
    assert fit("--kernel", "auto", x=x, y=y)["structure"] == "a cycle of 13.7 in x plus a cycle of 5.00 in x"


@pytest.mark.parametrize("rows", [30, 100, 300])
def test_the_search_finds_nothing_in_noise(rows):
    for seed in range(4):
        y = np.random.default_rng(seed).normal(size=rows)
        assert fit("--kernel", "auto", x=range(rows), y=y)["structure"].startswith("no structure")


@needs_shared
@pytest.mark.parametrize("name, most", [("co2", 1.5), ("airline", 35)])
def test_the_search_extrapolates_public_series(name, most):
    data = SHARED / "data" / "regression"
    found = summary("gp-fit", data / f"{name}_train.csv", "--kernel", "auto", "-o", "model.json")
    assert "a cycle of 1.00 year" in found["targets"][0]["structure"]
    assert summary("gp-predict", "model.json", data / f"{name}_test.csv")["targets"][0]["rmse"] <= most
