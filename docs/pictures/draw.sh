#!/usr/bin/env bash
# Draws the manual's pictures again. Needs Graphviz, and the programs that `./run test --all` and `./run demo` build.
set -euo pipefail
cd "$(dirname "$0")/../.."
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

for program in manual planning storage; do "${1:-build/test/examples}/$program" "$scratch" >/dev/null; done
for picture in "$scratch"/*.dot; do dot -Tsvg "$picture" -o "${picture%.dot}.svg"; done
cp "$scratch"/*.svg docs/pictures
[[ ! -f build/resnet50.svg ]] || cp build/resnet50.svg docs/pictures/resnet50-gantt.svg
