package capture

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/internal/ingest"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/store"
)

// readTable reads a dataset that has been opened. What goes wrong in the source
// is recorded with it; an error ends the capture.
func (r *reader) readTable(t *pendingTable) error {
	header := t.reader.Header()
	t.Notes = appendPrintable(t.Notes, header.Notes)
	t.Read = header.Version
	if r.request.Ordered && !header.Ordered {
		return errkind.Invalid("%s has no defined order of rows, so it cannot be captured in ordered mode; give it a primary key or an ORDER BY", t.Label)
	}
	t.State.Start = fingerprint.NoStart
	if r.request.Ordered {
		t.State.Start = 0
	}
	if len(header.Columns) == 0 {
		r.readEmpty(t)
		return r.ctx.Err()
	}
	t.HeaderLooksLikeData = header.LooksLikeData
	shape, err := r.applyRules(t, header)
	if errors.As(err, new(misfit)) {
		r.refuse(t, header, err)
		return nil
	}
	if errors.Is(err, errkind.ErrInvalid) {
		return err
	}
	if err != nil {
		r.unread(t, err, true)
		return nil
	}
	// With the last columns known, a mistake in the rules need not wait for the rows.
	if !r.paired && !r.again && t == r.pending[len(r.pending)-1] && r.readsAll() {
		if err := r.found.Usage.Check(r.found.Listed); err != nil {
			return err
		}
	}
	rows := newWatcher(t.reader, shape)
	if header.Increment != nil {
		err = r.readIncrement(t, rows, header.Increment, shape)
	} else {
		err = r.readRows(t, rows, shape)
	}
	if err != nil {
		return err
	}
	rows.tell(t.Table)
	reason := rows.unmasked
	if reason == nil && t.Shares == 1 { // shares are weighed once they are together
		reason = t.Weigh()
	}
	if reason != nil {
		r.refuse(t, header, reason)
		return nil
	}
	r.evidence = true
	return nil
}

// applyRules gives a dataset its schema, and settles what it retains.
func (r *reader) applyRules(t *pendingTable, header source.Header) (*record.Schema, error) {
	if header.Opaque {
		t.rules = Rules{}
	}
	rules := r.request.RecordRules(t.rules)
	shape, err := record.NewSchema(header.Columns, header.Spelling, rules)
	if errors.As(err, new(*record.ColumnError)) || errors.As(err, new(*record.MaskError)) {
		return nil, misfit{err}
	}
	if err != nil {
		_, withoutRules := record.NewSchema(header.Columns, nil, record.Rules{Profile: rules.Profile})
		if withoutRules == nil {
			return nil, errkind.Invalid("%s: %w", t.Label, err)
		}
		return nil, err
	}
	if len(rules.Key) == 0 {
		shape = cmp.Or(r.withDefaultKey(t, header, rules), shape)
	}
	if r.paired {
		t.Columns = describeColumns(t.reader, shape.Fields(), rules.Column)
	}
	t.Schema = &store.Schema{
		ID: shape.ID(), Fields: shape.Fields(), Excluded: shape.Excluded(), Spelling: shape.Spelling(),
		KeyID: shape.KeyID(), Key: shape.KeyOrder(), WholeRow: shape.WholeRowKey(),
		Unselected: len(header.Columns) - len(shape.Fields()), Generated: header.Generated, Identity: header.Identity,
		Database: header.Database,
	}
	if len(header.ColumnIDs) > 0 {
		t.Schema.ColumnIDs = header.ColumnIDs
		t.Schema.TableID = header.TableID
	}
	if !t.Schema.KeyID.IsZero() {
		t.Retained = t.rules.retained()
		t.Values = t.rules.KeepValues
	}
	if header.Opaque {
		return shape, nil
	}
	if err := r.checkMasks(t, header, shape); err != nil {
		return nil, misfit{err}
	}
	return shape, r.noteUsage(t, header, shape)
}

// withDefaultKey returns the schema under the first key that fits a dataset whose
// rules give none, or nil.
func (r *reader) withDefaultKey(t *pendingTable, header source.Header, rules record.Rules) *record.Schema {
	var wholeRow []string
	if r.wholeRow && !header.Opaque {
		wholeRow = []string{"*"}
	}
	for _, key := range [][]string{t.lentKey, header.Key, wholeRow} {
		if len(key) == 0 {
			continue
		}
		rules.Key = key
		keyed, err := record.NewSchema(header.Columns, header.Spelling, rules)
		if err == nil {
			return keyed
		}
		whose := "the other side's"
		if slices.Equal(key, header.Key) {
			whose = "its own"
		}
		t.Notes = Union(t.Notes, []string{fmt.Sprintf("%s key is not used: %v", whose, err)})
	}
	return nil
}

func (r *reader) readRows(t *pendingTable, rows source.Reader, shape *record.Schema) error {
	context, err := fingerprint.NewContext(shape.Profile(), shape.ID(), r.request.Mode())
	if err != nil {
		return err
	}
	if t.Retained >= compare.Record {
		t.Rows = r.Scratch.NewSorter(t.Layout())
	}
	plan := ingest.Plan{Reader: rows, Schema: shape, Context: context, Rows: t.Rows, Kept: t.Schema.KeptFields(), Chunks: t.chunks}
	if r.Progress != nil {
		plan.Progress = func(rows uint64) { r.Progress(t.Label, rows) }
	}
	ctx, sharer := r.shareBytes(t, &plan)
	result, err := r.pool.Read(ctx, plan)
	if err != nil {
		return err
	}
	for _, failure := range result.Failures() {
		t.Fail("%s", failure)
	}
	notes, skipped := result.Notes()
	t.Notes = appendPrintable(t.Notes, notes)
	t.Skipped = appendPrintable(t.Skipped, skipped)
	t.SkippedRows = result.SkippedRows()
	t.Complete = len(t.Failures) == 0
	t.State.Count = result.Count
	t.State.Sum = result.Sum
	t.Ranges = result.Ranges
	t.End = result.End
	t.ended = result.Broke == nil
	if result.Broke == nil && (t.Shares > 1 || t.Read.ID != "") {
		t.Stamp = t.reader.Version()
	}
	if result.Broke == nil && sharer != nil {
		t.Span = new(sharer.Span())
	}
	return nil
}

// readEmpty reads a dataset that has no columns, such as an empty JSON array. It
// has no schema, and is whole only if it has no rows either.
func (r *reader) readEmpty(t *pendingTable) {
	if err := r.expectNoRows(t.reader); err != nil {
		r.unread(t, err, false)
		return
	}
	r.evidence = true
	r.found.Usage.UnknownColumns = true
	t.Complete = true
	t.Retained = t.rules.retainedUnseen()
	t.Values = t.rules.KeepValues
	t.Notes = slices.Concat(t.Notes, []string{"it has no rows, so its columns are not known"})
}

func (r *reader) expectNoRows(rows source.Reader) error {
	var batch source.Batch
	for {
		chunk, err := rows.Next(r.ctx)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		batch.Reset(0)
		chunk.Decode(&batch)
		if len(batch.Lost) > 0 {
			return fmt.Errorf("%s %s %d: %w", batch.Origin, batch.Unit, batch.Lost[0].Line, batch.Lost[0].Err)
		}
		if len(batch.Lines) > 0 {
			return errors.New("its rows have no columns")
		}
	}
}
