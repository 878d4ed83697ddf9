#!/usr/bin/env bash
# Builds and runs the README's example outside the checkout in each of the four ways, with the headers alone and with
# FLOWPASS_COMPILED, from a `meson dist` archive and from a git URL. Both hold what is committed.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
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

# with_meson DIR OPTION...
with_meson() {
  quietly meson setup "$1/build" "$@"
  build_and_run "$1"
}

# four_ways NAME: the wrap on standard input fetches the sources, and the other three ways use those.
four_ways() {
  local way sources=$1-subproject/subprojects/flowpass-$version prefix=$scratch/$1-prefix
  for way in subproject pkg-config cmake copy; do new_consumer "$1-$way"; done
  cat >"$1-subproject/subprojects/flowpass.wrap"
  mkdir "$1-subproject/subprojects/packagefiles"
  cp "$archive" "$1-subproject/subprojects/packagefiles"
  with_meson "$1-subproject" --force-fallback-for=flowpass
  [[ $(meson introspect --targets "$1-subproject/build" | grep -o '"id":' | wc -l) == 3 ]]
  [[ $(meson introspect --dependencies "$1-subproject/build") == '[]' ]]

  quietly meson setup "$1-install" "$sources" --prefix "$prefix" -Dtests=disabled -Dexamples=disabled -Dinstall_compiled=true
  quietly meson install -C "$1-install"
  with_meson "$1-pkg-config" --pkg-config-path "$prefix/share/pkgconfig"

  mv "$prefix" "$prefix-moved"
  quietly cmake -G Ninja -S "$1-cmake" -B "$1-cmake/build" -DCMAKE_PREFIX_PATH="$prefix-moved"
  build_and_run "$1-cmake"

  cp -r "$sources/include" "$1-copy"
  "${CXX:-g++}" -std=c++20 -I "$1-copy/include" "$1-copy/main.cpp" -o "$1-copy/build/consumer"
  echo '#include <flowpass/compiled.hpp>' >"$1-copy/flowpass.cpp"
  "${CXX:-g++}" -std=c++20 -DFLOWPASS_COMPILED -I "$1-copy/include" "$1-copy"/{main,flowpass}.cpp -o "$1-copy/build/compiled_consumer"
  check_runs "$1-copy"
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

four_ways archive <<WRAP
[wrap-file]
directory = flowpass-$version
source_filename = flowpass-$version.tar.gz

[provide]
dependency_names = flowpass, flowpass-compiled
WRAP

four_ways git <<WRAP
[wrap-git]
directory = flowpass-$version
url = file://$checkout
revision = head

[provide]
dependency_names = flowpass, flowpass-compiled
WRAP

check_versions "$scratch/git-prefix-moved"
