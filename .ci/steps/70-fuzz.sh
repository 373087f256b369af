#!/bin/bash
# A short, seeded run of each fuzzer, from the seeds alone.
rm -rf build/fuzz/corpus
make -s fuzz FUZZ_OPTIONS='-seed=1 -runs=50000 -max_total_time=30'
