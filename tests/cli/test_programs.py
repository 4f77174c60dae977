"""What the programs share: outputs, exit statuses, models, pictures and help."""

import json
import os
import re
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import ROOT, fit, refusal, run, wave, write, write_json, write_table

PROGRAMS = sorted(path.stem.replace("_", "-") for path in (ROOT / "apps").glob("*.cpp"))
ENDLESS = ["gp-predict", "model.json", "--grid", "x=0:6:1000000000"]


def shell(script):
    return run("bash", "-euo", "pipefail", "-c", script)


@pytest.mark.slow
@pytest.mark.parametrize("program", PROGRAMS)
def test_the_examples_in_the_help_run(program):
    os.symlink(ROOT / "data", "data")
    assert shell(run(program, "--help").stdout.split("Examples:")[1]).stderr
    assert re.fullmatch(rf"{program} \(gausskit\) [\d.]+\n", run(program, "--version").stdout)
    assert "did you mean '--summary'" in refusal(program, "--sumary", "s.json", status=2)


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [p for p in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if "```sh" in p.read_text()],
    ids=lambda p: p.name,
)
def test_the_examples_in_the_manual_run(page):
    os.symlink(ROOT / "data", "data")
    assert shell("\n".join(re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL))).stderr


@pytest.mark.parametrize(
    "command",
    [
        "gp-fit --cv 1", "gp-fit --prior strong", "gp-fit --noise-sd -1", "gp-fit --cv-output x.csv", "gp-fit --threads 0",
        "gp-fit train.csv -o train.csv", "gp-fit train.csv -o a --summary ./a", "gp-fit train.csv --plot a.gif",
        "gp-fit train.csv --mean 2*+*x", "gp-predict - -", "gp-predict model.json --level 95", "gp-predict model.json --within 2,1",
        "gp-predict model.json --mean-only --within 1,2", "gp-sample --kernel rbf --grid x=1 --with-noise", "gp-sample -n 0",
        'gp-fit train.csv --mean ""',
    ],
)  # fmt: skip
def test_wrong_usage(command):
    fit(**wave())
    before = Path("train.csv").read_text()
    refusal(*command.split(), status=2)
    assert Path("train.csv").read_text() == before


def test_damaged_and_foreign_models():
    fit(**wave())
    text = Path("model.json").read_text()
    model = json.loads(text)
    for damaged, cause in [
        (text[: len(text) // 2], "truncated"),
        (text.replace("matern", "Matern"), "damaged"),
        (json.dumps(model | {"version": 99}), "newer"),
        (json.dumps(model | {"format": "gausskit-tpgmm"}), "gausskit-tpgmm"),
        ("x,y\n1,2\n", "not a model"),
        ("", "empty"),
    ]:
        assert cause in refusal("gp-predict", "-", "--grid", "x=1", stdin=damaged)
    respaced = run("gp-predict", "-", "--grid", "x=1", stdin=json.dumps(model, sort_keys=True))
    assert respaced.stdout == run("gp-predict", "model.json", "--grid", "x=1").stdout


def test_a_full_disk_is_an_error_and_keeps_the_old_file():
    fit(**wave())
    assert "No space" in refusal(*ENDLESS, "-o", "/dev/full")
    write("out.csv", "old")
    before = set(os.listdir())
    refusal(
        *ENDLESS, "-o", "out.csv", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9999, 9999))
    )
    assert Path("out.csv").read_text() == "old" and set(os.listdir()) == before


def test_a_closed_pipe_is_quiet():
    fit(**wave())
    done = run("bash", "-c", " ".join(ENDLESS) + " --summary s.json | head -n 2")
    assert len(done.stdout.splitlines()) == 2 and done.stderr == "" and not list(Path().glob(".gausskit-*"))


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_kill_in_mid_write_keeps_the_old_file(number):
    fit(**wave())
    with subprocess.Popen([*ENDLESS, "-o", write("out.csv", "old")]) as process:
        while process.poll() is None and not any(path.stat().st_size for path in Path().glob(".gausskit-*")):
            time.sleep(0.01)
        process.send_signal(number)
    assert process.returncode == -number and Path("out.csv").read_text() == "old"
    assert number == signal.SIGKILL or not list(Path().glob(".gausskit-*"))


def test_strict_keeps_the_old_file():
    fit(**wave())
    assert "outside its training range" in refusal(
        "gp-predict", "model.json", "--grid", "x=99", "--strict", "-o", write("out.csv", "old")
    )
    assert Path("out.csv").read_text() == "old"


def test_descriptors_fifos_links_and_modes():
    fit(**wave())
    write("real.csv", "old")
    shell("""
        p() { gp-predict <(cat model.json) --grid x=1 -q "$@"; }
        p >plain.csv
        echo first >log && p -o /dev/stdout >>log && cmp log <(echo first; cat plain.csv)
        mkfifo fifo && { p -o fifo & cmp fifo plain.csv; wait; } && test -p fifo
        chmod 600 real.csv && ln -s real.csv link.csv && p -o link.csv && test -L link.csv && cmp real.csv plain.csv
    """)
    assert os.stat("real.csv").st_mode & 0o777 == 0o600


@pytest.mark.parametrize("inputs", [1, 2, 3])
def test_pictures_keep_text_as_text(inputs):
    name = "a_b^{2} `touch hacked` \"';@x <b>"
    rng = np.random.default_rng(0)
    write_table(
        "t.csv", **{f"x{i}": rng.normal(size=30) for i in range(inputs)}, **{name: rng.normal(size=30)}
    )
    run("gp-fit", "t.csv", "--plot", "fit.svg", "-o", "m.json")
    run("gp-predict", "m.json", "t.csv", "--plot", "predict.png")
    run("gp-sample", "m.json", "t.csv", "-n", 3, "--plot", "sample.pdf")
    assert name in "".join(ElementTree.parse("fit.svg").getroot().itertext()) and not Path("hacked").exists()
    assert Path("predict.png").read_bytes()[1:4] == b"PNG" and Path("sample.pdf").read_bytes()[:4] == b"%PDF"


def test_without_gnuplot_the_error_comes_first():
    os.mkdir("bin")
    os.symlink(shutil.which("gp-sample"), "bin/gp-sample")
    assert "gnuplot" in refusal(
        "gp-sample", "--gaussian", write_json("g.json", {}), "--plot", "p.svg", env={"PATH": "bin"}
    )
