#!/usr/bin/env bash
# Prints the C++ compiler to use: CXX if it is set, or else the first GCC 12 or later.
set -euo pipefail

if [[ -n ${CXX:-} ]]; then
  echo "$CXX"
  exit
fi
for compiler in g++ g++-12; do
  if version=$($compiler -dumpversion 2>/dev/null) && ((${version%%.*} >= 12)); then
    echo $compiler
    exit
  fi
done
exit 1
