#!/usr/bin/env bash
# Compiles each kernel.cu to the kernel.ptx beside it, or to the same path below
# FOLDER. Needs g++ and nvcc 12.9.86: the output names the compiler's version.
set -euo pipefail
accel=$(dirname "$0")/..
for package in cuda internal/csvgpu; do
	mkdir -p "${1:-$accel}/$package"
	ptx=${1:-$accel}/$package/kernel.ptx
	nvcc -ptx -arch=compute_75 -Werror all-warnings -o "$ptx" "$accel/$package/kernel.cu"
	# A driver refuses PTX that declares a newer version than its own. The kernels use
	# nothing newer than CUDA 11's, which ptxas checks, but for a hint about wide loads.
	sed -i -e 's/^\.version .*/.version 7.0/' -e '/\.pragma "used_bytes_mask /d' "$ptx"
done
