package history

import (
	"cmp"
	"context"
	"time"
	"unicode/utf8"

	"github.com/pipewhy/pwhist/history/internal/baseline"
	"github.com/pipewhy/pwhist/history/internal/diff"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/store"
)

// An Acceptance declares that the changes in a snapshot were intended.
type Acceptance struct {
	// Datasets is empty if it is for the whole snapshot.
	Datasets []string
	Note     string
	Time     time.Time
}

// AcceptOptions say which changes to accept.
type AcceptOptions struct {
	Scope    Scope
	Snapshot Ref
	// Datasets names some, as [Artifact.Name] does. The default is all of them.
	Datasets []string
	// Note says why, for whoever reads the history later.
	Note string
}

// Accepted is the result of [Store.Accept].
type Accepted struct {
	Acceptance
	SnapshotID string
	// LeftOut names the datasets that were not read in full, and so cannot be a baseline.
	LeftOut []string
}

// maxNote keeps a manifest small.
const maxNote = 4096

// Accept declares a snapshot's changes intended. It then counts as having passed:
// it is the baseline for [LastPassed], and is learned from. What the gate made of
// it stays on record.
func (s *Store) Accept(ctx context.Context, opts AcceptOptions) (done *Accepted, err error) {
	if len(opts.Note) > maxNote || !utf8.ValidString(opts.Note) {
		return nil, errkind.Invalid("a note must be text of at most 4,096 bytes")
	}
	err = s.locked(ctx, store.Write, func(db *store.Store) error {
		snap, doc, err := load(db, opts.Scope, cmp.Or(opts.Snapshot, Latest))
		if err != nil {
			return err
		}
		if doc != nil {
			diff.IndexDocument(doc).Outline(snap)
		}
		done = &Accepted{SnapshotID: snap.ID, Acceptance: Acceptance{Note: opts.Note, Time: time.Now().UTC()}}
		done.Datasets, done.LeftOut, err = baseline.Choose(snap, opts.Datasets)
		if err != nil {
			return err
		}
		return db.Accept(snap.Entry, store.Acceptance{Datasets: done.Datasets, Note: done.Note, Time: done.Time.UnixNano()})
	})
	if err != nil {
		return nil, err
	}
	return done, nil
}

func describeAcceptances(m *store.Manifest) (all []Acceptance) {
	for _, a := range m.Accepted {
		all = append(all, Acceptance{Datasets: a.Datasets, Note: a.Note, Time: time.Unix(0, a.Time).UTC()})
	}
	return all
}
