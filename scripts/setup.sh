#!/usr/bin/env bash
# Installs what is missing for a task, and says what that is. The first three include those before.
#
#   library  the compiler, CMake, Ninja, Highway, fmt and Eigen
#   build    LAPACK, CLI11 and nlohmann/json
#   test     GoogleTest, gfortran, Open MPI, ccache, pkg-config, and the Python tools in .venv
#   lint     those of test, and clang-format 19 and clang-tidy 22, in .venv
#   docs     those of test, Doxygen, and pdoc in .venv
#   hosts    those of test, and PySCF, PyTorch, quimb, Dask and mpi4py, in .venv
#   bundle   those of test, and the reference LAPACK, which is small
#   fuzz     those of test, and Clang 19 with libFuzzer, unless FUZZ_CXX names another
#   clang    those of test, and the Clang that CLANG_RELEASE names, with an OpenMP runtime
#   aarch64  those of library, GoogleTest, GCC for AArch64 and qemu-user
set -euo pipefail
cd "$(dirname "$0")/.."

case ${1:-} in
  library | aarch64) level=1 ;;
  build) level=2 ;;
  test | lint | docs | hosts | bundle | fuzz | clang) level=3 ;;
  *) echo "usage: $0 library|build|test|lint|docs|hosts|bundle|fuzz|clang|aarch64" >&2; exit 2 ;;
esac
task=$1

say() { echo "setup: $*"; }
die() { say "$@" >&2; exit 1; }
has() { command -v "$1" >/dev/null; }
installed() { [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]]; }
candidate() { LC_ALL=C apt-cache policy "$1" | sed -n 's/^ *Candidate: \([0-9].*\)/\1/p'; }

has_lapack() { compgen -G '/usr/lib/*/liblapack.so' >/dev/null; }

has_fortran() {
  local version
  [[ -n ${FC:-} ]] || has gfortran-12 ||
    { version=$(gfortran -dumpversion 2>/dev/null) && ((${version%%.*} >= 12)); }
}

python_is_complete() {
  python3 - 2>/dev/null <<'END'
import ensurepip, os, sys, sysconfig
sys.exit(not os.path.exists(sysconfig.get_path("include") + "/Python.h"))
END
}

# Debian's names for what is missing. The optional ones have another source, so a release may lack
# them: CMake fetches the libraries, or does without LAPACK.
required=()
optional=()

require() {
  local package
  for package; do installed "$package" || required+=("$package"); done
}

find_missing() {
  local libraries=(libhwy-dev libfmt-dev libeigen3-dev) package
  scripts/find-compiler.sh >/dev/null || required+=(g++)
  has cmake || required+=(cmake)
  has ninja || required+=(ninja-build)
  if ((level >= 2)); then
    libraries+=(libcli11-dev nlohmann-json3-dev)
    # This build of OpenBLAS shares Ricci's threads. Installing it beside another LAPACK could
    # change the one that the whole system uses.
    has_lapack || optional+=(libopenblas-openmp-dev)
  fi
  if ((level >= 3)); then
    libraries+=(libgtest-dev libgmock-dev)
    has ccache || optional+=(ccache)
    has_fortran || required+=(gfortran)
    has mpicxx || required+=(libopenmpi-dev openmpi-bin)
    has pkg-config || required+=(pkg-config)
    python_is_complete || required+=(python3 python3-venv python3-dev)
  fi
  case $task in
    docs) has doxygen || required+=(doxygen) ;;
    # Debian prefers any other LAPACK to this one, so the system's choice stays as it is.
    bundle) libraries+=(liblapack-dev libblas-dev) ;;
    fuzz) [[ -n ${FUZZ_CXX:-} ]] || require clang-19 libclang-rt-19-dev ;;
    clang)
      local release=${CLANG_RELEASE:-16}
      has "clang++-$release" || required+=("clang-$release")
      # Installing one release of the runtime would remove any other.
      compgen -G '/usr/lib/llvm-*/lib/libomp.so' >/dev/null || required+=("libomp-$release-dev")
      ;;
    aarch64)
      libraries+=(googletest)
      has aarch64-linux-gnu-g++ || required+=(g++-aarch64-linux-gnu)
      has qemu-aarch64 || required+=(qemu-user)
      ;;
  esac
  for package in "${libraries[@]}"; do
    installed "$package" || optional+=("$package")
  done
}

# Sets `root` to the words that run a command as root. Fails rather than wait for a password that
# nobody can type.
find_root() {
  root=()
  if ((EUID == 0)); then return; fi
  root=(sudo)
  has sudo && { sudo -n true 2>/dev/null || { [[ -t 0 ]] && sudo -v; }; }
}

apt_get() {
  "${root[@]}" env DEBIAN_FRONTEND=noninteractive NEEDRESTART_MODE=l \
    apt-get -qq -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0 "$@" </dev/null
}

# Whether apt has package lists, without which nothing seems to be available.
# shellcheck disable=SC2016
apt_has_lists() { [[ -n $(apt-get indextargets --format '$(FILENAME)' 'Identifier: Packages') ]]; }

keep_available() {
  local package available=()
  for package in "${optional[@]}"; do
    if [[ -n $(candidate "$package") ]]; then available+=("$package"); fi
  done
  optional=("${available[@]}")
}

install_packages() {
  if ! has apt-get; then
    ((${#required[@]} == 0)) || die "only Debian and Ubuntu are set up automatically." \
      "Install this system's packages for: ${required[*]} (GCC 12 or Clang 16, or later)."
    return
  fi
  if apt_has_lists; then keep_available; fi
  local missing=("${required[@]}" "${optional[@]}")
  ((${#missing[@]} > 0)) || return 0

  say "missing: ${missing[*]}"
  if ! find_root; then
    ((${#required[@]} == 0)) || die "cannot become root. Run this as root, then try again:" \
      "apt-get update && apt-get install ${missing[*]}"
    say "cannot become root, so going on without them"
    return
  fi
  apt_get update || say "some package lists could not be updated"
  keep_available
  if [[ ${required[0]:-} == g++ ]] && dpkg --compare-versions "$(candidate g++)" lt 4:12; then
    required+=(g++-12)
  fi
  if [[ " ${required[*]} " == *" gfortran "* ]] &&
    dpkg --compare-versions "$(candidate gfortran)" lt 4:12; then
    required+=(gfortran-12)
  fi
  installed ca-certificates || required+=(ca-certificates)
  say "installing with apt: ${required[*]} ${optional[*]}"
  apt_get install -y --no-remove --no-install-recommends "${required[@]}" "${optional[@]}" >/dev/null
}

pip_install() { .venv/bin/python -m pip install --quiet --disable-pip-version-check "$@"; }

install_python_tools() {
  # The copy marks an installation that finished, and for which pyproject.toml.
  local mark=.venv/pyproject-$1.toml
  if cmp -s pyproject.toml "$mark" && [[ -x .venv/bin/python ]]; then return; fi
  say "installing the $1 group of pyproject.toml into .venv"
  python3 -m venv .venv
  pip_install 'pip>=25.1' # The first with --group.
  pip_install --group "$1"
  cp pyproject.toml "$mark"
}

find_missing
install_packages
if ((level >= 3)); then install_python_tools dev; fi
if [[ $task == lint || $task == docs || $task == hosts ]]; then install_python_tools "$task"; fi
