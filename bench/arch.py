#!/usr/bin/env python3
"""The ARCH-COMP and B1 to B5 benchmarks: arch.py BUILD_DIR REFERENCE_DIR [TEXT]

Each row runs on two threads. Times are those of the whole process, and the last column holds the
best that was published, on other machines. TEXT keeps only the rows whose model contains it.
"""

import json
import subprocess
import sys
import time
from dataclasses import dataclass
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

HOLD_MODELS = ["acc_hold", "tora_hold", "single_pendulum_2024_hold"]
HOLD_RATES = [0.001, 0.01, 0.1]
HOLD_SECONDS = 20
HOLD_RUNS = 20000


@dataclass(frozen=True)
class Bench:
    program: Path
    networks: Path

    def run(self, command: str, model: str, *options: str) -> tuple[dict[str, Any], float]:
        """The summary, and the seconds that it took."""
        words = [str(self.program), command, str(MODELS / f"{model}.json"), "--json", "--quiet"]
        words += ["--network-dir", str(self.networks), "--threads", "2", *options]
        start = time.perf_counter()
        done = subprocess.run(words, stdout=subprocess.PIPE, check=True)
        return json.loads(done.stdout), time.perf_counter() - start


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_head(*titles: str) -> None:
    print_row(*titles)
    print("|" + "---|" * len(titles))


def span(lower: float, upper: float) -> str:
    return f"{lower:.3g} to {upper:.3g}" if lower < upper else f"{upper:.3g}"


def verdict_table(bench: Bench, instances: list[Instance]) -> int:
    """Returns the number of verdicts that contradict the known one."""
    print_head("Model", "Expected", "Verdict", "Cells", "Seconds", "Best published")
    wrong = 0
    for instance in instances:
        options = ["--aim", "verdict", "--time", str(instance.seconds)]
        options += ["--set", instance.setting] if instance.setting else []
        summary, seconds = bench.run("verify", instance.model, *options)
        verdict = summary["verdict"]
        if verdict == "undecided":
            verdict += f", {summary['volume']['safe']:.1%} safe"
        else:
            wrong += verdict != instance.expected
        name = f"`{instance.model}` {instance.setting}".strip()
        published = instance.published or ""
        print_row(name, instance.expected, verdict, summary["cells"], f"{seconds:.3f}", published)
    return wrong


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
    bench = Bench(build / "smalto", reference / "arch")
    wrong = verdict_table(bench, [each for each in INSTANCES if text in each.model])
    print()
    wrong += hold_table(bench, [model for model in HOLD_MODELS if text in model])
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2]), "".join(sys.argv[3:4])))
