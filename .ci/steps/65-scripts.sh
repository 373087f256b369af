#!/bin/bash
# The Python and shell scripts.
ruff check .
ruff format --check .
# Folders hold modules of the same name, so mypy takes one at a time.
git ls-files '*.py' | xargs -r dirname | sort -u | while read -r folder; do
    mypy "$folder"/*.py
done
git ls-files '*.sh' .ci/run | xargs shellcheck
