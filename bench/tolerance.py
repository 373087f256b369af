"""Usage: tolerance.py BUILD_DIR REFERENCE_DIR. Measures `smalto tolerance` on two threads."""

import json
import resource
import subprocess
import sys
from pathlib import Path
from typing import Any

MODELS = Path(__file__).resolve().parents[1] / "models"


def run(command: str, model: str, *options: str) -> tuple[Any, float]:
    """The command's JSON, and the processor time that it took."""
    program = Path(sys.argv[1]) / "smalto"
    arguments = [program, command, MODELS / f"{model}.json", "--json", "--threads", "2", *options]
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    done = subprocess.run(list(map(str, arguments)), check=True, capture_output=True, text=True)
    return json.loads(done.stdout), resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before


def bracket(model: str, vary: str, *options: str) -> None:
    found, spent = run("tolerance", model, "--vary", vary, "--aim", "verdict", *options)
    result = f"safe up to {found['safe_up_to']}, unsafe at {found['unsafe_at']}"
    print(f"| `{model}`, {vary} | {result} | {found['seconds']:.2f} | {spent:.2f} |", flush=True)


def sweep(model: str, vary: str, largest: str, precision: str) -> None:
    """A curve of 20 values beside one verification to the same precision."""
    options = ["--aim", "gap", "--precision", precision, "--work", "500"]
    _, one = run("verify", model, "--set", largest, *options)
    found, all_of_them = run("tolerance", model, "--vary", vary, "--values", "20", *options)
    gap = max(point["mean"]["upper"] - point["mean"]["lower"] for point in found["curve"])
    result = f"20 values to a mean gap of {gap:.2g} cost {all_of_them / one:.1f} times one"
    print(f"| `{model}`, {vary} | {result} | {found['seconds']:.2f} | {all_of_them:.2f} |")


def main() -> None:
    print("| Tolerance | Result | Seconds | Processor seconds |\n|---|---|---|---|")
    bracket("cartpole_tight", "p=0:0.5", "--time", "30")
    sweep("pendulum", "p=0:0.5", "p=0.5", "0.005")
    sweep("cartpole_tight", "p=0:0.5", "p=0.5", "0.008")


if __name__ == "__main__":
    main()
