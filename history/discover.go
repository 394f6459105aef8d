package history

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/store"
)

func (r *reader) discover() error {
	r.found.Listed, r.found.Meant = true, map[string]compare.Level{}
	for _, s := range r.request.Sources {
		inventory, err := s.Source.Discover(r.ctx)
		if err == nil && inventory.Close != nil {
			r.closers = append(r.closers, inventory.Close)
		}
		if err := r.ctx.Err(); err != nil {
			return err
		}
		if err == nil && !inventory.Container && len(inventory.Datasets) != 1 {
			err = cmp.Or(errors.Join(inventory.Failures...), errors.New("it is neither a container nor one dataset"))
		}
		if err != nil {
			r.refusals, r.found.Unreached = append(r.refusals, err), append(r.found.Unreached, s.Name)
			inventory = &source.Inventory{Failures: []error{err}}
			r.found.Meant[s.Name] = new(r.request.rulesFor(s.Name)).retainedUnseen()
		}
		if err := r.list(s.Name, inventory); err != nil {
			return err
		}
	}
	for i, t := range r.pending {
		r.assign(t, i)
	}
	return r.checkMatches()
}

func (r *reader) list(name string, inventory *source.Inventory) error {
	for _, err := range inventory.Failures {
		r.found.Listed, r.found.Failures = false, append(r.found.Failures, name+": "+printable(err.Error()))
	}
	for _, note := range inventory.Notes {
		r.found.Notes = append(r.found.Notes, name+": "+printable(note))
	}
	if inventory.Container {
		r.found.Containers = append(r.found.Containers, name)
		r.evidence = r.evidence || len(inventory.Datasets) == 0
	}
	seen := map[string]bool{}
	for _, d := range inventory.Datasets {
		t := &table{Dataset: &store.Dataset{Label: name, Retained: compare.Dataset}}
		if inventory.Container {
			t.Label, t.Container = name+"/"+printable(d.Name), name
		}
		if seen[t.Label] {
			return invalid("source %s lists %q twice", name, d.Name)
		}
		seen[t.Label] = true
		r.found.Tables = append(r.found.Tables, t)
		r.pending = append(r.pending, &pendingTable{table: t, source: d, rules: r.request.rulesFor(t.Label)})
	}
	return nil
}

// printable spells out bytes that are not UTF-8, so that names which differ in
// them stay different.
func printable(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&b, `\x%02x`, s[0])
		} else {
			b.WriteString(s[:size])
		}
		s = s[size:]
	}
	return b.String()
}

// assign decides which parts read the nth dataset.
func (r *reader) assign(t *pendingTable, n int) {
	byChunk := t.source.Split == source.ByChunk || t.source.Split == source.ByShare && r.request.Ordered
	switch {
	case r.share.Count <= 1 || t.source.Split == source.Whole:
		t.Shares, t.Mine = 1, r.share.Owns(n)
	case byChunk && len(r.pending) >= 2*r.share.Count:
		// Every part would have to scan every file, where there are enough to go round.
		t.Shares, t.Mine = 1, r.share.Owns(n)
	case byChunk:
		t.Shares, t.Mine, t.chunks = r.share.Count, true, r.share
	default:
		t.Shares, t.Mine = r.share.Count, true
	}
}
