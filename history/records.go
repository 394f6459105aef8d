package history

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/store"
	"github.com/pipewhy/pwhist/store/run"
)

func errMalformed(what string) error { return fmt.Errorf("%w: %s", ErrCorrupt, what) }

// records is one side of a dataset in a comparison. Its entries are in a store,
// or in a sorter if they were just read or derived. It is nil for an absent dataset.
type records struct {
	*store.Dataset
	snapshot *store.Snapshot
	db       *store.Store
	sorted   *run.Sorter
	// unobserved is set if a projection needed values that were not kept.
	unobserved bool

	// index is the dataset's own row, and first that of its first node.
	index, first uint64
	// numbers has those of the records. For a sorter it is filled while joining.
	numbers *run.Set

	keyFields, keptFields []int
	context               *fingerprint.Context
}

func (r *records) retains(level compare.Level) bool {
	return r != nil && r.Schema != nil && r.Retained >= level
}

func (r *records) version() (*store.Version, error) {
	if !r.retains(compare.Record) || r.db == nil {
		return nil, nil
	}
	return r.db.Version(&r.snapshot.Entry, r.Dataset)
}

func (r *records) walk(scratch *run.Scratch, cells bool) (*run.Overlay, error) {
	if r != nil && r.sorted != nil {
		rows, err := r.sorted.Stream()
		return run.Walk(rows), err
	}
	v, err := r.version()
	return v.Walk(scratch, cells && r.retains(compare.Value)), err
}

// loadNumbers reads the numbers, which row indices are computed from, while the store is open.
func (r *records) loadNumbers() error {
	if r == nil || r.numbers != nil {
		return nil
	}
	v, err := r.version()
	if err == nil {
		r.numbers, err = v.Numbers()
	}
	return err
}

// node describes the dataset itself.
func (r *records) node() compare.Node {
	if r == nil {
		return compare.Node{}
	}
	n := compare.Node{Present: true, Level: compare.Dataset, Parent: r.Parent, Start: r.State.Start, Status: compare.Failed}
	if r.unobserved {
		n.Status = compare.Unobserved
	} else if wasRead(r.Dataset) {
		n.Status, n.ReadComplete = compare.Captured, r.Complete
	}
	return n
}

// entryNode describes a record, or one of its values, as far as the rule cares.
func (r *records) entryNode(e *run.Entry, level compare.Level) compare.Node {
	if e == nil {
		return compare.Node{}
	}
	n := compare.Node{Present: true, Level: level, Start: e.Position, Status: compare.Captured, ReadComplete: !r.RecordsInPart}
	if e.Count > 1 && r.snapshot.Context.Mode == fingerprint.Ordered {
		n.Status, n.ReadComplete = compare.Failed, false
	}
	return n
}

// cells are the values of an entry: for each of its rows, one for each field.
type cells struct {
	*records
	entry  *run.Entry
	values []record.Value
}

// read makes c the cells of e, reusing its memory.
func (c *cells) read(r *records, e *run.Entry) error {
	c.records, c.entry, c.values = r, e, c.values[:0]
	if !r.Values {
		if len(e.Cells) != 32*len(r.Schema.Fields) {
			return errMalformed("a record has the wrong number of digests")
		}
		return nil
	}
	if r.keyFields == nil && r.keptFields == nil {
		r.keyFields, r.keptFields = r.Schema.KeyFields(), r.Schema.KeptFields()
	}
	var (
		parts []record.Value
		err   error
	)
	if len(r.keyFields) > 0 {
		if parts, err = run.SplitKey(nil, e.Key); err != nil || len(parts) != len(r.keyFields) {
			return errMalformed("a key has the wrong number of parts")
		}
	}
	width, rest := len(r.Schema.Fields), e.Cells
	for range e.Count {
		c.values = slices.Grow(c.values, width)[:len(c.values)+width]
		row := c.values[len(c.values)-width:]
		for i, f := range r.keyFields {
			row[f] = parts[i]
		}
		for _, f := range r.keptFields {
			if row[f], rest, err = run.CutCell(rest); err != nil {
				return err
			}
		}
	}
	return nil
}

// column returns the kept values of a field, sorted if there are several.
func (c *cells) column(field int) []record.Value {
	if !c.Values {
		return nil
	}
	if c.entry.Count == 1 {
		return c.values[field : field+1 : field+1]
	}
	var values []record.Value
	for i := field; i < len(c.values); i += len(c.Schema.Fields) {
		values = append(values, c.values[i])
	}
	slices.SortFunc(values, compareValues)
	return values
}

func compareValues(a, b record.Value) int {
	return cmp.Or(cmp.Compare(a.Tag, b.Tag), bytes.Compare(a.Data, b.Data))
}

// sum returns the sum in the state of a value node, deriving it if values were kept.
func (c *cells) sum(field int) (sum fingerprint.Sum, err error) {
	if !c.Values {
		return run.SumAt(c.entry.Cells, field), nil
	}
	if c.context == nil {
		if c.context, err = contextOf(&c.snapshot.Context, c.Schema); err != nil {
			return sum, err
		}
	}
	for _, v := range c.column(field) {
		message, at := make([]byte, 8+record.FieldSize(v)), 0
		if c.context.Mode() == fingerprint.Ordered {
			binary.LittleEndian.PutUint64(message, c.entry.Position)
			at = 8
		}
		at += record.PutField(message[at:], c.context.Profile(), field, v)
		digest := c.context.Prefix().Digest(message[:at])
		sum.Add(&digest)
	}
	return sum, nil
}

// sameValues reports whether a field of each entry holds the same. Where both
// kept their values that takes no hashing, and holds across schemas.
func sameValues(a *cells, fieldA int, b *cells, fieldB int) (bool, error) {
	if a.entry.Count != b.entry.Count {
		return false, nil
	}
	if a.Values && b.Values {
		return slices.CompareFunc(a.column(fieldA), b.column(fieldB), compareValues) == 0, nil
	}
	sumA, errA := a.sum(fieldA)
	sumB, errB := b.sum(fieldB)
	return sumA == sumB, cmp.Or(errA, errB)
}
