#!/bin/bash
# Fails, and shows the lines, if a source file outside src/system/faults and src/system/noises names a
# fault kind or a noise law: by its row, by its place in the table, or by comparing its name.
set -euo pipefail
rows=(src/system/faults/*.c src/system/noises/*.c)
either() { sort -u | paste -sd '|'; }
symbols=$(sed -nE 's/^const (fault_kind|noise_law) (\w+) = .*/\2/p' "${rows[@]}" | either)
kinds=$(sed -nE 's/^ +\.name = "(\w+)",$/\1/p' "${rows[@]}" | either)
laws=$(sed -nE 's/^ +\.key = "(\w+)",$/\1/p' "${rows[@]}" | either)
[[ -n $symbols && -n $kinds && -n $laws ]] || { echo "found no rows in ${rows[*]}" && exit 1; }
! grep -rnE --include='*.[ch]' --exclude-dir=faults --exclude-dir=noises \
    -e "\b($symbols)\b" -e '(fault_kind|noise_law)_at\([0-9]' \
    -e "kind\b.*\"($kinds)\"|\"($kinds)\".*\bkind\b" -e "law\b.*\"($laws)\"|\"($laws)\".*\blaw\b" src
