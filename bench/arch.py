#!/usr/bin/env python3
"""The ARCH-COMP and B1 to B5 benchmarks: arch.py BUILD_DIR REFERENCE_DIR [TEXT]

Its tables hold the verdicts, the checks against true probabilities, and the bounds under `hold`
faults. Each row runs on two threads. Times are those of the whole process, and the published ones
come from other machines. TEXT keeps only the rows whose model contains it.
"""

import csv
import json
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any

MODELS = Path(__file__).resolve().parents[1] / "models/arch"


@dataclass(frozen=True)
class Instance:
    model: str
    expected: str
    published: float | None = None
    seconds: float = 20
    setting: str = ""


B_UNSAFE = {"b3_relu_sigmoid", "b4_relu", "b4_relu_tanh", "b5_relu_tanh", "b5_sigmoid", "b5_tanh"}
B_PUBLISHED = {"b1": 0.32, "b2": 0.14}

INSTANCES = [
    Instance("acc", "safe", 0.27),
    Instance("tora", "safe", 1.12),
    Instance("tora_relu_tanh", "safe", 0.115),
    Instance("tora_sigmoid", "safe", 0.146),
    Instance("tora_sigmoid_2025", "safe"),
    Instance("unicycle", "safe", 0.45),
    Instance("single_pendulum_2020", "unsafe"),
    Instance("single_pendulum_2024", "safe", 0.041),
    Instance("double_pendulum_less_2020", "unsafe"),
    Instance("double_pendulum_less_2024", "safe", 45, seconds=120),
    Instance("double_pendulum_more_2020", "unsafe"),
    Instance("double_pendulum_more_2024", "unsafe", 0.11),
    Instance("airplane_2020", "unsafe"),
    Instance("airplane_2024", "unsafe", 0.53),
    Instance("quad", "safe", 1.7, seconds=120),
    Instance("cartpole", "safe", 37, seconds=120),
    Instance("vcas", "safe", setting="climb=-19.5"),
    *(Instance("vcas", "unsafe", setting=f"climb={climb}") for climb in (-22.5, -25.5, -28.5)),
    *(
        Instance(name, "unsafe" if name in B_UNSAFE else "safe", B_PUBLISHED.get(name[:2]))
        for name in sorted(path.stem for path in MODELS.glob("b[1-5]_*.json"))
    ),
]

MAP_SECONDS = 30
MAP_GAPS = {"vcas": 0.001, "pendulum_sac": 0.01}
FRACTION_WIDTH = 1e-9

HOLD_MODELS = ["acc_hold", "tora_hold", "single_pendulum_2024_hold"]
HOLD_RATES = [0.001, 0.01, 0.1]
HOLD_SECONDS = 20
HOLD_RUNS = 20000


@dataclass(frozen=True)
class Bench:
    program: Path
    reference: Path

    def run(self, command: str, model: str | Path, *options: str) -> tuple[dict[str, Any], float]:
        """The summary, and the seconds that it took. A name stands for a file in models/arch."""
        words = [str(self.program), command, "--json", "--quiet", "--threads", "2", *options]
        if isinstance(model, Path):
            words.append(str(model))
        else:
            words += [str(MODELS / f"{model}.json"), "--network-dir", str(self.reference / "arch")]
        start = time.perf_counter()
        done = subprocess.run(words, stdout=subprocess.PIPE, check=True)
        return json.loads(done.stdout), time.perf_counter() - start


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_head(*titles: str) -> None:
    print_row(*titles)
    print("|" + "---|" * len(titles))


def span(lower: float, upper: float) -> str:
    """Three digits, rounded outward."""
    low = float(Context(3, ROUND_FLOOR).plus(Decimal(lower)))
    high = float(Context(3, ROUND_CEILING).plus(Decimal(upper)))
    return f"{low:g} to {high:g}" if low < high else f"{high:g}"


def verdict_table(bench: Bench, instances: list[Instance]) -> int:
    """Returns the number of rows without the known verdict, or without its counterexample."""
    print_head("Model", "Expected", "Verdict", "Cells", "Seconds", "Best published")
    wrong = 0
    for instance in instances:
        options = ["--aim", "verdict", "--time", str(instance.seconds)]
        options += ["--set", instance.setting] if instance.setting else []
        summary, seconds = bench.run("verify", instance.model, *options)
        verdict = summary["verdict"]
        if verdict == "undecided":
            verdict += f", {summary['volume']['safe']:.1%} safe"
        elif verdict == "unsafe" and not (summary.get("counterexample") or {}).get("confirmed"):
            verdict += ", no confirmed run"
        wrong += verdict != instance.expected
        name = f"`{instance.model}` {instance.setting}".strip()
        published = instance.published or ""
        print_row(name, instance.expected, verdict, summary["cells"], f"{seconds:.3f}", published)
    return wrong


