#!/bin/bash
# The reports, driven in a headless Chromium.
sh scripts/install-packages.sh chromium
make -s -j"$(nproc)"
python3 -B tests/browser/check_pages.py build
