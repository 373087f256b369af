#!/bin/bash
# Random graphs and exports against onnxruntime, in a virtual environment of their own.
venv=$SMALTO_VENV-onnxruntime
[[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
"$venv/bin/pip" install --quiet --disable-pip-version-check -r tests/runtime/requirements.txt
make -s -j"$(nproc)" build/tests/probe
OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 "$venv/bin/python" -B tests/runtime/compare.py build/tests/probe
