#!/usr/bin/env bash
# geckodriver, through which Selenium drives Debian's firefox-esr. Debian does not package it.
#   geckodriver.sh install | program
#   GECKODRIVER_PREFIX  where micromamba puts it
set -euo pipefail
PREFIX=${GECKODRIVER_PREFIX:-/var/tmp/mosaic-geckodriver}

case ${1:-} in
  install) [[ -x $PREFIX/bin/geckodriver ]] || micromamba create -q -y -p "$PREFIX" -c conda-forge geckodriver ;;
  program) echo "$PREFIX/bin/geckodriver" ;;
  *) echo "usage: $0 install|program" >&2; exit 2 ;;
esac
