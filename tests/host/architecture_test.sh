#!/usr/bin/env bash
# ./run and ./test must build on a machine whose GPU the compiler or onchip does not support.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/../../scripts/setup.sh"
unset CUDAARCHS

nvidia-smi() { echo "$reported"; }
old_nvcc() { printf 'compute_%s\n' 61 75 86 90; }

for pair in 7.5=75 8.6=86 6.1=90 12.0=90 'No devices were found=90' =90; do
  reported=${pair%=*}
  chosen=$(architecture old_nvcc)
  [[ $chosen == "${pair#*=}" ]] || die "expected $pair, but got $chosen"
done
