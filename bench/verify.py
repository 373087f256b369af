#!/usr/bin/env python3
"""How soon `smalto verify` reaches each target: verify.py BUILD_DIR REFERENCE_DIR [TEXT]

Each row runs on two threads with default settings apart from --aim, --precision and the limits.
TEXT keeps only the rows whose case contains it.
"""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Target:
    case: str
    aim: str
    precision: float
    seconds: float
    horizon: int | None = None


TARGETS = [
    Target("pendulum", "gap", 0.002, 5),
    Target("pendulum", "map", 0.001, 5),
    Target("pendulum", "gap", 0.03, 30, horizon=20),
    Target("pendulum", "gap", 0.01, 30, horizon=20),
    Target("cartpole", "verdict", 0, 2),
    Target("cartpole", "verdict", 0, 30, horizon=10),
    Target("cartpole_tight", "worst", 1e-6, 2),
    Target("cartpole_mosaic", "worst", 1e-6, 2),
    Target("cartpole_tight", "gap", 0.012, 20),
    Target("cartpole_tight", "gap", 0.001, 20),
    Target("cartpole_marginal", "gap", 0.003, 10),
    Target("cartpole_marginal", "gap", 0.001, 10),
    Target("mountaincar", "gap", 0.05, 60),
    Target("mountaincar", "verdict", 0, 60),
    Target("ball", "verdict", 0, 20),
    Target("cruise", "verdict", 0, 20),
    Target("balance", "verdict", 0, 20),
    Target("cruise_faulty", "map", 0.005, 20),
    Target("cartpole_ppo", "worst", 0.003, 60),
    Target("pendulum_interval", "gap", 0.003, 10),
    Target("pendulum_burst", "gap", 0.02, 30),
    Target("pendulum_burst", "gap", 0.003, 30),
    Target("pendulum_noisy", "gap", 0.15, 60),
    Target("pendulum_noisy", "gap", 0.02, 60),
    Target("pendulum_sac", "gap", 0.01, 30),
]

GOALS = {
    "gap": "mean gap {:g}",
    "map": "undecided volume {:g}",
    "worst": "worst case within {:g}",
    "verdict": "a verdict",
}


def case_name(target: Target) -> str:
    return f"`{target.case}`" + (f", {target.horizon} steps" if target.horizon else "")


def aim_options(target: Target) -> list[str]:
    options = ["--aim", target.aim]
    if target.aim != "verdict":
        options += ["--precision", str(target.precision)]
    if target.horizon is not None:
        options += ["--horizon", str(target.horizon)]
    return options


def verify(program: Path, model: Path, target: Target) -> tuple[dict[str, Any], float]:
    """The summary, and the peak memory in megabytes."""
    command = [str(program), "verify", str(model), "--json", "--threads", "2"]
    command += [*aim_options(target), "--time", str(target.seconds), "--memory", "3800M"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        assert child.stdout is not None
        summary = json.load(child.stdout)
        usage = os.wait4(child.pid, 0)[2]
    if "error" in summary:
        sys.exit(summary["error"]["message"])
    return summary, usage.ru_maxrss / 1024


def reached(summary: dict[str, Any], aim: str) -> str:
    if aim == "gap":
        return "mean {lower:.4g} to {upper:.4g}".format(**summary["mean"])
    if aim == "map":
        return f"undecided {summary['volume']['undecided']:.2g}"
    if aim == "worst":
        return "worst {lower:.7g} to {upper:.7g}".format(**summary["worst"])
    return f"{summary['verdict']}, worst at most {summary['worst']['upper']:.3g}"


def main(build: str, reference: str, wanted: str = "") -> None:
    print("| Case | Target | Limit, s | Time, s | Reached | Method | Cells | Peak MB |")
    print("|---|---|--:|--:|---|---|--:|--:|")
    for target in (target for target in TARGETS if wanted in target.case):
        places = [Path("models"), Path(reference) / "cases"]
        models = [place / f"{target.case}.json" for place in places]
        case = case_name(target)
        row = f"| {case} | {GOALS[target.aim].format(target.precision)} | {target.seconds:g} |"
        model = next((path for path in models if path.exists()), None)
        if model is None:
            print(f"{row} | no model file | | | |")
            continue
        summary, memory = verify(Path(build) / "smalto", model, target)
        time = f"{summary['seconds']:.2f}" if summary["stopped"] == "precision" else "missed"
        print(
            f"{row} {time} | {reached(summary, target.aim)} | {summary['method']} "
            f"| {summary['cells']:,} | {memory:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(*sys.argv[1:])
