package history

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/store"
)

// Between names the two snapshots of a comparison. With neither named they are
// the scope's last two, and with only Before, that and the latest.
type Between struct {
	Scope         Scope
	Before, After Ref
}

func (b Between) refs() []Ref { return []Ref{cmp.Or(b.Before, "latest~1"), cmp.Or(b.After, Latest)} }

// Diff compares two snapshots, by default at dataset resolution.
func (s *Store) Diff(ctx context.Context, between Between, opts CompareOptions) (*Comparison, error) {
	opts.Resolution = cmp.Or(opts.Resolution, compare.Dataset)
	return s.compare(ctx, between, nil, opts)
}

// An Artifact names what to drill into or to follow.
type Artifact struct {
	// Name is a dataset's or container's name, or "id:" and an artifact ID.
	Name string
	// Record, if not empty, selects a record of the dataset. It has a value for
	// each key column, as it is printed.
	Record []string
}

func (a *Artifact) id() (id uint64, ok bool, err error) {
	text, ok := strings.CutPrefix(a.Name, "id:")
	if !ok {
		return 0, false, nil
	}
	if id, err = strconv.ParseUint(text, 10, 64); err != nil {
		return 0, false, invalid("%q is not an artifact: a number must follow id:", a.Name)
	}
	return id, true, nil
}

// Drill compares what lies within an artifact, by default one level finer than
// it. Detail that the snapshots do not hold is no error: see
// [Comparison.Availability].
func (s *Store) Drill(ctx context.Context, artifact Artifact, between Between, opts CompareOptions) (*Comparison, error) {
	if _, _, err := artifact.id(); err != nil {
		return nil, err
	}
	return s.compare(ctx, between, &artifact, opts)
}

func (o *CompareOptions) validate() error {
	if !o.Resolution.Valid() {
		return invalid("unknown resolution %d", o.Resolution)
	}
	return o.Gate.Validate()
}

func (s *Store) compare(ctx context.Context, between Between, artifact *Artifact, opts CompareOptions) (c *Comparison, err error) {
	if err := opts.validate(); err != nil {
		return nil, err
	}
	if between.Before == "" && between.After != "" && between.After != Latest {
		// The default, the last but one, could be that very snapshot or a later one.
		return nil, invalid("name the snapshot to compare %s with", between.After)
	}
	err = s.locked(ctx, store.Read, func(db *store.Store) error {
		entries, err := resolve(db, between.Scope, artifact.fit(db), between.refs()...)
		if err == nil {
			c, err = s.compareEntries(ctx, db, entries[0], entries[1], artifact, opts)
		}
		return err
	})
	if err != nil && c != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, err
}

func (s *Store) compareEntries(ctx context.Context, db *store.Store, from, to store.Entry, artifact *Artifact, opts CompareOptions) (c *Comparison, err error) {
	before, errBefore := db.Load(from)
	after, errAfter := db.Load(to)
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return nil, err
	}
	if before.Import != nil && after.Import != nil {
		c, err = compareImports(db, before, after, artifact, opts)
	} else if e := newEngine(ctx, &s.opts, db, before, after, opts); artifact == nil {
		c, err = e.finish(e.diff())
	} else {
		c, err = e.finishDrill(artifact)
	}
	if err != nil {
		return nil, err
	}
	opts.Gate.judge(c)
	return c, nil
}

// fit tells the scopes that have had the artifact from those that have not.
func (a *Artifact) fit(db *store.Store) fit {
	if a == nil || a.Name == "" {
		return nil
	}
	return func(history []store.Entry) (bool, error) {
		id, byID, _ := a.id() // checked before
		for _, e := range history[max(len(history)-2, 0):] {
			snap, err := db.Load(e)
			if err != nil {
				return false, err
			}
			if snap.Import != nil {
				doc, err := db.Document(&snap.Manifest)
				if err != nil {
					return false, err
				}
				if _, ok := indexDocument(doc).find(&Artifact{Name: a.Name}); ok {
					return true, nil
				}
			}
			for _, c := range snap.Containers {
				if c.Label == a.Name || byID && c.ID == id {
					return true, nil
				}
			}
			for _, d := range snap.Datasets {
				if d.Label == a.Name || shortLabel(d.Label) == a.Name || byID && d.ID == id {
					return true, nil
				}
			}
		}
		return false, nil
	}
}

// shortLabel returns a dataset's name within its container.
func shortLabel(label string) string {
	_, short, _ := strings.Cut(label, "/")
	return short
}
