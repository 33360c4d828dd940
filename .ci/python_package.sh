#!/usr/bin/env bash
# Builds the wheel from the source archive, as pip does for a user, and tests it where it is
# installed. Arguments go to pytest.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$(realpath "$0")")/../scripts/setup.sh"
readonly max_wheel_bytes=15000000

echo "The Python package"
need_tool_packages
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

make_environment builder build
# The command's host code is not optimised, which halves its time to build. The compiler comes from
# NVIDIA's wheels, and LIBRARY_PATH must not supply a toolkit's libraries to it.
env -u CUDACXX -u LIBRARY_PATH CUDAARCHS=90 builder/bin/python -m build --quiet --outdir dist \
  -Ccmake.define.ONCHIP_WARNINGS_AS_ERRORS=ON -Ccmake.define.CMAKE_CXX_FLAGS_RELEASE=-O0 "$root"

if tar --list --file dist/onchip-*.tar.gz | grep -E '^[^/]+/(build|carry)/'; then
  die "the source archive holds the outputs of a build"
fi
wheel=$(compgen -G "dist/onchip-*-py3-none-linux_$(uname -m).whl") ||
  die "the wheel has the wrong tag:" dist/*.whl
bytes=$(stat --format %s "$wheel")
echo "$wheel has $bytes bytes"
((bytes < max_wheel_bytes)) || die "the wheel must have fewer than $max_wheel_bytes bytes"

make_environment user "$wheel" pytest hypothesis
# Without these variables, NVRTC and its headers can only come from the wheel's dependencies.
env -u CUDA_HOME -u CUDA_PATH -u PYTHONPATH ONCHIP_CACHE_DIR="$folder/cache" \
  user/bin/pytest --quiet -p no:cacheprovider "$root/tests/python" "$@"
