#!/usr/bin/env bash
# The cases of `onchip inspect`, on the PTX of the newest nvcc. Run ./test first.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$(realpath "$0")")/../scripts/setup.sh"
cd "$root"
toolkit=$root/build/cuda-13.5
nvcc=$toolkit/nvidia/cu13/bin/nvcc

echo "CUDA 13.5"
[[ -x $nvcc ]] || install_wheels "$toolkit" nvidia-cuda-nvcc==13.5.79.post1 \
  nvidia-{cuda-crt,nvvm}==13.5.79 nvidia-cuda-runtime==13.5.76 nvidia-cuda-cccl==13.3.5.0.6
for source in tests/inspect/cases/*.cu; do
  "$nvcc" -std=c++17 -arch=sm_90 -ptx -lineinfo -Iinclude "$root/$source" \
    -o "$toolkit/$(basename "$source" .cu).ptx"
done
ONCHIP_PTX_DIR=$toolkit "build/${ONCHIP_PRESET:-dev}/bin/inspect_tests" --gtest_brief=1 \
  --gtest_filter='cases.*'
