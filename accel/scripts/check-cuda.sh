#!/usr/bin/env bash
# Checks the CUDA back end as far as is possible without a GPU. Needs go, g++,
# and nvcc and ptxas 12.9.86.
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
fail() { echo "check-cuda: $*" >&2; exit 1; }

accel/scripts/build-ptx.sh "$work"
for package in cuda internal/csvgpu; do
	ptx=accel/$package/kernel.ptx
	if ! cmp -s "$ptx" "$work/$package/kernel.ptx"; then
		diff "$ptx" "$work/$package/kernel.ptx" | head -20 || true
		fail "$ptx is stale; run accel/scripts/build-ptx.sh"
	fi
	ptxas -v -arch=sm_90 -o "$work/kernel.cubin" "$ptx" 2>&1 | tee "$work/ptxas.log"
	clean=$(grep -c ' 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads' "$work/ptxas.log" || true)
	[ "$clean" = "$(grep -c '\.entry ' "$ptx")" ] || fail "a kernel in $ptx spills registers or uses the stack"
done

accel/scripts/build-standin.sh "$work"
export LD_LIBRARY_PATH=$work CGO_ENABLED=0
packages=(./accel/... ./history/internal/ingest)
go vet -tags cuda "${packages[@]}"
go test -tags cuda -count=1 -v "${packages[@]}" >"$work/test.log" 2>&1 ||
	{ cat "$work/test.log"; fail "the tests failed behind the stand-in driver"; }
if grep -e '--- SKIP' -e 'leaving out the GPU' "$work/test.log"; then
	fail "some tests did not reach the stand-in driver"
fi
grep '^ok' "$work/test.log"

go build -tags cuda -o "$work/" ./cmd/pwhist
go build -o "$work/pwhist-qualify-gpu" ./tests/bench
cd "$work"
loads_driver() {
	LD_DEBUG=files ./pwhist "$@" >loaded.log 2>&1 || { cat loaded.log; fail "pwhist $* failed"; }
	grep -q libcuda loaded.log
}
{ echo id; seq 500000; } >small.csv
loads_driver version --accel cuda || fail "the loading of the driver goes unnoticed"
for command in version "capture small.csv --key id --keep-values" "restore small --output restored.csv" verify; do
	# shellcheck disable=SC2086 # a command is several words
	if loads_driver $command; then fail "pwhist $command loads the driver"; fi
done

./pwhist-qualify-gpu -only gpu -rows 1000 -runs 1 -dir . | tee qualify.log
grep -q '^NO GPU WAS QUALIFIED' qualify.log || fail "the stand-in driver passed for a GPU"
