"""Averages the summaries MODEL-SIZE-SEED.scores.json over their seeds, as a CSV."""

from __future__ import annotations

import json
import statistics
import sys
from collections import defaultdict
from pathlib import Path

SCORES = ("rmse", "nlpd", "coverage")


def main() -> None:
    runs: dict[tuple[str, str], list[dict[str, float]]] = defaultdict(list)
    for path in map(Path, sys.argv[1:]):
        model, size, _ = path.name.split("-")
        runs[model, size].append(json.loads(path.read_text())["targets"][0])
    print("model", "rows", "seeds", *SCORES, sep=",")
    for key, scores in runs.items():
        print(
            *key,
            len(scores),
            *(f"{statistics.mean(s[name] for s in scores):.4g}" for name in SCORES),
            sep=",",
        )


if __name__ == "__main__":
    main()
