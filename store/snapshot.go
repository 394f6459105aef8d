package store

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/store/run"
)

// SlotBits is the width of the low part of an artifact ID. It is zero for all but
// value nodes, whose slot follows their column.
const SlotBits = 16

// A Manifest is what is known of a snapshot without reading its datasets.
type Manifest struct {
	Entry
	// Context is the one that summarizes the datasets' own.
	Context     compare.Context `json:"context"`
	CommittedAt int64           `json:"committed_at"`
	// Settings identifies the options of the capture, so that a retry can be told from a clash.
	Settings string `json:"settings,omitempty"`

	// Listed is true if the list of datasets is complete. Failures and Notes are
	// those that belong to no dataset.
	Listed   bool     `json:"listed,omitempty"`
	Failures []string `json:"failures,omitempty"`
	Notes    []string `json:"notes,omitempty"`

	FirstObservation uint64      `json:"first_observation,omitempty"`
	Containers       []Container `json:"containers,omitempty"`
	DatasetCount     int         `json:"dataset_count"`
	Rows             uint64      `json:"rows,omitempty"`
	// Refs has two columns of numbers: the datasets' IDs, and their objects.
	Refs []byte `json:"refs,omitempty"`
	// Selection is nil in a snapshot that did not record it.
	Selection *Selection `json:"selection,omitempty"`
	// Tables has the datasets that were read through a table's log.
	Tables []TableVersion `json:"tables,omitempty"`
	// Judgement is set once a gate has judged the snapshot.
	Judgement *Judgement   `json:"judgement,omitempty"`
	Accepted  []Acceptance `json:"accepted,omitempty"`
	// GraphObject is the object that holds the lineage, if any was declared.
	GraphObject uint64 `json:"graph,omitempty"`
	// Import is set for a snapshot of another producer's columns.
	Import *Import `json:"import,omitempty"`
}

// A Container groups the datasets of one source.
type Container struct {
	ID    uint64 `json:"id"`
	Label string `json:"label"`
}

// A Snapshot is a manifest with its datasets, by ID. Snapshots share equal
// datasets, so they must not be changed.
type Snapshot struct {
	Manifest
	Datasets []*Dataset
	// Graph is lineage to be stored with the snapshot. Loading leaves it nil: see [Store.Graph].
	Graph json.RawMessage
}

// A Dataset is one observation of a table.
type Dataset struct {
	ID     uint64 `json:"id"`
	Parent uint64 `json:"parent"`
	Label  string `json:"label"`
	// Schema is nil if the dataset could not be opened.
	Schema       *Schema `json:"-"`
	SchemaObject uint64  `json:"schema,omitempty"`
	// Complete is true if every row was read. State covers those that were.
	Complete bool          `json:"complete,omitempty"`
	State    State         `json:"state"`
	Retained compare.Level `json:"retained"`
	// Values is true if values were kept as they are, and not only as digests.
	Values   bool     `json:"values,omitempty"`
	Failures []string `json:"failures,omitempty"`
	Notes    []string `json:"notes,omitempty"`
	// Skipped repeats the notes that tell of rows that were left out on request.
	Skipped []string `json:"skipped,omitempty"`
	// SkippedRows counts those of them that did not fit the header.
	SkippedRows uint64 `json:"skipped_rows,omitempty"`
	// Absent has the labels of the selected columns that no row has.
	Absent []string `json:"absent,omitempty"`
	// HeaderLooksLikeData says that the names of the columns may be a row of data.
	HeaderLooksLikeData bool `json:"header_looks_like_data,omitempty"`

	// Version numbers the records, if any were retained. Record IDs mean the same
	// only within a Generation.
	Version    uint64 `json:"version,omitempty"`
	Generation uint64 `json:"generation,omitempty"`
	Keys       Keys   `json:"keys,omitzero"`
	// RecordsInPart says that the records that were seen may lack some of their rows.
	RecordsInPart bool `json:"records_in_part,omitempty"`
}

// State is a fingerprint state without its context.
type State struct {
	Start uint64          `json:"start"`
	Count uint64          `json:"count"`
	Sum   fingerprint.Sum `json:"sum"`
}

// Keys counts the distinct keys of a dataset.
type Keys struct {
	Count uint64 `json:"count"`
	// Repeated keys have more than one row, and Example is the first of them.
	Repeated     uint64 `json:"repeated,omitempty"`
	RepeatedRows uint64 `json:"repeated_rows,omitempty"`
	Example      []byte `json:"example,omitempty"`
}

