#!/bin/bash
# The comparisons with the reference material.
make -s test-reference
