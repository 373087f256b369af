"""Usage: shield.py BUILD_DIR REFERENCE_DIR. Measures `smalto shield` on two threads."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

MODELS = Path(__file__).resolve().parents[1] / "models"
CASES = [
    ("pendulum", "--horizon", "20"),
    ("pendulum", "--horizon", "20", "--time", "55"),
    ("pendulum_burst",),
    ("cartpole_tight",),
]
COLUMNS = ["Shield", "Policy", "Shielded", "Best", "Avoidable", "Regions", "Touched", "Seconds"]


def mean(summary: Any) -> str:
    return f"{summary['mean']['lower']:.4g} to {summary['mean']['upper']:.4g}"


def measure(model: str, *options: str) -> list[str]:
    program = Path(sys.argv[1]) / "smalto"
    arguments = [program, "shield", MODELS / f"{model}.json", "--json", "--threads", "2", *options]
    done = subprocess.run(list(map(str, arguments)), check=True, capture_output=True, text=True)
    found = json.loads(done.stdout)
    return [
        f"`{' '.join([model, *options])}`",
        *(mean(found[loop]) for loop in ("before", "after", "best")),
        f"{found['avoidable']:.3f}",
        str(found["shield"]["regions"]),
        f"{found['shield']['touched']:.3f}",
        f"{found['seconds']:.1f}",
    ]


def main() -> None:
    print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
    for case in CASES:
        print(f"| {' | '.join(measure(*case))} |", flush=True)


if __name__ == "__main__":
    main()