// Add counts an entry that is present.
func (k *Keys) Add(r run.Row) {
	k.Count++
	if rows := r.Count(); rows > 1 {
		if k.Repeated == 0 {
			k.Example = bytes.Clone(r.Key())
		}
		k.Repeated++
		k.RepeatedRows += rows
	}
}

// A Schema describes the fields of a dataset.
type Schema struct {
	ID       fingerprint.ID `json:"id"`
	Fields   []record.Field `json:"fields"`
	Excluded []string       `json:"excluded,omitempty"`
	Spelling []string       `json:"spelling,omitempty"`
	KeyID    fingerprint.ID `json:"key_id"`
	// Key lists the key's fields in the order that the user named them. Stored keys
	// have their parts in ascending order of field. It is empty for the whole row.
	Key      []int `json:"key,omitempty"`
	WholeRow bool  `json:"whole_row,omitempty"`
	// Unselected counts the source's columns that are no field. Generated has the labels
	// of those that a database computes, and Identity of those that it always numbers.
	Unselected int      `json:"unselected,omitempty"`
	Generated  []string `json:"generated,omitempty"`
	Identity   []string `json:"identity,omitempty"`
	// Database names the kind of database that it was read from, if that is on record.
	Database string `json:"database,omitempty"`
	// ColumnIDs has, by label, the numbers that the table TableID knows its columns by.
	ColumnIDs map[string]int32 `json:"column_ids,omitempty"`
	TableID   string           `json:"table_id,omitempty"`
	// Slots has each field's slot, if values were retained.
	Slots []uint16 `json:"slots,omitempty"`
}

// Nodes returns the number of record and value nodes.
func (d *Dataset) Nodes() uint64 { return d.Keys.Count * d.Stride() }

// Stride returns the number of nodes for each key.
func (d *Dataset) Stride() uint64 {
	switch {
	case d.Schema == nil || d.Retained < compare.Record:
		return 0
	case d.Retained == compare.Record:
		return 1
	}
	return 1 + uint64(len(d.Schema.Fields))
}

// Tables returns the contexts of the snapshot's datasets.
func (s *Snapshot) Tables() *compare.Tables {
	t := &compare.Tables{DiscoveryComplete: s.Listed, Failures: s.Failures, Selection: s.Selection.context()}
	for _, d := range s.Datasets {
		c := compare.DatasetContext{
			ArtifactID: d.ID, Parent: d.Parent, Generation: d.Generation, Retained: d.Retained,
			DiscoveryComplete: d.Complete, Failures: d.Failures,
		}
		if d.Schema != nil {
			c.SchemaID, c.KeyID = d.Schema.ID, d.Schema.KeyID
		}
		t.Datasets = append(t.Datasets, c)
	}
	return t
}

