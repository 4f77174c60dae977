#!/usr/bin/env python3
"""Simulates metro trains stopping at a platform, and writes one CSV row per stop.

At the last balise the controller knows the speed and the distance to the mark. It asks for the
deceleration that would stop a nominal train there, and corrects it at two more balises. The real
train differs: its brakes act late, fade with load and saturate, the gradient is only partly
compensated, and the odometer drifts. `error_m` is how far past the mark it stops.
The figures are plausible, not those of any real line.
"""

from __future__ import annotations

import argparse
import csv
import random
import sys
from dataclasses import dataclass

GRAVITY = 9.81
STEP_S = 0.02
CORRECTING_BALISES_M = (30.0, 8.0)
NOMINAL_DELAY_S = 1.2  # Dead time plus lag, as the controller assumes them.
LAG_S = 0.4
MOST_BRAKING = 1.5  # m/s²


@dataclass(frozen=True)
class Approach:
    speed_mps: float
    distance_m: float
    gradient_permille: float
    load_t: float


def draw_approach(rng: random.Random) -> Approach:
    return Approach(
        speed_mps=round(rng.uniform(11.0, 13.4), 2),
        distance_m=round(rng.uniform(98.0, 112.0), 1),
        gradient_permille=round(rng.uniform(-24.0, 24.0), 1),
        load_t=round(rng.uniform(0.0, 90.0), 1),
    )


def stopping_error(approach: Approach, rng: random.Random) -> float:
    """Integrates one stop; positive is past the mark."""
    slope = GRAVITY * approach.gradient_permille / 1000
    efficiency = (1.02 - 0.05 * (approach.load_t / 90) ** 2) * rng.gauss(1, 0.006)
    dead_time = rng.gauss(0.7 + 0.002 * approach.load_t, 0.03)
    balises = list(CORRECTING_BALISES_M)
    speed, remaining, braking, time = approach.speed_mps, approach.distance_m, 0.0, 0.0

    def demand(distance: float) -> float:
        return min(speed**2 / (2 * distance) - 0.94 * slope, MOST_BRAKING)

    asked = demand(remaining - speed * NOMINAL_DELAY_S)
    while speed > 0:
        if balises and remaining < balises[0]:
            balises.pop(0)
            asked = demand(remaining + rng.gauss(0, 0.06))
        if time > dead_time:
            braking += (efficiency * asked - braking) * STEP_S / LAG_S
        speed -= (braking + slope) * STEP_S
        remaining -= speed * STEP_S
        time += STEP_S
    return -remaining


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rows", type=int, default=400)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--no-outcome", action="store_true", help="leave out error_m, as for stops yet to come"
    )
    args = parser.parse_args()
    rng = random.Random(args.seed)
    print(f"# Simulated stops (scripts/simulate_stops.py with seed {args.seed})")
    writer = csv.writer(sys.stdout, lineterminator="\n")
    width = 5 if args.no_outcome else 6
    writer.writerow(["stop_id", *Approach.__dataclass_fields__, "error_m"][:width])
    for number in range(1, args.rows + 1):
        approach = draw_approach(rng)
        writer.writerow([number, *vars(approach).values(), round(stopping_error(approach, rng), 3)][:width])


if __name__ == "__main__":
    main()
