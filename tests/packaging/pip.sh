#!/usr/bin/env bash
# pip.sh PYTHON: installs the PyTorch module from the checkout's git URL, which holds what is committed, and tests it from
# another folder. The Python must have PyTorch, pip and meson-python.
set -euo pipefail
python=$1
checkout=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

PATH=$(dirname "$python"):$PATH "$python" -m pip install --quiet --no-index --no-build-isolation --no-deps --no-compile \
  --root-user-action=ignore --target site -Csetup-args=-Doptimization=0 "-Ccompile-args=-j$(nproc)" "git+file://$checkout"
env -u FLOWPASS PATH=/nowhere PYTHONPATH="$scratch/site" "$python" -B "$checkout/tests/packaging/installed_test.py"
