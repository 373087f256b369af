#!/bin/bash
# The commands in the manual run as shown.
make -s -j"$(nproc)"
python3 -B tests/manual/run_commands.py build
