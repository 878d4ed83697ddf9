#!/usr/bin/env bash
# Builds the JSON reader's fuzz target with clang 19, under ASan and UBSan, and runs it.
# usage: tests/fuzz/run.sh [SECONDS [DIRECTORY]]
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
tool=$here/../../examples/tool
out=${2:-$here/../../build/fuzz}
mkdir -p "$out/corpus"

clang++-19 -std=c++20 -gline-tables-only -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
  -I"$here/../../include" -I"$tool" "$here/json_reader.cpp" "$tool"/json/*.cpp \
  "$tool"/model/{attributes,builder,graph,passes,rewrite}.cpp "$tool/system/terminal.cpp" -lfmt -o "$out/json_reader"
"$out/json_reader" -max_total_time="${1:-600}" -timeout=10 -artifact_prefix="$out/" "$out/corpus" "$here/seeds"
