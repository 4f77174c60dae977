import csv
import io
import json
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"


def needs_shared(test):
    return pytest.mark.slow(pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")(test))


def run(*command, stdin="", status=0, **options):
    done = subprocess.run(
        [str(word) for word in command], input=stdin, capture_output=True, text=True, **options
    )
    assert done.returncode == status, done.stderr
    return done


def refusal(*command, status=1, **options):
    """The one error line of a run that must fail."""
    errors = [
        line
        for line in run(*command, "-q", status=status, **options).stderr.splitlines()
        if ": warning: " not in line
    ]
    assert len(errors) == 1 and errors[0].startswith(f"{command[0]}: error: ")
    return errors[0]


def summary(*command, **options):
    run(*command, "--summary", "summary.json", **options)
    return json.loads(Path("summary.json").read_text())


def columns(text):
    """A CSV as arrays by name: of floats where they can be."""
    header, *rows = csv.reader(io.StringIO(text))
    table = {}
    for i, name in enumerate(header):
        cells = [row[i] for row in rows]
        try:
            table[name] = np.array(cells, float)
        except ValueError:
            table[name] = np.array(cells)
    return table


def stack(table, names):
    return np.column_stack([table[name] for name in names])


def write(name, text):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return name


def write_table(name, **table):
    with open(name, "w", newline="") as stream:
        csv.writer(stream, lineterminator="\n").writerows(
            [table, *zip(*(np.asarray(c).tolist() for c in table.values()))]
        )
    return name


def write_json(name, value):
    return write(name, json.dumps(value, default=np.ndarray.tolist))


def fit(*options, **table):
    """Writes model.json and returns the summary, with its target's keys merged in."""
    result = summary("gp-fit", write_table("train.csv", **table), *options, "-o", "model.json")
    return result | result["targets"][0]


def predict(*options, **table):
    return columns(run("gp-predict", "model.json", write_table("query.csv", **table), *options).stdout)


def wave(rows=60, noise=0.1, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 6, rows)
    return {"x": x, "y": np.sin(x) + noise * rng.normal(size=rows)}
