"""Usage: check.py BUILD_DIR REFERENCE_DIR. Measures `smalto check` beside its peers.

PRISM takes part if `prism` is on the PATH, and Storm if this Python has stormpy 2.
"""

import importlib
import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

PROPERTY = 'Pmax=? [ F<=100 "fail" ]'
REPEATS = 5
SHAPES = [(100_000, 2, 10), (10_000, 2, 200)]


class Timing(NamedTuple):
    load: float
    solve: float
    value: float
    peak_bytes: int = 0


def run_smalto(build: Path, prefix: Path, threads: int) -> Timing:
    options = ["--property", PROPERTY, "--json", "--threads", str(threads)]
    command = [str(build / "smalto"), "check", f"{prefix}.tra", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        assert child.stdout is not None
        found = json.load(child.stdout)
        peak = 1024 * os.wait4(child.pid, 0)[2].ru_maxrss
    return Timing(found["load_seconds"], found["solve_seconds"], found["upper"], peak)


def best_of_smalto(build: Path, prefix: Path, threads: int) -> Timing:
    runs = [run_smalto(build, prefix, threads) for _ in range(REPEATS)]
    return min(runs, key=lambda run: run.solve)._replace(load=min(run.load for run in runs))


def run_prism(prefix: Path) -> Timing:
    command = ["prism", "-javamaxmem", "6g", "-importmodel", f"{prefix}.tra,lab", "-explicit"]
    done = subprocess.run([*command, "-pf", PROPERTY], check=True, capture_output=True, text=True)

    def figure(before: str) -> float:
        match = re.search(before + r" ([0-9.E-]*[0-9])", done.stdout)
        if match is None:
            sys.exit(done.stdout)
        return float(match[1])

    return Timing(figure("model construction:"), figure("iterations and"), figure("Result:"))


def write_drn(prefix: Path) -> None:
    labels = defaultdict(str)
    for line in Path(f"{prefix}.lab").read_text().splitlines()[1:]:
        state, label = line.split(": ")
        labels[state] = ["init", "deadlock", "fail", "goal"][int(label)]
    with open(f"{prefix}.tra") as source, open(f"{prefix}.drn", "w") as drn:
        states, choices, _ = source.readline().split()
        drn.write("@type: MDP\n@value_type: double-interval\n@parameters\n\n@reward_models\n\n")
        drn.write(f"@nr_states\n{states}\n@nr_choices\n{choices}\n@model\n")
        last = ("", "")
        for line in source:
            state, choice, target, bounds = line.split()
            if state != last[0]:
                drn.write(f"state {state} {labels[state]}".rstrip() + "\n")
            if (state, choice) != last:
                drn.write(f"\taction {choice}\n")
            drn.write(f"\t\t{target} : {bounds.replace(',', ', ')}\n")
            last = (state, choice)


def run_storm(prefix: Path) -> Timing:
    stormpy = importlib.import_module("stormpy")
    write_drn(prefix)
    start = time.perf_counter()
    model = stormpy.build_model_from_drn[stormpy.Interval](f"{prefix}.drn")
    loaded = time.perf_counter()
    mode = stormpy.UncertaintyResolutionMode.MAXIMIZE
    asked = stormpy.parse_property(PROPERTY)
    result = stormpy.model_checking(model, asked, uncertainty_resolution_mode=mode)
    return Timing(loaded - start, time.perf_counter() - loaded, result.get_value(0))


def print_row(shape: tuple[int, int, int], tool: str, timing: Timing, ours: Timing) -> None:
    if abs(timing.value - ours.value) > 1e-9:
        sys.exit(f"{tool} finds {timing.value}, and Smalto {ours.value}")
    states, choices, successors = shape
    memory = f"{timing.peak_bytes / (states * choices * successors):.1f}"
    cells = [
        f"{states:,} x {choices} x {successors}",
        tool,
        f"{timing.load:.2f} ({timing.load / ours.load:.2f})",
        f"{timing.solve:.2f} ({timing.solve / ours.solve:.2f})",
        memory if timing.peak_bytes > 0 else "",
    ]
    print("| " + " | ".join(cells) + " |", flush=True)


def measure(build: Path, folder: Path, shape: tuple[int, int, int], with_peers: bool) -> None:
    prefix = folder / "model"
    subprocess.run([folder / "gen_imdp", *map(str, shape), "1", prefix], check=True)
    ours = best_of_smalto(build, prefix, 1)
    print_row(shape, "Smalto, 1 thread", ours, ours)
    print_row(shape, "Smalto, 2 threads", best_of_smalto(build, prefix, 2), ours)
    if with_peers and shutil.which("prism") is not None:
        print_row(shape, "PRISM", run_prism(prefix), ours)
    if with_peers and importlib.util.find_spec("stormpy") is not None:
        # In another process, since this one's size would count in its later children's peaks.
        with ProcessPoolExecutor(1) as pool:
            print_row(shape, "Storm", pool.submit(run_storm, prefix).result(), ours)


def main(build: Path) -> None:
    print(f"`{PROPERTY}`. In brackets, the ratio to Smalto on one thread (best of {REPEATS}).\n")
    print("| States x choices x successors | Tool | Load, s | Solve, s | Bytes per transition |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source = Path(__file__).with_name("gen_imdp.c")
        compiler = os.environ.get("CC", "cc").split()
        subprocess.run([*compiler, "-O2", "-o", folder / "gen_imdp", source], check=True)
        for shape in SHAPES:
            measure(build, folder, shape, with_peers=True)
        for states, choices, successors in SHAPES:
            measure(build, folder, (10 * states, choices, successors), with_peers=False)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
