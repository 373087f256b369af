#!/usr/bin/env python3
"""Holds `simulate` against the reference cases' true probabilities and the published traces.

Usage: simulate.py BUILD_DIR REFERENCE_DIR
"""

import csv
import json
import math
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from arch import MODELS, WITHOUT_TRACE, plain_models

RUNS = 20000
CONFIDENCE = 1 - 1e-7
POINTS_PER_CASE = 4
TOLERANCE = 1e-6  # The reference was integrated to 1e-9, and errors grow along a run.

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
    """Compares states and controls. A replay of the bare start takes the middle of any noise."""
    wanted = read_rows(published)
    start = {name: float(wanted[0][name]) for name in json.loads(model.read_text())["initial"]}
    with tempfile.TemporaryDirectory() as folder:
        run = Path(folder, "run.json")
        run.write_text(json.dumps({"start": start}))
        options = ["--replay", str(run), "--network-dir", str(published.parent), "--out", folder]
        simulate(build, model, {}, options)
        found = read_rows(Path(folder, "trace.csv"))
    if found[-1]["end"] == "fail" and "t" in found[-1]:
        found.pop()  # It may lie between two samples.
    if len(found) < 2:
        return ["the run ends at once"]
    return [
        f"at step {ours['step']}, {name} is {ours[name]}, not {theirs[name]}"
        for ours, theirs in zip(found, wanted, strict=False)
        for name in theirs
        if (name in start or ours.get(name))
        and not math.isclose(
            float(ours[name]), float(theirs[name]), rel_tol=TOLERANCE, abs_tol=TOLERANCE
        )
    ]


def main(build: Path, reference: Path) -> int:
    cases = sorted(reference.glob("cases/*.points.csv"))
    results = {points.name: case_faults(build, points) for points in cases}
    for name in sorted(set(plain_models()) - WITHOUT_TRACE):
        published = reference / f"arch/{re.sub('_202[04]', '', name)}.trace.csv"
        results[f"arch/{name}"] = trace_faults(build, MODELS / f"{name}.json", published)
    for name, faults in results.items():
        print(f"{name}: {len(faults)} faults", *faults[:5], sep="\n")
    return 1 if any(results.values()) or not cases else 0


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))
