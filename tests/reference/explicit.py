"""Checks that `smalto check` encloses every known value of the reference models, tightly."""

import csv
import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

TOLERANCE = 1e-9  # Of the reference values.


def faults_of(smalto: Path, model: Path, rows: list[dict[str, str]], precision: float) -> list[str]:
    command = [str(smalto), "check", str(model), "--json", f"--precision={precision}"]
    for row in rows:
        command += ["--property", row["property"]]
    printed = subprocess.run(command, check=True, capture_output=True, text=True, timeout=600)
    faults = []
    for row, found in zip(rows, json.loads(printed.stdout)["properties"], strict=True):
        lower, upper, value = found["lower"], found["upper"], float(row["value"])
        if not lower - TOLERANCE <= value <= upper + TOLERANCE or upper - lower > precision:
            faults.append(f"{row['model']}: {row['property']} is {value}, not [{lower}, {upper}]")
    return faults


def main(build: Path, reference: Path) -> int:
    folder = reference / "explicit"
    by_model = defaultdict(list)
    with (folder / "expected.tsv").open(newline="") as table:
        for row in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE):
            by_model[row["model"]].append(row)
    faults = [
        fault
        for name, rows in by_model.items()
        for precision in (1e-6, 1e-10)
        for fault in faults_of(build / "smalto", folder / name / "model.tra", rows, precision)
    ]
    for fault in faults:
        print(fault)
    print(f"explicit: {sum(map(len, by_model.values()))} values, {len(faults)} faults")
    return int(bool(faults) or not by_model)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))
