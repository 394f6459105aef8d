package history_test

import (
	"testing"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history"
)

func TestFindingsInWords(t *testing.T) {
	t.Parallel()
	text := func(s string) record.Value { return record.Value{Tag: record.Text, Data: []byte(s)} }
	open := history.Condition{Column: "state", In: []record.Value{text("open")}}
	for want, f := range map[string]history.Finding{
		"state = open in 335 added rows": {
			Kind: history.RowsAdded, Column: "state", Novelty: &history.Novelty{Values: &open}, Where: []history.Condition{open}, Rows: 335, SegmentRows: 340,
		},
		"net, gross / 100 in 1 of 1,200 rows where state = open": {
			Kind: history.RowsChanged, Column: "net", Also: []string{"gross"}, Transform: &history.Transform{Op: history.OpScale, Amount: 0.01},
			Where: []history.Condition{open}, Rows: 1, SegmentRows: 1200,
		},
		`removed: 2 of 2 rows where city in (NULL, blank, "blank", "a, b")`: {
			Kind: history.RowsRemoved, Rows: 2, SegmentRows: 2,
			Where: []history.Condition{{Column: "city", In: []record.Value{{}, text(""), text("blank"), text("a, b")}}},
		},
	} {
		wantEqual(t, f.String(), want)
	}
}
