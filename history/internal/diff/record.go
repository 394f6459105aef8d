package diff

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/internal/ingest"
	"github.com/pipewhy/pwhist/history/internal/schema"
	"github.com/pipewhy/pwhist/store/run"
)

// A Record is all the rows that share a key, on one side. Entry is nil if the
// side has none.
type Record struct {
	Side  *Side
	Entry *run.Entry
	// Cells has, for each row, a value for each field of the side's schema. It is
	// filled by ReadCells, and stays empty unless values were kept.
	Cells []record.Value

	keys run.KeySplitter
}

// Set makes r another record, and keeps its memory.
func (r *Record) Set(side *Side, e *run.Entry) {
	r.Side = side
	r.Entry = e
	r.Cells = r.Cells[:0]
}

// Present reports whether the side has the record.
func (r *Record) Present() bool { return r.Entry != nil }

// HasValues reports whether the record is there with its values, or their digests.
func (r *Record) HasValues() bool { return r.Entry != nil && r.Side.Retains(compare.Value) }

// Rows returns the number of rows with the key.
func (r *Record) Rows() uint64 {
	if r.Entry == nil {
		return 0
	}
	return r.Entry.Count
}

// Node describes the record, or one of its values, as far as the rule cares.
func (r *Record) Node(level compare.Level) compare.Node {
	if r.Entry == nil || level == compare.Value && !r.HasValues() {
		return compare.Node{}
	}
	n := compare.Node{Present: true, Level: level, Start: r.Entry.Position, Status: compare.Captured, ReadComplete: !r.Side.RecordsInPart}
	if r.Entry.Count > 1 && r.Side.Ordered() {
		n.Status = compare.Failed
		n.ReadComplete = false
	}
	return n
}

// ReadCells decodes the record's values, if it has any. They point into its entry.
func (r *Record) ReadCells() (err error) {
	if !r.HasValues() {
		return nil
	}
	s := r.Side
	width := len(s.Schema.Fields)
	if !s.Values {
		if len(r.Entry.Cells) != 32*width {
			return errkind.Malformed("a record has the wrong number of digests")
		}
		return nil
	}
	if s.keyFields == nil && s.keptFields == nil {
		s.keyFields = s.Schema.KeyFields()
		s.keptFields = s.Schema.KeptFields()
	}
	var keyParts []record.Value
	if len(s.keyFields) > 0 {
		keyParts, err = r.keys.Split(r.Entry.Key)
		if err != nil || len(keyParts) != len(s.keyFields) {
			return errkind.Malformed("a key has the wrong number of parts")
		}
	}
	r.Cells = r.Cells[:0]
	rest := r.Entry.Cells
	for range r.Entry.Count {
		r.Cells = slices.Grow(r.Cells, width)[:len(r.Cells)+width]
		row := r.Cells[len(r.Cells)-width:]
		for i, f := range s.keyFields {
			row[f] = keyParts[i]
		}
		for _, f := range s.keptFields {
			row[f], rest, err = run.CutCell(rest)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// Column returns the kept values of a field, sorted if there are several.
func (r *Record) Column(field int) []record.Value {
	if len(r.Cells) == 0 {
		return nil
	}
	if r.Entry.Count == 1 {
		return r.Cells[field : field+1 : field+1]
	}
	var values []record.Value
	for i := field; i < len(r.Cells); i += len(r.Side.Schema.Fields) {
		values = append(values, r.Cells[i])
	}
	slices.SortFunc(values, func(a, b record.Value) int {
		return cmp.Or(cmp.Compare(a.Tag, b.Tag), bytes.Compare(a.Data, b.Data))
	})
	return values
}

// Sum returns the sum in the state of a value node. It hashes kept values for that.
func (r *Record) Sum(field int) (sum fingerprint.Sum, err error) {
	s := r.Side
	if !s.Values {
		return run.SumAt(r.Entry.Cells, field), nil
	}
	if s.digester == nil {
		context, err := schema.Context(&s.Snapshot.Context, s.Schema)
		if err != nil {
			return sum, err
		}
		s.digester = ingest.NewDigester(context)
	}
	for _, v := range r.Column(field) {
		digest := s.digester.Value(r.Entry.Position, field, v)
		sum.Add(&digest)
	}
	return sum, nil
}

// SameState reports whether both records are there, with one fingerprint.
func SameState(before, after *Record) bool {
	a, b := before.Entry, after.Entry
	return a != nil && b != nil && a.Sum == b.Sum && a.Count == b.Count && a.Position == b.Position
}

// SameValues reports whether a field of each record holds the same. Where both
// kept their values that takes no hashing, and holds across schemas.
func SameValues(a *Record, fieldA int, b *Record, fieldB int) (bool, error) {
	if a.Entry.Count != b.Entry.Count {
		return false, nil
	}
	if a.Side.Values && b.Side.Values {
		return slices.EqualFunc(a.Column(fieldA), b.Column(fieldB), func(x, y record.Value) bool {
			return x.Tag == y.Tag && bytes.Equal(x.Data, y.Data)
		}), nil
	}
	sumA, errA := a.Sum(fieldA)
	sumB, errB := b.Sum(fieldB)
	return sumA == sumB, cmp.Or(errA, errB)
}
