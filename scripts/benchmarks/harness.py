"""Timing of programs and of peers, and the data that they share."""

from __future__ import annotations

import json
import multiprocessing
import os
import re
import signal
import statistics
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Json = dict[str, Any]


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    summary: Json


@dataclass(frozen=True)
class Split:
    name: str
    train: Path
    test: Path


def load(path: Path) -> Array:
    return np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2)


def save(path: Path, rows: Array, header: str | None = None) -> Path:
    header = header or ",".join([*(f"x{i}" for i in range(1, rows.shape[1])), "y"])
    np.savetxt(path, rows, fmt="%.10g", delimiter=",", header=header, comments="")
    return path


def header_of(path: Path) -> str:
    with path.open() as stream:
        return stream.readline().strip()


def generate(rows: int, inputs: int, seed: int, noise: float = 0.1) -> Array:
    """A sum of random waves that is the same function for every seed, plus noise."""
    waves = np.random.default_rng(inputs)
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, (rows, inputs))
    frequencies = waves.normal(size=(inputs, 20)) * waves.uniform(0.5, 6, (inputs, 1)) / np.sqrt(inputs)
    y = np.cos(x @ frequencies + waves.uniform(0, 7, 20)).sum(axis=1) / np.sqrt(10)
    return np.column_stack([x, y + noise * rng.normal(size=rows)])


@dataclass(frozen=True)
class Bench:
    data: Path | None
    # How long a peer may take on one large table.
    peer_seconds: int

    def split(self, name: str, rows: int, inputs: int) -> Split:
        """The first `rows` training rows of a named set or, without a folder, generated rows of its shape."""
        train = Path(f"{name}_train.csv")
        if self.data is None:
            test = save(Path(f"{name}_test.csv"), generate(max(rows // 9, 100), inputs, 2))
            return Split(f"generated {rows} x {inputs}", save(train, generate(rows, inputs, 1)), test)
        lines = (self.data / "regression" / train).read_text().splitlines(keepends=True)
        train.write_text("".join(lines[: rows + 1]))
        label = name if len(lines) <= rows + 1 else f"{name}-{rows}"
        return Split(label, train, self.data / "regression" / f"{name}_test.csv")


def run(*command: object, repeats: int = 1, statuses: tuple[int, ...] = (0,)) -> Run:
    """The median wall time of the whole process, its peak memory, and its summary."""
    words = [*map(str, command), "-q", "--summary", "summary.json"]
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        # A child of this process would inherit its peak memory; a child of GNU time does not.
        done = subprocess.run(
            ["time", "-f", "%M", *words], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        )
        times.append(time.perf_counter() - start)
        if done.returncode not in statuses:
            raise RuntimeError(done.stderr)
    return Run(
        statistics.median(times),
        int(done.stderr.split()[-1]) / 1024,
        json.loads(Path("summary.json").read_text()),
    )


def _measured(peer: Callable[..., Json], limit: int, *args: object) -> Json:
    signal.alarm(limit)
    result = peer(*args)
    peak = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    return {**result, "megabytes": int(peak) / 1024}


def run_peer(peer: Callable[..., Json], *args: object, limit: int = 0) -> Json:
    """Calls `peer` in a process of its own. It times itself, leaving out imports and file reading.

    After `limit` seconds, unless that is 0, it is ended and BrokenProcessPool is raised.
    """
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measured, peer, limit, *args).result()


def gaussian_scores(actual: Array, mean: Array, sd: Array) -> Json:
    z = (actual - mean) / sd
    return {
        "rmse": float(np.sqrt(np.mean((actual - mean) ** 2))),
        "nlpd": float(np.mean(0.5 * z**2 + np.log(sd * np.sqrt(2 * np.pi)))),
        "coverage": float(np.mean(np.abs(z) < 1.96)),
    }


def row(*cells: object) -> None:
    print("| " + " | ".join(f"{c:.4g}" if isinstance(c, float) else str(c) for c in cells) + " |", flush=True)


def heading(*names: str) -> None:
    row(*names)
    row(*["---"] * len(names))


def describe_machine() -> str:
    from threadpoolctl import threadpool_info

    cpu = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or ["unknown CPU"]
    kernels = ", ".join(str(pool.get("architecture")) for pool in threadpool_info())
    return f"{cpu[0]}, {len(os.sched_getaffinity(0))} cores; NumPy's OpenBLAS runs its {kernels} kernels"
