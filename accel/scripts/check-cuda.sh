#!/usr/bin/env bash
# Checks the CUDA back end as far as is possible without a GPU. Needs go, g++,
# and nvcc and ptxas 12.9.86.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
fail() { echo "check-cuda: $*" >&2; exit 1; }

scripts/build-ptx.sh "$work/kernel.ptx"
if ! cmp -s cuda/kernel.ptx "$work/kernel.ptx"; then
	diff cuda/kernel.ptx "$work/kernel.ptx" | head -20 || true
	fail "kernel.ptx is stale; run accel/scripts/build-ptx.sh"
fi

ptxas -v -arch=sm_90 -o "$work/kernel.cubin" cuda/kernel.ptx 2>&1 | tee "$work/ptxas.log"
clean=$(grep -c ' 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads' "$work/ptxas.log" || true)
[ "$clean" = "$(grep -c '\.entry ' cuda/kernel.ptx)" ] || fail "a kernel spills registers or uses the stack"

scripts/build-standin.sh "$work"
go vet -tags cuda ./...
LD_LIBRARY_PATH=$work CGO_ENABLED=0 go test -tags cuda -count=1 -v ./... >"$work/test.log" 2>&1 ||
	{ cat "$work/test.log"; fail "the tests failed behind the stand-in driver"; }
if grep -e '--- SKIP' -e 'leaving out the GPU' "$work/test.log"; then
	fail "some tests did not reach the stand-in driver"
fi
grep '^ok' "$work/test.log"
