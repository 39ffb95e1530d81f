#!/usr/bin/env bash
# usage: run.sh DIRECTORY [LIBFUZZER_ARGUMENT...]
# Start it with `./dev fuzz`. The program, its corpus and any input that fails are left in DIRECTORY.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
target=$(uname -m)-conda-linux-gnu
mkdir -p "$1/corpus"
cd "$1"
shift

"$root/.env-lint/bin/clang++" -std=c++20 -O2 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
  --target="$target" --gcc-toolchain="$root/.env" --sysroot="$root/.env/$target/sysroot" -static-libstdc++ \
  -I"$root/examples" "$root"/examples/support/{matrix_market,text_reader}.cpp \
  "$root/tests/fuzz/matrix_market_fuzzer.cpp" -o fuzzer
exec ./fuzzer -max_total_time=300 -rss_limit_mb=512 -malloc_limit_mb=64 -timeout=5 \
  -dict="$root/tests/fuzz/matrix_market.dict" "$@" corpus "$root/tests/data"
