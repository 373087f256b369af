#!/usr/bin/env python3
"""The same work on more threads and on more MPI ranks: ranks.py BUILD_DIR REFERENCE_DIR

Each time is the least of five runs of `verify` on cartpole_tight, as the summary gives it. The
ceiling is the speed-up of two unrelated runs side by side, which is all that the machine can give.
"""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

RUNS = [["--precision", "0"], ["--aim", "gap", "--horizon", "10"]]


def seconds(program: str, options: list[str], ranks: int, threads: int, copies: int = 1) -> float:
    binding = "core" if threads == copies == 1 else "none"
    command = ["mpirun", "-np", str(ranks), "--bind-to", binding, "--mca", "btl", "self,vader"]
    command += ["--mca", "oob_tcp_if_include", "lo", program, "verify"]
    command += ["models/cartpole_tight.json", "--json", "--work", "4", "--threads", str(threads)]
    allowed = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}

    def run(_: int) -> float:
        output = subprocess.check_output(command + options, env=os.environ | allowed)
        return float(json.loads(output)["seconds"])

    with ThreadPoolExecutor(copies) as runner:
        return min(max(runner.map(run, range(copies))) for _ in range(5))


def main(build: str) -> None:
    if shutil.which("ompi_info") is None:
        print("Open MPI is not installed; `make MPI=1 setup` installs it.")
        return
    subprocess.run(["make", "-s", f"BUILD={build}/mpi", "MPI=1"], check=True)
    program = f"{build}/mpi/smalto"
    print(
        "| Options | One rank, s | Two ranks, s | Speed-up | Two threads, s | Speed-up | Ceiling |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|")
    for options in RUNS:
        alone, ranks, threads = (seconds(program, options, *n) for n in [(1, 1), (2, 1), (1, 2)])
        ceiling = 2 * alone / seconds(program, options, 1, 1, copies=2)
        print(
            f"| `{' '.join(options)}` | {alone:.2f} | {ranks:.2f} | {alone / ranks:.2f} "
            f"| {threads:.2f} | {alone / threads:.2f} | {ceiling:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1])
