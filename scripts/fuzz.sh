#!/usr/bin/env bash
# Fuzzes the PTX parser and the analysis under sanitizers. Arguments go to libFuzzer.
#
#   scripts/fuzz.sh [-max_total_time=600]
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$(realpath "$0")")/setup.sh"
cd "$root"

need_test_packages
need_packages clang-22 libclang-rt-22-dev
build dev inspect_cases

folder=build/fuzz
mkdir -p $folder/corpus
printf '#include "%s"\n' cli/inspect/{analyse,{ptx,dataflow,rules}/*}.cpp \
  cli/advise/{bank_model,estimate}.cpp cli/common/{files,strings}.cpp \
  cli/probe/{profile_file,unit_rates}.cpp tests/fuzz/ptx_fuzzer.cpp >$folder/all.cpp
clang++-22 -std=c++20 -O1 -g1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
  -D_GLIBCXX_ASSERTIONS -DFMT_HEADER_ONLY -I. -Icli -Iinclude -Ibuild/dev/cli -w $folder/all.cpp \
  -o $folder/ptx_fuzzer

# A seed for each kernel of the test cases, with the variables and functions before it. Small seeds
# run faster.
for module in build/dev/tests/inspect/*.ptx; do
  awk -v stem="$folder/corpus/$(basename "$module" .ptx)" '
    /^\/\/|^\s*$/ { next }
    /\.entry/ { seed = stem "_" ++kernels; printf "%s.file 1 \"a.cu\"\n", common > seed }
    seed { print > seed } !seed { common = common $0 "\n" }
    /^}/ && seed { close(seed); seed = "" }' "$module"
done
exec $folder/ptx_fuzzer -max_total_time=600 -max_len=8192 -timeout=20 -artifact_prefix=$folder/ \
  "$@" $folder/corpus
