package dbt

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/pipewhy/pwhist/tests/expect"
)

func spellProject(t *testing.T, manifest string) string {
	t.Helper()
	project, err := Read(strings.NewReader(manifest))
	expect.NoError(t, err)
	var text strings.Builder
	for _, table := range project.Tables {
		fmt.Fprintf(&text, "\n%s <- %v key %v view %v", table.Name, table.Inputs, table.Key, table.View)
		if table.Code != nil {
			fmt.Fprint(&text, " ", table.Code)
		}
	}
	return text.String()
}

func TestManifest(t *testing.T) {
	// The ephemeral model is walked through, the seed and the source of one table are one,
	// and daily has no key: its tests are disabled, filtered or of an expression.
	const want = `
crm.public.people <- [] key [] view false
dw.marts.daily <- [crm.public.people dw.marts.fct_sales] key [] view true map[daily:cccc]
dw.marts.fct_sales <- [dw.raw.prices dw.raw.till_sales] key [shop ticket] view false map[cleaned:aaaaaaaaaaaaaaaa sales:bbbb]
dw.marts.shops <- [dw.marts.daily] key [shop] view false map[shops:dddd]
dw.raw.prices <- [] key [item day] view false
dw.raw.till_sales <- [] key [ID] view false`
	manifest := string(expect.Must(os.ReadFile("../../lineage/testdata/manifest.json")))
	expect.Equal(t, spellProject(t, manifest), want)
	expect.Equal(t, spellProject(t, "\ufeff"+strings.ReplaceAll(manifest, "\n", "\r\n")), want)
	utf16 := expect.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(manifest))
	expect.Equal(t, spellProject(t, utf16), want)
}

func TestWhatIsNoManifest(t *testing.T) {
	for text, want := range map[string]string{
		"":                  "it is empty",
		"name: bakery":      "it is not JSON",
		`{"nodes": {"a": {`: "it is cut short",
		`[1]`:               "it is a JSON array, not an object",
		`{"nodes": []}`:     "its member nodes cannot be a JSON array",
		`{"results": []}`:   `it has no "nodes"`,
		`{"nodes": {}, "metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/catalog/v1.json"}}`: "name manifest.json",
	} {
		_, err := Read(strings.NewReader(text))
		expect.Says(t, err, want)
	}
}

func TestOddManifestsEnd(t *testing.T) {
	const manifest = `{"nodes": {
		"gone": null,
		"a": {"resource_type": "model", "name": "a", "config": {"materialized": "ephemeral"}, "depends_on": {"nodes": ["b"]}},
		"b": {"resource_type": "model", "name": "b", "config": {"materialized": "ephemeral"}, "depends_on": {"nodes": ["a", "c", "gone", "absent"]}},
		"c": {"resource_type": "model", "name": "c", "config": {"unique_key": 7}, "depends_on": {"nodes": ["a"]}}}}`
	expect.Equal(t, spellProject(t, manifest), "\nc <- [] key [] view false")
}

func TestManifestOfARealRun(t *testing.T) {
	manifest, err := os.ReadFile("../../../../shared/corpus/lineage/dbt-manifest.json")
	if err != nil {
		t.Skip("the corpus is absent")
	}
	got := spellProject(t, string(manifest))
	expect.Equal(t, strings.Count(got, "\n"), 9)
	for _, want := range []string{
		"postgres.js.inc <- [postgres.js.raw_orders] key [id user_id] view false map[eph:",
		"postgres.js.orders <- [postgres.js.stg_orders postgres.js.stg_payments] key [order_id] view false",
		"postgres.js.stg_orders <- [postgres.js.raw_orders] key [order_id] view true",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("%s\nlacks %s", got, want)
		}
	}
}
