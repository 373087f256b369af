#!/usr/bin/env python3
"""How well --time, --memory and --work hold, on two threads: limits.py BUILD_DIR REFERENCE_DIR

Each figure is of the whole process: its time on the clock, its peak resident memory, or its work.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SECONDS = 3
MEBIBYTES = 100
WORK = 2
LIMITS = [
    ["--time", str(SECONDS)],
    ["--memory", f"{MEBIBYTES}M", "--work", "6"],
    ["--work", str(WORK)],
]
ENDLESSLY = ["--aim", "gap", "--precision", "0"]
CASES = [
    "verify pendulum",
    "verify cartpole_tight",
    "verify pendulum_noisy",
    "verify cartpole --horizon 20 --method partition",
    "verify cartpole --horizon 200 --method unroll",
    "verify integrator2",
    "verify robot",
    "verify vanderpol_endless",
    "verify many_variables",
    "verify many_odes",
    "verify many_faults",
    "tolerance pendulum --vary p=0:0.5",
    "shield pendulum --horizon 20",
    "export pendulum",
    "export cartpole_tight",
    "export integrator2",
]


def write_large_models(folder: Path) -> None:
    """Models at the limits on variables and faults, and the largest ODE that is quick to step."""
    count = 1000
    names = [f"x{i}" for i in range(count)]
    rest = {"controller": {"controls": {"u": "-0.1 * x0"}}, "fail": "x0 > 0.5", "horizon": 7}
    models = {
        "many_variables": {
            "initial": {name: [-0.1, 0.1] for name in names},
            "noise": {"w": {"normal": [0, 0.1]}},
            "next": {
                f"x{i}": f"0.9 * x{i} + 0.1 * sin(x{(i + 1) % count}) + w" for i in range(count)
            },
        },
        "many_odes": {
            "initial": {name: [0, 0.4] for name in names[:150]},
            "ode": {name: f"0.1 - {name} * x1" for name in names[:150]},
            "period": 1,
        },
        "many_faults": {
            "initial": {"x0": [0, 0.4]},
            "next": {"x0": "x0 + u"},
            "faults": [
                {
                    "kind": "distort",
                    "set": {"u": f"u + {i} / 2000"},
                    "probability": 1e-4,
                    "group": 1,
                }
                for i in range(count)
            ],
        },
    }
    for name, model in models.items():
        (folder / f"{name}.json").write_text(json.dumps(model | rest))


def share_used(command: list[str], limit: list[str]) -> str:
    started = time.monotonic()
    with subprocess.Popen(
        command + limit, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        assert process.stdout is not None
        summary = json.load(process.stdout)
        peak = os.wait4(process.pid, 0)[2].ru_maxrss / 1024
    if "error" in summary:
        assert "--memory" in summary["error"]["message"], summary
        return "refused"
    share = {
        "--time": (time.monotonic() - started) / SECONDS,
        "--memory": peak / MEBIBYTES,
        "--work": summary["work"] / WORK,
    }[limit[0]]
    stopped = summary.get("after", summary)["stopped"]
    return f"{share:.0%}" + ("" if f"--{stopped}" == limit[0] else f" ({stopped})")


def main(build: str, reference: str) -> None:
    columns = [f"`{' '.join(limit[:2])}` | with `--out`" for limit in LIMITS[:2]]
    print(f"| Case | {' | '.join(columns)} | `--work {WORK}` |")
    print("|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        write_large_models(Path(scratch))
        folders = [Path("models"), Path(scratch), Path(reference) / "gaussian"]
        for case in CASES:
            verb, name, *options = case.split()
            paths = [path for folder in folders if (path := folder / f"{name}.json").exists()]
            if not paths:
                continue
            command = [f"{build}/smalto", verb, str(paths[0]), "--json", "--threads", "2"]
            command += ENDLESSLY + options
            shares = []
            for limit, saves in [
                (0, False),
                (0, True),
                (1, False),
                (1, True),
                (2, verb == "export"),
            ]:
                with tempfile.TemporaryDirectory() as out:
                    files = ["--out", out] if saves else []
                    possible = saves or verb != "export"
                    shares.append(share_used(command + files, LIMITS[limit]) if possible else "")
            print(f"| `{case}` | {' | '.join(shares)} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2])
