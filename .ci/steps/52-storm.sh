#!/bin/bash
# Storm checks fresh exports. Its package is large, so it has a virtual environment of its own.
venv=$SMALTO_VENV-storm
[[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
"$venv/bin/pip" install --quiet --disable-pip-version-check stormpy==2.0.0
"$venv/bin/python" -c 'import stormpy'
make -s all
"$venv/bin/python" -B tests/reference/storm.py build
