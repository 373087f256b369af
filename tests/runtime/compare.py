"""Holds Smalto's values and bounds against onnxruntime, on seeded random models.

Usage: compare.py PROBE [KIND:FIRST:COUNT ...], where PROBE is build/tests/probe. A model that
fails is kept in the probe's folder, as KIND-SEED.onnx.
"""

import re
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import ensembles
import exports
import graphs
import numpy as np
import onnx
import onnxruntime
from case import Array, Case, Random, chance

KINDS = {"graph": graphs.draw, "ensemble": ensembles.draw, "export": exports.draw}
USUAL = ["graph:0:3000", "ensemble:0:1500", "export:0:200"]
# The shares of each kind that onnxruntime must run and Smalto must then accept.
LEAST_COMPARED = {"graph": 0.85, "ensemble": 0.5, "export": 0.95}
# The share of the points at which the bounds must be narrow, or leave one choice.
LEAST_NARROW = 0.8
# Of the boxes about each anchor, relative to its size. On the first only rounding is left to cover.
RADII = [0, 1e-9, 1e-6, 1e-2, 0.5]
SAMPLES = 4
LEVELS = {
    "onnxruntime": onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL,
    "onnxruntime with optimisations": onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL,
}


class Refused(Exception):
    """Smalto does not read the model."""


class Mismatch(Exception):
    """Smalto is wrong about the model."""


@dataclass
class Boxes:
    """A row for each box, and then one for each of its samples. The first is its middle."""

    middle: Array
    radius: Array
    symbols: Array

    def points(self) -> Array:
        return self.middle[:, None] + self.radius[:, None] * self.symbols


@dataclass
class Bounds:
    """What the probe prints, with a row for each box."""

    value: Array
    lo: Array
    hi: Array
    centre: Array
    error: Array
    terms: Array
    possible: Array


def input_type(value: onnx.ValueInfoProto) -> Array:
    return onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)


def lay_boxes(random: Random, case: Case) -> Boxes:
    middle = np.array(case.anchors, np.float64)
    share = np.array([0, 0, *RADII] * len(middle))[: len(middle), None]
    radius = share * np.maximum(np.abs(middle), 0.1) * (random.random(middle.shape) < 0.8)
    shape = (len(middle), SAMPLES, middle.shape[1])
    symbols = np.clip(random.uniform(-2, 2, size=shape), -1, 1)
    symbols[:, 0] = 0
    if input_type(case.model.graph.input[0]).kind == "i":
        radius, symbols = np.ceil(radius), np.round(symbols)
    # On a grid that keeps each sample exact, and so inside its box.
    grid = np.spacing(4 * (np.abs(middle) + radius))
    middle = np.where(radius > 0, np.round(middle / grid) * grid, middle)
    return Boxes(middle, np.round(radius / grid / 8) * grid * 8, np.round(symbols * 8) / 8)


def ask_probe(probe: Path, file: Path, boxes: Boxes) -> Bounds:
    data = np.stack([boxes.middle, boxes.radius], axis=2).tobytes()
    done = subprocess.run([probe, file], input=data, capture_output=True, check=False)
    if done.returncode != 0:
        message = done.stderr.decode().strip().removeprefix(f"{file}: ")
        raise Refused(message) if done.returncode == 2 else Mismatch(f"the probe failed: {message}")
    numbers = np.array(done.stdout.split(), np.float64)
    inputs, outputs, scores = numbers[:3].astype(int)
    if inputs != boxes.middle.shape[1]:
        raise Mismatch(f"Smalto reads {inputs} inputs")
    rows = numbers[3:].reshape(len(boxes.middle), -1)
    forms = rows[:, :-scores].reshape(len(rows), outputs, 5 + inputs)
    value, lo, hi, centre, error = (forms[:, :, i] for i in range(5))
    return Bounds(value, lo, hi, centre, error, forms[:, :, 5:], rows[:, -scores:] > 0)


def run_session(session: onnxruntime.InferenceSession, case: Case, rows: Array) -> Array:
    feeds, start = {}, 0
    for value in case.model.graph.input:
        shape = [axis.dim_value or 1 for axis in value.type.tensor_type.shape.dim]
        end = start + int(np.prod(shape))
        feeds[value.name] = rows[:, start:end].astype(input_type(value)).reshape(-1, *shape)
        start = end
    wanted = [case.model.graph.output[0].name]
    results = []
    for i in range(len(rows)):
        (result,) = session.run(wanted, {name: each[i] for name, each in feeds.items()})
        if isinstance(result, list):
            result = [result[0][key] for key in sorted(result[0])]
        results.append(np.ravel(result))
    return np.array(results)


def run_onnxruntime(file: Path, case: Case, rows: Array) -> dict[str, Array]:
    """The first output at each level of optimisation that can load the file."""
    answers = {}
    for name, level in LEVELS.items():
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = level
        options.intra_op_num_threads = 1
        try:
            answers[name] = run_session(onnxruntime.InferenceSession(file, options), case, rows)
        except Exception as error:
            if "onnxruntime" not in type(error).__module__:
                raise
    return answers


def require(holds: Array, what: str, boxes: Boxes, outputs: Array, bounds: Bounds) -> None:
    if not holds.all():
        box, sample, k = np.argwhere(~holds)[0]
        raise Mismatch(
            f"{what}: output {k} is {outputs[box, sample, k]} at"
            f" {boxes.points()[box, sample, :4].tolist()}, in a box of radius"
            f" {boxes.radius[box].max():.2g}. Smalto has {bounds.value[box, k]} at the middle,"
            f" and [{bounds.lo[box, k]}, {bounds.hi[box, k]}]"
        )


