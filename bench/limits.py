#!/usr/bin/env python3
"""How well --time and --memory hold, on two threads: limits.py BUILD_DIR REFERENCE_DIR

Each figure is of the whole process: its time on the clock, or its peak resident memory.
"""

import json
import os
import subprocess
import sys
import tempfile
import time

SECONDS = 3
MEBIBYTES = 100
CASES = [
    "pendulum",
    "cartpole_tight",
    "pendulum_noisy",
    "cartpole --horizon 20 --method partition",
    "cartpole --horizon 200 --method unroll",
]


def share_used(program: str, case: str, limit: list[str]) -> str:
    name, *options = case.split()
    command = [program, "verify", f"models/{name}.json", "--json", "--threads", "2"]
    command += ["--aim", "gap", "--precision", "0", *options, *limit]
    started = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        stopped = json.load(process.stdout)["stopped"]
        peak = os.wait4(process.pid, 0)[2].ru_maxrss / 1024
    share = (time.monotonic() - started) / SECONDS if limit[0] == "--time" else peak / MEBIBYTES
    return f"{share:.0%}" + ("" if f"--{stopped}" == limit[0] else f" ({stopped})")


def main(build: str) -> None:
    limits = [["--time", str(SECONDS)], ["--memory", f"{MEBIBYTES}M", "--work", "6"]]
    print(f"| Case | `--time {SECONDS}` | with `--out` | `--memory {MEBIBYTES}M` | with `--out` |")
    print("|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for case in CASES:
            shares = [
                share_used(f"{build}/smalto", case, limit + out)
                for limit in limits
                for out in ([], ["--out", folder])
            ]
            print(f"| `{case}` | {' | '.join(shares)} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1])
