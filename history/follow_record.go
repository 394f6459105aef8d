package history

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/store"
	"github.com/pipewhy/pwhist/store/run"
)

// A recordSubject follows one record, or one of its values.
type recordSubject struct {
	*walk
	timeline *Timeline
	texts    []string
	// keyed is the schema whose key the texts are for.
	keyed  *store.Schema
	traces map[string]*store.Trace

	// before and after hold the entries of the baseline and of the last
	// observation, or nil where the record is absent.
	before, after cells
	// had has digests of the values that each column has had.
	had map[string]bool
}

func newRecordSubject(w *walk, t *Timeline, texts []string, keyed *store.Schema) *recordSubject {
	return &recordSubject{walk: w, timeline: t, texts: texts, keyed: keyed, traces: map[string]*store.Trace{}, had: map[string]bool{}}
}

// sameKey reports whether a schema's key is the one that is followed, perhaps renamed.
func (r *recordSubject) sameKey(s *store.Schema) bool {
	return s.KeyID == r.keyed.KeyID || len(s.Key) > 0 && len(s.Key) == len(r.keyed.Key) &&
		!slices.ContainsFunc(r.keyed.Key, func(f int) bool { return !slices.Contains(s.Key, r.fieldAs(s, r.keyed.Fields[f].Name)) })
}

func (r *recordSubject) observe(s sighting, e *Event) error {
	r.after = cells{}
	reason, detail := s.blind()
	switch d := s.dataset; {
	case s.schema() == nil:
	case d.Retained < compare.Record:
		reason, detail = compare.ReasonResolutionUnavailable, "it retained no records"
	case !r.sameKey(d.Schema):
		reason, detail = compare.ReasonSchemaMismatch, "its key was "+strings.Join(keyLabels(d.Schema), ", ")
	case r.opts.Column != "" && r.field(d.Schema) < 0:
		reason, detail = compare.ReasonSchemaMismatch, "it has no column "+r.opts.Column
	case r.opts.Column != "" && d.Retained < compare.Value:
		reason, detail = compare.ReasonResolutionUnavailable, "it retained no values"
	default:
		if err := r.find(s); err != nil {
			return err
		}
		// A record that was seen is evidence even if other rows were not.
		if node := r.after.node(); node.Status == compare.Failed {
			reason, detail = compare.ReasonReadError, "its key repeats, in ordered mode"
		} else if node.ReadComplete {
			reason, e.Present, e.Rows = compare.ReasonNone, true, r.after.entry.Count
		}
	}
	if reason != compare.ReasonNone {
		e.gap(reason, detail)
	}
	return nil
}

func (c *cells) node() compare.Node { return c.entryNode(c.entry, compare.Record) }

func (c *cells) hasValues() bool { return c.entry != nil && c.retains(compare.Value) }

func (r *recordSubject) find(s sighting) error {
	side := &records{Dataset: s.dataset, snapshot: s.snapshot, db: r.db}
	version, err := side.version()
	if err != nil {
		return err
	}
	// The texts are in the order of the newest key, which this one may not share.
	schema := *side.Schema
	schema.Key = slices.Clone(schema.Key)
	for i, f := range r.keyed.Key {
		schema.Key[i] = r.fieldAs(&schema, r.keyed.Fields[f].Name)
	}
	keys, err := spellKeys(&schema, r.texts)
	for i := 0; i < len(keys) && err == nil && r.after.entry == nil; i++ {
		trace := r.traces[string(keys[i])]
		if trace == nil {
			trace = store.NewTrace(keys[i], true)
			r.traces[string(keys[i])] = trace
		}
		r.after.entry, err = trace.In(version)
	}
	if r.after.records = side; err != nil || r.after.entry == nil {
		return err
	}
	if r.timeline.Key, err = parseKey(&schema, r.after.entry.Key); err != nil || !r.after.hasValues() {
		return err
	}
	return r.after.read(side, r.after.entry)
}

func (r *recordSubject) compare(last, now sighting, e *Event, log *changeLog) error {
	before, after := &r.before, &r.after
	if last.snapshot == nil {
		return r.listValues(e, log, true)
	}
	if before.entry == nil && after.entry == nil ||
		before.entry == after.entry && before.Schema.ID == after.Schema.ID && before.Retained == after.Retained {
		return nil
	}
	from, to := r.comparable(last), r.comparable(now)
	bridged := e.Schema != nil && keptOnBoth(last, now)
	if bridged {
		to.Datasets[0].Schema.ID = from.Datasets[0].Schema.ID
	}
	rule := compare.NewRules(from.Context, to.Context, from.Tables(), to.Tables()).For(r.datasetID(last, now), compare.Record)
	byValues := before.entry != nil && after.entry != nil && (bridged || r.opts.Column != "")
	v := rule.Judge(before.node(), after.node(), byValues || sameState(before.entry, after.entry))
	if e.Status, e.Reason = v.Status, v.Reason; v.Status == compare.Incomparable {
		return nil
	}
	if bridged {
		e.Projection = []string{}
	}
	return r.listValues(e, log, !byValues)
}

