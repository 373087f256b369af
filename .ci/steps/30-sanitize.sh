#!/bin/bash
# The tests under ASan and UBSan. A report exits with 99, which no test expects of the program.
export ASAN_OPTIONS=exitcode=99:allocator_may_return_null=1
export UBSAN_OPTIONS=exitcode=99:print_stacktrace=1
export LSAN_OPTIONS=suppressions=$PWD/.ci/leaks.supp:print_suppressions=0
make -s BUILD=build/sanitize CC=gcc test \
    CFLAGS='-O1 -g -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all'
