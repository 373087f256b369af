#!/bin/bash
# The README's test command.
make setup test
