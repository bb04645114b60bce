#!/bin/bash
# Has the real inspect-ai and harbor packages read the exports of a freshly made record.
# They are installed once, into a virtual environment in PInspect's cache.
set -euo pipefail
cd "$(dirname "$0")/.."
cache=${PINSPECT_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/pinspect}/export-readers
requirements=scripts/check-exports.txt
venv=$cache/venv

# Prints a Python that is new enough for harbor.
find_python() {
  for python in python3 python3.14 python3.13 python3.12 "$cache/python/bin/python3"; do
    if "$python" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 12))' 2>/dev/null; then
      echo "$python"
      return
    fi
  done
  if ! command -v micromamba >/dev/null; then
    echo "This check needs Python 3.12 or later with venv, or micromamba to install it with." >&2
    return 2
  fi
  echo "Installing Python 3.12 in $cache/python" >&2
  micromamba create --quiet --yes --prefix "$cache/python" --channel conda-forge python=3.12 >&2 || return
  echo "$cache/python/bin/python3"
}

if ! cmp --silent "$requirements" "$venv/installed.txt"; then
  python=$(find_python)
  echo "Installing inspect-ai and harbor in $venv (only this once)" >&2
  "$python" -m venv --clear "$venv"
  "$venv/bin/pip" install --quiet --no-compile --disable-pip-version-check --requirement "$requirements"
  cp "$requirements" "$venv/installed.txt"
fi

node scripts/setup.mjs test
EXPORT_READERS=$venv npx vitest run --config tests/export/readers/vitest.config.ts
