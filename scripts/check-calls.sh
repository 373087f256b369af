#!/bin/bash
# Usage: scripts/check-calls.sh BUILD
# Fails, and names the files, if source files that were built in BUILD use each other in a circle.
set -euo pipefail
circles=$(find src -name '*.c' | while read -r source; do
    [[ ! -f $1/${source%.c}.o ]] || echo "$1/${source%.c}.o"
done | xargs nm --print-file-name --extern-only --portability |
    awk '$3 == "U" { user[++count] = $1; name[count] = $2; next }
        { home[$2] = $1 }
        END { for (i = 1; i <= count; i++) if (name[i] in home) print user[i], home[name[i]] }' |
    sed "s|$1/||g; s|\.o:|.c|g" | sort -u | LC_ALL=C tsort 2>&1 >/dev/null) && exit 0
awk '/loop:$/ { printf "\nA circle:"; next } { printf " %s", $2 } END { print "" }' <<<"$circles" | sort -u
exit 1
