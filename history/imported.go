package history

import (
	"cmp"
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/store"
)

// imports is two imported snapshots, which are compared in memory.
type imports struct {
	before, after *document
	observations  [2]*compare.Observations
	opts          CompareOptions
	out           *Comparison
}

func loadImports(db *store.Store, before, after *store.Manifest, opts CompareOptions) (*imports, error) {
	if opts.Projection.asked() {
		return nil, invalid("imported snapshots have no schema to project")
	}
	m := &imports{opts: opts, out: &Comparison{
		Availability: compare.Available, Resolution: opts.Resolution, ArtifactID: compare.NullID,
		Before: describeManifest(before), After: describeManifest(after),
	}}
	var docs [2]*document
	for i, manifest := range []*store.Manifest{before, after} {
		doc, err := db.Document(manifest)
		if err != nil {
			return nil, err
		}
		if m.observations[i], err = doc.Observations(); err != nil {
			return nil, errMalformed(err.Error())
		}
		docs[i] = indexDocument(doc)
	}
	m.before, m.after = docs[0], docs[1]
	return m, nil
}

func compareImports(db *store.Store, before, after *store.Snapshot, artifact *Artifact, opts CompareOptions) (*Comparison, error) {
	m, err := loadImports(db, &before.Manifest, &after.Manifest, opts)
	if err != nil {
		return nil, err
	}
	if artifact != nil {
		return m.out, m.drill(artifact)
	}
	result, err := compare.Compare(m.observations[0], m.observations[1], opts.Resolution)
	if err != nil {
		return nil, err
	}
	m.list(result)
	return m.out, m.sumUp(compare.NullID)
}

func (m *imports) either(id uint64) *document {
	if _, ok := m.after.rows[id]; ok {
		return m.after
	}
	return m.before
}

func (m *imports) drill(artifact *Artifact) error {
	id, found := m.after.find(artifact)
	if !found {
		id, found = m.before.find(artifact)
	}
	level := compare.Dataset
	if d := m.either(id); found {
		level = d.Level[d.rows[id]]
	} else if len(artifact.Record) > 0 {
		level = compare.Record
	}
	m.out.ArtifactID, m.out.Resolution = id, cmp.Or(m.opts.Resolution, min(level+1, compare.Value))
	result, err := compare.DrillDown(m.observations[0], m.observations[1], id, m.out.Resolution)
	if err != nil {
		return invalid("%w", err)
	}
	if result.Availability() == compare.Available {
		m.list(result.Comparison())
	} else {
		m.out.setUnavailable(result.Reason())
	}
	if !found {
		return nil
	}
	return m.sumUp(id)
}

func (m *imports) list(result *compare.Result) {
	c := m.out
	c.Status, c.Reason, c.certain = result.Status(), result.Reason(), c.Before.Complete() && c.After.Complete()
	for r := range result.Rows() {
		c.Counts[r.Status]++
		c.flags |= r.Flags
	}
	c.rows = func(yield func(Row) bool) error {
		for r := range result.Rows() {
			if !m.opts.lists(r.Status) {
				continue
			}
			row := m.row(r)
			filtered := len(m.opts.Columns) > 0 && r.Level == compare.Value && !slices.Contains(m.opts.Columns, row.Label)
			if !filtered && !yield(row) {
				break
			}
		}
		return nil
	}
}

func (m *imports) row(r compare.Row) Row {
	d := m.either(r.ArtifactID)
	row := Row{Row: r, Label: d.label(r.ArtifactID), Before: m.before.side(r.ArtifactID), After: m.after.side(r.ArtifactID)}
	if id := d.ancestor(r.ArtifactID, compare.Dataset); id != compare.NullID {
		row.Dataset = d.label(id)
	}
	if id := d.ancestor(r.ArtifactID, compare.Record); id != compare.NullID {
		row.Key = Key{{Tag: record.Text, Data: []byte(d.label(id))}}
	}
	return row
}

// uncounted reports whether a row, other than a dataset's record, is a change that
// no count of records covers, so that no budget can allow it.
func (m *imports) uncounted(r compare.Row) bool {
	if !isChange(r.Status) || r.Reason == compare.ReasonChildChanged {
		return false
	}
	d := m.either(r.ArtifactID)
	parent, known := d.rows[r.ParentID]
	ofRecord := r.Level == compare.Value && known && d.Level[parent] == compare.Record
	return r.Flags.Has(compare.ParentChanged) || r.Level > compare.Dataset && !ofRecord
}

// sumUp describes the datasets at, above or beneath an artifact, or all of them.
func (m *imports) sumUp(artifact uint64) error {
	level := m.out.Resolution
	if m.opts.Gate.Budget != nil {
		level = max(level, compare.Record)
	}
	result, err := compare.Compare(m.observations[0], m.observations[1], level)
	if err != nil {
		return err
	}
	rules := compare.NewRules(m.before.Context, m.after.Context, m.before.Tables, m.after.Tables)
	within := m.either(artifact).ancestor(artifact, compare.Dataset)
	places := map[uint64]int{}
	for r := range result.Rows() {
		if r.ArtifactID == artifact {
			m.out.Artifact = new(m.row(r))
		}
		if r.Level != compare.Dataset || artifact != compare.NullID && r.ArtifactID != within && !m.either(r.ArtifactID).beneath(r.ArtifactID, artifact) {
			continue
		}
		d := DatasetChange{
			ArtifactID: r.ArtifactID, Label: m.either(r.ArtifactID).label(r.ArtifactID), Status: r.Status, Reason: r.Reason,
			Before: m.before.dataset(r.ArtifactID), After: m.after.dataset(r.ArtifactID),
		}
		d.Mismatch, d.Cause = rules.For(r.ArtifactID, compare.Record).Mismatch()
		places[r.ArtifactID], m.out.Datasets = len(m.out.Datasets), append(m.out.Datasets, d)
	}
	for r := range result.Rows() {
		i, ok := places[r.ParentID]
		if r.Level != compare.Record || !ok {
			if m.uncounted(r) && (artifact == compare.NullID || m.either(r.ArtifactID).beneath(r.ArtifactID, artifact)) {
				m.out.certain = false
			}
			continue
		}
		d := &m.out.Datasets[i]
		if d.Records == nil {
			d.Records = new(Counts)
		}
		d.Records[r.Status]++
		d.rows[r.Status] += max(m.before.side(r.ArtifactID).Rows, m.after.side(r.ArtifactID).Rows, 1)
	}
	return nil
}
