#!/usr/bin/env bash
# usage: compilers.sh NEW_GXX TENSORFLOW_PREFIX GGML_PREFIX
# Checks that each public header compiles alone, that two units link, that the core needs neither exceptions nor RTTI, and that
# each compiler builds and runs every pass: from the headers in C++20 and C++23, and compiled once.
set -euo pipefail
cd "$(dirname "$0")/../.."
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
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

headers | sed 's/.*/#include <&>/' >"$scratch/all.cpp"
g++ -std=c++20 "${flags[@]}" -fno-exceptions -fno-rtti -fkeep-inline-functions -c "$scratch/all.cpp" -o "$scratch/all.o"
g++ -std=c++20 "${flags[@]}" -fno-exceptions -fno-rtti -include "$scratch/all.cpp" examples/manual.cpp "$scratch/all.o" \
  -o "$scratch/two"
"$scratch/two" >"$scratch/expected"
echo "ok two units, without exceptions or RTTI"

tac "$scratch/all.cpp" | g++ -std=c++20 "${flags[@]}" -fsyntax-only -x c++ -
echo "ok the headers in reverse order"

# try_headers COMPILER OPTION...
try_headers() {
  local program=$scratch/from_headers
  "$@" examples/manual.cpp -o "$program"
  "$program" | diff - "$scratch/expected"
  "$@" examples/signal_pipeline.cpp -o "$program"
  "$program" >/dev/null
  echo "ok ${*:1:3}"
}

# try_compiled COMPILER OPTION...
try_compiled() {
  local program=$scratch/compiled_once
  "$@" -DFLOWPASS_COMPILED examples/manual.cpp include/flowpass/detail/compiled/*.cpp -o "$program"
  "$program" | diff - "$scratch/expected"
  echo "ok ${*:1:3}, compiled once"
}

for compiler in g++-12 "clang++-19 -stdlib=libstdc++" "clang++-19 -stdlib=libc++" "$new_gxx"; do
  command=("$compiler")
  [[ $compiler != clang* ]] || read -ra command <<<"$compiler"
  try_compiled "${command[@]}" -std=c++20 "${flags[@]}" &
  compiled=$!
  try_headers "${command[@]}" -std=c++20 "${flags[@]}"
  try_headers "${command[@]}" -std=c++23 "${flags[@]}"
  wait "$compiled"
done
