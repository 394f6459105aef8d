#!/bin/sh
# Usage: part.sh YYYY-MM-DD I N
#
# Reads share I of N (from 1) of a day's files, and leaves it in S3. It needs no
# store, and a second run replaces the first one's part.
#
# Exits 0 if the share was read. Anything else is worth a retry.
set -u

if [ $# -ne 3 ]; then
	echo "usage: $0 YYYY-MM-DD I N" >&2
	exit 2
fi
day=$1 share=$2 shares=$3

exec pwhist capture "orders=${ORDERS_LAKE:-s3://lake/orders}/$day/" --as-table --key id \
	--id "orders-$day" --time "${day}T00:00:00Z" \
	--part "$share/$shares" --output "${ORDERS_PARTS:-s3://scratch/parts}/$day/$share.part"