func (*recordSubject) datasetID(last, now sighting) uint64 {
	if now.dataset != nil {
		return now.dataset.ID
	}
	return last.dataset.ID
}

// comparable returns a sighting's snapshot without the differences that do not
// matter to a record that is found by its key.
func (*recordSubject) comparable(s sighting) *store.Snapshot {
	snap := s.certain()
	for _, d := range snap.Datasets {
		if d.Generation, d.Retained = 0, compare.Value; d.Schema != nil {
			d.Schema = &store.Schema{ID: d.Schema.ID}
		}
	}
	return snap
}

// listValues logs the values that differ. Unless the record's status is settled,
// they decide it.
func (r *recordSubject) listValues(e *Event, log *changeLog, settled bool) error {
	before, after := &r.before, &r.after
	side, status := after, compare.Changed
	switch {
	case before.entry == nil:
		status = compare.Added
	case after.entry == nil:
		side, status = before, compare.Removed
	case !before.hasValues():
		return nil
	}
	if !side.hasValues() {
		return nil
	}
	var shared [2][]int
	for _, field := range r.fieldsOf(side.Schema) {
		f := side.Schema.Fields[field]
		change := Change{Key: r.timeline.Key, Column: f.Label, Status: status}
		same := false
		switch status {
		case compare.Added:
			change.After = after.column(field)
		case compare.Removed:
			change.Before = before.column(field)
		default:
			earlier := r.fieldAs(before.Schema, f.Name)
			if earlier < 0 || typeOf(before.Schema.Fields[earlier]) != typeOf(f) {
				if r.opts.Column != "" {
					e.Status, e.Reason, e.Projection = compare.Incomparable, compare.ReasonSchemaMismatch, nil
				}
				continue
			}
			var err error
			if same, err = sameValues(before, earlier, after, field); err != nil {
				return err
			}
			change.Before, change.After = before.column(earlier), after.column(field)
			shared[0], shared[1] = append(shared[0], earlier), append(shared[1], field)
		}
		if e.Projection != nil {
			e.Projection = append(e.Projection, f.Label)
		}
		if same {
			continue
		}
		if !settled {
			e.Status, e.Reason = compare.Changed, compare.ReasonValueChanged
		}
		change.Revert = status == compare.Changed && r.had[r.valueState(after, field)]
		if err := log.add(&change); err != nil {
			return err
		}
	}
	// Rows that share a key can trade values, and leave each column as it was.
	if !settled && e.Status == compare.Same && after.Values && before.Values && !slices.Equal(before.rows(shared[0]), after.rows(shared[1])) {
		e.Status, e.Reason = compare.Changed, compare.ReasonValueChanged
	}
	return nil
}

// rows returns some fields of each of the entry's rows, in an order that depends only on them.
func (c *cells) rows(fields []int) (rows []string) {
	for row := range slices.Chunk(c.values, len(c.Schema.Fields)) {
		var b []byte
		for _, f := range fields {
			b = run.AppendCell(b, row[f])
		}
		rows = append(rows, string(b))
	}
	slices.Sort(rows)
	return rows
}

// fieldsOf returns the fields that are followed, in the source's order.
func (r *recordSubject) fieldsOf(s *store.Schema) []int {
	if r.opts.Column != "" {
		return []int{r.field(s)}
	}
	fields := make([]int, len(s.Fields))
	for i := range fields {
		fields[i] = i
	}
	slices.SortFunc(fields, func(a, b int) int { return s.Fields[a].Source - s.Fields[b].Source })
	return fields
}

// valueState identifies a column and what it holds.
func (r *recordSubject) valueState(c *cells, field int) string {
	name := slices.Min(r.aliases(c.Schema.Fields[field].Name))
	if c.Values {
		digest := digestValues(c.column(field))
		return string(digest[:]) + name
	}
	return string(run.AppendSum(nil, new(run.SumAt(c.entry.Cells, field)))) + name
}

func (r *recordSubject) accept(now sighting) string {
	fresh := r.before.entry != r.after.entry
	if r.before = r.after; r.after.entry == nil {
		return ""
	}
	if r.after.hasValues() && fresh {
		for _, field := range r.fieldsOf(r.after.Schema) {
			r.had[r.valueState(&r.after, field)] = true
		}
	}
	if r.opts.Column != "" {
		return r.valueState(&r.after, r.field(r.after.Schema))
	}
	return fmt.Sprint(now.context(), r.after.entry.Count, r.after.entry.Sum)
}

func (*recordSubject) recall(_, _ sighting, _ *Event) error { return nil }

func (r *recordSubject) finish() error {
	if r.timeline.Key == nil {
		return notFound("no snapshot of %s holds a record %s", r.timeline.Dataset, strings.Join(r.texts, ","))
	}
	return nil
}
