import os

import pytest

pytest.register_assert_rewrite("helpers")

from helpers import ROOT  # noqa: E402


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(
        "PATH", os.environ.get("GAUSSKIT_BIN", str(ROOT / "build" / "bin")), prepend=os.pathsep
    )
    # Tests run side by side, and threads that spin would starve each other.
    monkeypatch.setenv("OMP_WAIT_POLICY", "passive")
