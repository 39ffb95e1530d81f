#!/usr/bin/env bash
# usage: run.sh DIRECTORY [matrix_market | device_code] [LIBFUZZER_ARGUMENT...]
# Start it with `./dev fuzz`. The program, its corpus and any input that fails are left in DIRECTORY.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
target=$(uname -m)-conda-linux-gnu
directory=$1
shift
reader=matrix_market
if [[ ${1:-} == matrix_market || ${1:-} == device_code ]]; then reader=$1 && shift; fi
mkdir -p "$directory/$reader/corpus"
cd "$directory/$reader"

if [[ $reader == matrix_market ]]; then
  sources=(-I"$root/examples" "$root"/examples/support/{matrix_market,text_reader}.cpp)
  inputs=(-rss_limit_mb=512 -malloc_limit_mb=64 -dict="$root/tests/fuzz/matrix_market.dict" corpus "$root/tests/data")
else
  includes=(-I"$root"{/include,/dsl/include,/lowering/include,/runtime/include,} -isystem "$root/.env/include")
  sources=("${includes[@]}" -isystem "$root/.env/targets/$(uname -m)-linux/include" -DFMT_HEADER_ONLY "$root"/lowering/snippets/*.cpp "$root"/.env/lib/lib{lz4,zstd}.a)
  inputs=(-max_len=32768 corpus)
  for form in ptx fatbin; do
    "$root/.env/bin/nvcc" -ccbin "$root/.env/bin/$target-g++" -std=c++20 --extended-lambda -arch=compute_90 \
      "${includes[@]}" "--$form" "$root/tests/fuzz/device_code_sample.cu" -o "corpus/sample.$form"
  done
fi

"$root/.env-lint/bin/clang++" -std=c++20 -O2 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
  --target="$target" --gcc-toolchain="$root/.env" --sysroot="$root/.env/$target/sysroot" -static-libstdc++ \
  "$root/tests/fuzz/${reader}_fuzzer.cpp" "${sources[@]}" -o fuzzer
exec ./fuzzer -max_total_time=300 -timeout=5 "$@" "${inputs[@]}"
