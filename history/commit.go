package history

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/internal/ingest"
	"github.com/pipewhy/pwhist/store/run"
)

// CommitOptions add to what the parts of a snapshot say.
type CommitOptions struct {
	// Time replaces the snapshot's time, which is otherwise that of the earliest part.
	Time time.Time
	// RequireComplete turns any failure, such as a missing part, into an [IncompleteError].
	RequireComplete bool
}

// Commit publishes the parts of one plan as a snapshot, like one [Store.Capture]
// of the whole. A repeated part counts once. A missing one makes discovery
// incomplete, so that nothing reads as REMOVED. Parts that do not belong together
// are refused.
func (s *Store) Commit(ctx context.Context, files []PartFile, opts CommitOptions) (*Captured, error) {
	if err := checkTime(opts.Time); err != nil {
		return nil, err
	}
	parts, p, err := openParts(files)
	if err != nil {
		return nil, err
	}
	if p.RequireComplete = p.RequireComplete || opts.RequireComplete; !opts.Time.IsZero() {
		p.Time = opts.Time.UnixNano()
	}
	if done, err := s.replay(ctx, p); done != nil || err != nil {
		return done, err
	}
	scratch := s.opts.scratch(ctx, captureShare)
	defer func() { _ = scratch.Close() }() // nothing in it matters any more
	found, err := combine(scratch, p, parts)
	if err != nil {
		return nil, err
	}
	return s.publish(ctx, p, found, scratch)
}

type openedPart struct {
	*partTrailer
	name string
	runs []*run.Run
}

// openParts returns the distinct parts in order, and their plan.
func openParts(files []PartFile) ([]*openedPart, *plan, error) {
	if len(files) == 0 {
		return nil, nil, invalid("there are no parts to commit")
	}
	var (
		first   *openedPart
		common  plan
		byIndex = map[int]*openedPart{}
	)
	for _, f := range files {
		trailer, runs, err := openPart(f)
		if err != nil {
			return nil, nil, err
		}
		// Damage must show now: later it would be taken for damage to the store.
		for _, r := range runs {
			for n, buf := 0, []byte(nil); r != nil && n < r.Blocks(); n++ {
				if buf, err = r.Read(buf[:0], n); err != nil {
					return nil, nil, fmt.Errorf("part %s: %w", f.Name, err)
				}
			}
		}
		part := &openedPart{trailer, f.Name, runs}
		if first == nil {
			first, common = part, part.Plan
		}
		if what := part.differsFrom(first); what != "" {
			return nil, nil, invalid("%s and %s are not parts of one plan: they differ in %s", first.name, f.Name, what)
		}
		if twin := byIndex[part.Part.Index]; twin != nil && !twin.sameContent(part) {
			return nil, nil, invalid("%s and %s are both part %s, but hold different data; commit only one", twin.name, f.Name, part.Part)
		}
		byIndex[part.Part.Index] = part
		common.Time, common.RequireComplete = min(common.Time, part.Plan.Time), common.RequireComplete || part.Plan.RequireComplete
	}
	if _, known := record.ProfileOf(common.Profile); !known || common.Algorithm != fingerprint.AlgorithmID() || !common.Mode.Valid() {
		return nil, nil, fmt.Errorf("%w: part %s has an algorithm, profile or mode that this pwhist does not know", ErrFormat, first.name)
	}
	if err := cmp.Or(
		checkTime(time.Unix(0, common.Time)), checkID(common.ID),
		checkName("a namespace", common.Namespace), checkName("a scope", common.Scope),
	); err != nil {
		return nil, nil, err
	}
	return slices.SortedFunc(maps.Values(byIndex), func(a, b *openedPart) int { return a.Part.Index - b.Part.Index }), &common, nil
}

func (p *openedPart) differsFrom(o *openedPart) string {
	switch a, b := &p.Plan, &o.Plan; {
	case a.ID != b.ID:
		return fmt.Sprintf("their ID (%s and %s)", b.ID, a.ID)
	case p.Part.Count != o.Part.Count:
		return fmt.Sprintf("the number of parts (%d and %d)", o.Part.Count, p.Part.Count)
	case a.Namespace != b.Namespace || a.Scope != b.Scope:
		return "their namespace or scope"
	case a.Algorithm != b.Algorithm || a.Profile != b.Profile || a.Mode != b.Mode:
		return "their algorithm, profile or mode"
	case a.Settings != b.Settings:
		return "their settings, such as the key or the rules for columns"
	case a.SourceVersion != b.SourceVersion:
		return "their source version"
	}
	return ""
}

func (p *openedPart) sameContent(o *openedPart) bool {
	return p.Reading.Listed == o.Reading.Listed && slices.EqualFunc(p.Reading.Tables, o.Reading.Tables, func(a, b *table) bool {
		return a.Label == b.Label && a.State == b.State && a.Complete == b.Complete
	})
}

