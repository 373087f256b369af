#!/bin/sh
# Checks that every reference network loads and reproduces its recorded outputs.
# Usage: networks.sh BUILD_DIR REFERENCE_DIR
set -eu

smalto=$1/smalto
checked=0
failed=0

check() {
    network=$1
    shift
    checked=$((checked + 1))
    if ! report=$("$smalto" inspect "$network" --compare "${network%.*}.io.csv" "$@" 2>&1); then
        printf '%s\n' "$report"
        failed=$((failed + 1))
    fi
}

for file in "$2"/policies/*.onnx "$2"/arch/*.onnx; do
    check "$file" --tolerance 1e-5
done
# The recordings are of the ONNX twins. The VerticalCAS twins leave out the header's scaling, and
# the other .nnet files hold weights that were rounded to five decimals.
for file in "$2"/arch/*.nnet; do
    case ${file##*/} in
    vcas_*) check "$file" --no-scaling --tolerance 1e-6 ;;
    *) check "$file" --tolerance 5e-4 ;;
    esac
done

echo "networks: $checked checked, $failed failed"
[ "$failed" -eq 0 ]
