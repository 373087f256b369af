"""Usage: check.py BUILD_DIR REFERENCE_DIR. Measures `smalto check` beside its peers.

PRISM takes part if `prism` is on the PATH, and Storm if this Python has stormpy 2:
`make bench BENCH=check PYTHON=VENV/bin/python`. It needs 2 GB in the temporary folder.
"""

import importlib
import importlib.util
import json
import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

PROPERTY = 'Pmax=? [ F<=100 "fail" ]'
REPEATS = 5
LARGE_REPEATS = 2
ONE, TWO = "Smalto, 1 thread", "Smalto, 2 threads"
SHAPES = [(100_000, 2, 10), (10_000, 2, 200)]

Shape = tuple[int, int, int]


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


def best_of_smalto(build: Path, prefix: Path, threads: int, repeats: int) -> Timing:
    runs = [run_smalto(build, prefix, threads) for _ in range(repeats)]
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


def name_of(shape: Shape) -> str:
    return "{:,} x {} x {}".format(*shape)


def print_row(cells: list[str]) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_heading(cells: list[str]) -> None:
    print()
    print_row(cells)
    print("|---" * len(cells) + "|")


def timings(build: Path, prefix: Path, large: bool) -> Iterator[tuple[str, Timing]]:
    repeats = LARGE_REPEATS if large else REPEATS
    yield ONE, best_of_smalto(build, prefix, 1, repeats)
    yield TWO, best_of_smalto(build, prefix, 2, repeats)
    if not large and shutil.which("prism") is not None:
        yield "PRISM", run_prism(prefix)
    if not large and importlib.util.find_spec("stormpy") is not None:
        # In another process, since this one's size would count in its later children's peaks.
        with ProcessPoolExecutor(1) as pool:
            yield "Storm", pool.submit(run_storm, prefix).result()


def measure(build: Path, folder: Path, shape: Shape, large: bool) -> dict[str, Timing]:
    prefix = folder / "model"
    subprocess.run([folder / "gen_imdp", *map(str, shape), "1", prefix], check=True)
    found = {}
    for tool, timing in timings(build, prefix, large):
        found[tool] = timing
        if abs(timing.value - found[ONE].value) > 1e-9:
            sys.exit(f"{tool} finds {timing.value}, and Smalto {found[ONE].value}")
        memory = f"{timing.peak_bytes / 1e6:.0f}" if timing.peak_bytes > 0 else ""
        print_row([name_of(shape), tool, f"{timing.load:.2f}", f"{timing.solve:.2f}", memory])
    return found


def ratios(shape: Shape, found: dict[str, Timing], large: Timing) -> dict[str, float]:
    ours = found[ONE]
    rows = {}
    for peer in (tool for tool in found if tool not in (ONE, TWO)):
        rows[f"Solving on one thread, times as fast as {peer}"] = found[peer].solve / ours.solve
        rows[f"Loading, times as fast as {peer}"] = found[peer].load / ours.load
    return rows | {
        "Solving on two threads, times as fast as on one": ours.solve / found[TWO].solve,
        "Peak memory, bytes per transition": ours.peak_bytes / math.prod(shape),
        "Ten times the states: times the loading": large.load / ours.load,
        "Ten times the states: times the solving": large.solve / ours.solve,
        "Ten times the states: times the memory": large.peak_bytes / ours.peak_bytes,
    }


def main(build: Path) -> None:
    print(f"`{PROPERTY}`. Smalto's best of {REPEATS} runs, or {LARGE_REPEATS} on the large models.")
    print_heading(["States x choices x successors", "Tool", "Load, s", "Solve, s", "Peak, MB"])
    columns = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source = Path(__file__).with_name("gen_imdp.c")
        compiler = os.environ.get("CC", "cc").split()
        subprocess.run([*compiler, "-O2", "-o", folder / "gen_imdp", source], check=True)
        for shape in SHAPES:
            found = measure(build, folder, shape, large=False)
            large = measure(build, folder, (10 * shape[0], shape[1], shape[2]), large=True)
            columns.append(ratios(shape, found, large[ONE]))
    print_heading(["Smalto", *map(name_of, SHAPES)])
    for row in columns[0]:
        print_row([row, *(f"{column[row]:.2f}" for column in columns)])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
