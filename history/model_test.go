package history_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history"
)

// A memory is all that a naive store would keep of a snapshot: its rows, as text.
type memory struct {
	listed   bool
	datasets map[string]*remembered
}

type remembered struct {
	columns, key string
	retained     compare.Level
	complete     bool
	// inPart says that the records that were seen cannot be trusted to be whole.
	inPart  bool
	records map[string][]string
	// perhapsGone says that no snapshot held these records at a compaction.
	perhapsGone bool
}

// inPartBeside also doubts the records of a partial read if keys repeat on the other side.
func (d *remembered) inPartBeside(other *remembered) bool {
	return d.inPart || !d.complete && other.repeats()
}

func (d *remembered) repeats() bool {
	return d != nil && slices.ContainsFunc(slices.Collect(maps.Values(d.records)), func(rows []string) bool { return len(rows) > 1 })
}

func (d *remembered) content() string {
	return fmt.Sprint(slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(d.records))...))))
}

// A model follows a store through its upkeep.
type model struct {
	*rig
	snapshots map[string]*memory
	lastFull  map[string]*remembered
	// meanings has what each ID has stood for.
	meanings map[uint64]string
}

func (m *model) remember(id string, w *world) {
	snap := &memory{w.listed, map[string]*remembered{}}
	for _, s := range w.sheets {
		if s.absent {
			continue
		}
		d := &remembered{retained: max(s.rules.Resolution, compare.Dataset), records: map[string][]string{}}
		snap.datasets[s.label()] = d
		if s.unreadable {
			continue
		}
		d.columns, d.key, d.complete = fmt.Sprint(s.columns), strings.Join(s.rules.Key, ","), !s.cut
		for _, row := range s.seen {
			text := fmt.Sprintf("%#v", row)
			key := map[string]string{"id": fmt.Sprint(row[0]), "k,id": fmt.Sprint(row[1], ",", row[0]), "*": text}[d.key]
			key = strings.ReplaceAll(key, "<nil>", "NULL")
			d.records[key] = append(d.records[key], text)
			slices.Sort(d.records[key])
		}
		if lineage := s.label() + " " + d.key; !d.complete {
			last := m.lastFull[lineage]
			d.inPart = d.repeats() || last.repeats() && (!last.perhapsGone || m.doubts(id, s.label()))
		} else if d.retained >= compare.Record {
			m.lastFull[lineage] = d
		}
	}
	m.snapshots[id] = snap
}

// doubts reports whether the store takes a dataset's records for partly read.
func (m *model) doubts(id, label string) bool {
	self := history.Between{Before: history.Ref(id), After: history.Ref(id)}
	return m.keep(m.Drill(m.t.Context(), history.Artifact{Name: label}, self, byRecord)).Counts[compare.Unknown] > 0
}

func presence(evidence, isAfter bool) compare.Status {
	switch {
	case !evidence:
		return compare.Unknown
	case isAfter:
		return compare.Added
	}
	return compare.Removed
}

func likeness(evidence, equal bool) compare.Status {
	switch {
	case !evidence:
		return compare.Unknown
	case equal:
		return compare.Same
	}
	return compare.Changed
}

// modelled returns the status of a dataset, and those of its records by key.
func modelled(before, after *memory, label string) (compare.Status, map[string]compare.Status) {
	b, a := before.datasets[label], after.datasets[label]
	records := map[string]compare.Status{}
	if b == nil || a == nil {
		only, lists := a, before.listed && after.listed
		if a == nil {
			only = b
		}
		for key := range only.records {
			if only.retained >= compare.Record {
				records[key] = presence(lists && only.complete, a != nil)
			}
		}
		return presence(lists && only.complete, a != nil), records
	}
	if b.columns != "" && a.columns != "" && b.columns != a.columns {
		return compare.Incomparable, nil
	}
	status := likeness(b.complete && a.complete, b.content() == a.content())
	if b.key != "" && a.key != "" && b.key != a.key {
		return status, nil
	}
	both := min(b.retained, a.retained) >= compare.Record
	for _, side := range []*remembered{b, a} {
		for key := range side.records {
			if was, is := b.records[key], a.records[key]; both && was != nil && is != nil {
				records[key] = likeness(!b.inPartBeside(a) && !a.inPartBeside(b), slices.Equal(was, is))
			} else if side.retained >= compare.Record {
				records[key] = presence(both && b.complete && a.complete, side == a)
			}
		}
	}
	return status, records
}