// Summarize sorts the datasets and fills in all of the manifest that follows from them.
func (s *Snapshot) Summarize() {
	slices.SortFunc(s.Containers, func(a, b Container) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortFunc(s.Datasets, func(a, b *Dataset) int { return cmp.Compare(a.ID, b.ID) })
	s.Context.SnapshotID, s.Context.Namespace, s.Context.Scope = s.ID, s.Namespace, s.Scope
	s.Context = s.Tables().Summarize(s.Context)
	s.Complete = s.Context.DiscoveryComplete && len(s.Context.Failures) == 0
	s.DatasetCount, s.Rows = len(s.Datasets), 0
	for _, d := range s.Datasets {
		s.Rows += d.State.Count
	}
}

// Manifest returns the manifest of a catalog entry.
func (s *Store) Manifest(e Entry) (m *Manifest, err error) {
	err = s.view(func(t txn) error {
		m, err = needRecord[Manifest](t, e.place().in(snapshotsBucket), []byte(e.ID))
		if err == nil && m.tally() != e.tally() {
			return corrupt("its manifest is not the one that the catalog names")
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("snapshot %s: %w", e.ID, err)
	}
	return m, nil
}

// Snapshot returns a manifest with its datasets. If want is not nil, it has only
// those whose IDs want accepts.
func (s *Store) Snapshot(m *Manifest, want func(id uint64) bool) (*Snapshot, error) {
	snap := &Snapshot{Manifest: *m}
	if m.Import != nil {
		return snap, nil
	}
	d := run.NewDecoder(m.Refs)
	ids, objects := d.Numbers(m.DatasetCount), d.Numbers(m.DatasetCount)
	err := s.view(func(t txn) error {
		if d.Close() != nil || len(ids) != m.DatasetCount || len(objects) != len(ids) {
			return corrupt("the list of datasets cannot be decoded")
		}
		for i, id := range ids {
			if want == nil || want(id) {
				dataset, err := t.dataset(m.place(), objects[i])
				if err != nil {
					return err
				}
				snap.Datasets = append(snap.Datasets, dataset)
			}
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("snapshot %s: %w", m.ID, err)
	}
	return snap, nil
}

// Load returns the snapshot of a catalog entry with all its datasets.
func (s *Store) Load(e Entry) (*Snapshot, error) {
	m, err := s.Manifest(e)
	if err != nil {
		return nil, err
	}
	return s.Snapshot(m, nil)
}

// maxCached bounds each cache, for walks over a whole history.
const maxCached = 1 << 15

func (t txn) dataset(scope place, object uint64) (*Dataset, error) {
	if d := t.s.datasets[object]; d != nil {
		return d, nil
	}
	d, err := needRecord[Dataset](t, scope.in(objectsBucket), numberKey(object))
	if err != nil {
		return nil, err
	}
	if len(t.s.datasets) >= maxCached {
		clear(t.s.datasets)
		clear(t.s.schemas)
	}
	d.Schema = t.s.schemas[d.SchemaObject]
	if d.Schema == nil && d.SchemaObject != 0 {
		if d.Schema, err = needRecord[Schema](t, scope.in(objectsBucket), numberKey(d.SchemaObject)); err != nil {
			return nil, err
		}
		t.s.schemas[d.SchemaObject] = d.Schema
	}
	t.s.datasets[object] = d
	return d, nil
}

// intern returns the number of an object, which it stores unless the scope has
// an undamaged one like it. So an unchanged dataset costs one reference.
func intern[T Dataset | Schema | json.RawMessage](t txn, l *ledger, scope place, v *T) (uint64, error) {
	value, err := encode(v)
	if err != nil {
		return 0, err
	}
	sum := sha256.Sum256(value)
	key := sum[:12]
	if number, _ := t.get(scope.in(internedBucket), key); len(number) == 8 {
		if have, _ := t.get(scope.in(objectsBucket), number); bytes.Equal(have, value) {
			return binary.BigEndian.Uint64(number), nil
		}
	}
	n := l.newObject()
	if err := t.put(scope.in(objectsBucket), numberKey(n), value); err != nil {
		return 0, err
	}
	return n, t.put(scope.in(internedBucket), key, numberKey(n))
}

// putSnapshot stores a snapshot that is new, or replaces one.
func (t txn) putSnapshot(l *ledger, s *Snapshot) error {
	if err := t.putGraph(l, s); err != nil {
		return err
	}
	if s.Import == nil {
		ids, objects := make([]uint64, len(s.Datasets)), make([]uint64, len(s.Datasets))
		for i, shared := range s.Datasets {
			var err error
			d := *shared
			if d.Schema != nil {
				if d.SchemaObject, err = intern(t, l, s.place(), d.Schema); err != nil {
					return err
				}
			}
			if objects[i], err = intern(t, l, s.place(), &d); err != nil {
				return err
			}
			ids[i] = d.ID
		}
		s.Refs = run.AppendNumbers(run.AppendNumbers(nil, ids), objects)
	}
	return t.putManifest(&s.Manifest)
}

func (t txn) putManifest(m *Manifest) error {
	if err := putRecord(t, m.place().in(snapshotsBucket), []byte(m.ID), m); err != nil {
		return err
	}
	return t.putEntry(&m.Entry)
}

// KeyFields returns the key's fields in the order of a stored key's parts.
func (s *Schema) KeyFields() []int { return slices.Sorted(slices.Values(s.Key)) }

// KeptFields returns the fields whose values are kept as cells. The others are in the key.
func (s *Schema) KeptFields() []int {
	var kept []int
	for f := range s.Fields {
		if !slices.Contains(s.Key, f) {
			kept = append(kept, f)
		}
	}
	return kept
}

// Layout returns the layout in which the dataset's records are captured.
func (d *Dataset) Layout() run.Layout {
	switch {
	case d.Schema == nil || d.Retained < compare.Value:
		return run.Layout{}
	case d.Values:
		return run.Layout{Cells: run.CellValues, Width: len(d.Schema.Fields) - len(d.Schema.Key)}
	}
	return run.Layout{Cells: run.CellDigests, Width: len(d.Schema.Fields)}
}
