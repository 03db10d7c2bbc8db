#!/usr/bin/env bash
# isolated.sh FOLDER COMMAND...: runs a command with the programs that fetch.sh unpacked, and with
# a network, mounts and processes of its own. It has no route out, and nothing outlives it.
set -euo pipefail
if [ "$(id -u)" != 0 ]; then
  echo "The real tests start sshd and a Docker engine, which needs root." >&2; exit 2
fi
SEATRIAL_REAL_PARTS=$(realpath "$1"); export SEATRIAL_REAL_PARTS; shift
# The shell stays, as the process that collects orphans.
exec unshare --net --mount --pid --fork --kill-child --mount-proc sh -c '
  "$(find "$SEATRIAL_REAL_PARTS" -path "*/bin/busybox" -type f)" ip link set lo up &&
  mount -t tmpfs -o mode=755 tmpfs /run && "$@"; exit $?' sh "$@"
