#!/usr/bin/env bash
# Builds the stand-in CUDA driver as FOLDER/libcuda.so.1. A binary built with the
# cuda tag uses it when LD_LIBRARY_PATH is FOLDER. Needs g++.
set -euo pipefail
folder=${1:?usage: build-standin.sh FOLDER}
mkdir -p "$folder"
# A kernel that leaves an array, or loads from an address that a GPU could not, stops the program.
"${CXX:-g++}" -std=c++17 -O2 -Wall -Wextra -Werror -Wno-unknown-pragmas -fno-strict-aliasing -shared -fPIC \
	-fsanitize=bounds-strict,alignment,shift,integer-divide-by-zero -fsanitize-undefined-trap-on-error \
	-Wl,-soname,libcuda.so.1 -o "$folder/libcuda.so.1" "$(dirname "$0")/../cuda/standin/driver.cpp"
