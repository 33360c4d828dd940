#!/usr/bin/env bash
# Checks the format of all code and lints it; any warning fails. Needs the build of ./test.
#
#   scripts/lint.sh [FILE...]
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$(realpath "$0")")/setup.sh"
cd "$root"

# Older versions cannot parse CUDA 13. The runtime package has the sanitizers' headers.
need_packages clang-format-22 clang-tidy-22 libclang-rt-22-dev shellcheck mypy git
[[ -x $wheels/bin/ruff ]] || install_wheels ruff==0.17.8
cuda=$(dirname "$(dirname "$(realpath "$(find_nvcc)")")")
export cuda

# The compilation database holds nvcc's flags and batches of files, so clang gets flags of its own.
tidy() {
  local flags=(-Iinclude -Icli -Iexamples -Itests/device -isystem build/dev/cli -std=c++20
    -isystem "$cuda/include" -isystem "$cuda/include/cccl"
    -DONCHIP_{VERSION_TEXT,TOOL,NVCC,SOURCE_DIR,PTX_DIR,SCRATCH_OBJECT}'="-"'
    -Wno-unknown-cuda-version -Wno-deprecated-declarations) # CUDA 13; libstdc++ 12's stable_sort
  case $1 in
    tests/simulator/* | tests/host/*planning_test.cpp)
      flags=(-xc++ -Itests/simulator/include -include builtins.hpp "${flags[@]}") ;;
    *.cu) flags+=(-xcuda -std=c++17 --cuda-path="$cuda" --cuda-gpu-arch=sm_90 --cuda-host-only) ;;
  esac
  clang-tidy-22 --quiet "$1" -- "${flags[@]}" 2>&1 | sed '/^[0-9]* warnings* generated/d'
  return "${PIPESTATUS[0]}"
}
export -f tidy

files() { git ls-files --cached --others --exclude-standard -- "$@"; }

files '*.sh' run test .ci/run | xargs shellcheck
files '*.py' | xargs "$wheels/bin/ruff" format --no-cache --check --quiet
files '*.py' | xargs "$wheels/bin/ruff" check --no-cache --quiet
files '*.py' | xargs mypy --cache-dir=/dev/null --no-error-summary
files '*.cu' '*.cuh' '*.cpp' '*.hpp' | xargs clang-format-22 --dry-run --Werror
if (($#)); then printf '%s\n' "$@"; else files '*.cu' '*.cpp'; fi |
  xargs --max-args 1 --max-procs "$(nproc)" bash -c 'tidy "$@"' tidy
