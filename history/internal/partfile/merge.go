package partfile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/history/internal/capture"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/internal/ingest"
	"github.com/pipewhy/pwhist/history/internal/schema"
	"github.com/pipewhy/pwhist/history/internal/words"
	"github.com/pipewhy/pwhist/store/run"
)

// Merge makes one reading of the parts. A missing part makes discovery incomplete.
func (s *Set) Merge(scratch *run.Scratch) (*capture.Reading, error) {
	all := &capture.Reading{Listed: true, Requested: map[string]compare.Level{}}
	if missing := s.missing(); len(missing) > 0 {
		all.Listed = false
		all.Failures = []string{"parts are missing: " + words.List(missing)}
	}
	tables := map[string]*mergedTable{}
	for _, p := range s.parts {
		mergeInventory(all, p.reading)
		for i, t := range p.reading.Tables {
			if tables[t.Label] == nil {
				whole := &capture.Table{Dataset: new(*t.Dataset), Container: t.Container, Shares: t.Shares}
				tables[t.Label] = &mergedTable{Table: whole}
				all.Tables = append(all.Tables, whole)
			}
			m := tables[t.Label]
			err := m.add(scratch, t, p.runs[i])
			if err == nil && t.Span != nil {
				err = m.addSpan(numberedSpan{Span: *t.Span, part: p.number.Index})
			}
			if err != nil {
				return nil, errkind.Invalid("%s cannot be committed with the other parts: of dataset %s, %w", p.name, t.Label, err)
			}
		}
	}
	all.Unreached = slices.DeleteFunc(all.Unreached, func(name string) bool {
		return tables[name] != nil || slices.Contains(all.Containers, name)
	})
	for _, t := range all.Tables {
		m := tables[t.Label]
		if m.listed < len(s.parts) && all.Listed {
			all.Listed = false
			all.Failures = append(all.Failures, "the parts did not all find the same datasets, such as "+t.Label)
		}
		if err := m.finish(&s.Plan); err != nil {
			return nil, errkind.Invalid("the ordered parts of %s do not fit together: %w", t.Label, err)
		}
	}
	return all, cmp.Or(all.AllRefused(), all.CheckUsage())
}

// mergeInventory adds all but the tables of one part's reading.
func mergeInventory(all, r *capture.Reading) {
	all.Listed = all.Listed && r.Listed
	all.Usage.Add(&r.Usage)
	all.Lineage = cmp.Or(all.Lineage, r.Lineage)
	maps.Copy(all.Requested, r.Requested)
	all.Failures = capture.Union(all.Failures, r.Failures)
	all.Notes = capture.Union(all.Notes, r.Notes)
	all.Containers = capture.Union(all.Containers, r.Containers)
	all.Unreached = capture.Union(all.Unreached, r.Unreached)
}

// A mergedTable is a dataset being put together from its shares.
type mergedTable struct {
	*capture.Table
	// These count the parts that found it, that read some of it, and that read
	// all of their share.
	listed, read, complete int
	// refusal is the failure of a part that refused it.
	refusal string
	// spans has the bytes that each part read of a large file.
	spans []numberedSpan
}

func (m *mergedTable) add(scratch *run.Scratch, t *capture.Table, rows *run.Run) error {
	m.listed++
	if !t.Assigned {
		return nil
	}
	m.read++
	if err := m.fits(t, rows); err != nil {
		return err
	}
	earlier := *m.Dataset
	if m.read == 1 || m.Schema == nil {
		*m.Dataset = *t.Dataset
	} else {
		m.AddShare(t)
	}
	m.NearMisses = append(m.NearMisses, t.NearMisses...)
	if t.Refused && len(t.Failures) > 0 {
		m.Refused = true
		m.refusal = t.Failures[0]
	}
	m.Failures = capture.Union(earlier.Failures, t.Failures)
	m.Notes = capture.Union(earlier.Notes, t.Notes)
	m.Skipped = capture.Union(earlier.Skipped, t.Skipped)
	m.Stamp = cmp.Or(m.Stamp, t.Stamp)
	m.Read = cmp.Or(m.Read, t.Read)
	m.Ranges = append(m.Ranges, t.Ranges...)
	m.End = max(m.End, t.End)
	if t.Complete {
		m.complete++
	}
	if rows == nil {
		return nil
	}
	if m.Rows == nil {
		m.Rows = scratch.NewSorter(rows.Layout)
	}
	m.Rows.AddRun(rows)
	return nil
}

func (m *mergedTable) fits(t *capture.Table, rows *run.Run) error {
	bothRead := m.read > 1 && m.Schema != nil && t.Schema != nil
	switch {
	case t.Shares != m.Shares || m.read > m.Shares:
		return errors.New("two parts read the same rows, since they found different lists of datasets")
	case m.Read.ID != "" && t.Read.ID != "" && m.Read.ID != t.Read.ID:
		return fmt.Errorf("they read different versions (%s and %s); give every part the same --at", m.Read.ID, t.Read.ID)
	case m.Stamp != "" && t.Stamp != "" && m.Stamp != t.Stamp:
		return fmt.Errorf("they read different data (%s and %s)", m.Stamp, t.Stamp)
	case bothRead && (m.Schema.ID != t.Schema.ID || m.Schema.KeyID != t.Schema.KeyID),
		m.Rows != nil && rows != nil && m.Rows.Layout() != rows.Layout:
		return errors.New("they found different columns or keys")
	}
	return nil
}

func (m *mergedTable) finish(plan *capture.Plan) error {
	m.Complete = m.complete == m.Shares
	if m.read < m.Shares {
		m.Fail("%d of the %d parts that read it are missing", m.Shares-m.read, m.Shares)
	}
	if m.Shares > 1 {
		m.weigh()
	}
	if plan.Mode != fingerprint.Ordered || m.Schema == nil {
		return nil
	}
	context, err := schema.Context(new(plan.Context()), m.Schema)
	if err != nil {
		return err
	}
	return m.checkPositions(context)
}

// weigh does what no part could. If one has refused the dataset, the other shares go too.
func (m *mergedTable) weigh() {
	if m.Refused {
		m.Refuse(errors.New(strings.TrimPrefix(m.refusal, m.Label+": ")))
	} else if reason := m.Weigh(); reason != nil {
		m.Refuse(reason)
	}
}

// checkPositions checks that the shares neither overlap nor leave a gap. Their
// sums have been added already.
func (m *mergedTable) checkPositions(context *fingerprint.Context) error {
	slices.SortFunc(m.Ranges, func(a, b ingest.Range) int { return cmp.Compare(a.Start, b.Start) })
	whole, err := fingerprint.Empty(context, 0)
	if err != nil {
		return err
	}
	for _, r := range append(m.Ranges, ingest.Range{Start: m.End}) {
		next, err := fingerprint.NewState(context, r.Start, r.Length, fingerprint.Sum{})
		if err != nil {
			return err
		}
		whole, err = whole.Merge(next)
		if err != nil {
			return err
		}
	}
	return nil
}
