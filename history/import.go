package history

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/store"
)

// ImportOptions replace parts of a document's context, where they are not zero.
type ImportOptions struct {
	ID, Namespace string
	// Time is the snapshot's place in history. The default is now.
	Time time.Time
}

// Import stores another producer's columns as a snapshot, under their own IDs.
// So a namespace holds either imported or captured snapshots. Importing the same
// document again changes nothing.
func (s *Store) Import(ctx context.Context, document *compare.Document, opts ImportOptions) (done *Captured, err error) {
	doc := *document
	doc.SnapshotID, doc.Namespace = cmp.Or(opts.ID, doc.SnapshotID), cmp.Or(opts.Namespace, doc.Namespace)
	text, err := doc.MarshalJSON() // which also validates it
	if err != nil {
		return nil, invalid("%w", err)
	}
	if err := cmp.Or(
		checkID(doc.SnapshotID), checkName("a namespace", doc.Namespace),
		checkName("a scope", doc.Scope), checkTime(opts.Time),
	); err != nil {
		return nil, err
	}
	if opts.Time.IsZero() {
		opts.Time = time.Now()
	}
	p := &plan{ID: doc.SnapshotID, Namespace: doc.Namespace, Scope: doc.Scope, Settings: fmt.Sprintf("%x", sha256.Sum256(text))}
	err = s.locked(ctx, store.Create, func(db *store.Store) error {
		if done, err = p.existing(db); done != nil || err != nil {
			return err
		}
		m := &store.Manifest{Entry: store.Entry{Time: opts.Time.UnixNano()}, Settings: p.Settings}
		if err := db.Import(m, &doc); err != nil {
			return err
		}
		done = &Captured{Snapshot: describeManifest(m)}
		return nil
	})
	if err != nil {
		return nil, err
	}
	done.Datasets = indexDocument(&doc).datasets()
	return done, nil
}
