#!/usr/bin/env bash
# Installs the built wheel as the Dockerfile does, outside the checkout, runs the demo from it, and
# checks what it serves over HTTP.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$1" -m venv "$scratch/venv"
"$scratch/venv/bin/pip" wheel --quiet --no-deps --wheel-dir "$scratch" .
"$scratch/venv/bin/pip" install --quiet --no-compile -c requirements/server.txt "$scratch"/*.whl
checkout=$PWD
cd "$scratch"
venv/bin/rearview demo >demo.txt 2>&1 || { cat demo.txt; exit 1; }
venv/bin/python "$checkout/scripts/check_served.py"
echo "The wheel installs and serves."
