#!/bin/bash
# The comparisons with the reference material, and with Storm. Its package is large, so it has a
# virtual environment of its own.
venv=$SMALTO_VENV-storm
[[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
"$venv/bin/pip" install --quiet --disable-pip-version-check stormpy==2.0.0
"$venv/bin/python" -c 'import stormpy'
PYTHON=$venv/bin/python make -s test-reference
