package cli

import (
	"regexp"
	"strings"
	"testing"

	"github.com/pipewhy/pwhist/tests/expect"
	"github.com/pipewhy/pwhist/tests/servers"
)

// hintedCommand returns the arguments of the command that a hint ends with.
func hintedCommand(t *testing.T, r result, purpose string) string {
	t.Helper()
	found := regexp.MustCompile(`(?m)^hint: ` + purpose + `.*: pwhist (.*)$`).FindStringSubmatch(r.stderr)
	if found == nil {
		t.Fatalf("there is no hint %q in:\n%s", purpose, r.stderr)
	}
	return found[1]
}

func lacks(t *testing.T, text, unwanted string) {
	t.Helper()
	if strings.Contains(text, unwanted) {
		t.Errorf("%q is in:\n%.3000s", unwanted, text)
	}
}

// TestAMonth starts in an empty folder. From the fault on, it types little but what the hints say.
func TestAMonth(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.env = append(f.env, "SHOP_PASSWORD="+servers.Password)
	s := newShop(t, f.path("lake/revenue"))
	nightly := func() string { return "capture --allow-first --id " + s.date() + " --time " + s.date() }
	night := func(exit int) result {
		t.Helper()
		s.trade()
		return f.run(exit, nightly())
	}

	contains(t, f.run(0, "init --keep-values lake/revenue", "shop="+s.url).stderr, "pwhist capture --allow-first every night")
	night(0)
	contains(t, night(0).stdout, "  PASS  revenue, shop/public.customers, shop/public.orders\n          too little history")
	for s.day < 16 {
		expect.Equal(t, night(0).stderr, "")
	}

	f.write("rates.csv", "country,rate\nSE,0.09\nDE,1\nFR,1\nNL,1\n")
	contains(t, f.run(2, "init rates.csv").stderr, "--add-to main")
	f.run(0, "init rates.csv --add-to main")
	s.trade()
	contains(t, f.run(0, nightly()+" --dry-run").stdout, "revenue                4 added, 80 same")
	contains(t, f.run(0, nightly()).stdout, "  PASS  shop/public.orders\n")
	for s.day < 27 {
		night(0)
	}

	s.exec("UPDATE orders SET amount = 100 * amount WHERE country = 'SE' AND day >= '2026-03-15'")
	failed := night(1)
	contains(t, failed.stdout, "amount x 100 in 92 of 92 rows where country = SE and day >= 2026-03-15")
	lacks(t, failed.stdout, "eightfold")
	lacks(t, failed.stdout, "shipped")

	// Nobody looks for a day, in which some of the wrong orders are shipped.
	failed = night(1)
	contains(t, failed.stdout, " same\n    That is since 2026-03-27.\n")
	contains(t, f.run(0, hintedCommand(t, f.run(0, "explain orders"), "it failed its gate")).stdout, "amount x 100")
	contains(t, f.run(0, "report --output incident.html").stdout, "2026-03-27 -> 2026-03-29")
	contains(t, f.read("incident.html"), `data-finding="1">Show its rows`)
	contains(t, f.read("incident.html"), "Gate: FAIL in 2026-03-29")
	lastStep := f.run(0, "report latest~1 latest --output -").stdout
	contains(t, lastStep, "<strong>amount x 100</strong>")
	lacks(t, lastStep, "Show its rows")
	lacks(t, lastStep, "first unusual in 2026-03-29")
	contains(t, f.run(0, "why orders --since 2026-03-29").stdout, "unusual since 2026-03-28.")
	contains(t, f.run(0, "patch orders 2026-03-28 2026-03-27 --finding 1").stderr,
		"start from 2026-03-29, with the number that the finding has in pwhist explain shop/public.orders 2026-03-27 2026-03-29")
	contains(t, f.run(0, "patch orders 2026-03-28 2026-03-27 --finding 1").stdout, "-- Note: finding 1 is: amount x 100 in 92 of 92 rows")
	contains(t, f.run(0, "why orders --column amount").stdout, "unusual since 2026-03-28.")
	lacks(t, f.run(0, "why orders --column status").stdout, "has been unusual")

	why := f.run(0, hintedCommand(t, failed, "to see where it first shows"))
	contains(t, why.stdout, "either of revenue and shop/public.orders may be")
	lacks(t, why.stdout, "the path")
	s.exec(f.run(0, hintedCommand(t, why, "to undo it")).stdout)
	f.write("pwhist.yaml", strings.Replace(f.read("pwhist.yaml"), "location: lake/revenue\n", "location: lake/revenue\n        upstream: [orders]\n", 1))
	contains(t, night(0).stdout, "Gate: PASS")
	mended := f.run(0, "why revenue").stdout
	contains(t, mended, "to 2026-03-29. That was undone")
	contains(t, mended, "shop/public.orders -> revenue")

	// The lake's own versions tell the same story. Its last one only rewrites the files.
	s.trade()
	s.sum()
	const lake = " --store lake.db"
	f.run(0, "capture lake/revenue --as-table --key day,country --keep-values --all-versions"+lake)
	contains(t, f.run(0, "why revenue"+lake).stdout, "total x 100")
	lacks(t, f.run(0, "why revenue"+lake).stdout, "0 keys")
	f.run(0, hintedCommand(t, f.run(0, "why revenue latest~4"+lake), "for its rows as they were")+lake)
	contains(t, f.read("restored.parquet"), "PAR1")
	// A night that finds the same rows is another matter.
	f.run(0, nightly())
	s.day++
	s.sum()
	contains(t, f.run(1, nightly()).stdout, "FAIL  revenue")
}
