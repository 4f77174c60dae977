"""Runs gausskit and its peers on the same data, and prints time, memory, accuracy and the ratio."""

from __future__ import annotations

import argparse
import os
import tempfile
from pathlib import Path

import exact
import imitation
import large
import planning
import records
import robots
import sweep
from harness import Bench, describe_machine

SUITES = {
    "fit": exact.fit,
    "predict": exact.predict,
    "small": exact.small_samples,
    "large": large.tables,
    "series": large.series,
    "scale": large.scale,
    "classes": records.classes,
    "features": records.features,
    "motions": imitation.accuracy,
    "em": imitation.speed,
    "planning": planning.run_suite,
    "meshes": robots.meshes,
    "poses": robots.poses,
    "clouds": robots.clouds,
    "replanning": robots.replanning,
    "following": robots.following,
    "sweep": sweep.options,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument(
        "suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)} (default: all)"
    )
    parser.add_argument(
        "--data", type=Path, help="a folder laid out as docs/benchmarks.md says (default: generated data)"
    )
    parser.add_argument(
        "--peer-seconds", type=int, default=600, help="the most that a peer gets for one large table"
    )
    args = parser.parse_args()
    if unknown := set(args.suites) - set(SUITES):
        parser.error(f"no suite {', '.join(unknown)}")
    data = args.data.resolve() if args.data else None
    print(describe_machine())
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in args.suites or SUITES:
            print(f"\n## {name}\n", flush=True)
            SUITES[name](Bench(data, args.peer_seconds))


if __name__ == "__main__":
    main()
