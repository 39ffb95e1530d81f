#!/usr/bin/env bash
# usage: check_calls.sh LIBRARY CALL...
# Passes if each CUDA call in LIBRARY that can fail is among the CALLs.
set -euo pipefail

made=$(nm --undefined-only "$1" | awk '$2 ~ /^cuda/ { print $2 }' | sort -u)
shift
missing=$(grep -vxF -f <(printf '%s\n' "$@" cudaGetErrorName cudaGetErrorString cudaGetLastError cudaPeekAtLastError) <<<"${made:?}" || true)
if [[ -n $missing ]]; then
  echo "add these to tests/runtime/faults/meson.build: $missing" >&2
  exit 1
fi
