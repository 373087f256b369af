"""Has PRISM check fresh exports in both of its formats, if `prism` is on the PATH."""

import shutil
import subprocess
import sys
from pathlib import Path

from _exports import compare, count_properties


def check(folder: Path) -> list[list[float]]:
    explicit = (folder / "model.tra").exists()
    model = ["-importmodel", "model.tra,lab,sta"] if explicit else ["model.prism"]
    found = []
    for number in map(str, range(1, count_properties(folder) + 1)):
        vector = folder / f"vector{number}.txt"
        options = ["model.props", "-explicit", "-prop", number, "-exportvector", vector.name]
        printed = subprocess.run(
            ["prism", *model, *options], cwd=folder, check=True, capture_output=True, text=True
        )
        # PRISM's exit status is often 0 after an error.
        if "Error" in printed.stdout or not vector.exists():
            sys.exit(printed.stdout)
        found.append([float(value) for value in vector.read_text().split()])
    return found


def main(build: Path) -> int:
    if shutil.which("prism") is None:
        print("Skipped: PRISM's check of the exports, since prism is not on the PATH.")
        return 0
    agreed = [compare(build, file_format, check) for file_format in ("prism", "prism-language")]
    return int(not all(agreed))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
