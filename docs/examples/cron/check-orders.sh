#!/bin/sh
# Usage: check-orders.sh [YYYY-MM-DD]
#
# Captures a day's export (by default today's), holds it to a budget of changes,
# and forgets old snapshots. The day makes the snapshot's ID and time, so a second
# run for it reads nothing and judges the stored snapshot again.
#
# Exits 0 for a pass, 1 if too much changed, 2 for an error and 3 if it cannot
# tell. Only 2 is worth a retry.
set -u

day=${1:-$(date +%Y-%m-%d)}
exports=${ORDERS_EXPORTS:-/srv/exports}
metrics=${ORDERS_METRICS:-/var/lib/prometheus/node-exporter/orders.prom}
export PWHIST_STORE="${PWHIST_STORE:-/var/lib/pwhist/pwhist.db}"

report=$(pwhist capture "orders=$exports/orders-$day.csv" --key id --keep-values \
	--id "orders-$day" --time "${day}T00:00:00Z" --require-complete \
	--diff --allow-first --max-changed 25% --max-added 25% --max-removed 1 \
	--metrics "$metrics" 2>&1)
status=$?

# Only trouble goes to standard error, which is what cron mails.
trouble() {
	printf '%s\n' "orders of $day: $2" "$report" >&2
	exit "$1"
}
case $status in
0) printf '%s\n' "$report" ;;
1) trouble 1 "more changed than the budget allows" ;;
3) trouble 3 "cannot tell what changed" ;;
*) trouble 2 "the check failed; it is safe to run it again" ;;
esac

# Reached only after a pass, so nothing is forgotten while a failure is looked into.
report=$(pwhist forget --scope orders --keep-daily 30 --keep-monthly 24 2>&1 && pwhist compact 2>&1) ||
	trouble 2 "the check passed, but old snapshots could not be cleared"
printf '%s\n' "$report"