def check_fractions(bench: Bench) -> int:
    """Returns the number of VCAS's exact fractions that are not closely bracketed."""
    with (bench.reference / "arch/vcas_exact.csv").open(newline="") as stream:
        rows = list(csv.DictReader(stream))
    widths, missed, total = [], 0, 0.0
    for row in rows:
        options = ["--initial", f"h={row['h0']}", "--set", f"climb={row['hdot0']}"]
        options += ["--horizon", row["k"], "--aim", "worst", "--precision", str(FRACTION_WIDTH)]
        for when, first in (("within", "0"), ("at", row["k"])):
            counted = ["--set", f"first_step={first}"]
            summary, seconds = bench.run("verify", "vcas_random", *options, *counted)
            lower, upper = summary["worst"]["lower"], summary["worst"]["upper"]
            exact = Fraction(row[f"p_nmac_{when}_k_fraction"])
            missed += not (lower <= exact <= upper and upper - lower <= FRACTION_WIDTH)
            widths.append(upper - lower)
            total += seconds
    target = f"{len(widths)} exact fractions to {FRACTION_WIDTH:g}"
    print_row("`vcas`", target, f"widest bracket {max(widths):.1e}", missed, f"{total:.2f}")
    return missed


def check_map(bench: Bench, case: str, gap: float) -> int:
    """Returns 1 if the map misses the gap or a true probability."""
    model = bench.reference / f"cases/{case}.json"
    aim = ["--aim", "gap", "--precision", str(gap), "--time", str(MAP_SECONDS)]
    with tempfile.TemporaryDirectory() as folder:
        summary, _ = bench.run("verify", model, *aim, "--out", folder)
        check = [sys.executable, str(bench.reference / "tools/check_cells.py")]
        check += [f"{folder}/cells.csv", str(model.with_suffix(".points.csv"))]
        done = subprocess.run(check, stdout=subprocess.PIPE, text=True, check=False)
    mean = summary["mean"]
    reached = mean["upper"] - mean["lower"]
    target = f"mean gap {gap:g} in {MAP_SECONDS} s, then check_cells.py"
    faults = done.stdout.splitlines()[-1].removesuffix(" faults")
    print_row(f"`{case}`", target, f"mean gap {reached:.2g}", faults, f"{summary['seconds']:.2f}")
    return int(done.returncode != 0 or reached > gap)


def probability_table(bench: Bench, cases: list[str]) -> int:
    """Returns the number of failed checks."""
    print_head("Case", "Target", "Reached", "Faults", "Seconds")
    wrong = check_fractions(bench) if "vcas" in cases else 0
    return wrong + sum(check_map(bench, case, MAP_GAPS[case]) for case in cases)


def hold_table(bench: Bench, models: list[str]) -> int:
    """Returns the number of bounds that miss the simulation's interval."""
    print_head("Model", "p", "Worst start", "Mean", "Seconds", "Simulated mean", "99.99% interval")
    wrong = 0
    for model in models:
        for rate in HOLD_RATES:
            setting = ["--set", f"p={rate}"]
            aim = ["--aim", "gap", "--precision", str(rate / 100), "--time", str(HOLD_SECONDS)]
            summary, seconds = bench.run("verify", model, *setting, *aim)
            runs = ["--runs", str(HOLD_RUNS), "--confidence", "0.9999"]
            simulated, _ = bench.run("simulate", model, *setting, *runs)
            worst, mean = summary["worst"], summary["mean"]
            low, high = simulated["interval"]
            wrong += mean["upper"] < low or mean["lower"] > high
            print_row(
                f"`{model}`",
                rate,
                span(worst["lower"], worst["upper"]),
                span(mean["lower"], mean["upper"]),
                f"{seconds:.2f}",
                f"{simulated['estimate']:.3g}",
                span(low, high),
            )
    return wrong


def main(build: Path, reference: Path, text: str) -> int:
    bench = Bench(build / "smalto", reference)
    wrong = verdict_table(bench, [each for each in INSTANCES if text in each.model])
    print()
    wrong += probability_table(bench, [case for case in MAP_GAPS if text in case])
    print()
    wrong += hold_table(bench, [model for model in HOLD_MODELS if text in model])
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2]), "".join(sys.argv[3:4])))
