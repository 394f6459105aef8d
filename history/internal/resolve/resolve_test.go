package resolve_test

import (
	"testing"

	"github.com/pipewhy/pwhist/history/internal/resolve"
	"github.com/pipewhy/pwhist/tests/expect"
)

func TestAmong(t *testing.T) {
	var candidates []resolve.Candidate
	for i, label := range []string{
		"eu/orders", "us/orders", "shop/public.items", "shop/public.users", "shop/audit.users",
		"lake/2026/rates", "lake/old.rates", "crm/leads", "crm/2025/leads", "totals", "mart/totals", "a.b",
		"ex/inc.csv", "ex/2026/logs.JSONL.gz", "ex/items.csv", "ex/both.csv", "ex/both.parquet",
	} {
		candidates = append(candidates, resolve.Candidate{ID: uint64(100 + i), Label: label})
	}
	for typed, want := range map[string]string{
		"eu/orders": "eu/orders", "items": "shop/public.items", "public.users": "shop/public.users",
		"rates": "lake/2026/rates", "leads": "crm/leads", "totals": "totals", "id:101": "us/orders",
		"inc": "ex/inc.csv", "ex/inc": "ex/inc.csv", "logs": "ex/2026/logs.JSONL.gz", "public": "", "a": "",
		"both": `"both" could be ex/both.csv, ex/both.parquet`,
		"ders": "", "b": "", "": "", "id:7": "",
		"orders": `"orders" could be eu/orders, us/orders`,
		"users":  `"users" could be shop/audit.users, shop/public.users`,
	} {
		got := ""
		i, err := expect.Must(resolve.Parse(typed)).Among(candidates)
		if err != nil {
			got = err.Error()
		} else if i >= 0 {
			got = candidates[i].Label
		}
		if got != want {
			t.Errorf("%q gave %q, want %q", typed, got, want)
		}
	}
}
