"""Has Storm check fresh exports. It needs stormpy 2, which the CI step `storm` installs."""

import importlib
import importlib.util
import sys
from pathlib import Path

from _exports import compare


def check(folder: Path) -> list[list[float]]:
    stormpy = importlib.import_module("stormpy")
    model = stormpy.build_model_from_drn[stormpy.Interval](str(folder / "model.drn"))
    properties = stormpy.parse_properties((folder / "model.props").read_text())
    mode = stormpy.UncertaintyResolutionMode.COOPERATIVE
    results = [
        stormpy.model_checking(model, each, uncertainty_resolution_mode=mode) for each in properties
    ]
    return [[result.get_value(state) for state in range(model.nr_states)] for result in results]


def main(build: Path) -> int:
    if importlib.util.find_spec("stormpy") is None:
        print("Skipped: Storm's check of the exports, since this Python has no stormpy.")
        return 0
    return int(not compare(build, "drn", check))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
