"""Runs the commands that the manual shows: run_commands.py BUILD_DIR

Each page's `sh` blocks run in order, in a scratch copy of the models. A block that needs another
program (make, PRISM, MPI, a training run) is only listed. A `json` block whose preceding line ends
in `NAME.json`: is first saved under that name.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

BLOCK = re.compile(r"(?:`(\w+\.json)`:\n\n)?^```(sh|json)\n(.*?)^```", re.MULTILINE | re.DOTALL)
OURS = re.compile(r"(build/)?smalto |eval ")


def run_page(page: Path, program: Path, scratch: Path) -> int:
    for folder in ("models", "prism_export"):
        shutil.copytree(folder, scratch / folder)
    (scratch / "build").mkdir()
    (scratch / "build/smalto").symlink_to(program)
    env = os.environ | {"PATH": f"{scratch / 'build'}:{os.environ['PATH']}"}
    ran = 0
    for name, language, text in BLOCK.findall(page.read_text()):
        if language == "json":
            if name:
                (scratch / name).write_text(text)
        elif all(OURS.match(line) for line in text.replace("\\\n", "").splitlines()):
            command = ["bash", "-euo", "pipefail", "-c", text]
            done = subprocess.run(command, cwd=scratch, env=env, capture_output=True, text=True)
            if done.returncode != 0:
                sys.exit(f"{page}: status {done.returncode} from\n{text}{done.stderr}")
            ran += 1
        else:
            print(f"{page}: not run here: {text.splitlines()[0]}", flush=True)
    return ran


def main(build: str) -> None:
    pages = subprocess.check_output(["git", "ls-files", "*.md"], text=True).splitlines()
    ran = 0
    for page in pages:
        with tempfile.TemporaryDirectory() as scratch:
            ran += run_page(Path(page), Path(build, "smalto").resolve(), Path(scratch))
    assert ran > 0
    print(f"{ran} blocks of commands ran as shown")


if __name__ == "__main__":
    main(sys.argv[1])
