#!/usr/bin/env python3
"""Holds models/arch against the benchmarks' recorded traces, verdicts, margins and fractions.

Usage: arch.py BUILD_DIR REFERENCE_DIR
"""

import csv
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

MODELS = Path(__file__).resolve().parents[2] / "models/arch"

WITHOUT_TRACE = {"tora_euler_coarse", "unicycle_euler_fine"}

UNSAFE = {
    *(f"airplane_{year}{time}" for year in (2020, 2024) for time in ("", "_euler")),
    *(
        f"double_pendulum_{kind}{time}"
        for kind in ("less_2020", "more_2020", "more_2024")
        for time in ("", "_euler")
    ),
    *("single_pendulum_2020", "single_pendulum_2020_euler", "single_pendulum_2024_euler"),
    "tora_euler_coarse",
    *("b3_relu_sigmoid", "b4_relu", "b4_relu_tanh", "b5_relu_tanh", "b5_sigmoid", "b5_tanh"),
}
UNSAFE_FOR_POLAR = {"b4_sigmoid", "b4_tanh", "b5_sigmoid"}

# Each moves a bound inward by a little more than the margin that simulation found.
PAST_THE_MARGIN = [
    ("acc", "10 + 1.4", "33.8 + 1.4"),
    ("tora", "> 2", "> 1.49"),
    ("single_pendulum_2024", "x1 > 1", "x1 > 0.988"),
    ("double_pendulum_less_2024", "-1.7 || max(x1, x2, x3, x4) > 2", "-1.58 || max(x1, x2) > 1.88"),
    ("quad", "0.94 && x3 <= 1.06", "0.987 && x3 <= 1.013"),
]


@dataclass(frozen=True)
class Suite:
    program: Path
    folder: Path

    def run(self, command: str, model: Path, *options: str) -> dict[str, Any]:
        words = [str(self.program), command, str(model), "--network-dir", str(self.folder)]
        words += ["--json", "--quiet", *options]
        done = subprocess.run(words, capture_output=True, text=True, timeout=600, check=True)
        answer: dict[str, Any] = json.loads(done.stdout)
        return answer

    def verdict(self, name: str, *options: str) -> str:
        return str(self.run("verify", model_path(name), "--aim", "verdict", *options)["verdict"])


def model_path(name: str) -> Path:
    return MODELS / f"{name}.json"


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as stream:
        return list(csv.DictReader(stream))


def plain_models() -> list[str]:
    names = sorted(path.stem for path in MODELS.glob("*.json"))
    return [name for name in names if not name.startswith("vcas") and not name.endswith("_hold")]


def compare_trace(
    suite: Suite, name: str, trace: str, columns: dict[str, str], *options: str
) -> Iterator[str]:
    """Runs the model from the trace's start. `columns` maps our names to the trace's."""
    expected = read_rows(suite.folder / f"{trace}.trace.csv")
    starts = [f"--initial={ours}={expected[0][theirs]}" for ours, theirs in columns.items()]
    model = json.loads(model_path(name).read_text())
    # The traces go on to the horizon whatever happens.
    model = {key: value for key, value in model.items() if key not in ("reach", "final")}
    with tempfile.TemporaryDirectory() as folder:
        path, saved = Path(folder, "model.json"), Path(folder, "trace.csv")
        path.write_text(json.dumps({**model, "fail": "step < 0"}))
        suite.run("simulate", path, "--runs", "1", "--trace", str(saved), *starts, *options)
        found = read_rows(saved)
    if len(found) != len(expected):
        yield f"{name}: {len(found)} rows instead of {len(expected)}"
    for row, wanted in zip(found, expected, strict=False):
        for ours, theirs in columns.items():
            value = float(wanted[theirs])
            if not abs(float(row[ours]) - value) <= 1e-6 * (1 + abs(value)):
                yield f"{name}, step {row['step']}: {ours} is {row[ours]} instead of {value}"
                return


def check_traces(suite: Suite) -> Iterator[str]:
    for name in plain_models():
        if name in WITHOUT_TRACE:
            continue
        trace = name.replace("_2020", "").replace("_2024", "")
        columns = {x: x for x in json.loads(model_path(name).read_text())["initial"]}
        options = ["--set", "disturbance=0"] if name.startswith("unicycle") else []
        yield from compare_trace(suite, name, trace, columns, *options)
    for rate in (19, 22, 25, 28):
        yield from compare_trace(
            suite, "vcas_middle", f"vcas_middle_{rate}", {"h": "h", "v": "hdot"}
        )


def check_verdicts(suite: Suite) -> Iterator[str]:
    cases = [(name, name not in UNSAFE, "") for name in plain_models() if name != "cartpole"]
    cases += [
        (name, name not in UNSAFE_FOR_POLAR, "polar=1")
        for name in plain_models()
        if name.startswith(("b4", "b5"))
    ]
    for climb in (-19.5, -22.5, -25.5, -28.5):
        cases.append(("vcas", climb > -20, f"climb={climb}"))
        cases.append(("vcas_middle", climb > -23, f"climb={climb}"))
    for name, holds, setting in cases:
        verdict = suite.verdict(name, *(["--set", setting] if setting else []))
        if verdict != ("safe" if holds else "unsafe"):
            yield f"{name} {setting}: {verdict}"


def check_margins(suite: Suite) -> Iterator[str]:
    """A set that lost the extreme runs would prove these safe."""
    for name, old, new in PAST_THE_MARGIN:
        text = model_path(name).read_text()
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.json")
            path.write_text(text.replace(old, new))
            summary = suite.run("verify", path, "--aim", "gap", "--work", "0.5")
        if summary["worst"]["upper"] < 1:
            yield f"{name} with {new}: {summary['verdict']}"


def check_fractions(suite: Suite) -> Iterator[str]:
    for row in read_rows(suite.folder / "vcas_exact.csv"):
        start = ["--initial", f"h={row['h0']}", "--set", f"climb={row['hdot0']}"]
        for column, first in (
            ("p_nmac_within_k_fraction", "0"),
            ("p_nmac_at_k_fraction", row["k"]),
        ):
            steps = ["--horizon", row["k"], "--set", f"first_step={first}"]
            aim = ["--aim", "worst", "--precision", "1e-9", "--threads", "1"]
            worst = suite.run("verify", model_path("vcas_random"), *start, *steps, *aim)["worst"]
            lower, upper = Fraction(worst["lower"]), Fraction(worst["upper"])
            if not (lower <= Fraction(row[column]) <= upper and upper - lower <= 1e-9):
                yield f"vcas_random {' '.join(start + steps)}: {worst} instead of {row[column]}"


def main(build: Path, reference: Path) -> int:
    suite = Suite(build / "smalto", reference / "arch")
    failed = 0
    for check in (check_traces, check_verdicts, check_margins, check_fractions):
        faults = list(check(suite))
        print(f"{check.__name__}: {len(faults)} faults", *faults, sep="\n", flush=True)
        failed += len(faults)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))
