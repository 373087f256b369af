#!/bin/bash
# Each folder of src/ includes only those before it, and only the last prints or exits.
layers=(base numeric expr policy markov system abstraction analysis report api cli)
status=0
for folder in src/*/; do
    [[ " ${layers[*]} " == *" $(basename "$folder") "* ]] || { echo "$folder is no layer" && status=1; }
done
for ((i = 0; i + 1 < ${#layers[@]}; i++)); do
    later=$(IFS='|' && echo "${layers[*]:i+1}")
    if grep -rnE --include='*.[ch]' -e "#include \"($later)/" \
        -e '\b(printf|puts|perror|exit|abort)\(|[( ]std(out|err)\b' "src/${layers[i]}"; then
        status=1
    fi
done
# The program is a client of the public library, whose headers stand alone and are all exported.
others() {
    grep -rnE '^\s*#\s*include' "$1" | grep -vE "#include (\"($2)/[a-z_]+\.h\"|<(sys/)?[a-z]+\.h>)$"
}
if others src/cli 'cli|smalto' || others include smalto; then
    status=1
fi
make -s -j"$(nproc)" build/smalto-shared
if grep -hv '^typedef' include/smalto/*.h | grep -oP '\bsmalto_\w+(?=\()' |
    grep -vxFf <(nm --dynamic --defined-only --format=just-symbols build/libsmalto.so.*); then
    echo "These are declared, and the library does not export them." && status=1
fi
# Data flows one way: the report runs no analysis.
scripts/check-report.sh build || status=1
# Each thread checks its rounding as it enters a parallel region.
while read -r file; do
    if [[ $(grep -c 'omp parallel' "$file") != $(grep -c 'invariant_check_rounding()' "$file") ]]; then
        echo "$file has a parallel region that does not call invariant_check_rounding" && status=1
    fi
done < <(grep -rl 'omp parallel' src)
scripts/check-kinds.sh || status=1
scripts/check-calls.sh build || status=1
scripts/check-trusted.sh build || status=1
exit "$status"
