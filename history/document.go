package history

import (
	"encoding/json"
	"slices"
	"strconv"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint/record"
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

// beneath reports whether an artifact descends from another.
func (d *document) beneath(id, ancestor uint64) bool {
	for i, ok := d.rows[id]; ok; i, ok = d.rows[d.ParentID[i]] {
		if d.ParentID[i] == ancestor {
			return true
		}
	}
	return false
}

func (d *document) find(a *Artifact) (uint64, bool) {
	id, found, _ := a.id() // checked before
	if found {
		_, found = d.rows[id]
	} else if i := slices.IndexFunc(d.ArtifactID, func(id uint64) bool {
		return d.Level[d.rows[id]] <= compare.Dataset && d.label(id) == a.Name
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
