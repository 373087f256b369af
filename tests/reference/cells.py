#!/usr/bin/env python3
"""Holds the maps of every reference case against its true probabilities, at several early stops.

Usage: cells.py BUILD_DIR REFERENCE_DIR [CASE...]
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

METHODS = ["partition", "unroll", "auto"]
# Between them these end in the first round, in the middle of a round and after real refinement.
STOPS = [
    ["--max-cells", "1"],
    ["--max-cells", "300", "--work", "0.2", "--aim", "worst"],
    ["--time", "0.05", "--aim", "verdict"],
    ["--work", "0.7", "--aim", "gap"],
]


def fault(build: Path, reference: Path, points: Path, options: list[str]) -> str | None:
    """What is wrong with one run, or None."""
    model = points.with_name(points.name.replace(".points.csv", ".json"))
    with tempfile.TemporaryDirectory() as folder:
        verify = [str(build / "smalto"), "verify", str(model), *options, "--threads", "1"]
        check = [sys.executable, str(reference / "tools/check_cells.py"), f"{folder}/cells.csv"]
        for command in ([*verify, "--out", folder], [*check, str(points)]):
            try:
                done = subprocess.run(command, capture_output=True, text=True, timeout=300)
            except subprocess.TimeoutExpired:
                return f"{' '.join(command)} did not end"
            if done.returncode != 0:
                return f"{' '.join(verify)}: status {done.returncode}\n{done.stdout}{done.stderr}"
        worst = json.loads(Path(folder, "summary.json").read_text())["worst"]
    largest = max(float(row.split(",")[-2]) for row in points.read_text().splitlines()[1:])
    if not worst["lower"] <= worst["upper"] or worst["upper"] < largest * (1 - 1e-9):
        return f"{' '.join(verify)}: the worst case is {worst}, but some start has {largest}"
    return None


def main(build: Path, reference: Path, names: list[str]) -> int:
    cases = [reference / f"cases/{name}.points.csv" for name in names]
    cases = cases or sorted(reference.glob("cases/*.points.csv"))
    runs = [["--method", method, *stop] for method in METHODS for stop in STOPS]
    failed = 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for points in cases:
            jobs = [pool.submit(fault, build, reference, points, options) for options in runs]
            faults = [text for job in jobs if (text := job.result()) is not None]
            print(f"{points.name}: {len(runs)} runs, {len(faults)} faults", *faults, sep="\n")
            sys.stdout.flush()
            failed += len(faults)
    return 1 if failed or not cases else 0


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]))
