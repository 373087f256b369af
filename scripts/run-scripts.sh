#!/bin/sh
# Usage: run-scripts.sh BUILD_DIR REFERENCE_DIR SCRIPT...
# Runs each shell or Python script with the two folders, and fails at the end if any of them did.
set -eu

build=$1 reference=$2
shift 2
if [ ! -d "$reference" ]; then
    echo "The reference material is not in $reference. Name its folder with REFERENCE=DIR." >&2
    exit 2
fi
if [ $# -eq 0 ]; then
    echo "There is no such script to run." >&2
    exit 2
fi

failed=
for script in "$@"; do
    printf '\n## %s\n\n' "$script"
    case $script in
    *.py) interpreter=${PYTHON:-python3} ;;
    *) interpreter=bash ;;
    esac
    "$interpreter" "$script" "$build" "$reference" || failed="$failed $script"
done
if [ -n "$failed" ]; then
    echo "Failed:$failed" >&2
    exit 1
fi
