#!/usr/bin/env bash
# usage: compilers.sh NEW_GXX
# Checks that each header compiles alone, that two units link, that the core needs neither exceptions nor RTTI, and that
# each compiler builds and runs every pass in C++20 and C++23.
set -euo pipefail
cd "$(dirname "$0")/../.."
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
new_gxx=$1
flags=(-Iinclude -Wall -Wextra -Wpedantic -Werror)

# An adapter's headers need their libraries, and are compiled by its tests.
headers() { find include/flowpass -name '*.hpp' -not -path '*/adapters/*' -printf 'flowpass/%P\n' | sort; }

headers | xargs -P "$(nproc)" -I{} g++ -std=c++20 "${flags[@]}" -fsyntax-only -include {} -x c++ /dev/null
echo "ok each header alone"

headers | sed 's/.*/#include <&>/' >"$scratch/all.cpp"
g++ -std=c++20 "${flags[@]}" -fno-exceptions -fno-rtti -fkeep-inline-functions -c "$scratch/all.cpp" -o "$scratch/all.o"
g++ -std=c++20 "${flags[@]}" -fno-exceptions -fno-rtti -include "$scratch/all.cpp" examples/manual.cpp "$scratch/all.o" \
  -o "$scratch/two"
"$scratch/two" >"$scratch/expected"
echo "ok two units, without exceptions or RTTI"

# try COMPILER OPTION...
try() {
  local program=$scratch/$BASHPID
  "$@" examples/manual.cpp -o "$program"
  "$program" | diff - "$scratch/expected"
  "$@" examples/signal_pipeline.cpp -o "$program"
  "$program" >/dev/null
  echo "ok ${*:1:3}"
}

for compiler in g++-12 "clang++-19 -stdlib=libstdc++" "clang++-19 -stdlib=libc++" "$new_gxx"; do
  command=("$compiler")
  [[ $compiler != clang* ]] || read -ra command <<<"$compiler"
  try "${command[@]}" -std=c++20 "${flags[@]}" &
  first=$!
  try "${command[@]}" -std=c++23 "${flags[@]}"
  wait "$first"
done
