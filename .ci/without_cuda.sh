#!/usr/bin/env bash
# A packager's build and install, on a machine without CUDA.
set -euo pipefail
cd "$(dirname "$(realpath "$0")")/.."
folder=build/without_cuda

echo "The command without CUDA"
# Packagers use the build type None. It does not optimise, which halves the time.
cmake -S . -B $folder -G Ninja -DCMAKE_BUILD_TYPE=None -DBUILD_TESTING=OFF -DONCHIP_USE_CUDA=OFF \
  -DONCHIP_WARNINGS_AS_ERRORS=ON --log-level=WARNING
cmake --build $folder --parallel "$(nproc)"
rm -rf $folder/prefix
cmake --install $folder --prefix $folder/prefix >/dev/null
test -f $folder/prefix/include/onchip/onchip.cuh
$folder/prefix/bin/onchip advise --entries 100 --format json | grep '"best": "replicated"'
