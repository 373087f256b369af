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
# Each thread checks its rounding as it enters a parallel region.
while read -r file; do
    if [[ $(grep -c 'omp parallel' "$file") != $(grep -c 'invariant_check_rounding()' "$file") ]]; then
        echo "$file has a parallel region that does not call invariant_check_rounding" && status=1
    fi
done < <(grep -rl 'omp parallel' src)
exit "$status"
