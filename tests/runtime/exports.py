"""Exports of what scikit-learn, XGBoost and LightGBM fit to random data."""

from typing import Any

import lightgbm
import numpy as np
import onnx
import onnxmltools
import skl2onnx
import xgboost
from case import Array, Case, Random, chance, near_thresholds, pick
from onnxmltools.convert.common.data_types import FloatTensorType
from sklearn import ensemble, neural_network, pipeline, preprocessing, tree

SCALERS = ["StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler"]
VOTERS = ["DecisionTree", "RandomForest", "ExtraTrees"]
BOOSTERS = ["GradientBoosting", "HistGradientBoosting"]


def new_estimator(random: Random, family: str, task: str) -> Any:
    seed = int(random.integers(1000))
    count = pick(random, [2, 6, 10, 10, 20])
    if family == "XGB":
        return getattr(xgboost, family + task)(n_estimators=count, n_jobs=1, random_state=seed)
    if family == "LGBM":
        small = {"min_child_samples": 3, "min_data_per_group": 3, "cat_smooth": 1}
        return getattr(lightgbm, family + task)(n_estimators=count, n_jobs=1, verbose=-1, **small)
    if family == "MLP":
        widths = random.integers(1, 20, size=random.integers(1, 3)).tolist()
        function = pick(random, ["relu", "tanh", "logistic", "identity"])
        return getattr(neural_network, family + task)(
            hidden_layer_sizes=widths, activation=function, max_iter=5, random_state=seed
        )
    if family == "HistGradientBoosting":
        return getattr(ensemble, family + task)(max_iter=count, min_samples_leaf=5)
    depth = pick(random, [2, 4, None])
    if family == "DecisionTree":
        return getattr(tree, family + task)(max_depth=depth, random_state=seed)
    return getattr(ensemble, family + task)(n_estimators=count, max_depth=depth, random_state=seed)


def draw_targets(random: Random, rows: Array, classes: int, text: bool) -> Array:
    """So noisy that the trees of a forest often tie."""
    signal = np.sin(rows @ random.normal(size=rows.shape[1])) + random.normal(size=len(rows)) / 2
    if classes == 0:
        return signal
    ranks = signal.argsort().argsort() * classes // len(rows)
    return np.array(["up", "down", "left", "right"])[ranks] if text else ranks


def export(random: Random, family: str, fitted: Any, final: Any, rows: Array) -> onnx.ModelProto:
    inputs = [("x", FloatTensorType([None, rows.shape[1]]))]
    if family == "XGB":
        return onnxmltools.convert_xgboost(fitted, initial_types=inputs)
    if family == "LGBM":
        return onnxmltools.convert_lightgbm(
            fitted, initial_types=inputs, zipmap=chance(random, 0.5)
        )
    options = {"zipmap": chance(random, 0.5)} if hasattr(final, "classes_") else {}
    if options and family in BOOSTERS:
        options["raw_scores"] = chance(random, 0.2)
    return skl2onnx.to_onnx(fitted, rows[:1], options={id(final): options})


def draw(random: Random) -> Case:
    family = pick(random, [*VOTERS, *VOTERS, *BOOSTERS, *BOOSTERS, "MLP", "XGB", "LGBM"])
    own = family not in ("XGB", "LGBM")
    # skl2onnx ends a network for two classes with arithmetic that Smalto does not read.
    classes = pick(random, [0, 3, 4] + [2, 2] * (family != "MLP"))
    rows = random.normal(size=(80, random.integers(1, 5)))
    rows[:, 0] = np.floor(np.abs(rows[:, 0]) * 4) if chance(random, 0.5) else rows[:, 0]
    categorical = family == "LGBM" and bool(np.all(rows[:, 0] % 1 == 0))
    text = family not in ("XGB", "MLP") and chance(random, 0.3)
    targets = draw_targets(random, rows, classes, text)
    if family != "MLP" and not categorical and chance(random, 0.2):
        rows[:, -1] = 1.7e9 + 1e3 * rows[:, -1]
    # onnxruntime cannot load what skl2onnx writes for trees in double precision.
    double = family == "MLP" and classes == 0 and chance(random, 0.5)
    rows = rows.astype(np.float64 if double else np.float32)

    final = new_estimator(random, family, "Classifier" if classes > 0 else "Regressor")
    scaler = (
        getattr(preprocessing, pick(random, SCALERS))() if own and chance(random, 0.4) else None
    )
    training = rows.copy()
    if family in ("HistGradientBoosting", "XGB", "LGBM") and chance(random, 0.3):
        training[targets == targets[0], 0] = np.nan
    fitted = pipeline.make_pipeline(scaler, final) if scaler else final
    fitted.fit(training, targets, **({"categorical_feature": [0]} if categorical else {}))
    model = export(random, family, fitted, final, rows)

    anchors = near_thresholds(random, model, scaler.transform(rows[:16]) if scaler else rows[:16])
    anchors = scaler.inverse_transform(anchors) if scaler else anchors
    case = Case(model, anchors, breaks_ties=not scaler and family != "MLP")
    if classes > 0 and chance(random, 0.35):
        model.graph.output.reverse()
        case.doubtful = any(node.op_type == "Mul" for node in model.graph.node) and not scaler
    elif classes > 0:
        case.labels = final.classes_.tolist()
        # Only for these does the file keep what decides the library's own answer.
        if family in VOTERS and not scaler:
            case.peers["scikit-learn"] = fitted.predict
    return case
