#!/usr/bin/env bash
# on_one_core.sh FOLDER COMMAND...
#
# Runs COMMAND on a core that no other such command holds, or unpinned if there is none. FOLDER
# keeps a lock file for each core. The simulator runs one of its OS threads at a time, and passing
# control between them costs far less on one core than across two.
set -euo pipefail
folder=$1
shift

allowed=$(awk '/^Cpus_allowed_list/ { gsub(",", " ", $2); print $2 }' /proc/self/status)
for range in $allowed; do
  for core in $(seq "${range%-*}" "${range#*-}"); do
    exec 9>"$folder/core_$core.lock"
    if flock --nonblock 9; then exec taskset --cpu-list "$core" "$@"; fi
  done
done
exec "$@"
