#!/bin/bash
# The tests with "locale" in their names, where a comma is the decimal point.
sh scripts/install-packages.sh locales
mkdir -p build/locales
localedef -i de_DE -f UTF-8 build/locales/de_DE.UTF-8
make -s -j"$(nproc)" test-programs
in_german=(env LOCPATH="$PWD/build/locales" LC_ALL=de_DE.UTF-8)
test "$("${in_german[@]}" locale decimal_point)" = ,
"${in_german[@]}" build/tests/run locale
