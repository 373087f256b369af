"""One model to compare, as the generators hand it over."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar

import numpy as np
import onnx

Array: TypeAlias = Any
Random: TypeAlias = Any
Item = TypeVar("Item")


@dataclass
class Case:
    model: onnx.ModelProto
    # Rows of inputs, about which the boxes are laid. Where they lie on a threshold, all the better.
    anchors: Array
    # If the first output is a choice: what it is for each score.
    labels: Sequence[int | float | str] | None = None
    # Smalto's choice at a point must be onnxruntime's, even on a tie.
    breaks_ties: bool = False
    # Runtimes may differ on it, or it is beyond the manual, so a refusal is right too.
    doubtful: bool = False
    # Its bounds at most points must be narrow.
    narrow: bool = True
    # Other implementations, from rows of inputs to the first output.
    peers: dict[str, Callable[[Array], Array]] = field(default_factory=dict)


def pick(random: Random, items: Sequence[Item]) -> Item:
    return items[int(random.integers(len(items)))]


def chance(random: Random, probability: float) -> bool:
    return bool(random.random() < probability)


def near_thresholds(random: Random, model: onnx.ModelProto, rows: Array) -> Array:
    """Moves most features of the rows onto a threshold of the model's trees, or next to one."""
    rows = np.array(rows, np.float64)
    for node in model.graph.node:
        lists = {each.name: each for each in node.attribute}
        if "nodes_values" not in lists:
            continue
        thresholds = np.array(lists["nodes_values"].floats)
        features = np.array(lists["nodes_featureids"].ints)
        tests = (np.array(lists["nodes_modes"].strings) != b"LEAF") & np.isfinite(thresholds)
        for row, feature in np.ndindex(rows.shape):
            own = thresholds[tests & (features == feature)]
            if len(own) > 0 and chance(random, 0.6):
                nudge = pick(random, [0, 0, 1e-9, -1e-9, 2e-8, -2e-8, 1e-7, -1e-7])
                rows[row, feature] = pick(random, own) * (1 + nudge)
    return rows
