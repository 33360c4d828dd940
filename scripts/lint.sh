#!/usr/bin/env bash
# Checks the format of all code and lints it; any warning fails. Run ./test first, which generates a
# header. With arguments, clang-tidy takes only those files.
#
#   scripts/lint.sh [FILE...]
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$(realpath "$0")")/setup.sh"
cd "$root"

need_lint_packages
cuda=$(dirname "$(dirname "$(realpath "$(find_nvcc)")")")

files() { git ls-files --cached --others --exclude-standard -- "$@"; }

files '*.sh' run test .ci/run | xargs shellcheck
files '*.py' | xargs "$wheels/bin/ruff" format --no-cache --check --quiet
files '*.py' | xargs "$wheels/bin/ruff" check --no-cache --quiet
files '*.py' ':!tests/python' | xargs build/mypy/bin/mypy --cache-dir=/dev/null --no-error-summary
files '*.cu' '*.cuh' '*.cpp' '*.hpp' | xargs clang-format-22 --dry-run --Werror
if (($#)); then printf '%s\n' "$@"; else files '*.cu' '*.cpp'; fi |
  xargs python3 scripts/tidy.py "$cuda" "build/${ONCHIP_PRESET:-dev}"
