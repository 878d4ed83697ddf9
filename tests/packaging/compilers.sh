#!/usr/bin/env bash
# usage: compilers.sh NEW_GXX TENSORFLOW_PREFIX GGML_PREFIX
# Checks that each public header compiles alone, that two units link, that the core needs neither exceptions nor RTTI, and that
# each compiler builds and runs every pass: compiled once in C++20, and from the headers in C++23.
set -euo pipefail
cd "$(dirname "$0")/../.."
scratch=$(mktemp -d)
trap 'wait; rm -r "$scratch"' EXIT
new_gxx=$1
flags=(-Iinclude -Wall -Wextra -Wpedantic -Werror -idirafter /usr/include) # The new g++ finds range-v3 only so.

read -ra libraries < <(pkg-config --cflags libcgraph)
libraries+=(-DONNX_NAMESPACE=onnx -DONNX_ML=1 -idirafter "$3/include")
tensorflow=(-DNDEBUG -isystem"$2"/{include,include/tensorflow/third_party,lib/python3.12/site-packages/tensorflow/include})

# list_headers FIND_TEST...
list_headers() { find include/flowpass -name '*.hpp' "$@" -printf 'flowpass/%P\n' | sort; }
public_headers() { list_headers -not -path '*/detail/*' "$@"; }
headers() { list_headers -not -path '*/adapters/*' -not -name compiled.hpp; }
alone() { xargs -P "$(nproc)" -I{} g++ -std=c++20 "${flags[@]}" "$@" -fsyntax-only -include {} -x c++ /dev/null; }

# MLIR is not installed for this check, so its adapter is left out.
public_headers -not -path '*/tensorflow*' -not -path '*/mlir*' -not -name compiled.hpp | alone "${libraries[@]}"
public_headers -name compiled.hpp | alone -DFLOWPASS_COMPILED
public_headers -path '*/tensorflow*' | alone "${tensorflow[@]}"
echo "ok each public header alone"

# together FIRST SECOND ARGUMENT...: calls both functions at once, and fails if either does.
together() {
  "$1" "${@:3}" &
  local first=$!
  "$2" "${@:3}"
  wait "$first"
}

headers | sed 's/.*/#include <&>/' >"$scratch/all.cpp"
bare=(g++ -std=c++20 "${flags[@]}" -fno-exceptions -fno-rtti)

inline_functions() {
  "${bare[@]}" -fkeep-inline-functions -c "$scratch/all.cpp" -o "$scratch/all.o"
  tac "$scratch/all.cpp" | g++ -std=c++20 "${flags[@]}" -fsyntax-only -x c++ -
  echo "ok the headers in reverse order"
}

every_pass() { "${bare[@]}" -include "$scratch/all.cpp" -c examples/manual.cpp -o "$scratch/manual.o"; }

together inline_functions every_pass
g++ "$scratch/manual.o" "$scratch/all.o" -o "$scratch/two"
"$scratch/two" >"$scratch/expected"
echo "ok two units, without exceptions or RTTI"

# at_compile_time PROGRAM COMPILER OPTION...
at_compile_time() {
  "${@:2}" examples/signal_pipeline.cpp -o "$1"
  "$1" >/dev/null
}

# compiled_once COMPILER OPTION...
compiled_once() {
  local program=$scratch/compiled_once command=("$@" -std=c++20 "${flags[@]}")
  "${command[@]}" -DFLOWPASS_COMPILED examples/manual.cpp include/flowpass/detail/compiled/*.cpp -o "$program"
  "$program" | diff - "$scratch/expected"
  at_compile_time "$program" "${command[@]}"
  echo "ok $*, compiled once in C++20"
}

# from_headers COMPILER OPTION...
from_headers() {
  local program=$scratch/from_headers command=("$@" -std=c++23 "${flags[@]}")
  "${command[@]}" examples/manual.cpp -o "$program"
  "$program" | diff - "$scratch/expected"
  at_compile_time "$program" "${command[@]}"
  echo "ok $*, from the headers in C++23"
}

together compiled_once from_headers g++-12
together compiled_once from_headers clang++-19 -stdlib=libstdc++
together compiled_once from_headers clang++-19 -stdlib=libc++
together compiled_once from_headers "$new_gxx"
