package history

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/store"
)

// A document is an imported snapshot, indexed by artifact ID.
type document struct {
	*compare.Document
	rows map[uint64]int
}

func indexDocument(doc *compare.Document) *document {
	d := &document{doc, make(map[uint64]int, len(doc.ArtifactID))}
	for i, id := range doc.ArtifactID {
		d.rows[id] = i
	}
	return d
}

// label returns an artifact's label, or else its ID in the form that names it.
func (d *document) label(id uint64) string {
	if label, ok := d.Labels[id]; ok {
		return label
	}
	return "id:" + strconv.FormatUint(id, 10)
}

// ancestor returns the nearest artifact of a level at or above id, or NullID. It
// gives up on a hierarchy that is deeper than any that has such a meaning.
func (d *document) ancestor(id uint64, level compare.Level) uint64 {
	for range 16 {
		i, ok := d.rows[id]
		if !ok {
			break
		}
		if d.Level[i] == level {
			return id
		}
		id = d.ParentID[i]
	}
	return compare.NullID
}

func (d *document) find(a *Artifact) (uint64, bool) {
	id, found, _ := a.id() // checked before
	if found {
		_, found = d.rows[id]
	} else if i := slices.IndexFunc(d.ArtifactID, func(id uint64) bool {
		return d.Level[d.rows[id]] <= compare.Dataset && d.Labels[id] == a.Name
	}); i >= 0 {
		id, found = d.ArtifactID[i], true
	} else {
		id = compare.NullID
	}
	if len(a.Record) == 0 {
		return id, found
	}
	key := make(Key, len(a.Record))
	for i, text := range a.Record {
		key[i] = record.Value{Tag: record.Text, Data: []byte(text)}
	}
	for i, child := range d.ArtifactID {
		if found && d.ParentID[i] == id && d.Labels[child] == key.String() {
			return child, true
		}
	}
	return compare.NullID, false
}

// words returns the state of a row, if it has one.
func (d *document) words(i int) []uint64 {
	if d.ObservationStatus[i] != compare.Captured {
		return nil
	}
	return d.FingerprintWords[d.FingerprintOffset[i]:][:d.FingerprintLength[i]]
}

func (d *document) side(id uint64) (s Side) {
	if i, ok := d.rows[id]; ok {
		if s.Rows = 1; len(d.words(i)) == 8 {
			if s.Rows = d.words(i)[3]; d.words(i)[1] != 0 {
				s.Position = d.words(i)[2]
			}
		}
		var kept []keptValue
		if json.Unmarshal(d.Values[id], &kept) == nil { // another producer's values may have any shape
			for _, v := range kept {
				s.Values = append(s.Values, v.value())
			}
		}
	}
	return s
}

func (d *document) dataset(id uint64) *Dataset {
	i, ok := d.rows[id]
	if !ok {
		return nil
	}
	out := &Dataset{
		ArtifactID: id, Label: d.label(id), SchemaID: d.SchemaID, Retained: d.Retained,
		State: d.words(i), Complete: d.ReadComplete[i] == 1,
	}
	if out.State != nil {
		out.Rows = d.side(id).Rows
	}
	if d.Tables != nil {
		if i := slices.IndexFunc(d.Tables.Datasets, func(c compare.DatasetContext) bool { return c.ArtifactID == id }); i >= 0 {
			c := d.Tables.Datasets[i]
			out.SchemaID, out.Retained, out.Failures = c.SchemaID, c.Retained, c.Failures
		}
	}
	return out
}

func (d *document) datasets() (all []Dataset) {
	for i, id := range d.ArtifactID {
		if d.Level[i] == compare.Dataset {
			all = append(all, *d.dataset(id))
		}
	}
	return all
}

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
		if r.Level != compare.Dataset || artifact != compare.NullID && r.ArtifactID != within && r.ParentID != artifact {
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
			if isChange(r.Status) && r.Level >= compare.Dataset && r.Flags.Has(compare.ParentChanged) {
				m.out.certain = false // a move is nothing that a budget can allow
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
