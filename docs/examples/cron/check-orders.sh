#!/bin/sh
# Usage: check-orders.sh [YYYY-MM-DD]
#
# Runs the job in pwhist.yaml on a day's export (by default today's), and forgets
# old snapshots. The day makes the snapshot's ID and time, so a second run for it
# reads nothing and judges the stored snapshot again.
#
# Exits 0 for a pass, 1 if the gate fails, 2 for an error and 3 if it cannot
# tell. Only 2 is worth a retry.
set -u

day=${1:-$(date +%Y-%m-%d)}
config=${ORDERS_CONFIG:-/etc/pwhist/pwhist.yaml}
metrics=${ORDERS_METRICS:-/var/lib/prometheus/node-exporter/orders.prom}
export DAY="$day" ORDERS_EXPORTS="${ORDERS_EXPORTS:-/srv/exports}"

report=$(pwhist capture --config "$config" --id "orders-$day" --time "${day}T00:00:00Z" \
	--allow-first --metrics "$metrics" 2>&1)
status=$?

# Only trouble goes to standard error, which is what cron mails.
trouble() {
	printf '%s\n' "orders of $day: $2" "$report" >&2
	exit "$1"
}
case $status in
0) printf '%s\n' "$report" ;;
1) trouble 1 "the gate failed; mend the data, or accept the change" ;;
3) trouble 3 "cannot tell what changed" ;;
*) trouble 2 "the check failed; it is safe to run it again" ;;
esac

# Reached only after a pass, so nothing is forgotten while a failure is looked into.
report=$(pwhist forget --config "$config" --scope orders --keep-daily 30 --keep-monthly 24 2>&1 &&
	pwhist compact --config "$config" 2>&1) ||
	trouble 2 "the check passed, but old snapshots could not be cleared"
printf '%s\n' "$report"