func (m *model) checkPair(from, to string) {
	t, between := m.t, history.Between{Before: history.Ref(from), After: history.Ref(to)}
	coarse := m.keep(m.Diff(t.Context(), between, history.CompareOptions{}))
	got := map[string]map[string]compare.Status{}
	for _, row := range listed(t, m.keep(m.Diff(t.Context(), between, history.CompareOptions{Resolution: compare.Record, All: true}))) {
		meaning := fmt.Sprint(row.Level, " ", row.Dataset, " ", row.Label)
		if old, used := m.meanings[row.ArtifactID]; used && old != meaning {
			t.Fatalf("ID %d was %s and is %s", row.ArtifactID, old, meaning)
		}
		m.meanings[row.ArtifactID] = meaning
		if row.Level != compare.Record {
			continue
		}
		if got[row.Dataset] == nil {
			got[row.Dataset] = map[string]compare.Status{}
		}
		// A key that changed its ID would show twice.
		if _, twice := got[row.Dataset][row.Label]; twice && row.Status != compare.Incomparable {
			t.Fatalf("%v: %s has two IDs", between, meaning)
		}
		got[row.Dataset][row.Label] = row.Status
	}
	labels := maps.Clone(m.snapshots[from].datasets)
	maps.Copy(labels, m.snapshots[to].datasets)
	for _, d := range coarse.Datasets {
		if labels[d.Label] == nil {
			continue // a container that was never reached stands as a dataset
		}
		delete(labels, d.Label)
		status, want := modelled(m.snapshots[from], m.snapshots[to], d.Label)
		var counts, wantCounts history.Counts
		for _, s := range got[d.Label] {
			counts[s]++
		}
		for _, s := range want {
			wantCounts[s]++
		}
		if want == nil {
			wantCounts[compare.Incomparable] = counts.Total()
		}
		wholeRow := slices.ContainsFunc([]*history.Dataset{d.Before, d.After}, func(d *history.Dataset) bool { return d != nil && slices.Contains(d.Key, "*") })
		if d.Status != status || counts != wantCounts || want != nil && !wholeRow && !maps.Equal(got[d.Label], want) || d.Records != nil && *d.Records != counts {
			t.Fatalf("%v, %s: got %v %v %v, want %v %v", between, d.Label, d.Status, got[d.Label], d.Records, status, want)
		}
	}
	if len(labels) > 0 {
		t.Fatalf("%v leaves out %v", between, labels)
	}
}

func (m *model) step(w *world) {
	ids, ctx := slices.Sorted(maps.Keys(m.snapshots)), m.t.Context()
	var err error
	switch choice := w.IntN(10); {
	case len(ids) < 2 || choice < 5 && len(ids) < 6:
		q := w.next()
		q.Ordered = false
		m.remember(m.capture(q).ID(), w)
	case choice < 6:
		id := ids[w.IntN(len(ids))]
		_, err = m.Forget(ctx, history.ForgetOptions{Snapshots: []history.Ref{history.Ref(id)}})
		delete(m.snapshots, id)
	case choice < 7:
		id, level := ids[w.IntN(len(ids))], compare.Dataset+compare.Level(w.IntN(2))
		_, err = m.Forget(ctx, history.ForgetOptions{Snapshots: []history.Ref{history.Ref(id)}, ThinTo: level})
		for _, d := range m.snapshots[id].datasets {
			d.retained = min(d.retained, level)
		}
	case choice < 9:
		_, err = m.Compact(ctx)
		for _, last := range m.lastFull {
			last.perhapsGone = last.retained < compare.Record || !slices.ContainsFunc(ids, func(id string) bool {
				return slices.Contains(slices.Collect(maps.Values(m.snapshots[id].datasets)), last)
			})
		}
	default:
		m.rig = rigAt(m.t, m.path, history.Options{Memory: int64(100 * w.IntN(2)), TempDir: m.t.TempDir()})
	}
	noError(m.t, err)
}

func TestStoreAgreesWithNaiveModel(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow, and -short was given")
	}
	for seed := range *seeds / 2 {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			w := newWorld(100 + seed)
			m := &model{newRig(t, history.Options{}), map[string]*memory{}, map[string]*remembered{}, map[uint64]string{}}
			for range 30 {
				m.step(w)
				m.wantSound()
				log, err := m.Log(t.Context(), history.Scope{})
				noError(t, err)
				wantEqual(t, len(log), len(m.snapshots))
				for from := range m.snapshots {
					for to := range m.snapshots {
						m.checkPair(from, to)
					}
				}
			}
		})
	}
}
