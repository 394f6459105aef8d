package capture

import (
	"cmp"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/internal/bridge"
	"github.com/pipewhy/pwhist/history/internal/byterange"
	"github.com/pipewhy/pwhist/history/internal/schema"
	"github.com/pipewhy/pwhist/history/source"
)

// describeColumns returns the source's column for each field, with the rules that
// bear on advice. A logical schema keeps neither.
func describeColumns(reader source.Reader, fields []record.Field, rules map[string]record.Rule) []bridge.Side {
	columns := reader.Header().Columns
	sides := make([]bridge.Side, len(fields))
	for i, f := range fields {
		side := &sides[i]
		side.Column = columns[f.Source]
		side.OnlyNulls = onlyNulls(reader, f.Source)
		for name, rule := range rules {
			if !schema.SameName(name, f.Label) && !schema.SameName(name, f.Name) {
				continue
			}
			side.Rule.Type = cmp.Or(side.Rule.Type, rule.Type)
			side.Rule.Round = cmp.Or(side.Rule.Round, rule.Round)
			side.Rule.Precision = cmp.Or(side.Rule.Precision, rule.Precision)
			side.Rule.Trim = side.Rule.Trim || rule.Trim
		}
	}
	return sides
}

// onlyNulls reports whether the file that gave a column its type says that it has no value.
func onlyNulls(reader source.Reader, column int) bool {
	switch r := reader.(type) {
	case interface{ OnlyNulls(column int) bool }:
		return r.OnlyNulls(column)
	case byterange.Wrapper:
		return onlyNulls(r.Inner(), column)
	}
	return false
}