// combine makes one reading of several.
func combine(scratch *run.Scratch, p *plan, parts []*openedPart) (*reading, error) {
	all := &reading{Listed: true, Meant: map[string]compare.Level{}}
	count := parts[0].Part.Count
	if len(parts) < count {
		var missing []string
		for i := 1; i <= count; i++ {
			if !slices.ContainsFunc(parts, func(p *openedPart) bool { return p.Part.Index == i }) {
				missing = append(missing, Part{i, count}.String())
			}
		}
		all.Listed, all.Failures = false, []string{"parts are missing: " + someOf(missing)}
	}
	tables := map[string]*merged{}
	for _, part := range parts {
		r := part.Reading
		all.Listed = all.Listed && r.Listed
		all.Usage.add(&r.Usage)
		maps.Copy(all.Meant, r.Meant)
		all.Failures, all.Notes = union(all.Failures, r.Failures), union(all.Notes, r.Notes)
		all.Containers, all.Unreached = union(all.Containers, r.Containers), union(all.Unreached, r.Unreached)
		for i, t := range r.Tables {
			if tables[t.Label] == nil {
				tables[t.Label] = &merged{table: &table{Dataset: new(*t.Dataset), Container: t.Container, Shares: t.Shares}}
				all.Tables = append(all.Tables, tables[t.Label].table)
			}
			if err := tables[t.Label].add(scratch, t, part.runs[i]); err != nil {
				return nil, invalid("%s cannot be committed with the other parts: of dataset %s, %w", part.name, t.Label, err)
			}
		}
	}
	all.Unreached = slices.DeleteFunc(all.Unreached, func(name string) bool {
		return tables[name] != nil || slices.Contains(all.Containers, name)
	})
	for _, t := range all.Tables {
		m := tables[t.Label]
		if m.listed < len(parts) && all.Listed {
			all.Listed, all.Failures = false, append(all.Failures, "the parts did not all find the same datasets, such as "+t.Label)
		}
		if err := m.finish(p); err != nil {
			return nil, invalid("the ordered parts of %s do not fit together: %w", t.Label, err)
		}
	}
	return all, all.Usage.check(all.Listed)
}

func union(have, more []string) []string {
	for _, s := range more {
		if !slices.Contains(have, s) {
			have = append(have, s)
		}
	}
	return have
}

// merged is a dataset being put together from its shares.
type merged struct {
	*table
	listed, read int
	complete     int
}

func (m *merged) add(scratch *run.Scratch, t *table, rows *run.Run) error {
	if m.listed++; !t.Mine {
		return nil
	}
	m.read++
	switch {
	case t.Shares != m.Shares || m.read > m.Shares:
		return fmt.Errorf("two parts read the same rows, since they found different lists of datasets")
	case m.Stamp != "" && t.Stamp != "" && m.Stamp != t.Stamp:
		return fmt.Errorf("they read different data (%s and %s)", m.Stamp, t.Stamp)
	case m.read > 1 && m.Schema != nil && t.Schema != nil && (m.Schema.ID != t.Schema.ID || m.Schema.KeyID != t.Schema.KeyID),
		m.rows != nil && rows != nil && m.rows.Layout() != rows.Layout:
		return fmt.Errorf("they found different columns or keys")
	}
	failures, notes, state := union(m.Failures, t.Failures), union(m.Notes, t.Notes), m.State
	skipped := union(m.Skipped, t.Skipped)
	if m.read == 1 || m.Schema == nil {
		*m.Dataset = *t.Dataset
	} else {
		state.Count += t.State.Count
		state.Sum.Add(&t.State.Sum)
		m.State = state
	}
	m.Failures, m.Notes, m.Skipped, m.Stamp = failures, notes, skipped, cmp.Or(m.Stamp, t.Stamp)
	m.Ranges, m.End = append(m.Ranges, t.Ranges...), max(m.End, t.End)
	if m.complete += int(one(t.Complete)); rows != nil {
		if m.rows == nil {
			m.rows = scratch.NewSorter(rows.Layout)
		}
		m.rows.AddRun(rows)
	}
	return nil
}

func (m *merged) finish(p *plan) error {
	if m.Complete = m.complete == m.Shares; m.read < m.Shares {
		m.fail("%d of the %d parts that read it are missing", m.Shares-m.read, m.Shares)
	}
	if p.Mode != fingerprint.Ordered || m.Schema == nil {
		return nil
	}
	context, err := contextOf(&p.snapshot(&reading{}).Context, m.Schema)
	if err != nil {
		return err
	}
	// Only positions are merged here. The sums have been added already.
	slices.SortFunc(m.Ranges, func(a, b ingest.Range) int { return cmp.Compare(a.Start, b.Start) })
	whole, err := fingerprint.Empty(context, 0)
	for _, r := range append(m.Ranges, ingest.Range{Start: m.End}) {
		var next fingerprint.State
		if err == nil {
			next, err = fingerprint.NewState(context, r.Start, r.Length, fingerprint.Sum{})
		}
		if err == nil {
			whole, err = whole.Merge(next)
		}
	}
	return err
}
