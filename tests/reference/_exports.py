"""Fresh exports of several models, and their comparison with what another checker finds."""

import csv
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

TOLERANCE = 1e-9

# For each property of a folder's model.props, the values of the states, the cells' first.
Checker = Callable[[Path], list[list[float]]]

# The model, the method and further options.
CASES = [
    ("pendulum", "partition", "--max-cells 1500"),
    ("pendulum", "unroll", "--max-cells 40 --horizon 4"),
    ("pendulum_interval", "partition", "--max-cells 800"),  # A range of rates.
    ("pendulum_noisy", "partition", "--max-cells 150 --horizon 8"),
    ("balance", "unroll", "--max-cells 6 --horizon 4 --initial omega=0.3:0.6"),  # Softmax.
    ("balance", "partition", "--max-cells 300 --initial omega=0.3:0.6"),
    (
        "mountaincar",
        "partition",
        "--max-cells 300 --horizon 12 --initial x=0.4:0.5 --initial v=0:0.03",
    ),
    ("walk", "partition", "--max-cells 100 --horizon 0"),
    ("thermostat", "partition", "--max-cells 60"),  # No horizon.
]


def count_properties(folder: Path) -> int:
    return len((folder / "model.props").read_text().splitlines())


def differences(folder: Path, found: list[list[float]]) -> list[float]:
    columns = ("upper", "lower")[: count_properties(folder)]
    with (folder / "cells.csv").open(newline="") as table:
        return [
            abs(values[int(cell["state"])] - float(cell[column]))
            for cell in csv.DictReader(table)
            for column, values in zip(columns, found, strict=True)
        ]


def compare(build: Path, file_format: str, checker: Checker) -> bool:
    """Prints a line for each case in each form, and tells whether all agree."""
    agreed = True
    for name, method, options in CASES:
        for form in ([], ["--flat"]):
            with tempfile.TemporaryDirectory() as folder:
                arguments = [f"models/{name}.json", "--method", method, *options.split(), *form]
                command = [str(build / "smalto"), "export", *arguments, "--format", file_format]
                subprocess.run([*command, "--out", folder], check=True, capture_output=True)
                errors = differences(Path(folder), checker(Path(folder)))
            good = all(error <= TOLERANCE for error in errors)
            agreed &= good
            verdict = "ok" if good else "FAULT"
            print(f"{verdict:5} {file_format} {' '.join(arguments)}: off by {max(errors):.1e}")
    return agreed
