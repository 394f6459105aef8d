package capture

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/internal/words"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/store"
)

// AddShare adds a share's rows to those of a table, and what it saw of them.
func (t *Table) AddShare(share *Table) {
	switch {
	case share.State.Count == 0:
	case t.State.Count == 0:
		t.Absent = share.Absent
	default:
		t.Absent = slices.DeleteFunc(slices.Clone(t.Absent), func(name string) bool { return !slices.Contains(share.Absent, name) })
	}
	t.State.Count += share.State.Count
	t.State.Sum.Add(&share.State.Sum)
	t.SkippedRows += share.SkippedRows
}

// Weigh asks whether what was read of a whole dataset is evidence about it. If too
// little was kept, it records a failure. If the rules select what no row has, it
// returns the reason to refuse the dataset.
func (t *Table) Weigh() error {
	switch kept := t.State.Count; {
	case t.SkippedRows > kept:
		t.Fail("more rows were skipped (%d) than kept (%d), so the file is not what its header says: "+
			"read it without --ragged skip to see why they do not fit", t.SkippedRows, kept)
		t.Complete = false
	case kept == 0 && len(t.Skipped) > 0:
		t.Fail("every row was left out as no data, so nothing is known of it: check --skip-footer and --skip-matching")
		t.Complete = false
	}
	if len(t.Absent) == 0 || t.Schema == nil {
		return nil
	}
	for _, miss := range t.NearMisses {
		if slices.Contains(t.Absent, miss.Column) {
			return fmt.Errorf("no row has %q, and some have %q: spell it as the rows do, or select both if they are two columns", miss.Column, miss.Key)
		}
	}
	for _, id := range t.Schema.Key {
		if name := t.Schema.Fields[id].Label; slices.Contains(t.Absent, name) {
			return fmt.Errorf("no row has the key %q", name)
		}
	}
	if len(t.Absent) == len(t.Schema.Fields) {
		return fmt.Errorf("no row has any of the selected columns: %s", words.List(t.Absent))
	}
	return nil
}

// Refuse makes it a dataset's own failure that its rules do not fit it. Nothing
// from its source is kept, not even a name or a note.
func (t *Table) Refuse(reason error) {
	if t.Rows != nil {
		t.Rows.Release()
	}
	*t = Table{
		Dataset:   &store.Dataset{Label: t.Label, Retained: t.Retained},
		Container: t.Container, Shares: t.Shares, Assigned: t.Assigned,
		Refused: true, refusal: fmt.Errorf("%s: %w", t.Label, reason),
	}
	t.Fail("%v", reason)
}

// A misfit is the reason why a dataset's rules do not fit it.
type misfit struct{ error }

func (m misfit) Unwrap() error { return m.error }

// refuse is [Table.Refuse] for a dataset that is open. Its header may say why.
func (r *reader) refuse(t *pendingTable, header source.Header, reason error) {
	if len(header.Advice) > 0 {
		advice := header.Advice[0]
		advice.Private = advice.Private || t.rules.Masks() && advice.Option == "rows-at"
		reason = fmt.Errorf("%w; %w", reason, advice)
	}
	t.Retained = t.rules.retainedUnseen()
	t.Refuse(reason)
	r.found.Usage.UnknownColumns = true
	r.accountForMasks(t, header)
}

// firstRefusal returns why the first dataset that was refused was, as a mistake in
// the request, or nil.
func (r *Reading) firstRefusal() error {
	for _, t := range r.Tables {
		if t.Refused {
			return errkind.Invalid("%w", cmp.Or(t.refusal, errors.New(strings.Join(t.Failures, "; "))))
		}
	}
	return nil
}

// AllRefused returns a mistake in the request if its rules fit none of the datasets.
func (r *Reading) AllRefused() error {
	if slices.ContainsFunc(r.Tables, func(t *Table) bool { return !t.Refused }) {
		return nil
	}
	return r.firstRefusal()
}
