"""Installing, the Makefile experiment, sharding, and models saved earlier."""

import getpass
import os
import re
import shutil
import signal
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, columns, run, wave, write, write_table

SAVED = ROOT / "tests" / "models"


def needs(*programs):
    """CI installs them, so there their absence is a failure."""
    absent = [p for p in programs if not shutil.which(p, path=f"{os.environ['PATH']}:/usr/sbin")]
    return pytest.mark.skipif(bool(absent) and not os.environ.get("CI"), reason=f"needs {absent}")


@pytest.mark.parametrize("model", sorted(SAVED.glob("*.json")), ids=lambda path: path.stem)
def test_saved_models_give_the_same_results(model):
    if model.stem.startswith("skill"):
        done = run(
            "tpgmr-reproduce", model, "--frames", ROOT / "data" / "pick_place" / "today.json", "--steps", 5
        )
    else:
        done = run("gp-predict", model, SAVED / "query.csv")
    found, expected = columns(done.stdout), columns(model.with_suffix(".csv").read_text())
    for name, values in expected.items():
        assert list(found[name]) == (
            list(values) if values.dtype.kind == "U" else pytest.approx(values, rel=1e-6, abs=1e-9)
        )


@pytest.mark.slow
def test_the_installed_programs_pages_and_library_work():
    run("cmake", "--install", ROOT / "build", "--prefix", "first")
    prefix = Path("first").rename("moved").resolve()
    os.symlink(prefix / "share" / "gausskit" / "data", "data")
    assert str(prefix) in run("ldd", prefix / "bin" / "gp-fit").stdout
    for program in (prefix / "bin").iterdir():
        options = set(re.findall(r"^  (?:-\w,)?(--[\w-]+)", run(program, "--help").stdout, re.MULTILINE))
        page = (prefix / "share" / "man" / "man1" / f"{program.name}.1").read_text().replace("\\-", "-")
        script = 'source moved/share/bash-completion/completions/$0; _$0 $0 "$1" "$2"; echo "${COMPREPLY[@]}"'
        assert "--summary" in options and all(option in page for option in options)
        assert set(run("bash", "-c", script, program.name, "--", "").stdout.split()) == options
        assert run("bash", "-c", script, program.name, "c", "--decimal").stdout == "comma\n"
    run(
        "cmake", "-S", prefix / "share/doc/gausskit/docs/examples", "-B", "b", f"-DCMAKE_PREFIX_PATH={prefix}"
    )
    run("cmake", "--build", "b")
    assert float(run("b/example-regression").stdout.split()[0]) == pytest.approx(1, abs=0.1)
    assert run("b/example-imitation").stdout == "0.42 0.33 0.22\n"
    assert 2.2 < float(run("b/example-planning").stdout.split()[0]) < 2.8


@pytest.mark.slow
def test_the_experiment_resumes_after_a_kill():
    make = [
        "make",
        "-j4",
        "-f",
        ROOT / "scripts/experiments/Makefile",
        "SIZES=30 200",
        "SEEDS=1 2",
        "TEST_ROWS=300",
    ]
    run(*make, "OUT=whole")
    killed = subprocess.Popen([*map(str, make), "OUT=cut"], stdout=subprocess.DEVNULL, start_new_session=True)
    wait_for(lambda: len(list(Path("cut").glob("*.model.json"))) >= 3, 0.002)
    os.killpg(killed.pid, signal.SIGKILL)
    killed.wait()
    kept = {path: path.stat().st_mtime_ns for path in Path("cut").glob("*.model.json")}
    assert not Path("cut/table.csv").exists()
    run(*make, "OUT=cut")
    assert all(path.stat().st_mtime_ns == stamp for path, stamp in kept.items())
    assert Path("cut/table.csv").read_text() == Path("whole/table.csv").read_text()
    assert Path("cut/figure.png").read_bytes().startswith(b"\x89PNG")
    table = columns(Path("cut/table.csv").read_text())
    nlpd = dict(zip(table["model"][table["rows"] == 200], table["nlpd"][table["rows"] == 200]))
    assert len(nlpd) == 5 and nlpd["default"] < nlpd["linear"]


def wait_for(condition, pause=0.1):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(pause)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def daemon(*command):
    process = subprocess.Popen(command)
    try:
        yield
    finally:
        process.terminate()
        process.wait()


def succeeds(*command):
    return subprocess.run(command, capture_output=True).returncode == 0


