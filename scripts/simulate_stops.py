#!/usr/bin/env python3
"""Simulates metro trains stopping at a platform, and writes one CSV row per stop.

At the last balise the controller knows the speed and the distance to the mark. It asks for the
deceleration that would stop a nominal train there, and corrects it at two more balises. The real
train differs: its brakes act late, fade with load and speed, and saturate, the gradient is only partly
compensated, and the odometer drifts. Each station has its own slope and misplaced last balise, wet rails
brake less and less evenly, and cold brakes bite later. `error_m` is how far past the mark it stops.
The figures are plausible, not those of any real line.
"""

from __future__ import annotations

import argparse
import csv
import datetime
import math
import random
import sys
from dataclasses import dataclass

GRAVITY = 9.81
STEP_S = 0.02
CORRECTING_BALISES_M = (30.0, 8.0)
NOMINAL_DELAY_S = 1.2  # Dead time plus lag, as the controller assumes them.
LAG_S = 0.4
MOST_BRAKING = 1.5  # m/s²


FIRST_DAY = datetime.date(2025, 1, 1)
DAYS = 730
RAINY_SHARE = 0.3


@dataclass(frozen=True)
class Station:
    gradient_permille: float
    balise_error_m: float


STATIONS = {
    "Harbour": Station(-15, 0.10),
    "Opéra": Station(0, -0.12),
    "Mühlbach": Station(14, 0.16),
    "Airport": Station(-5, 0.0),
}


@dataclass(frozen=True)
class Approach:
    date: datetime.date
    station: str
    weather: str
    speed_mps: float
    distance_m: float
    gradient_permille: float
    load_t: float


def draw_approach(rng: random.Random, day: int) -> Approach:
    station = rng.choice(list(STATIONS))
    return Approach(
        date=FIRST_DAY + datetime.timedelta(day),
        station=station,
        weather="rain" if rng.random() < RAINY_SHARE else "dry",
        speed_mps=round(rng.uniform(10.0, 13.4), 2),
        distance_m=round(rng.uniform(98.0, 112.0), 1),
        # Platforms and directions differ.
        gradient_permille=round(STATIONS[station].gradient_permille + rng.uniform(-9.0, 9.0), 1),
        load_t=round(rng.uniform(0.0, 90.0), 1),
    )


def stopping_error(approach: Approach, rng: random.Random) -> float:
    """Integrates one stop; positive is past the mark."""
    slope = GRAVITY * approach.gradient_permille / 1000
    grip = rng.gauss(0.99, 0.028) if approach.weather == "rain" else rng.gauss(1, 0.006)
    fade = 0.03 * (approach.load_t / 90) ** 2 + 0.1 * (approach.speed_mps / 12) ** 2
    efficiency = (1.11 - fade) * grip
    cold = math.cos(2 * math.pi * (approach.date - FIRST_DAY).days / 365.25)
    dead_time = rng.gauss(0.7 + 0.002 * approach.load_t + 0.04 * cold, 0.03)
    balises = list(CORRECTING_BALISES_M)
    speed, remaining, braking, time = approach.speed_mps, approach.distance_m, 0.0, 0.0

    def demand(distance: float) -> float:
        return min(speed**2 / (2 * distance) - 0.94 * slope, MOST_BRAKING)

    asked = demand(remaining - speed * NOMINAL_DELAY_S)
    while speed > 0:
        if balises and remaining < balises[0]:
            balises.pop(0)
            asked = demand(remaining + rng.gauss(STATIONS[approach.station].balise_error_m, 0.06))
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
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--no-outcome", action="store_true", help="stops on the day after the records, without error_m"
    )
    args = parser.parse_args()
    rng = random.Random(args.seed)
    print(f"# Simulated stops (scripts/simulate_stops.py with seed {args.seed})")
    writer = csv.writer(sys.stdout, lineterminator="\n")
    width = -1 if args.no_outcome else None
    writer.writerow(["stop_id", *Approach.__dataclass_fields__, "error_m"][:width])
    for number in range(1, args.rows + 1):
        approach = draw_approach(rng, DAYS if args.no_outcome else (number - 1) * DAYS // args.rows)
        writer.writerow([number, *vars(approach).values(), round(stopping_error(approach, rng), 3)][:width])


if __name__ == "__main__":
    main()
