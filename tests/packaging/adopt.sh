#!/usr/bin/env bash
# Builds and runs first_graph.cpp outside the checkout in each of the four ways, with the headers alone and with
# FLOWPASS_COMPILED, from a `meson dist` archive. A git URL must give the same sources. Both hold what is committed.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'wait; rm -rf "$scratch"' EXIT
cd "$scratch"

quietly() {
  local log
  log=$("$@" 2>&1) || { echo "$log" && return 1; }
}

new_consumer() {
  cp -r "$checkout/tests/packaging/consumer" "$1"
  cp "$checkout/examples/first_graph.cpp" "$1/main.cpp"
  mkdir "$1/subprojects" "$1/build"
}

check_runs() {
  local program
  for program in consumer compiled_consumer; do [[ $("$1/build/$program") == "store waits for update" ]]; done
  # An entry is a weak symbol where the headers define it.
  [[ $(nm -C "$1/build/compiled_consumer") == *" T flowpass::"* ]]
  [[ $(nm -C "$1/build/consumer") != *" T flowpass::"* ]]
  echo "ok $1"
}

# Nothing of the compiled library is built until a program asks for it.
build_and_run() {
  quietly ninja -C "$1/build"
  [[ -z $(find "$1/build" -name 'libflowpass*.a') ]]
  quietly ninja -C "$1/build" compiled_consumer
  check_runs "$1"
}

# fetch DIR: sets up a consumer whose wrap, on standard input, fetches the sources.
fetch() {
  new_consumer "$1"
  cat >"$1/subprojects/flowpass.wrap"
  mkdir "$1/subprojects/packagefiles"
  cp "$archive" "$1/subprojects/packagefiles"
  quietly meson setup "$1/build" "$1" --force-fallback-for=flowpass
  [[ $(meson introspect --targets "$1/build" | grep -o '"id":' | wc -l) == 3 ]]
  [[ $(meson introspect --dependencies "$1/build") == '[]' ]]
}

# The prefix is moved between the two ways.
installed() {
  new_consumer pkg-config
  new_consumer cmake
  quietly meson setup install "$sources" --prefix "$scratch/prefix" -Dtests=disabled -Dexamples=disabled -Dinstall_compiled=true
  quietly meson install -C install
  quietly meson setup pkg-config/build pkg-config --pkg-config-path "$scratch/prefix/share/pkgconfig"
  build_and_run pkg-config

  mv prefix moved
  quietly cmake -G Ninja -S cmake -B cmake/build -DCMAKE_PREFIX_PATH="$scratch/moved"
  build_and_run cmake
}

copied() {
  new_consumer copy
  cp -r "$sources/include" copy
  "${CXX:-g++}" -std=c++20 -I copy/include copy/main.cpp -o copy/build/consumer
  echo '#include <flowpass/compiled.hpp>' >copy/flowpass.cpp
  "${CXX:-g++}" -std=c++20 -DFLOWPASS_COMPILED -I copy/include copy/{main,flowpass}.cpp -o copy/build/compiled_consumer
  check_runs copy
}

# finds PREFIX REQUEST: prints whether CMake's package answers that request for a version.
finds() {
  mkdir -p request
  printf 'cmake_minimum_required(VERSION 3.19)\nproject(request NONE)\nfind_package(flowpass %s REQUIRED)\n' "$2" >request/CMakeLists.txt
  if cmake --fresh -S request -B request/build -DCMAKE_PREFIX_PATH="$1" >/dev/null 2>&1; then echo yes; else echo no; fi
}

check_versions() {
  local request
  for request in "$version EXACT" "${version%.*}" "0.1...99" "0.1...$version"; do [[ $(finds "$1" "$request") == yes ]]; done
  for request in 0.1 99 "0.1...<$version" "0.1...0.1.9" "98...99"; do [[ $(finds "$1" "$request") == no ]]; done
  echo "ok versions"
}

git clone -q "file://$checkout" clone
quietly meson setup dist clone -Dtests=disabled -Dexamples=disabled
quietly meson dist -C dist --no-tests --formats gztar
archive=$(echo "$scratch"/dist/meson-dist/flowpass-*.tar.gz)
version=$(basename "$archive" .tar.gz | cut -d- -f2)
sources=subproject/subprojects/flowpass-$version

fetch subproject <<WRAP
[wrap-file]
directory = flowpass-$version
source_filename = flowpass-$version.tar.gz

[provide]
dependency_names = flowpass, flowpass-compiled
WRAP

fetch git <<WRAP
[wrap-git]
directory = flowpass-$version
url = file://$checkout
revision = head

[provide]
dependency_names = flowpass, flowpass-compiled
WRAP

diff -r -x '.git*' -x '.meson-subproject-wrap-hash.txt' "$sources" "git/subprojects/flowpass-$version"
echo "ok git"

copied &
copying=$!
build_and_run subproject
installed
wait "$copying"
check_versions "$scratch/moved"
