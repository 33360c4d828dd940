#!/usr/bin/env bash
# check_sass.sh NVDISASM FILECHECK SOURCE NVCC [FLAG...]
#
# Compiles SOURCE and runs FileCheck on its machine code. A directive's prefix, as in
# "// shared_reads-NOT: LDG", picks the functions with that word in their mangled name. They reach
# FileCheck as one numbered instruction to a line: "17: LDS R4, [R4] ;".
set -euo pipefail
nvdisasm=$1 filecheck=$2 source=$3
shift 3

cubin=$(mktemp --suffix .cubin)
trap 'rm -f "$cubin"' EXIT
"$@" -cubin -o "$cubin" "$source"
sass=$("$nvdisasm" --print-code "$cubin")

prefixes=$(grep -oP '^// \K[a-z]+(_[a-z]+)+(?=(-[A-Z0-9-]+)?:)' "$source" | sort -u)
status=0
for prefix in $prefixes; do
  echo "checking $prefix"
  awk -v name="$prefix" '
    $1 == ".section" { wanted = index($2, name) }
    wanted && sub(/^[ \t]*\/\*[0-9a-f]+\*\/ */, "") && !/^NOP/ { print ++count ": " $0 }
  ' <<<"$sass" | "$filecheck" --check-prefix "$prefix" "$source" || status=1
done
exit $status
