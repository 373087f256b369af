"""Random tree ensembles, with every attribute and the special cases that no exporter writes."""

from typing import Any

import numpy as np
from case import Array, Case, Random, chance, near_thresholds, pick
from onnx import TensorProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator

MODES = ["BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", "BRANCH_EQ", "BRANCH_NEQ"]
TRANSFORMS = ["NONE", "SOFTMAX", "LOGISTIC"] * 3 + ["SOFTMAX_ZERO", "PROBIT"]
LABELS: list[list[Any]] = [[0, 1, 2, 3, 4], [7, -2, 3, 1, 0], list("edcba")]
NODE_LISTS = ["treeids", "nodeids", "featureids", "modes", "values", "truenodeids", "falsenodeids"]


def grow(random: Random, tree: int, rows: Array, modes: list[str]) -> list[list[Any]]:
    """A tree's nodes, as rows of NODE_LISTS. The root comes first."""
    nodes: list[list[Any]] = []
    # onnxruntime wants each node's number to be below the count of all nodes.
    spacing = pick(random, [1, 2]) if tree >= 5 else 1

    def add(depth: int) -> int:
        node: list[Any] = [
            tree,
            len(nodes) * spacing,
            0,
            "LEAF",
            pick(random, [0.0, 0.0, 0.5]),
            0,
            0,
        ]
        nodes.append(node)
        if depth > 0 and (chance(random, 0.8) or (tree, len(nodes)) == (0, 1)):
            feature = int(random.integers(rows.shape[1]))
            threshold = pick(random, [*rows[:, feature], *rows[:, feature], np.inf, -np.inf])
            node[2:] = feature, pick(random, modes), threshold, add(depth - 1), add(depth - 1)
        return int(node[1])

    add(int(random.integers(1, 5)))
    later = random.permutation(len(nodes) - 1) + 1 if chance(random, 0.2) else range(1, len(nodes))
    return [nodes[0], *(nodes[i] for i in later)]


def weigh(random: Random, style: str, trees: int, columns: int) -> Array:
    """One leaf's weights."""
    if style == "votes":
        return np.eye(max(columns, 2))[random.integers(max(columns, 2)), :columns] / trees
    if style == "shares":
        return random.dirichlet(np.ones(max(columns, 2)))[:columns] / trees
    if style == "steps":
        return random.integers(-3, 4, size=columns) / pick(random, [4, 10])
    return random.normal(size=columns) * pick(random, [1, 1, 1, 1000])


def draw_lists(
    random: Random, rows: Array, prefix: str, columns: list[int], odd: bool
) -> dict[str, Any]:
    count = pick(random, [1, 1, 1, 2, 3, 6, 10, 30])
    modes = pick(random, [MODES, MODES[:4], [pick(random, MODES)]])
    nodes = [node for tree in range(count) for node in grow(random, tree, rows, modes)]
    style = pick(random, ["votes", "shares", "steps", "margins"])
    kept = pick(random, [1, 1, 0.6, 0.9]) if odd else 1
    weights = [
        (node[0], node[1], column, weight)
        for node in nodes
        if node[3] == "LEAF"
        for column, weight in zip(columns, weigh(random, style, count, len(columns)), strict=True)
        if chance(random, kept)
    ] or [(0, next(node[1] for node in nodes if node[3] == "LEAF"), 0, 1.0)]
    if odd and chance(random, 0.05):
        weights.append(weights[0])
    lists = {f"nodes_{name}": [node[i] for node in nodes] for i, name in enumerate(NODE_LISTS)}
    for i, name in enumerate(["treeids", "nodeids", "ids", "weights"]):
        lists[f"{prefix}_{name}"] = [weight[i] for weight in weights]
    if chance(random, 0.5):
        lists["nodes_missing_value_tracks_true"] = random.integers(2, size=len(nodes)).tolist()
        lists["nodes_hitrates"] = [1.0] * len(nodes)
    return lists


