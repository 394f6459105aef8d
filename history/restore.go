package history

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/advice"
	"github.com/pipewhy/pwhist/history/internal/catalog"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/internal/repair"
	"github.com/pipewhy/pwhist/history/internal/resolve"
	"github.com/pipewhy/pwhist/history/internal/restore"
	"github.com/pipewhy/pwhist/history/internal/schema"
	"github.com/pipewhy/pwhist/store"
	"github.com/pipewhy/pwhist/store/run"
)

// RestoreOptions say which version of a dataset to give back.
type RestoreOptions struct {
	Scope Scope
	// Snapshot is by default the newest that has the dataset.
	Snapshot Ref
	// AllowInexact gives back a dataset that is not the original: one that was read
	// in part, or whose values were altered by a rule or left out.
	AllowInexact bool
}

// Restored is a dataset as it was. It holds no lock. Its rows may be in a temporary
// file, so it must be closed. It is for one goroutine at a time.
type Restored struct {
	// Availability is [compare.Unavailable] if the snapshot does not hold the values.
	// Reason then says why, and to ask for the rows is an error.
	Availability compare.Availability
	Reason       compare.Reason
	Snapshot     Snapshot
	Dataset      Dataset
	// Columns are in the source's order, and each Label is the source's name.
	Columns []record.Field
	// Exact is false if it took [RestoreOptions.AllowInexact] to give the rows.
	Exact bool

	handle
	ctx     context.Context
	advice  advice.Advice
	table   *restore.Table
	scratch *run.Scratch
}

// handle is how package rowfile reaches the rows.
type handle = restore.Handle

// restoreShare is the percentage of the memory budget for a copy of the dataset, and for sorting it.
const restoreShare = 30

// Restore gives back the rows of a dataset whose values were kept. Package rowfile
// writes them as a file. Detail that the snapshot does not hold is no error: see
// [Restored.Availability].
func (s *Store) Restore(ctx context.Context, dataset string, opts RestoreOptions) (*Restored, error) {
	name, err := resolve.Parse(dataset)
	if err != nil {
		return nil, err
	}
	backend, err := s.accel()
	if err != nil {
		return nil, err
	}
	r := &Restored{ctx: ctx, scratch: s.opts.scratch(ctx, restoreShare)}
	r.handle = restore.NewHandle(r.each)
	resources := restore.Resources{Backend: backend, Scratch: r.scratch, Budget: s.opts.budget()}
	err = s.locked(ctx, store.Read, func(db *store.Store) error {
		found, err := repair.Find(db, name, catalog.Scope(opts.Scope), catalog.Ref(opts.Snapshot))
		if err != nil {
			return err
		}
		if err := found.Weigh(opts.AllowInexact); err != nil {
			return err
		}
		r.describe(found, name)
		if r.Availability == compare.Unavailable || found.Stored.Schema == nil {
			return nil
		}
		for _, field := range schema.SourceOrder(found.Stored.Schema) {
			r.Columns = append(r.Columns, found.Stored.Schema.Fields[field])
		}
		r.table, err = restore.Open(resources, db, found.Snapshot, found.Stored)
		return err
	})
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

func (r *Restored) describe(found *repair.Dataset, name resolve.Name) {
	r.Snapshot = describe(found.Snapshot)
	r.Dataset.Label = name.Text
	if i := slices.Index(found.Snapshot.Datasets, found.Stored); i >= 0 {
		r.Dataset = r.Snapshot.Datasets[i]
	}
	r.Snapshot.Datasets = nil
	r.Availability = compare.Available
	if found.Reason != compare.ReasonNone {
		r.Availability = compare.Unavailable
	}
	r.Reason = found.Reason
	r.Exact = found.Exact
	r.advice = found.Advice
}

// Advice says why the rows are unavailable, or notes how they differ from the source's.
func (r *Restored) Advice() advice.Advice { return r.advice }

// Rows yields each row, with a value for each of Columns that is valid until the
// next. They come in the source's order if that was captured, and else by key. It
// can be called again, for as long as the context of the restore lasts.
//
// An error is the last thing that it yields. That is [ErrCorrupt] if the rows turn
// out not to have the stored fingerprint, so act on none until all have come.
func (r *Restored) Rows() iter.Seq2[[]record.Value, error] {
	return func(yield func([]record.Value, error) bool) {
		stopped := errors.New("the caller has seen enough")
		values := make([]record.Value, len(r.Columns))
		err := r.each(nil, func(rows *record.Rows, _ []byte) error {
			for i := range rows.Len() {
				for column, cell := range rows.Row(i) {
					values[column] = rows.Value(cell)
				}
				if !yield(values, nil) {
					return stopped
				}
			}
			return nil
		})
		if err != nil && !errors.Is(err, stopped) {
			yield(nil, err)
		}
	}
}

func (r *Restored) each(newEncoder func() restore.Encoder, visit func(*record.Rows, []byte) error) error {
	switch {
	case r.scratch == nil:
		return errkind.Invalid("the restored dataset is closed")
	case r.Availability == compare.Unavailable:
		return errkind.Invalid("the rows of %s are unavailable", r.Dataset.Label)
	case r.table == nil: // it had no rows, and so no columns that could be known
		return nil
	}
	return r.table.Each(r.ctx, newEncoder, visit)
}

// Close releases the rows. To ask for them afterwards is an error.
func (r *Restored) Close() error {
	scratch := r.scratch
	r.scratch = nil
	r.table = nil
	if scratch == nil {
		return nil
	}
	return scratch.Close()
}
