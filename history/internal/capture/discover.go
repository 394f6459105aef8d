package capture

import (
	"cmp"
	"errors"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history/internal/builtin"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/store"
)

func (r *reader) discover() error {
	watched := &patience{deadline: r.request.Deadline, waiting: r.Waiting}
	defer func() { r.closers = append(r.closers, watched.close) }()
	r.found.Listed = true
	r.found.Requested = map[string]compare.Level{}
	for _, s := range r.request.Sources {
		var files builtin.Files
		ctx := r.ctx
		if builtin.Is(s.Source) {
			ctx = builtin.Collect(ctx, &files)
		}
		inventory, err := watched.discover(ctx, s)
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
			r.refusals = append(r.refusals, err)
			r.found.Unreached = append(r.found.Unreached, s.Name)
			r.found.Requested[s.Name] = r.request.rulesFor(s.Name).retainedUnseen()
			inventory = &source.Inventory{Failures: []error{err}}
		}
		if err := r.list(s.Name, inventory, files); err != nil {
			return err
		}
	}
	for i, t := range r.pending {
		r.assign(t, i)
	}
	if r.paired || r.again {
		return nil // rules may name a dataset as the other side does
	}
	return r.checkMatches()
}

func (r *reader) list(name string, inventory *source.Inventory, files builtin.Files) error {
	for _, err := range inventory.Failures {
		r.found.Listed = false
		r.found.Failures = append(r.found.Failures, name+": "+printable(err.Error()))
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
		t := &Table{Dataset: &store.Dataset{Label: name, Retained: compare.Dataset}}
		if inventory.Container {
			t.Label = name + "/" + printable(d.Name)
			t.Container = name
		}
		if seen[t.Label] {
			return errkind.Invalid("source %s lists %q twice", name, d.Name)
		}
		seen[t.Label] = true
		r.found.Tables = append(r.found.Tables, t)
		file, isFile := files[d.Name]
		r.pending = append(r.pending, &pendingTable{Table: t, source: d, rules: r.request.rulesFor(t.Label), small: file.Small, mayGuess: isFile})
	}
	return nil
}

// assign decides which parts read the nth dataset.
func (r *reader) assign(t *pendingTable, n int) {
	byChunk := t.source.Split == source.ByChunk || t.source.Split == source.ByShare && r.request.Ordered
	// Every part has to scan a file that is split by chunk, so where there are
	// enough to go round, each takes some whole.
	plenty := len(r.pending) >= 2*r.share.Count
	if r.share.Count <= 1 || t.source.Split == source.Whole || byChunk && plenty {
		t.Shares = 1
		t.Assigned = r.share.Owns(n)
		return
	}
	t.Shares = r.share.Count
	t.Assigned = true
	if byChunk {
		t.chunks = r.share
	}
}
