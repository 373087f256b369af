"""Usage: scaling.py BUILD_DIR REFERENCE_DIR [TEXT]. How the cost grows with the size of the job.

Each row runs on one thread, at one size and at ten times it. "Job" is the factor by which that
multiplies the arithmetic that must be done. TEXT keeps only the rows whose title contains it.
"""

import json
import multiprocessing
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

MODELS = Path(__file__).resolve().parents[1] / "models"
# Only --max-cells ends such a run.
REFINE = ["--aim", "gap", "--precision", "0"]


@dataclass(frozen=True)
class Row:
    title: str
    size: int
    arguments: Callable[[Path, int], list[str]]  # From a scratch folder and a size.
    job: int = 10


def verify(model: Path, method: str, cells: int, *options: str) -> list[str]:
    return ["verify", str(model), *REFINE, "--method", method, "--max-cells", str(cells), *options]


def variant(folder: Path, change: Callable[[Any], None]) -> Path:
    """The pendulum's model file, changed."""
    model = json.loads((MODELS / "pendulum.json").read_text())
    model["controller"]["network"] = str(MODELS / model["controller"]["network"])
    change(model)
    path = folder / "model.json"
    path.write_text(json.dumps(model))
    return path


def with_width(folder: Path, width: int) -> Path:
    """The pendulum under a network with two hidden layers, whose choice no width changes much."""
    draw = random.Random(1)

    def mixing(neuron: int) -> list[float]:
        return [draw.uniform(0, 4 / width) * (i % 2 == neuron % 2) + 1e-6 for i in range(width)]

    # Even neurons respond to leaning one way, and odd ones to the other.
    first = [[(-1) ** i * draw.uniform(*r) for r in ((2, 4), (0.5, 1))] for i in range(width)]
    rows: list[list[float]] = [[3, 2, 2, width], [2, width, width, 2]]
    rows += [[0.0]] * 5  # No scaling.
    for weights in (first, [mixing(i) for i in range(width)], [mixing(0), mixing(1)]):
        rows += weights + [[draw.uniform(-0.01, 0.01)] for _ in weights]
    network = folder / "wide.nnet"
    network.write_text("".join(",".join(f"{x:.6g}" for x in row) + "\n" for row in rows))
    return variant(folder, lambda model: model["controller"].update(network=str(network)))


def with_terms(folder: Path, terms: int) -> Path:
    """The pendulum with a faint ripple in its torque."""
    ripple = " + ".join(f"sin(theta + {i})" for i in range(terms))

    def change(model: Any) -> None:
        model["let"]["w"] += f" + 1e-9 * ({ripple})"

    return variant(folder, change)


PENDULUM = MODELS / "pendulum.json"
ROWS = [
    Row("Cells, partition", 20000, lambda _, n: verify(PENDULUM, "partition", n)),
    Row("Cells, unrolling", 5000, lambda _, n: verify(MODELS / "cartpole_tight.json", "unroll", n)),
    Row(
        "Cells, with `--out`",
        20000,
        lambda folder, n: verify(PENDULUM, "partition", n, "--out", str(folder / "out")),
    ),
    Row(
        "Horizon, partition",
        2000,
        lambda _, n: verify(
            MODELS / "walk.json", "partition", 1000, "--set=p=1e-4", f"--horizon={n}"
        ),
    ),
    Row(
        "Horizon, partition with a network",
        20,
        lambda _, n: verify(PENDULUM, "partition", 50000, f"--horizon={n}"),
    ),
    Row(
        "Horizon, `simulate`",
        200,
        lambda _, n: ["simulate", str(MODELS / "balance.json"), "--runs=5000", f"--horizon={n}"],
    ),
    Row(
        "Network width, partition",
        64,
        lambda folder, n: verify(with_width(folder, n), "partition", 10000),
        job=100,
    ),
    Row(
        "Network width, unrolling",
        64,
        lambda folder, n: verify(with_width(folder, n), "unroll", 100),
        job=100,
    ),
    Row(
        "Terms of an expression, partition",
        20,
        lambda folder, n: verify(with_terms(folder, n), "partition", 10000),
    ),
    Row(
        "Terms of an expression, loading",
        20000,
        lambda folder, n: ["simulate", str(with_terms(folder, n)), "--runs=1"],
    ),
]


def prepare(index: int, folder: Path, size: int) -> list[str]:
    return ROWS[index].arguments(folder, size)


def measure(program: Path, arguments: list[str]) -> tuple[float, float]:
    """The processor seconds and the peak megabytes of one run."""
    command = [str(program), *arguments, "--json", "--threads", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        assert child.stdout is not None
        summary = json.load(child.stdout)
        usage = os.wait4(child.pid, 0)[2]
    if summary.get("stopped") not in ("cells", "runs"):
        sys.exit(f"{' '.join(command)} did not do the whole job: {summary}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main(build: str, _reference: str, wanted: str = "") -> None:
    print("| What grows | Sizes | Job | Processor seconds | Time grows | Peak MB |")
    print("|---|---|--:|---|--:|---|")
    for index, row in enumerate(ROWS):
        if wanted not in row.title:
            continue
        # A child's peak memory starts at its parent's, so another process makes the large files.
        with tempfile.TemporaryDirectory() as folder, multiprocessing.Pool(1) as maker:
            (short, small), (long, large) = (
                measure(Path(build) / "smalto", maker.apply(prepare, (index, Path(folder), size)))
                for size in (row.size, 10 * row.size)
            )
        print(
            f"| {row.title} | {row.size:,}; {10 * row.size:,} | {row.job}x "
            f"| {short:.2f}; {long:.2f} | {long / short:.1f}x | {small:.0f}; {large:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(*sys.argv[1:])
