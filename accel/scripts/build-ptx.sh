#!/usr/bin/env bash
# Compiles kernel.cu to FILE, by default the committed kernel.ptx. Needs g++ and
# nvcc 12.9.86: the output names the compiler's version.
set -euo pipefail
cuda=$(dirname "$0")/../cuda
ptx=${1:-$cuda/kernel.ptx}
nvcc -ptx -arch=compute_75 -Werror all-warnings -o "$ptx" "$cuda/kernel.cu"
# A driver refuses PTX that declares a newer version than its own. The kernel uses
# nothing newer than CUDA 11's, which ptxas checks.
sed -i 's/^\.version .*/.version 7.0/' "$ptx"
