"""Tables as people save them."""

import csv
import io
import json
import re

import pytest
from helpers import SHARED, columns, fit, needs_shared, refusal, run, summary, wave, write

CLEAN = "débit,load,y\n1.5,20,0.25\n2.5,10,-0.5\n3.125,40,1.75\n4,30,1\n5.5,50,2.5\n6,25,0.125\n"
HEAD, *ROWS = CLEAN.splitlines()
SEMICOLON = CLEAN.replace(",", ";")


def each_row(change, head=HEAD):
    return "\n".join([head, *(change(i, row) for i, row in enumerate(ROWS))]) + "\n"


SAME = {
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed ends": CLEAN.replace("\n", "\r", 2).replace("\n", "\r\n", 2),
    "no final newline": CLEAN[:-1],
    "semicolon": SEMICOLON,
    "tab": CLEAN.replace(",", "\t"),
    "decimal comma": SEMICOLON.replace(".", ","),
    "tab and decimal comma": CLEAN.replace(",", "\t").replace(".", ","),
    "quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "line break in a cell": each_row(lambda i, row: f'"stop\n{i}, ""late""",{row}', "note," + HEAD),
    "spaces": CLEAN.replace(",", " , "),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,\n", 3),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "plus": each_row(lambda i, row: "+" + row),
    "title": "Stops in May\n" + CLEAN,
    "padded title": "Stops in May;;\n;;\n" + SEMICOLON,
    "title with a comma": "Stops, line 4\n\n" + CLEAN,
    "comments": "# from the log, line 4, May\n# second\n" + CLEAN,
    "numpy header": "# " + CLEAN,
    "pandas index": each_row(lambda i, row: f"{i},{row}", "," + HEAD),
    "r index": each_row(lambda i, row: f'"{i}",{row}', '"",' + HEAD),
    "r write.table": each_row(lambda i, row: f'"{i}",{row}').replace(",", "\t"),
    "empty column": each_row(lambda i, row: row + ",", HEAD + ",notes"),
    "remarks": each_row(lambda i, row: ("," if i % 3 else "checked,") + row, "remarks," + HEAD),
    "remarks on every row": each_row(lambda i, row: "checked," + row, "Notes," + HEAD),
    "title as wide as the table": "Stops in May, line 4, north\n" + CLEAN,
    "rows that start with #": each_row(
        lambda i, row: f"#{'N/A' if i == 0 else 1042 + i},{row}", "ticket," + HEAD
    ),
    "id column": each_row(lambda i, row: f"{i},{row}", "stop_id," + HEAD),
}


@pytest.mark.parametrize("name", SAME)
def test_the_same_model_as_from_a_clean_file(name):
    assert run("gp-fit", write("t.csv", SAME[name])).stdout == run("gp-fit", stdin=CLEAN).stdout


REFUSED = {
    "thousands": ("x;y\n1,234;1\n2,500;2\n", "line 2, column 'x': '1,234' could"),
    "quoted thousands": ('x,y\n"1,234",1\n2,2\n', "thousands"),
    "point among decimal commas": ("x;y\n1.234;1,5\n2;2,5\n", "thousands"),
    "thousands point": ("x;y\n1;1.200\n2;950\n", "thousands"),
    "spaces for separators": ("x y\n1 2\n", "only one column"),
    "units row": (f"{HEAD}\nm/s,t,m\n" + "\n".join(ROWS), "units"),
    "totals row": (each_row(lambda i, row: f"s{i},{row}", "name," + HEAD) + "Total,1,2,3\n", "totals"),
    "bare totals row": (CLEAN + "22.625,175,5.125\n", "totals"),
    "duplicate names": ("x,X,y\n1,2,3\n", "duplicate"),
    "text cell": (CLEAN.replace("40", "lots"), "line 4, column 'load': 'lots'"),
    "units": (each_row(lambda i, row: row.replace(",", " km/h,", 1)), "'km/h'"),
    "short row": (CLEAN + "1,2\n", "line 8"),
    "long row": (CLEAN + "1,2,3,4\n", "line 8"),
    "narrow header": ("x,y\n1,2,3\n4,5,6\n7,8,9\n", "3 cells"),
    "latin-1": (CLEAN.encode("latin-1"), "UTF-8"),
    "utf-16": (CLEAN.encode("utf-16"), "UTF-8"),
    "open quote": (CLEAN + '"1,2,3\n', "never closed"),
    "empty cell": (CLEAN.replace("40", ""), "--missing skip"),
    "na": (CLEAN.replace("40", "NA"), "--missing skip"),
    "infinity": (CLEAN.replace("40", "inf"), "finite"),
    "empty file": ("", "empty"),
    "only a header": (HEAD, "no rows"),
    "endless row": (CLEAN + "1" * 9_000_000, "limit"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_the_cause_of_a_refusal_is_named(name):
    text, cause = REFUSED[name]
    assert cause in refusal("gp-fit", write("t.csv", text))


def test_decimal_settles_an_ambiguous_mark():
    def model(text, *options):
        return run("gp-fit", *options, stdin=text).stdout

    assert model("x;y\n1,234;1\n2,500;2\n", "--decimal", "comma") == model("x,y\n1.234,1\n2.5,2\n")
    assert model("x;y\n1,234;1\n2,500;2\n", "--decimal", "point") == model("x,y\n1234,1\n2500,2\n")


def test_no_header():
    result = summary("gp-fit", stdin="\n".join(ROWS))
    assert (result["rows"], result["inputs"], result["targets"][0]["name"]) == (6, ["c1", "c2"], "c3")


def test_columns_are_found_in_any_order_case_and_unicode_form():
    run("gp-fit", "-o", "m.json", stdin=CLEAN)
    plain = columns(run("gp-predict", "m.json", stdin="débit,load\n2,30\n").stdout)
    assert (
        columns(run("gp-predict", "m.json", stdin="LOAD,De\u0301bit\n30,2\n").stdout)["y_mean"]
        == plain["y_mean"]
    )
    assert "did you mean 'load'" in refusal("gp-fit", "-y", "laod", stdin=CLEAN)
    assert summary("gp-fit", "--ignore", "LOAD", stdin=CLEAN)["inputs"] == ["débit"]


def test_missing_skip():
    result = summary("gp-fit", "--missing", "skip", "-o", "m.json", stdin=CLEAN.replace("40", "NaN"))
    assert result["rows"] == 5 and "1 row" in result["warnings"][0]
    lines = run(
        "gp-predict", "m.json", "--missing", "skip", stdin="débit,load\n2,\n2,30\n"
    ).stdout.splitlines()
    assert lines[1] == "2,,,,,," and len(lines) == 3 and not lines[2].endswith(",")


def test_a_result_keeps_the_dialect_and_guards_formulas():
    fit(**wave())
    text = run("gp-predict", "model.json", "--mean-only", stdin="note;x\n=1+1;-0,5\n'@a;2\n-;3\n").stdout
    assert re.fullmatch(r"note;x;y_mean\n'=1\+1;-0,5;-0,\d+\n'@a;2;0,\d+\n-;3;0,\d+\n", text)
    assert "'y_mean' already" in refusal("gp-predict", "model.json", stdin=text)


def test_queries_of_one_column():
    fit(**wave())
    assert (
        run("gp-predict", "model.json", stdin="x\n1,5\n").stdout.replace(",", ".").replace(";", ",")
        == run("gp-predict", "model.json", stdin="x\n1.5\n").stdout
    )
    assert (
        len(run("gp-predict", "model.json", "--missing", "skip", stdin='x\n1\n""\n4\n').stdout.splitlines())
        == 4
    )


def test_grids():
    fit(w=range(60), **wave())
    table = columns(run("gp-predict", "model.json", "--grid", "x=0:1:11", "--grid", "w=4,5").stdout)
    assert (
        table["x"][:8].tolist() == [0, 0, 0.1, 0.1, 0.2, 0.2, 0.3, 0.3] and table["w"].tolist() == [4, 5] * 11
    )
    crossed = columns(
        run("gp-predict", "model.json", write("q.csv", "x\n0\n\n0.1\n"), "--grid", "w=4:5:2").stdout
    )
    assert (crossed["y_mean"] == table["y_mean"][:4]).all()
    assert "not a step" in refusal("gp-predict", "model.json", "--grid", "x=0:1:0.1", status=2)


def test_line_ends_across_read_buffers():
    fit(**wave())
    write("q.csv", "note,x\r\n" + ("n" * 1019 + ",1\r\n") * 50_000 + "last,2")
    assert summary("gp-predict", "model.json", "q.csv", "--mean-only", "-o", "/dev/null")["rows"] == 50_001


@needs_shared
def test_csv_spectrum():
    fit(**wave())
    files = sorted((SHARED / "data" / "csv-spectrum").glob("*.csv"))
    assert len(files) == 11
    for path in files:
        run("gp-predict", "model.json", path, "--grid", "x=1", "--mean-only", "-o", "out.csv")
        with open("out.csv", "rb") as stream:
            rows = list(csv.DictReader(io.StringIO(stream.read().decode(), newline="")))
        found = [{key: cell for key, cell in row.items() if key not in ("x", "y_mean")} for row in rows]
        assert found == json.loads(path.with_suffix(".json").read_text()), path.name
