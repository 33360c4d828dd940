#!/usr/bin/env bash
# The library under CUDA 12.6, the oldest that onchip supports.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$(realpath "$0")")/../scripts/setup.sh"
cd "$root"
toolkit=$root/build/cuda-12.6
folder=build/oldest

echo "CUDA 12.6"
if [[ ! -x $toolkit/bin/nvcc ]]; then
  have micromamba || die "micromamba is needed to install CUDA 12.6 from conda-forge"
  micromamba create --yes --quiet --prefix "$toolkit" --override-channels -c conda-forge \
    cuda-nvcc-impl=12.6 cuda-nvrtc-dev=12.6 cuda-version=12.6
fi
cmake --preset ci -B $folder -DCMAKE_CUDA_COMPILER="$toolkit/bin/nvcc" \
  -DCMAKE_CUDA_ARCHITECTURES=75 --log-level=WARNING >/dev/null
cmake --build $folder --parallel "$(nproc)" --target 01_table 06_coefficients nvrtc_compile
ctest --test-dir $folder --parallel "$(nproc)" --output-on-failure --no-tests=error \
  -R '^(headers.(in_use|user_names)|portable_syntax|codegen.(branch_probes|constants|staged_reads))' \
  -E 'sm_90$'
