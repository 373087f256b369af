#!/bin/bash
# No warning from either compiler, and the tests pass with clang too.
make -s -j"$(nproc)" BUILD=build/gcc CC=gcc CFLAGS='-O2 -Werror' test-programs
make -s BUILD=build/clang CC=clang CFLAGS='-O2 -Werror' test
