#!/usr/bin/env bash
# Runs clang-format or clang-tidy 19 on all of the project's C++.
set -euo pipefail
cd "$(dirname "$0")/.."

tool() { command -v "$1-19" || echo ".venv/bin/$1"; }

# Files that git tracks or would track, largest first so that parallel jobs end together.
sources() {
  comm -23 <(git ls-files --cached --others --exclude-standard -- "$@" | sort -u) \
    <(git ls-files --deleted | sort) | xargs ls -S
}

case ${1:-} in
  format) sources '*.cpp' '*.hpp' '*.h' | xargs "$(tool clang-format)" -i ;;
  check-format) sources '*.cpp' '*.hpp' '*.h' | xargs "$(tool clang-format)" --dry-run --Werror ;;
  tidy)
    # This drops the count of warnings in system headers.
    flags=(--extra-arg=-fno-caret-diagnostics)
    # The clang-tidy from PyPI has no omp.h of its own.
    for header in /usr/lib/llvm-*/lib/clang/*/include/omp.h; do
      flags+=("--extra-arg=-idirafter${header%/*}")
    done
    # The build's own units, which include every source and header. Others' and generated code is left out.
    .venv/bin/python -c '
import json, sys
for unit in json.load(sys.stdin):
    foreign = "nanobind-static" in unit["command"] or "/_deps/" in unit["file"]
    if not foreign and not unit["file"].endswith("/docs_test.cpp"):
        print(unit["file"])' <"$2/compile_commands.json" | sort -u |
      xargs -d '\n' -n 1 -P "$3" "$(tool clang-tidy)" -p "$2" --config-file=.clang-tidy --quiet "${flags[@]}"
    ;;
  *) echo "usage: $0 format | check-format | tidy BUILD_DIR JOBS" >&2; exit 2 ;;
esac