def check_recipe(section):
    """Runs the manual's recipe under that heading, and compares its results with single runs."""
    for i in (1, 2, 3):
        write_table(f"line-{i}.csv", **wave(seed=i))
    run("gp-fit", "line-1.csv", "-o", "model.json")
    write_table("query.csv", x=np.linspace(0, 6, 2500))
    shutil.copy(ROOT / "data/planning/shelf.jsonl", "problems.jsonl")
    shutil.copy(ROOT / "data/planning/arm7.urdf", "arm.urdf")
    page = (ROOT / "docs" / "clusters.md").read_text()
    run(
        "bash",
        "-euo",
        "pipefail",
        "-c",
        re.search(rf"## {section}.*?```bash\n(.*?)```", page, re.DOTALL)[1],
        timeout=200,
    )
    assert Path("predictions.csv").read_text() == run("gp-predict", "model.json", "query.csv").stdout
    assert (
        Path("trajectories.csv").read_text()
        == run("gpmp-plan", "problems.jsonl", "--robot", "arm.urdf").stdout
    )
    for i in (1, 2, 3):
        assert Path(f"line-{i}.json").read_text() == run("gp-fit", f"line-{i}.csv").stdout


@pytest.mark.slow
@needs("parallel", "sshd", "rsync")
def test_gnu_parallel_over_ssh(monkeypatch):
    here, port = Path.cwd(), free_port()
    for key in ("host", "user"):
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
    Path("remote").mkdir()
    # The forced command keeps the remote side's files out of the real home folder.
    write(
        "sshd.conf",
        f"""ListenAddress 127.0.0.1:{port}\nHostKey {here}/host\nAuthorizedKeysFile {here}/user.pub\nStrictModes no\nPidFile none
        PasswordAuthentication no\nKbdInteractiveAuthentication no\nUsePAM yes
        ForceCommand cd {here}/remote && echo >> calls && HOME=$PWD PATH='{os.environ["PATH"]}' exec bash -c "$SSH_ORIGINAL_COMMAND"\n""",
    )
    write("known", f"[127.0.0.1]:{port} {Path('host.pub').read_text()}")
    write(
        "ssh.conf",
        f"HostName 127.0.0.1\nPort {port}\nIdentityFile {here}/user\nUserKnownHostsFile {here}/known\nBatchMode yes\n",
    )
    write("hosts", f"1/ssh -F {here}/ssh.conf one\n1/ssh -F {here}/ssh.conf two\n")
    monkeypatch.setenv("HOME", str(here))
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    with daemon("/usr/sbin/sshd", "-D", "-f", here / "sshd.conf"):
        wait_for(lambda: succeeds("ssh", "-F", "ssh.conf", "one", "true"))
        check_recipe("GNU parallel")
    assert Path("remote/calls").stat().st_size > 8


@pytest.mark.slow
@needs("sbatch", "slurmd", "slurmctld")
def test_slurm_job_arrays(monkeypatch):
    here, user = Path.cwd(), getpass.getuser()
    settings = {
        "ClusterName": "test", "SlurmctldHost": f"{socket.gethostname().split('.')[0]}(127.0.0.1)", "SlurmUser": user, "SlurmdUser": user,
        "SlurmctldPort": free_port(), "SlurmdPort": free_port(), "CommunicationParameters": "NoInAddrAny,NoCtldInAddrAny",
        "AuthType": "auth/none", "CredType": "cred/none", "ProctrackType": "proctrack/pgid", "MpiDefault": "none", "MailProg": "/bin/true",
        "StateSaveLocation": here, "SlurmdSpoolDir": here, "SlurmctldPidFile": here / "c.pid", "SlurmdPidFile": here / "d.pid",
        "SelectType": "select/cons_tres", "SlurmdParameters": "config_overrides", "SchedulerParameters": "batch_sched_delay=0",
        "NodeName": "node NodeAddr=127.0.0.1 CPUs=4 State=IDLE", "PartitionName": "all Nodes=node Default=YES",
    }  # fmt: skip
    monkeypatch.setenv(
        "SLURM_CONF", str(here / write("slurm.conf", "".join(f"{k}={v}\n" for k, v in settings.items())))
    )
    with ExitStack() as stack:
        stack.enter_context(daemon("/usr/sbin/slurmctld", "-D"))
        stack.enter_context(daemon("/usr/sbin/slurmd", "-D", "-N", "node"))
        wait_for(lambda: subprocess.run(["sinfo", "-ho", "%t"], capture_output=True).stdout == b"idle\n")
        check_recipe("Slurm")
