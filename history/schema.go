package history

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/store"
)

// schema applies a dataset's rules to its header, and settles what it retains.
func (r *reader) schema(t *pendingTable, header source.Header) (*record.Schema, error) {
	if header.Opaque {
		t.rules = Rules{}
	}
	rules := r.request.recordRules(t.rules)
	schema, err := record.NewSchema(header.Columns, header.Spelling, rules)
	if err != nil {
		bare := record.Rules{Profile: rules.Profile}
		if _, own := record.NewSchema(header.Columns, nil, bare); own == nil || errors.As(err, new(*record.ColumnError)) {
			return nil, invalid("%s: %w", t.Label, err)
		}
		return nil, err
	}
	if len(header.Key) == 0 && r.wholeRow && !header.Opaque {
		header.Key = []string{"*"}
	}
	if len(rules.Key) == 0 && len(header.Key) > 0 {
		rules.Key = header.Key
		if keyed, err := record.NewSchema(header.Columns, header.Spelling, rules); err == nil {
			schema = keyed
		} else {
			t.Notes = append(t.Notes, fmt.Sprintf("its own key is not used: %v", err))
		}
	}
	t.Schema = &store.Schema{
		ID: schema.ID(), Fields: schema.Fields(), Excluded: schema.Excluded(), Spelling: schema.Spelling(),
		KeyID: schema.KeyID(), Key: schema.KeyOrder(), WholeRow: schema.WholeRowKey(),
	}
	if !t.Schema.KeyID.IsZero() {
		t.Retained, t.Values = t.rules.retained(), t.rules.KeepValues
	}
	if header.Opaque {
		return schema, nil
	}
	r.found.Usage.note(t, schema)
	return schema, r.checkOwnMasks(t, schema)
}

func contextOf(c *compare.Context, s *store.Schema) (*fingerprint.Context, error) {
	profile, _ := record.ProfileOf(c.ProfileID) // NewContext refuses an unknown one
	return fingerprint.NewContext(profile, s.ID, c.Mode)
}

// labelsOf returns the names of a schema's fields as the source spells and orders them.
func labelsOf(s *store.Schema) []string {
	fields := slices.SortedFunc(slices.Values(s.Fields), func(a, b record.Field) int { return a.Source - b.Source })
	labels := make([]string, len(fields))
	for i, f := range fields {
		labels[i] = f.Label
	}
	return labels
}

func someOf(names []string) string {
	const most = 12
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