def draw(random: Random) -> Case:
    type = pick(random, [TensorProto.FLOAT] * 5 + [TensorProto.DOUBLE] * 2 + [TensorProto.INT64])
    classifies = type == TensorProto.INT64 or chance(random, 0.7)
    rows = random.normal(size=(10, random.integers(1, 4))) * pick(random, [1, 1, 1e9])
    if type == TensorProto.INT64 or chance(random, 0.3):
        rows = np.round(rows * 2)
    scores = pick(random, [2, 2, 2, 3, 3, 5] if classifies else [1, 1, 2, 3])
    odd = chance(random, 0.6)
    columns = [0] if classifies and scores == 2 else list(range(scores))
    if odd and classifies:
        columns = pick(random, [columns, columns, [0, 1], [0, 1], [1]])
    settings = draw_lists(random, rows, "class" if classifies else "target", columns, odd)
    usual = ["NONE", "NONE", "SOFTMAX"] if len(columns) > 1 else ["NONE"]
    settings["post_transform"] = pick(random, TRANSFORMS if odd and chance(random, 0.6) else usual)
    if bases := pick(
        random, [0, 0, 0, scores, scores, 2 if scores == 2 else 0, 1] if odd else [0, len(columns)]
    ):
        settings["base_values"] = (random.integers(-5, 6, size=bases) / 10).tolist()
    labels: list[Any] | None = None
    if classifies:
        labels = pick(random, LABELS)[:scores]
        settings["classlabels_" + ("strings" if labels[0] == "e" else "int64s")] = labels
    else:
        settings["n_targets"] = scores
        settings["aggregate_function"] = pick(random, ["SUM", "AVERAGE"] * 4 + ["MIN", "MAX"] * odd)
    twins = type == TensorProto.DOUBLE and chance(random, 0.5)
    for name in ["nodes_values", "class_weights", "target_weights", "base_values"] * twins:
        if name in settings:
            settings[name + "_as_tensor"] = numpy_helper.from_array(np.array(settings.pop(name)))

    outputs = [helper.make_tensor_value_info("scores", TensorProto.FLOAT, None)]
    if labels:
        label_type = TensorProto.STRING if labels[0] == "e" else TensorProto.INT64
        outputs.insert(0, helper.make_tensor_value_info("label", label_type, None))
    operator = "TreeEnsemble" + ("Classifier" if classifies else "Regressor")
    names = [each.name for each in outputs]
    node = helper.make_node(operator, ["x"], names, domain="ai.onnx.ml", **settings)
    if chance(random, 0.4):
        outputs, labels = outputs[::-1], None
    x = helper.make_tensor_value_info("x", type, ["batch", rows.shape[1]])
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 3)]
    graph = helper.make_graph([node], "random", [x], outputs)
    model = helper.make_model(graph, opset_imports=opsets, ir_version=10)

    anchors = rows if type == TensorProto.INT64 else near_thresholds(random, model, rows)
    case = Case(model, anchors, labels, breaks_ties=True, doubtful=odd)
    if has_reference(settings, scores):
        kind = helper.tensor_dtype_to_np_dtype(type)
        evaluator = ReferenceEvaluator(model)
        case.peers["the reference evaluator"] = lambda inputs: evaluator.run(
            None, {"x": inputs.astype(kind)}
        )[0]
    return case


def has_reference(settings: dict[str, Any], scores: int) -> bool:
    """Whether ONNX's evaluator runs these trees, and Smalto claims to cover it."""
    if "nodes_values" not in settings:
        return False
    prefix = "class" if "class_ids" in settings else "target"
    weighted = set(zip(settings[f"{prefix}_treeids"], settings[f"{prefix}_nodeids"], strict=True))
    plain = settings["post_transform"] == "NONE"
    # It takes a raw margin for a probability, unlike onnxruntime and scikit-learn.
    margin = prefix == "class" and scores == 2 and plain and min(settings["class_weights"]) < 0
    complete = len(weighted) == settings["nodes_modes"].count("LEAF")
    return complete and not margin and (plain or prefix == "class")
