#!/bin/sh
# Usage: commit.sh YYYY-MM-DD
#
# Run it where the store is, once the workers have ended. It stores their parts as
# one snapshot, or nothing if one is missing, and holds that to a budget of changes
# against the last snapshot that passed.
#
# Exits 0 for a pass, 1 if too much changed, 2 for an error and 3 if it cannot tell.
set -u

if [ $# -ne 1 ]; then
	echo "usage: $0 YYYY-MM-DD" >&2
	exit 2
fi
export PWHIST_STORE="${PWHIST_STORE:-/var/lib/pwhist/pwhist.db}"

exec pwhist commit "${ORDERS_PARTS:-s3://scratch/parts}/$1/" --require-complete \
	--against last-passed --allow-first --max-changed 25% --max-added 25% --max-removed 1
