#!/bin/sh
# Installs those of the named Debian packages that are missing. Elsewhere it only names them.
set -eu

if ! command -v apt-get > /dev/null || ! command -v dpkg-query > /dev/null; then
    echo "This is not Debian or Ubuntu. Install your system's equivalents of these packages:"
    printf '  %s\n' "$@"
    exit 0
fi

missing=
for package in "$@"; do
    if ! dpkg-query -W -f '${db:Status-Status}\n' "$package" 2> /dev/null | grep -qx installed; then
        missing="$missing $package"
    fi
done
[ -n "$missing" ] || exit 0

as_root=
if [ "$(id -u)" -ne 0 ]; then
    if ! command -v sudo > /dev/null; then
        echo "There is no sudo here. As root, run: apt-get install$missing" >&2
        exit 1
    fi
    as_root=sudo
fi

echo "Installing$missing"
# One unreachable source need not stop us: the installation fails if it matters.
$as_root apt-get -q update || true
# shellcheck disable=SC2086 # The list is split on purpose.
$as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get -q -y -o DPkg::Lock::Timeout=300 --no-install-recommends install $missing
