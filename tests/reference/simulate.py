#!/usr/bin/env python3
"""Holds `simulate` against the true probabilities of the reference cases and a published trace.

Usage: simulate.py BUILD_DIR REFERENCE_DIR
"""

import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

RUNS = 20000
CONFIDENCE = 1 - 1e-7
POINTS_PER_CASE = 4
TRACE_TOLERANCE = 1e-6  # The reference was integrated to 1e-9, and errors grow along a run.

Row = dict[str, str]


def read_rows(path: Path) -> list[Row]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def simulate(build: Path, model: Path, start: Row, options: list[str]) -> Any:
    fixed = [part for name, value in start.items() for part in ("--initial", f"{name}={value}")]
    command = [str(build / "smalto"), "simulate", str(model), "--json", *fixed, *options]
    return json.loads(subprocess.run(command, capture_output=True, check=True, timeout=300).stdout)


def telling_points(rows: list[Row]) -> list[Row]:
    """Points spread over the distinct values, among those that a simulation can tell from 0."""
    by_value = {float(row["upper"]): row for row in rows}
    values = sorted(value for value in by_value if value * RUNS >= 30) or [max(by_value)]
    last = len(values) - 1
    places = {last * i // (POINTS_PER_CASE - 1) for i in range(POINTS_PER_CASE)}
    return [by_value[values[place]] for place in sorted(places)]


def case_faults(build: Path, points: Path) -> list[str]:
    model = points.with_name(points.name.replace(".points.csv", ".json"))
    faults = []
    for row in telling_points(read_rows(points)):
        lower, upper = float(row.pop("lower")), float(row.pop("upper"))
        found = simulate(build, model, row, ["--runs", str(RUNS), "--confidence", str(CONFIDENCE)])
        low, high = found["interval"]
        may_understate = any("understate" in note for note in found["notes"])
        if low > upper or (high < lower * (1 - 1e-9) and not may_understate):
            faults.append(f"at {row} the value is [{lower}, {upper}], outside [{low}, {high}]")
    return faults


def trace_faults(build: Path, model: Path, published: Path) -> list[str]:
    wanted = read_rows(published)
    names = list(json.loads(model.read_text())["initial"])
    with tempfile.TemporaryDirectory() as folder:
        start = {name: wanted[0][name] for name in names}
        simulate(build, model, start, ["--runs", "1", "--out", folder])
        found = read_rows(Path(folder, "trace.csv"))
    if len(found) != len(wanted):
        return [f"the run has {len(found)} rows, not {len(wanted)}"]
    return [
        f"at step {ours['step']}, {name} is {ours[name]}, not {theirs[name]}"
        for ours, theirs in zip(found, wanted, strict=True)
        for name in ["t", *names]
        if not abs(float(ours[name]) - float(theirs[name])) <= TRACE_TOLERANCE
    ]


def main(build: Path, reference: Path) -> int:
    cases = sorted(reference.glob("cases/*.points.csv"))
    results = {points.name: case_faults(build, points) for points in cases}
    published = reference / "arch/tora.trace.csv"
    results[published.name] = trace_faults(build, reference / "cases/tora.json", published)
    for name, faults in results.items():
        print(f"{name}: {len(faults)} faults", *faults[:5], sep="\n")
    return 1 if any(results.values()) or not cases else 0


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))
