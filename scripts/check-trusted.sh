#!/bin/bash
# Usage: scripts/check-trusted.sh BUILD
# Counts the lines of the files that docs/architecture.md lists as trusted. Fails if one of them, as
# built in BUILD, uses a file that is neither listed nor named below.
set -euo pipefail
build=$(realpath "$1")
cd src

# The files of a row, with their headers. A pattern that matches nothing is an error.
files_of() {
    tr -d '`' <<<"$1" | xargs -n 1 | sed 's/,$//' | while read -r pattern; do
        bash -O nullglob -c "printf '%s\n' $pattern.[ch]" | grep . ||
            { echo "No file is $pattern" >&2 && exit 1; }
    done
}

trusted=()
while IFS='|' read -r _ part patterns _; do
    files=$(files_of "$patterns")
    mapfile -t -O "${#trusted[@]}" trusted <<<"$files"
    printf '%6d %s\n' "$(xargs cat <<<"$files" | wc -l)" "$part"
done < <(sed -n '/^## What must be trusted/,/^## /p' ../docs/architecture.md | grep '^| .* | `')

symbols() {
    grep '\.c$' | sed "s|^|$build/src/|; s|c$|o|" |
        xargs -d '\n' nm --portability --extern-only "$1" | awk 'NF > 1 { print $1 }' | sort -u
}
used=$(printf '%s\n' "${trusted[@]}" | symbols --undefined-only)
readers='system/(load|identity)'
simulations='system/run|analysis/(audit|counterexample|simulate|tolerance_audit)'
limits='analysis/verify_(memory|options)'
others=$(find -- * -name '*.c' | grep -vE "/steer/|^(base/|cli/|$readers|$simulations|$limits)" |
    grep -vxFf <(printf '%s\n' "${trusted[@]}") | symbols --defined-only)
if comm -12 <(echo "$used") <(echo "$others") | grep .; then
    echo "Trusted files use the names above, which are in no trusted file"
    exit 1
fi
