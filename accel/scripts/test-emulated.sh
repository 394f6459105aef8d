#!/usr/bin/env bash
# Runs the package's tests on processors that this machine may not have, and
# without assembly. Needs go and Debian's qemu-user-static.
set -euo pipefail
cd "$(dirname "$0")/.."
export CGO_ENABLED=0

# emulate GOARCH EMULATOR CPU DETAIL fails unless auto picks the back end with that detail.
emulate() {
	echo "$1 on $3, expecting $4"
	GOARCH=$1 go vet .
	GOARCH=$1 go test -count=1 -exec "$2 -cpu $3" . -expect-auto "$4"
}

emulate arm64 qemu-aarch64-static max "NEON with SHA3"
emulate arm64 qemu-aarch64-static cortex-a72 "NEON"
emulate amd64 qemu-x86_64-static Nehalem "x/crypto"
echo "noasm, expecting x/crypto"
go test -count=1 -tags noasm . -expect-auto "x/crypto"
go test -tags noasm ../fingerprint/record
