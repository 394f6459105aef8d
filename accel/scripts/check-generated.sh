#!/usr/bin/env bash
# Fails if the committed assembly is not what the generator writes. Needs go.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

go vet -C internal/gen .
go run -C internal/gen . "$work"
for file in *.s; do
	if ! cmp "$file" "$work/$file"; then
		echo "check-generated: accel/$file is stale; run: go generate ./accel" >&2
		exit 1
	fi
done
echo "The assembly is current."