def check_answer(name: str, answer: Array, case: Case, boxes: Boxes, bounds: Bounds) -> None:
    answer = np.asarray(answer).reshape(len(boxes.middle), SAMPLES, -1)
    if answer.shape[2] != bounds.lo.shape[1]:
        raise Mismatch(f"{name} gives {answer.shape[2]} outputs, and Smalto {bounds.lo.shape[1]}")
    if case.labels is None:
        choice = answer.argmax(axis=2)
    else:
        matches = answer == np.array(case.labels, dtype=answer.dtype)
        if not matches.any(axis=2).all():
            raise Mismatch(f"{name} gives a label that the file does not list")
        choice = matches.argmax(axis=2)
        answer = choice[:, :, None] if isinstance(case.labels[0], str) else answer
    y = answer.astype(np.float64)
    lo, hi = bounds.lo[:, None], bounds.hi[:, None]
    unbounded = (lo == -np.inf) & (hi == np.inf)
    require((lo <= y) & (y <= hi) | unbounded, f"{name} leaves the range", boxes, y, bounds)

    terms = np.einsum("bki,bsi->bsk", bounds.terms.astype(np.longdouble), boxes.symbols)
    off = np.abs(y - (bounds.centre[:, None] + terms))
    require(~(off > bounds.error[:, None]), f"{name} leaves the affine form", boxes, y, bounds)

    possible = np.take_along_axis(bounds.possible, choice, axis=1)[:, :, None]
    require(possible, f"{name} makes a choice that is ruled out", boxes, y, bounds)
    if case.breaks_ties and case.labels is not None and name in LEVELS:
        require(y[:, :1] == bounds.value[:, None], f"{name} chooses otherwise", boxes, y, bounds)


def narrow_points(case: Case, boxes: Boxes, bounds: Bounds) -> Array:
    """For each box that is a point, whether the bounds say nearly all."""
    size = np.maximum(np.abs(bounds.value).max(axis=1), 1)
    width = (bounds.hi - bounds.lo).max(axis=1)
    return (width <= (1e-3 * size if case.labels is None else 0))[boxes.radius.max(axis=1) == 0]


def compare(probe: Path, file: Path, random: Random, case: Case) -> Array | None:
    """What narrow_points gives; None if onnxruntime cannot run the model."""
    boxes = lay_boxes(random, case)
    rows = boxes.points().reshape(-1, boxes.middle.shape[1])
    answers = run_onnxruntime(file, case, rows)
    if not answers:
        return None
    bounds = ask_probe(probe, file, boxes)
    for name, answer in (answers | {name: run(rows) for name, run in case.peers.items()}).items():
        check_answer(name, answer, case, boxes, bounds)
    # With the bounds narrow, this compares the values at points.
    own = bounds.value[:, None]
    inside = ~((own < bounds.lo[:, None]) | (own > bounds.hi[:, None]))
    require(inside, "Smalto's own value leaves the range", boxes, own, bounds)
    return narrow_points(case, boxes, bounds)


def save(random: Random, model: onnx.ModelProto, folder: Path) -> Path:
    file = folder / "model.onnx"
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    external = chance(random, 0.1)
    onnx.save(copy, file, save_as_external_data=external, location="weights", size_threshold=100)
    return file


def check_kind(probe: Path, kind: str, seeds: range, operators: Counter[str]) -> Iterator[str]:
    """Yields the faults, and counts the operators of the models that were compared."""
    compared = refused = 0
    narrow: list[bool] = []
    for seed in seeds:
        random = np.random.default_rng(seed)
        case = KINDS[kind](random)
        try:
            with tempfile.TemporaryDirectory() as folder:
                found = compare(probe, save(random, case.model, Path(folder)), random, case)
        except (Refused, Mismatch) as fault:
            refused += isinstance(fault, Refused)
            if isinstance(fault, Mismatch) or not case.doubtful:
                onnx.save(case.model, probe.parent / f"{kind}-{seed}.onnx")
                yield f"{kind}:{seed}:1 {type(fault).__name__}: {fault}"
            continue
        if found is not None:
            compared += 1
            narrow += found.tolist() if case.narrow else []
            operators.update({node.op_type for node in case.model.graph.node})
    share = sum(narrow) / max(len(narrow), 1)
    print(
        f"{kind}: {len(seeds)} drawn, {compared} agree, {refused} refused;"
        f" narrow at {share:.0%} of {len(narrow)} points"
    )
    if len(seeds) >= 100 and compared < LEAST_COMPARED[kind] * len(seeds):
        yield f"{kind}: too few models were compared"
    if len(seeds) >= 100 and share < LEAST_NARROW:
        yield f"{kind}: the bounds are wide at too many points"


def documented_operators() -> set[str]:
    manual = (Path(__file__).parents[2] / "docs" / "networks.md").read_text()
    known = {schema.name for schema in onnx.defs.get_all_schemas()}
    table = re.search(r"## ONNX operators\n.*?((?:^\|[^\n]*\n)+)", manual, re.DOTALL | re.MULTILINE)
    assert table, "docs/networks.md has no table of operators"
    return known & set(re.findall(r"`(\w+)`", table[1]))


def main(probe: Path, requests: list[str]) -> int:
    warnings.simplefilter("ignore")
    onnxruntime.set_default_logger_severity(4)
    operators: Counter[str] = Counter()
    faults = 0
    for request in requests or USUAL:
        kind, first, count = request.split(":")
        for fault in check_kind(probe, kind, range(int(first), int(first) + int(count)), operators):
            print(fault, flush=True)
            faults += 1
    if not requests and (rare := sorted(n for n in documented_operators() if operators[n] < 5)):
        print("Too few models were compared that have", ", ".join(rare))
        faults += 1
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2:]))
