"""Runs the commands that the manual shows: run_commands.py BUILD_DIR

Each page's `sh` blocks run in order, in a scratch copy of the sources and the build. A command that
needs PRISM or a training run is skipped, and reported. A `json` block whose preceding line ends in
`NAME.json`: is first saved under that name.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

BLOCK = re.compile(r"(?:`(\w+\.json)`:\n\n)?^```(sh|json)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# Commands that cannot run here, and why. The rest of their block may depend on them.
NEEDS = {
    "prism ": "PRISM",
    "python3 -m venv": "a training run",
    "build/training/": "a training run",
}
TEST_COMMAND = "make setup test"  # CI's first step.
ON_THIS_MACHINE = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
}


def runnable(page: Path, block: str) -> list[str]:
    commands = []
    need = None
    for command in block.replace("\\\n", "").splitlines():
        need = need or next((NEEDS[start] for start in NEEDS if command.startswith(start)), None)
        if need is not None:
            print(f"Skipped: {page}, since it needs {need}: {command}", flush=True)
        elif command != TEST_COMMAND:
            commands.append(command)
    return commands


def copy_project(scratch: Path, build: Path, with_sources: bool) -> None:
    """Times are kept, so that make builds nothing again."""
    wanted = [] if with_sources else ["models", "prism_export"]
    for name in subprocess.check_output(["git", "ls-files", *wanted], text=True).splitlines():
        (scratch / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(name, scratch / name)
    (scratch / "build").mkdir()
    parts = ["generated", "src", "compile-flags"] if with_sources else []
    subprocess.run(
        ["cp", "-a", *(build / part for part in ["smalto", *parts]), scratch / "build"], check=True
    )


def run_page(page: Path, build: Path, scratch: Path) -> int:
    blocks = BLOCK.findall(page.read_text())
    copy_project(scratch, build, any("make " in text for _, _, text in blocks))
    env = os.environ | ON_THIS_MACHINE | {"PATH": f"{scratch / 'build'}:{os.environ['PATH']}"}
    ran = 0
    for name, language, text in blocks:
        if language == "json":
            if name:
                (scratch / name).write_text(text)
            continue
        commands = runnable(page, text)
        shell = ["bash", "-euo", "pipefail", "-c", "\n".join(commands)]
        done = subprocess.run(shell, cwd=scratch, env=env, capture_output=True, text=True)
        if done.returncode != 0:
            sys.exit(f"{page}: status {done.returncode} from\n{text}{done.stderr}")
        ran += len(commands)
    return ran


def main(build: str) -> None:
    pages = subprocess.check_output(["git", "ls-files", "*.md"], text=True).splitlines()
    ran = 0
    for page in pages:
        with tempfile.TemporaryDirectory() as scratch:
            ran += run_page(Path(page), Path(build), Path(scratch))
    assert ran > 0
    print(f"{ran} commands ran as shown")


if __name__ == "__main__":
    main(sys.argv[1])
